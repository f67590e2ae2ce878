"""Decimal numbers as people and models write them. They are kept exact, so that 0.3 is within 0.1 of 0.4."""

import re
from decimal import Decimal

MINUS_SIGNS = "-\N{MINUS SIGN}\N{EN DASH}"
_GAP = "[ \xa0\u2000-\u200a\u202f\u205f\u3000'\u2019]"  # between thousands: a space of any width, or an apostrophe
# After a word, as in "gauge 2 100", the digits may be two numbers.
_WITH_GAPS = rf"(?<!\w )[1-9][0-9]{{0,2}}(?:{_GAP}[0-9]{{3}}){{1,4}}(?:[.,][0-9]{{1,20}})?(?![0-9])"
_DIGITS = rf"(?:{_WITH_GAPS}|[0-9]{{1,15}}(?:[.,][0-9]{{1,20}}){{0,5}}|\.[0-9]{{1,20}})"
DECIMAL = rf"[{MINUS_SIGNS}+]?{_DIGITS}(?:[eE][-+]?[0-9]{{1,2}})?"
"""A pattern for all that looks like one number. `parse_decimal` says whether it is one."""

_GROUPED = r"[1-9][0-9]{0,2}(?:SEPARATOR[0-9]{3})+"
_WITH_COMMAS, _WITH_POINTS = _GROUPED.replace("SEPARATOR", ","), _GROUPED.replace("SEPARATOR", r"\.")


def parse_decimal(text: str) -> Decimal | None:
    """Read 6.5, 6,5, 1 250,5, 1,250.5 or 1.250,5. The result is None for 1,250, which may be 1250 or 1.25."""
    if not re.fullmatch(DECIMAL, text := text.strip()):
        return None
    digits, _, exponent = text.lower().lstrip(f"+{MINUS_SIGNS}").partition("e")
    if re.search(_GAP, digits):
        digits = re.sub(_GAP, "", digits)
    elif digits.count(",") + digits.count(".") < 2:
        if re.fullmatch(_WITH_COMMAS, digits):
            return None
    elif re.fullmatch(rf"{_WITH_COMMAS}(?:\.[0-9]+)?", digits):
        digits = digits.replace(",", "")
    elif re.fullmatch(rf"{_WITH_POINTS},[0-9]+", digits):
        digits = digits.replace(".", "")
    else:
        return None
    return Decimal(f"{'-' * (text[0] in MINUS_SIGNS)}{digits.replace(',', '.')}e{exponent or 0}")


def decimal_text(value: Decimal) -> str:
    """The one spelling of a value, such as 6.5 for 06.50, so that equal values are equal texts."""
    text = f"{value:f}" if value else "0"
    return text.rstrip("0").removesuffix(".") if "." in text else text


def nearest_turn(reading: str, *, to: str, period: float) -> str:
    """The same place on a full circle, as the number that is nearest to another. From 0 to 10, 0 lies beside 9.9."""
    if not (to and period):
        return reading
    turn = Decimal(str(period))
    return str(Decimal(reading) + turn * round((Decimal(to) - Decimal(reading)) / turn))
