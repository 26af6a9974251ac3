"""Steps on text that give the same answer whatever an engine's locale."""

from collections.abc import Callable, Collection
from functools import cache
from string import ascii_letters

from riskpilot.scoring.export.arithmetic import absolute, floor
from riskpilot.scoring.export.steps import Operand, Step, case, condition, number, text

DIGITS = "0123456789"
_LAST_LETTER_WITH_CASE = 0x1E943
_CIRCLED_A = 0x24B6
_BLANKS = " \t\n\r\u00a0\u2009\u202f\u3000"


def substring(value: Step, start: Operand, length: Step | int | None = None) -> Step:
    return text("substring", value, start, *([] if length is None else [length]))


def without_leading(value: Step, characters: str) -> Step:
    return text("ltrim", value, detail=characters)


def without_trailing(value: Step, characters: str) -> Step:
    return text("rtrim", value, detail=characters)


def trimmed(value: Step, characters: str = _BLANKS) -> Step:
    return without_leading(without_trailing(value, characters), characters)


def like(value: Step, pattern: str) -> Step:
    """Letter case counts, and there is no escape character.

    SQLite's LIKE takes A for a, so the capitals that matter are first swapped for circled ones.
    """
    for capital in sorted({letter.upper() for letter in pattern if letter in ascii_letters}):
        circled = chr(ord(capital) - ord("A") + _CIRCLED_A)
        value, pattern = text("replace", value, detail=(capital, circled)), pattern.replace(capital, circled)
    return condition("like", value, detail=pattern)


def recased(value: Step, recase: Callable[[str], str], sought: Collection[str]) -> Step:
    """`str.lower`, `str.upper` or `str.casefold`, as far as it takes to tell whether the result is `sought`.

    SQLite, and PostgreSQL in some locales, know only the letters A to Z. So the others are replaced by name.
    """
    everything = "\n".join(sought)
    letters = set(everything)
    for old, new in _other_letters(recase).items():
        if new[0] in letters and new in everything:
            value = text("replace", value, detail=(old, new))
    return text("upper" if recase is str.upper else "lower", value)


@cache
def _other_letters(recase: Callable[[str], str]) -> dict[str, str]:
    characters = map(chr, range(128, _LAST_LETTER_WITH_CASE + 1))
    return {old: new for old in characters if (new := recase(old)) != old}


def number_text(value: Step) -> Step:
    is_whole = floor(value).equals(value) & (absolute(value) < 1e16)
    return case([(is_whole, text("whole_text", value.where(is_whole)))], text("fraction_text", value))


def text_number(value: Step) -> Step:
    """Null unless the text is a number with an exponent of at most two digits."""
    tidy = text("lower", trimmed(value))
    unsigned = _without_first(tidy, ["+", "-"])
    exponent = without_leading(_without_first(without_leading(unsigned, DIGITS), ["."]), DIGITS)
    digits = _without_first(substring(exponent, 2), ["+", "-"])
    has_digits = substring(_without_first(unsigned, ["."]), 1, 1).among(DIGITS)
    is_exponent = (
        substring(exponent, 1, 1).equals("e")
        & number("length", digits).among([1, 2])
        & without_leading(digits, DIGITS).equals("")
    )
    return number("parse", tidy.where(has_digits & (exponent.equals("") | is_exponent)))


def _without_first(value: Step, characters: list[str]) -> Step:
    return case([(substring(value, 1, 1).among(characters), substring(value, 2))], value)
