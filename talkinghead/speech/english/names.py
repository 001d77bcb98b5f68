"""Addresses, hashtags, abbreviations, Roman numerals and telephone numbers."""

import re

from talkinghead.speech.english.context import Match, Rule, nth

_DOMAINS = "com|org|net|edu|gov|io|ai|co|app|dev|me|tv|ly|fm|gg|info|shop|store|xyz|uk|us|de|fr|eu|ca|au"
_ADDRESS = (
    r"(?<![\w@.+-])(?:(?:https?://(?:www\.)?|www\.)([\w.-]*\w)"
    rf"|((?:[\w.+-]+@)?(?:[\w-]+\.)+(?:{_DOMAINS}))\b)((?:/[\w./-]*[\w/])?)/?(?:[?#]\S*\w)?"
)
_IN_ADDRESSES = {".": "dot", "/": "slash", "@": "at", "-": "dash", "_": "underscore", "+": "plus"}
_SHORT = {
    "w/": "with", "w/o": "without", "b/c": "because", "and/or": "and or", "n/a": "not applicable", "vs": "versus",
    "e.g": "for example", "i.e": "that is", "approx": "approximately", "incl": "including", "excl": "excluding",
    "feat.": "featuring", "Mt": "Mount", "Prof": "Professor", "FAQ": "eff ay cue", "WWI": "World War 1",
    "WWII": "World War 2",
}  # fmt: skip
_SHORT_LAST = {"Ave": "Avenue", "Rd": "Road", "Blvd": "Boulevard", "Jr": "Junior", "Sr": "Senior", "Ltd": "Limited"}
_BEFORE_NUMBERS = {"no": "number", "vol": "volume", "ep": "episode", "ch": "chapter", "fig": "figure", "p": "page"}
_COUNTED = "War|Part|Chapter|Act|Scene|Book|Volume|Episode|Season|Phase|Stage|Type|Class|Level|Section|Title|Bowl"
_MONARCHS = (
    "Henry|Edward|George|William|Charles|James|Richard|Elizabeth|Mary|Louis|Philip|Peter|Paul|John|Leo|Pius|Benedict"
    "|Napoleon|Alexander|Nicholas|Frederick|Catherine|Ramesses|Felipe|Wilhelm"
)
_ROMAN = {"I": 1, "V": 5, "X": 10, "L": 50}
_NUMERAL = r"(?=[IVXL])(?:XL|L?X{0,3})(?:IX|IV|V?I{0,3})(?<=[IVXL])\b"
_NAME = "(?!(?:An?|The|Your|My|Our)$)[A-Z]"


def _any_of(forms: dict[str, str]) -> str:
    spellings = {spelling for form in forms for spelling in (form, form[0].upper() + form[1:])}
    return "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))


def _parted(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z\d])|(?<=[A-Z])(?=[A-Z][a-z])|_", " ", name)


def _address(match: Match) -> str:
    parts = re.findall(r"[^\W_]+|.", (match[1] or match[2]) + match[3].rstrip("/"))
    spelt = {"io": "I-O", "ai": "A-I", "uk": "U-K", "us": "U-S", "eu": "E-U", "de": "D-E", "ca": "C-A", "ly": "lee"}
    return " ".join(_IN_ADDRESSES.get(part) or spelt.get(part) or _parted(part) for part in parts)


def _short(match: Match) -> str:
    said = _SHORT.get(match[1]) or _SHORT[match[1][0].lower() + match[1][1:]]
    return said + (match[0].removeprefix(match[1]) if match[1].isupper() else " " * match[1].endswith("/"))


def _roman(match: Match) -> str:
    word, numeral = match[1], match[2]
    values = [_ROMAN[letter] for letter in numeral]
    number = sum(-value if value < after else value for value, after in zip(values, [*values[1:], 0], strict=True))
    pronoun = numeral == "I" and re.match(r"['\u2019]|\s(?!was|of|and|in)[a-z]", match.string[match.end() :][:5])
    if re.fullmatch(_MONARCHS, word) and not pronoun:
        return f"{word}\nthe {nth(number)}"
    if re.fullmatch(_COUNTED, word) or (len(numeral) > 1 and numeral not in ("XL", "XXX") and re.match(_NAME, word)):
        return f"{word}\n{number}"
    if len(numeral) > 1 and re.fullmatch(_COUNTED, word.title()):
        return f"{word}\n{number}"
    return f"{word}\n{'-'.join(numeral)}"


def _digits(match: Match) -> str:
    def group(digits: Match) -> str:
        return digits[0] if digits[0] == "800" else " ".join(digits[0])

    words = (re.sub(r"\d+", group, re.sub(r"[-.]", ", ", word.strip("()"))) for word in match[0].split())
    return ",\n".join(words).replace("+", "plus ")


RULES: list[Rule] = [
    (_ADDRESS, _address),
    (r"(?<![\w&])#(?=\d+\b)|№", "number "),
    (r"(?<![\w&#])([#@])(\w+)", lambda m: f"{'hashtag' if m[1] == '#' else 'at'} {_parted(m[2])}"),
    (rf"(?<![\w/.])({_any_of(_SHORT)})(?:(?<=/)|(?![\w/])(?:\.(?=[\s,]))?)", _short),
    (rf"\b({'|'.join(_SHORT_LAST)})\b(?:\.(?=,|\s[a-z\d]))?", lambda m: _SHORT_LAST[m[1]]),
    (r"(?<=[a-z])(?<!\n[a-z])\sSt\b(?:\.(?=,|\s[a-z\d])|(?=\.?$))", "\nStreet"),
    (r"(?<![\w.])(No|(?i:vol|ep|ch|fig)|p)\.(\s?)(?=\d)", lambda m: f"{_BEFORE_NUMBERS[m[1].lower()]} {m[2]}"),
    (r"\b([A-Z])&A\b", r"\1 and eigh"),  # the phonemiser would take the letter for the article
    (r"\bv(?=\d+(?:\.\d+)*\b)", "version "),
    (rf"\b(\w+)\s({_NUMERAL})(?!['\u2019]m|-)", _roman),
    (r"(?<![\w-])\+\d{1,3}(?:[\s-]\(?\d{1,4}\)?){2,5}\b", _digits),
    (r"(?<![\w-])(?:1-)?(?:\(\d{3}\)\s?|\d{3}[-.])\d{3}[-.]\d{4}\b", _digits),
    (r"(?<![\w$£€-])(?!\d\d0-\d\d\d0)\d{3}-\d{4}(?![\w-])", _digits),
]
