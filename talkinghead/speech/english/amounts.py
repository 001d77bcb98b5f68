"""Ranges, money, fractions and measures."""

import re
import unicodedata

from talkinghead.speech import signs
from talkinghead.speech.english.context import END, NUMBER, START, Match, Rule, follows, normalised
from talkinghead.speech.english.dates import date_of

# The currency, and its hundredth.
_CURRENCIES = {
    "$": ("dollar", "cent"), "€": ("euro", "cent"), "£": ("pound", "pence"), "¥": ("yen", ""), "₹": ("rupee", ""),
    "₩": ("won", ""), "₽": ("rouble", ""), "US$": ("US dollar", "cent"), "A$": ("Australian dollar", "cent"),
    "C$": ("Canadian dollar", "cent"), "R$": ("real", ""), "USD": ("US dollar", "cent"), "EUR": ("euro", "cent"),
    "GBP": ("pound", "pence"),
}  # fmt: skip
_CURRENCY = "|".join(map(re.escape, _CURRENCIES))
_PLURALS = {
    "yen": "yen",
    "won": "won",
    "pence": "pence",
    "real": "reais",
    "inch": "inches",
    "square foot": "square feet",
}
_SCALES = {"k": "thousand", "m": "million", "mn": "million", "b": "billion", "bn": "billion", "t": "trillion"}
_SCALE = r"(?i:[kmbt]|[mb]n|\s(?:thousand|[mb]illion|trillion|bn))\b"
_AMOUNT = rf"(\d{{1,3}}(?:\.\d{{3}})+,\d\d|\d+,\d\d?(?!\d)|{NUMBER})({_SCALE})?"
# What wetext lacks, or takes for something else.
_UNITS = {
    "m": "meter", "l": "liter", "L": "liter", "mL": "milliliter", "tsp": "teaspoon", "tbsp": "tablespoon",
    "Tbsp": "tablespoon", "fl oz": "fluid ounce", "sq ft": "square foot", "sq m": "square meter", "s": "second",
    "sec": "second", "secs": "second", "min": "minute", "mins": "minute", "hr": "hour", "hrs": "hour", "wk": "week",
    "wks": "week", "mo": "month", "mos": "month", "yr": "year", "yrs": "year", "W": "watt", "V": "volt", "¢": "cent",
    "kWh": "kilowatt hour", "mAh": "milliamp hour", "kcal": "calorie", "cal": "calorie", "px": "pixel", "pt": "point",
    "pts": "point", "pcs": "piece", "MP": "megapixel", "ms": "millisecond", '"': "inch", "in": "inch",
    "°C": "degree Celsius", "°F": "degree Fahrenheit", "bpm": "beat per minute", "fps": "frame per second",
}  # fmt: skip
_PERIODS = {"mo": "month", "mth": "month", "yr": "year", "wk": "week", "hr": "hour", "h": "hour", "min": "minute"}
_PERIODS |= {name: name for name in ("second", "minute", "hour", "day", "night", "week", "month", "year")}
_OVER = "\N{FRACTION SLASH}"
_LINKING = r"(?:of|in|on|at|to|for|from|by|and|or|a|an|per|is|was|that|you|we|i)\b"
_UNIT = r"fl\.?\soz|sq\.?\s(?:ft|m)|[°º]?[A-Za-z]+(?:/[hs]\b|²)?|[¢\"]"


def _describes(match: Match) -> bool:
    """As in "a $5 bill", where the unit has no plural."""
    noun = re.match(rf"\s(?!{_LINKING})[a-z]", match.string[match.end() : match.end() + 8])
    return bool(noun) and follows(match, "an?|the|our|my|your|this|each|every|new")


def _plural(name: str, single: bool) -> str:
    return name if single else _PLURALS.get(name) or re.sub(r"( per .*| [CF][a-z]+)?$", r"s\1", name, count=1)


def _money(match: Match, sign: str, amount: str, scale: str | None) -> str:
    name, small = _CURRENCIES[sign]
    if re.search(r",\d\d?$", amount):
        amount = amount.replace(".", "").replace(",", ".")
    whole, _, cents = amount.partition(".")
    whole = re.sub(r"^(\d)(\d{3})$", r"\1,\2", whole) or "0"  # no year
    if scale:
        return f"{amount} {_SCALES.get(scale.strip().lower(), scale)} {_plural(name, _describes(match))}"
    if len(cents) > 2 or (cents and not small):
        return f"{amount} {_plural(name, False)}"
    count = int(cents.ljust(2, "0"))
    if count and whole == "0":
        return f"{count} {_plural(small, count == 1 or _describes(match))}"
    rest = "" if not count else f" {count}" if count >= 10 else f" and {count} {_plural(small, count == 1)}"
    return f"{whole} {_plural(name, whole == '1' or _describes(match))}{rest}"


