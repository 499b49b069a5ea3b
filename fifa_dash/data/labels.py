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
#: A spelling with under this share of its label's rows is a typing error.
LEAST_SPELLING_SHARE = 0.15
#: The p-value below which the letter case of a prediction depends on that of the truth.
CASE_ALPHA = 1e-4


def label_key(value: object) -> str:
    """Return a key that is equal for labels that differ only in spacing, type or letter case.

    >>> {label_key(each) for each in (1, 1.0, True, "1", " TRUE")}, label_key("007")
    ({'1'}, '007')
    """
    text = _spelling(value).casefold()
    whole, point, decimals = text.partition(".")
    if point and whole.lstrip("-").isdigit() and not decimals.strip("0"):
        return whole
    return {"true": "1", "false": "0"}.get(text, text)


def _spelling(value: object) -> str:
    """Normalise a label, but keep its letter case."""
    return " ".join(unicodedata.normalize("NFKC", _as_text(value)).split())


def _as_text(value: object) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value).strip()


def place_among(label: object, labels: Sequence[object]) -> int | None:
    """Return the index of `label` in `labels`, preferring a match in the same letter case."""
    for key in (_spelling, label_key):
        if (wanted := key(label)) in (keys := list(map(key, labels))):
            return keys.index(wanted)
    return None


def case_sensitive_keys(counts: Mapping[object, int]) -> set[str]:
    """Return the keys of those labels of a column whose letter case has a meaning.

    >>> counts = {"mW": 5, "MW": 9, "Co": 7, "CO": 6, "Fe": 8, "North": 3, "north": 4}
    >>> sorted(case_sensitive_keys(counts))
    ['co', 'mw']
    """
    spellings = _count_spellings(counts)
    # Careless typing would affect every label.
    is_careful = any(len(each) == 1 for each in spellings.values())

    def is_meant(key: str, forms: Counter[str]) -> bool:
        is_unit = any(_PREFIXED.fullmatch(s) and s[0].swapcase() + s[1:] in forms for s in forms)
        is_database_key = len(key) > 4 and sum(map(_is_irregular, forms)) > 1
        is_common = forms.most_common(2)[1][1] >= LEAST_SPELLING_SHARE * forms.total()
        return is_unit or is_database_key or (is_careful and _is_symbol(key) and is_common)

    return {key for key, forms in spellings.items() if len(forms) > 1 and is_meant(key, forms)}


def case_sensitive_classes(truth: pd.Series, prediction: pd.Series) -> set[str]:
    """Return the keys of the classes that a model distinguishes by their letter case."""
    predicted, true = (_count_spellings(c.value_counts().to_dict()) for c in (prediction, truth))
    cased = set()
    for key in (key for key in predicted if len(predicted[key]) > 1 and len(true.get(key, ())) > 1):
        pairs = pd.DataFrame({"true": truth, "predicted": prediction}).dropna().map(_spelling)
        pairs = pairs[pairs["true"].isin(true[key]) & pairs["predicted"].isin(predicted[key])]
        counts = pd.crosstab(pairs["true"], pairs["predicted"])
        # Pasted exports agree in case in every row, and typing errors only by chance.
        is_linked = counts.size > 1 and scipy.stats.chi2_contingency(counts).pvalue < CASE_ALPHA
        if _is_symbol(key) or (is_linked and (pairs["true"] != pairs["predicted"]).any()):
            cased.add(key)
    return cased


def _count_spellings(counts: Mapping[object, int]) -> dict[str, Counter[str]]:
    spellings: dict[str, Counter[str]] = {}
    for value, count in counts.items():
        if isinstance(value, str) and count and (text := _spelling(value)).upper() != text.lower():
            spellings.setdefault(label_key(value), Counter())[text] += count
    return spellings


def _is_irregular(text: str) -> bool:
    """Whether the case is mixed as in the keys of many databases, such as a0Bx and A0bX."""
    regular = {text.lower(), text.upper(), text.title(), text.capitalize()}
    return " " not in text and text not in regular


def _is_symbol(key: str) -> bool:
    return len(key) <= 2 and key.isalpha() and key not in _SHORT_WORDS
