"""Dates, times of day, years and decades."""

import re

from talkinghead.speech.english.context import END, START, Match, Rule, follows, normalised, nth

_MONTHS = (
    "January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November",
    "December",
)  # fmt: skip
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTH = rf"(?:{'|'.join(_MONTHS)}|(?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)\b\.?)"
_DAY = rf"(?:{'|'.join(_DAYS)}|(?:Mon|Tues?|Wed|Thu(?:rs?)?|Fri|Sat|Sun)\b)"
_CLOCK = r"(\d\d?)(?:[:.]([0-5]\d))?\s?([ap])(?:m\b|\.m\b(?:\.(?!\s(?-i:[A-Z])|$))?)"


def _named(short: str) -> str:
    return next(name for name in _MONTHS + _DAYS if name.startswith(short[:3]))


def _date(month: str, day: str, year: str | None, day_first: bool) -> str | None:
    if not (1 <= int(month) <= 12 and 1 <= int(day) <= 31):
        return None
    name = _MONTHS[int(month) - 1]
    return (f"the {nth(day)} of {name}" if day_first else f"{name} {nth(day)}") + (f", {year}" if year else "")


def date_of(first: str, second: str, year: str | None, day_first: bool) -> str | None:
    """In the voice's own order, unless only the other is a date."""
    month, day = (second, first) if day_first else (first, second)
    return _date(month, day, year, day_first) or _date(day, month, year, day_first)


def _month_day(match: Match) -> str:
    return f"{_named(match[1])}\n{' to '.join(nth(day) for day in match.group(2, 3) if day)}"


def _day_month(match: Match) -> str:
    return f"{'' if follows(match, 'the') else 'the '}{nth(match[1])} of\n{match[2]}"


def _clock(match: Match) -> str:
    hour, minutes, half = int(match[1]), match[2] or "00", match[3].upper() if match.re.groups > 2 else None
    if minutes == "00":
        time = f"{hour}" if half else f"{hour} o'clock" if 0 < hour <= 12 else f"{hour} hundred"
    else:
        time = normalised(f"{hour}:{minutes}").replace(" o ", " oh ") if hour < 24 else f"{hour} {minutes}"
    return f"{time} {half}-M" if half else time


def _decade(match: Match) -> str:
    digits = match[1].lstrip("'\u2019")
    if digits == match[1] and len(digits) == 2 and not follows(match, "the|his|her|my|your|their|our|early|mid|late"):
        return match[0]  # seconds
    return re.sub("y$", "ie", normalised(digits)) + "s"


def _year(match: Match) -> str:
    dated = follows(match, rf"in|since|from|to|of|by|until|year|{'|'.join(_MONTHS)}|\d+[a-z]{{2}},")
    return (
        normalised(match[1])
        if dated or int(match[1]) >= 1900 or re.match(r"\sto\s\d", match.string[match.end() :][:5])
        else match[0]
    )


def rules(day_first: bool) -> list[Rule]:
    return [
        (rf"{START}(\d{{4}})-(\d\d)-(\d\d){END}", lambda m: _date(m[2], m[3], m[1], day_first) or m[0]),
        (
            rf"{START}(\d\d?)([/.-])(\d\d?)\2(\d{{4}}|(?<=/)\d\d){END}",
            lambda m: date_of(m[1], m[3], m[4], day_first) or m[0],
        ),
        (rf"\b({_DAY})\.?(\s?)[-\u2013](\s?)({_DAY})", lambda m: f"{_named(m[1])}{m[2]} to {m[3]}{_named(m[4])}"),
        (rf"\b({_DAY})\.?(?=,?\s(?:{_MONTH}|\d))", lambda m: _named(m[1])),
        (rf"\b({_MONTH})\s([0-3]?\d)(?:st|nd|rd|th)?(?:[-\u2013]([0-3]?\d)(?:st|nd|rd|th)?)?{END}", _month_day),
        (rf"{START}([0-3]?\d)\s({'|'.join(_MONTHS)})\b", _day_month),
        (rf"\b({_MONTH})(?=\s\d{{4}}\b)", lambda m: _named(m[1])),
    ]


TIMES: list[Rule] = [
    (rf"(?i){START}{_CLOCK}", _clock),
    (rf"{START}([01]?\d|2[0-4]):([0-5]\d){END}", _clock),
    (rf"{START}([12]\d\d0|['\u2019]?[1-9]0)['\u2019]?s\b", _decade),
]
YEARS: Rule = (rf"{START}(1[1-9]\d\d|20\d\d){END}(?!%)", _year)