def _slashed(match: Match, day_first: bool) -> str:
    """A fraction, a date or a score. The words on either side tell which."""
    whole, top, bottom, word = match.groups()
    before, after = f"{whole}\n" if whole else "", f"\n{word}" if word else ""
    unit = word and (word.removesuffix("s") if word in ("cup", "cups", "mile", "pound", "hour") else _unit(word, True))
    unit = unit or (word if word in ("inch", "teaspoon", "tablespoon") else None)
    date = None if "." in top or max(len(top), len(bottom)) > 2 else date_of(top, bottom, None, day_first)
    small = top.isdigit() and len(top + bottom) < 6 and top[0] != "0" and int(top) < int(bottom)
    shares = small and (unit or word == "of")
    if f"{top}/{bottom}" in ("24/7", "50/50", "20/20", "9/11"):
        return f"{before}{top} {bottom}{after}"
    if date and not shares and follows(match, "on|by|until|till|due|ends?|starts?|since|before|after|from|[a-z]+day,?"):
        return f"{before}{date}{after}"
    if not shares and bottom in ("5", "10", "100") and float(top) <= int(bottom):
        return f"{before}{top} out of {bottom}{after}"
    if not shares and not (small and bottom in ("2", "3", "4", "6", "8")):
        return f"{before}{date or f'{top} over {bottom}'}{after}"
    part = normalised(f"{top}/{bottom}")
    if whole:
        return f"{whole}\nand {re.sub('^one (?![e])', 'a ', part)}" + (
            f"\n{_unit(word, False) or word}" if word else ""
        )
    if unit:
        article = "an" if re.match("[aeio]|hour", unit) else "a"
        return f"{'half' if part == 'one half' else part + ' of'} {article}\n{unit}"
    return ("half" if part == "one half" else part) + after


def _scaled(match: Match) -> str:
    return f"{match[1]} {_SCALES[match[2].lower()]}{' plus' if match[3] else ''}"


def _unit(short: str, single: bool) -> str | None:
    if short in _UNITS:
        return _plural(_UNITS[short], single)
    if len(short) > 5 or not re.fullmatch(r"°?[A-Za-z]+(?:/[hs]|²)?", short) or normalised(short) != short.strip():
        return None
    name = normalised(f"{1 if single else 2} {short}").partition(" ")[2]
    return name if len(name) > len(short) + 1 else None


def _measure(match: Match) -> str:
    number, gap, short = match[1], match[2], " ".join(match[3].replace(".", "").replace("º", "°").split())
    quoted = short == '"' and (gap or match.string.count('"', 0, match.start()) % 2 or follows(match, r"\d['\u2019]"))
    if quoted or short == "x" or (short in ("in", "s") and gap):
        return match[0]
    name = _unit(short, number == "1" or gap == "-" or _describes(match))
    return re.sub(r"^(\d)(\d{3})$", r"\1,\2", number) + f"{gap.strip('-') or ' '}{name}" if name else match[0]


def _per(match: Match) -> str:
    period, gaps = _PERIODS.get(match[3]), match[1] + match[2]
    if period and not follows(match, "|".join(_PERIODS)):
        return f"{gaps} {'an' if period == 'hour' else 'a'} {period}"
    priced = follows(match, r"dollars?|euros?|pounds?|cents?|yen|\d+")
    return f"{gaps} per {_unit(match[3], True) or match[3]}" if priced else match[0]


RANGES: list[Rule] = [
    (r"(?i)(\d\s?[ap]\.?m\.?|\d:\d\d|\d(?:st|nd|rd|th|[kmb]|ml|kg|g))(\s?)[-\u2013](\s?)(?=[$£€]?\d)", r"\1\2 to \3"),
    (rf"(?<!\w)({_CURRENCY})({NUMBER})[-\u2013]\1?(?=\d)", r"\2 to \1"),
    (r"(?<![\d/])(\d{4})[-\u2013](\d\d)\b(?!-)", r"\1 to \2"),
    (r"(?s).+", lambda m: signs.with_dashes(m[0], "en")),
]


def rules(day_first: bool) -> list[Rule]:
    return [
        (rf"{START}(\d+):(\d+){END}", lambda m: f"{m[1]} {'by' if m[0] in ('16:9', '9:16', '4:3') else 'to'} {m[2]}"),
        (rf"(?<!\w)({_CURRENCY})\s?{_AMOUNT}(?!\w)", lambda m: _money(m, m[1], m[2], m[3])),
        (rf"{START}{_AMOUNT}\s?({_CURRENCY})(?!\w)", lambda m: _money(m, m[3], m[1], m[2])),
        (rf"{START}\d+(?:\.\d+){{2,}}{END}", lambda m: m[0].replace(".", " point ")),
        (r"[¼½¾⅓⅔⅛⅜⅝⅞]", lambda m: " " + unicodedata.normalize("NFKC", m[0]).replace(_OVER, "/")),
        (rf"{START}(?:(\d+)\s+)?(\d+(?:\.\d)?)/(\d+){END}(?:\s([A-Za-z]+))?", lambda m: _slashed(m, day_first)),
        (rf"{START}({NUMBER})(\s?)x\2(?=\d)", r"\1\2 by \2"),
        (rf"(?<![=+*]\n){START}({NUMBER})[xX](?![\w=+]|\s[=+*])", r"\1 times"),
        (r"(?<!\w)x(?=\d+\b)", "times "),
        (r"\b(7|10|14)(20|80|40)p\b", r"\1 \2 p"),
        (rf"{START}(?![458]K\b|401[kK]|3M\b)({NUMBER})([kKMB]|bn|m(?=\+|\s[a-z]+s\b|\speople))\b(\+?)", _scaled),
        (rf"{START}({NUMBER})([\s-]?)({_UNIT})(?![\w'])", _measure),
        (r"(?<=[a-z\d])(\s?)/(\s?)([a-z]+)\b(?!/)", _per),
        (r"(?<![\w.])\.(?=\d)", "point "),
    ]
