"""When two spellings are one label. Spacing and type never count, and letter case rarely."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence

import pandas as pd
import scipy

#: Short labels that people type in either case.
_SHORT_WORDS = {"y", "n", "m", "f", "t", "x", "ok", "no", "on", "na", "ja"}
#: Milli and mega, or pico and peta, before the symbol of a unit.
_PREFIXED = re.compile(r"[mMpP]([A-ZΩ][A-Za-z]{0,2}|[gmslt])(/\w+)?")
#: A spelling with under this share of its label's rows is a slip.
COMMON = 0.15


def label_key(value: object) -> str:
    """What two spellings of one label share.

    >>> {label_key(each) for each in (1, 1.0, True, "1", " TRUE")}, label_key("007")
    ({'1'}, '007')
    """
    text = spelling(value).casefold()
    whole, point, decimals = text.partition(".")
    if point and whole.lstrip("-").isdigit() and not decimals.strip("0"):
        return whole
    return {"true": "1", "false": "0"}.get(text, text)


def spelling(value: object) -> str:
    """The label in its own letter case."""
    return " ".join(unicodedata.normalize("NFKC", shown(value)).split())


def shown(value: object) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value).strip()


def place_among(label: object, labels: Sequence[object]) -> int | None:
    """That of the label in its own letter case, or else in any."""
    for key in (spelling, label_key):
        if (wanted := key(label)) in (keys := list(map(key, labels))):
            return keys.index(wanted)
    return None


def cased_keys(counts: Mapping[object, int]) -> set[str]:
    """The keys of those labels of a column whose letter case has a meaning.

    >>> sorted(cased_keys({"mW": 5, "MW": 9, "Co": 7, "CO": 6, "Fe": 8, "North": 3, "north": 4}))
    ['co', 'mw']
    """
    spellings = _by_key(counts)
    several = {key: each for key, each in spellings.items() if len(each) > 1}
    # Careless typing spares no label.
    is_careful = len(several) < len(spellings)
    return {
        key
        for key, each in several.items()
        if _differ_in_prefix(each)
        or (len(key) > 4 and sum(map(_is_irregular, each)) > 1)
        or (is_careful and _is_symbol(key) and each.most_common(2)[1][1] >= COMMON * each.total())
    }


def cased_classes(truth: pd.Series, prediction: pd.Series) -> set[str]:
    """The keys of the classes that a model predicts in two letter cases, and means to."""
    predicted, true = (_by_key(each.value_counts().to_dict()) for each in (prediction, truth))
    cased = set()
    for key in (key for key in predicted if len(predicted[key]) > 1 and len(true.get(key, ())) > 1):
        pairs = pd.DataFrame({"true": truth, "predicted": prediction}).dropna().map(spelling)
        pairs = pairs[pairs["true"].isin(true[key]) & pairs["predicted"].isin(predicted[key])]
        counts = pd.crosstab(pairs["true"], pairs["predicted"])
        # Exports that were pasted together agree in their case in every row, and slips by chance.
        is_foretold = counts.size > 1 and scipy.stats.chi2_contingency(counts).pvalue < 1e-4
        if _is_symbol(key) or (is_foretold and (pairs["true"] != pairs["predicted"]).any()):
            cased.add(key)
    return cased


def _by_key(counts: Mapping[object, int]) -> dict[str, Counter[str]]:
    spellings: dict[str, Counter[str]] = {}
    for value, count in counts.items():
        if isinstance(value, str) and count and (text := spelling(value)).upper() != text.lower():
            spellings.setdefault(label_key(value), Counter())[text] += count
    return spellings


def _differ_in_prefix(spellings: Counter[str]) -> bool:
    return any(_PREFIXED.fullmatch(s) and s[0].swapcase() + s[1:] in spellings for s in spellings)


def _is_irregular(text: str) -> bool:
    """As the keys of many databases are, such as a0Bx and A0bX."""
    return " " not in text and text not in {
        text.lower(),
        text.upper(),
        text.title(),
        text.capitalize(),
    }


def _is_symbol(key: str) -> bool:
    return len(key) <= 2 and key.isalpha() and key not in _SHORT_WORDS
