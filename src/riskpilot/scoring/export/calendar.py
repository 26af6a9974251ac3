"""The Gregorian calendar in arithmetic, as the engines share no date function.

The formulas count in years that start in March, so that the leap day comes last.
"""

from riskpilot.data.windows import DAY
from riskpilot.scoring.export.arithmetic import floor
from riskpilot.scoring.export.steps import Step, case, coalesce, number, text
from riskpilot.scoring.export.texts import substring, without_leading

_DAYS_TO_1970 = 719_468  # From 1 March of the year 0.
_DAYS_IN_400_YEARS = 146_097
_SECOND = 1_000_000


def midnight(moment: Step) -> Step:
    return floor(moment / DAY) * DAY


def date_from(year: Step, month: Step, day: Step) -> Step:
    is_early = case([(month <= 2, 1)], 0)
    years, months = year - is_early, month + is_early * 12 - 3
    leap_days = floor(years / 4) - floor(years / 100) + floor(years / 400)
    return (years * 365 + leap_days + floor((months * 153 + 2) / 5) + day - (_DAYS_TO_1970 + 1)) * DAY


def checked_date_from(year: Step, month: Step, day: Step) -> Step:
    """Null unless the calendar has that day."""
    year, month, day = (
        part.where((part >= low) & (part <= high) & floor(part).equals(part))
        for part, low, high in ((year, 1, 9999), (month, 1, 12), (day, 1, 31))
    )
    date = date_from(year, month, day)
    return date.where(parts_of(date)["day"].equals(day))


def parts_of(moment: Step) -> dict[str, Step]:
    quarter_days = (floor(moment / DAY) + _DAYS_TO_1970) * 4 + 3
    centuries = floor(quarter_days / _DAYS_IN_400_YEARS)
    in_century = floor((quarter_days - centuries * _DAYS_IN_400_YEARS) / 4) * 4 + 3
    years = floor(in_century / 1461)
    days = floor((in_century - years * 1461) / 4)
    months = floor((days * 5 + 2) / 153)
    is_early = case([(months >= 10, 1)], 0)
    return {
        "year": centuries * 100 + years + is_early,
        "month": months + 3 - is_early * 12,
        "day": days - floor((months * 153 + 2) / 5) + 1,
    }


def date_text(moment: Step) -> Step:
    parts = parts_of(moment)
    digits = text("whole_text", parts["year"] * 10_000 + parts["month"] * 100 + parts["day"] + 1e8)
    return text("concat", substring(digits, 2, 4), "-", substring(digits, 6, 2), "-", substring(digits, 8, 2))


def read_date(written: Step) -> Step:
    """From text that starts as 2021-01-31."""
    year, month, day = (number("parse", substring(written, *span)) for span in ((1, 4), (6, 2), (9, 2)))
    return date_from(year, month, day)


def read_timestamp(written: Step) -> Step:
    """From text such as 2021-01-31T10:00:00.5+02:00, which may end after any of its parts."""

    def seconds(source: Step, start: int, each: int) -> Step:
        return coalesce(number("parse", substring(source, start, 2).without([""])), 0) * each

    after_minutes = substring(written, 17)
    zone = without_leading(after_minutes, ":.0123456789")
    written_seconds = substring(after_minutes, 1, number("length", after_minutes) - number("length", zone))
    microseconds = number("parse", text("concat", "0", without_leading(written_seconds, ":"))) * _SECOND
    zone = text("replace", without_leading(zone, " "), detail=(":", ""))
    offset = (seconds(zone, 2, 3600) + seconds(zone, 4, 60)) * case(
        [(substring(zone, 1, 1).equals("-"), -1)], 1
    )
    clock = seconds(written, 12, 3600) + seconds(written, 15, 60) - offset
    return read_date(written) + (clock * _SECOND + floor(microseconds + 0.0005))
