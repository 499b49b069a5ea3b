"""Format numbers and lists for people: few digits, and no scientific notation."""

import math
import re
from collections.abc import Iterable
from decimal import Decimal

NO_VALUE = "n/a"
#: Significant digits: enough to compare figures, and the most that a label has room for.
_DIGITS, _MAX_DIGITS = 3, 10


def number(value: float, digits: int = _DIGITS, *, signed: bool = False) -> str:
    """Round to `digits` significant digits, but keep every digit before the point.

    >>> number(12_345.678), number(0.000012345), number(2.5, signed=True)
    ('12,346', '0.0000123', '+2.5')
    """
    if not math.isfinite(value):
        return NO_VALUE
    if value == 0:
        return "0"
    decimals = max(0, digits - 1 - math.floor(math.log10(abs(value))))
    return ("+" if signed and value > 0 else "") + exact(round(float(value), decimals))


def exact(value: float, *, commas: bool = True) -> str:
    """Format a number without rounding, and without trailing zeros.

    >>> exact(12400.0), exact(1e-7)
    ('12,400', '0.0000001')
    """
    return format(Decimal(repr(float(value) + 0.0)).normalize(), ",f" if commas else "f")


def distinct_digits(low: float, high: float) -> int:
    """Return the significant digits that tell values in a range apart, as 1,012.4 from 1,013.1."""
    span = abs(high - low)
    common = math.floor(math.log10(max(abs(low), abs(high)) / span)) if span > 0 else 0
    return min(_DIGITS + max(0, common), _MAX_DIGITS)


def percent(share: float, digits: int = 2, *, signed: bool = False) -> str:
    """Format a fraction as a percentage. A fraction below 1 is never rounded up to 100%.

    >>> percent(0.4567), percent(0.0123), percent(0.9996)
    ('46%', '1.2%', '99.9%')
    """
    if not math.isfinite(share):
        return NO_VALUE
    if 0.995 <= share < 1:
        return f"{min(100 * share, 99.9):.1f}%"
    return number(100 * share, digits, signed=signed) + "%"


def p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else number(value, 2)


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun if amount == 1 else plural(noun)}"


def plural(noun: str) -> str:
    """Return the regular English plural.

    >>> plural("row"), plural("batch"), plural("category"), plural("day")
    ('rows', 'batches', 'categories', 'days')
    """
    return re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"(?<=ch)$", "e", noun)) + "s"


def listing(items: Iterable[str], joiner: str = "and", most: int | None = None) -> str:
    """Join words as a sentence does.

    >>> listing("abc"), listing("abcd", most=2)
    ('a, b and c', 'a, b and 2 more')
    """
    words = list(items)
    if most is not None and len(words) > most:
        words[most:] = [f"{len(words) - most:,} more"]
    return f"{', '.join(words[:-1])} {joiner} {words[-1]}" if len(words) > 1 else "".join(words)


def names(items: Iterable[object], most: int = 8) -> str:
    return listing((repr(str(item)) for item in items), most=most)
