"""The words for when, how long and how often."""

import re
from collections.abc import Callable
from dataclasses import dataclass, fields, replace

_ONES = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: n for n, word in enumerate(f"{_ONES} seventeen eighteen nineteen".split())}
_VALUES |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
_NUMBER_WORD = re.compile(rf"\b(?:({_TENS.replace(' ', '|')})[ -](?=\w))?({'|'.join(_VALUES)})\b")
_UNIT = r"(?:ms|milliseconds?|seconds?|secs?|s|minutes?|mins?)\b"
_NUMBER = r"(?:\d+:\d\d(?:\.\d+)?|\d+(?:\.\d+)?|\.\d+)(?![\d%])"
_TIME = rf"(?:{_NUMBER}(?:[ -]?{_UNIT}(?: \d+ ?(?:seconds?|secs?|s)\b)?)?)"
_WITH_UNIT = rf"(?:{_NUMBER}[ -]?{_UNIT}|\d+:\d\d(?:\.\d+)?)"
_ABOUT = r"(?:(?:about|around|roughly|exactly|approximately) )?"
_TAKE = r"(?:the |this )?(?:clip|video|take|line|speech|audio|recording|sentence|thing|shot|scene)"
_OF = rf"(?: of {_TAKE})?"
_TO = r"(?:to|until|till|til|through|and|-)"
OCCASIONALLY = 4  # seconds from one time to the next
FIRST_MARK = 0xE000  # private characters stand in for what has been read
MARK = re.compile("[\ue000-\uf8ff]")
_LISTED = rf"(?:(?<={MARK.pattern}, )|(?<={MARK.pattern} and )|(?<={MARK.pattern}, and ))"  # after another time


@dataclass(frozen=True)
class Moment:
    seconds: float = 0.0
    share: float = 0.0  # of the take's length, added to that

    def within(self, length: float) -> float:
        return self.seconds + self.share * length


START, MIDDLE, END = Moment(), Moment(share=0.5), Moment(share=1)


@dataclass(frozen=True)
class When:
    at: Moment | None = None  # END asks for something that finishes with the take
    until: Moment | None = None
    lasts: float | None = None
    wait: float | None = None  # after what came before
    count: int | None = None
    every: float | None = None

    def __or__(self, other: "When") -> "When":
        given = {field.name: getattr(other, field.name) for field in fields(other)}
        return replace(self, **{name: value for name, value in given.items() if value is not None})

    @property
    def placed(self) -> bool:
        return self.at is not None or self.wait is not None


def _seconds(text: str, like: str = "") -> float:
    """A number without a unit has that of `like`, as in "1 to 2 minutes"."""
    if ":" in text:
        minutes, seconds = re.findall(r"[\d.]+", text)[:2]
        return 60 * float(minutes) + float(seconds)
    parts = re.findall(r"([\d.]+)[ -]?([a-z]*)", text if text[-1].isalpha() else text + like.lstrip("0123456789.:"))
    scales = [0.001 if unit[:3] in ("ms", "mil") else 60 if unit[:3] == "min" else 1 for _, unit in parts]
    return sum(float(number) * scale for (number, _), scale in zip(parts, scales, strict=True))


def _moment(text: str, like: str = "") -> Moment:
    return Moment(_seconds(text, like))


# In the order in which they are tried.
_RULES: dict[str, When | Callable[..., When]] = {
    rf"(?:from|between) {_ABOUT}(?:seconds? )?({_TIME}) ?{_TO} ?(?:second )?({_TIME})": lambda a, b: When(
        _moment(a, b), _moment(b)
    ),
    rf"(?:at )?({_TIME}) ?(?:to|-) ?({_WITH_UNIT})": lambda a, b: When(_moment(a, b), _moment(b)),
    rf"(?:for|in|during|over) the (?:first|opening) ({_TIME})": lambda a: When(START, _moment(a)),
    rf"(?:for|in|during|over) the (?:last|final|closing) ({_TIME})": lambda a: When(Moment(-_seconds(a), 1), END),
    rf"({_TIME}) (?:before|from) the end{_OF}": lambda a: When(Moment(-_seconds(a), 1)),
    rf"(?:for|in|during) the first half{_OF}": When(START, MIDDLE),
    rf"(?:for|in|during) the (?:second|last) half{_OF}": When(MIDDLE, END),
    rf"throughout(?: the (?:whole|entire))?(?: {_TAKE})?|always"
    rf"|(?:for |during |through |across |in )?the (?:whole|entire|full) (?:time|way(?: through)?|{_TAKE})"
    r"|all the (?:time|way through)|at all times|constantly|continuously|non-?stop|all along|for the duration"
    r"|(?:while|as|when)(?: you| she| he| they)?(?:'re|'s| are| is)? (?:speak|talk)(?:s|ing)?"
    r"|(?:from )?(?:the )?(?:start|beginning) to (?:the )?(?:finish|end)": When(START, END),
    rf"(?:until|till|til|to) the (?:very )?end{_OF}|for the rest{_OF}|from (?:then|there) on": When(until=END),
    r"(?:until|till|til) (?:half ?-?way(?: through)?|the middle)": When(until=MIDDLE),
    rf"(?:until|till|til|up to) {_ABOUT}({_TIME})": lambda a: When(until=_moment(a)),
    rf"before ({_WITH_UNIT})": lambda a: When(START, _moment(a)),
    rf"every {_ABOUT}({_TIME})": lambda a: When(every=_seconds(a)),
    rf"for {_ABOUT}({_WITH_UNIT})": lambda a: When(lasts=_seconds(a)),
    rf"(?:after|wait(?: for)?|in) {_ABOUT}({_WITH_UNIT})": lambda a: When(wait=_seconds(a)),
    rf"({_TIME}) later": lambda a: When(wait=_seconds(a)),
    rf"(?:starting )?from {_ABOUT}(?:the )?({_TIME})(?: mark)? on(?:wards?)?": lambda a: When(_moment(a), END),
    rf"(?:at|on|in) second ({_NUMBER})": lambda a: When(_moment(a)),
    r"(\d+) ?(?:times?|x)|x ?(\d+)": lambda a, b: When(count=int(a or b)),
    rf"(?:starting )?(?:at|from|around|by|near|@) ?{_ABOUT}(?:the |t ?= ?)?({_TIME})"
    r"(?: mark| in|(?<=[ds]) point)?": lambda a: When(_moment(a)),
    rf"an? ({_WITH_UNIT})(?:[ -]long)?": lambda a: When(lasts=_seconds(a)),
    rf"{_ABOUT}({_WITH_UNIT}) in(?:to {_TAKE})?": lambda a: When(_moment(a)),
    # "Smile 3s" could be a start or a length, but in a list it is a start.
    rf"(?:^|(?<=[,.;] )|(?<=[,;\n])|(?<=and )|(?<=then ))({_WITH_UNIT})|(\d+:\d\d)": lambda a, b: When(_moment(a or b)),
    rf"(?:at|near|towards?|by|in|just before) the (?:very )?(?:end|finish|close){_OF}|to (?:finish|end|close)$"
    r"|(?:end|finish|close|conclude|sign off|wrap|round|leave)(?: it| us| things)?(?: off| up)? (?:with|on|by)"
    r"|(?:when|as|once|after) (?:you|she|he)(?:'re|'s| are| is)? (?:finish(?:es|ed)?|done)(?: speaking| talking)?"
    r"|after (?:speaking|talking)": When(END),
    rf"(?:at|from|near|in) the (?:very )?(?:start|beginning|outset){_OF}|at first|initially|right away|immediately"
    r"|to (?:start|begin)(?: with)?|straight away|early on|at once|before (?:speaking|talking)"
    r"|(?:start|begin|open|kick)(?: things| it)?(?: off| out)? (?:with|by|on)": When(START),
    rf"(?:at |from )?{_ABOUT}(?:the )?(?:half ?-?way|mid-?way|midpoint)(?: through| in| point| mark)?(?: {_TAKE})?"
    rf"|(?:in|at|around) the middle{_OF}": When(MIDDLE),
    r"(?:after an?|a) (?:moment|beat|while|pause|bit) later|after an? (?:moment|beat|while|pause)": When(wait=1),
    r"occasionally|periodically|(?:every )?now and (?:then|again)|from time to time"
    r"|every so often|once in a while": When(every=OCCASIONALLY),
    rf"{_LISTED}(?:the )?middle": When(MIDDLE),
    rf"{_LISTED}(?:the )?end(?! \w)": When(END),
    r"once(?! more| again)": When(count=1),
    r"twice|double(?= nod| blink| wink)|a couple(?: of)? times|a couple of": When(count=2),
    r"thrice|(?:a few|several)(?: times)?|repeatedly": When(count=3),
    r"([1-9]\d*)(?= (?:\w+ )?(?:nod|blink|wink|shake|sigh|shrug|smile|kisse|laugh|roll)s?\b)": lambda a: When(
        count=int(a)
    ),
}


def mark_times(text: str) -> tuple[str, dict[str, When]]:
    """Lower-case text with one private character in place of each expression of time, and what those stand for."""
    text = _NUMBER_WORD.sub(lambda match: str(_VALUES.get(match[1], 0) + _VALUES[match[2]]), text)
    text = re.sub(r"\b(?:a )?half(?: a|-| of a) ?(second|sec|minute)\b", r"0.5 \1", text)
    text = re.sub(r"\ban? (?=(?:second|sec|minute)\b(?! time))", "1 ", text)
    text = re.sub(r"\b(every|the first|the last|the final) (second|minute)\b", r"\1 1 \2", text)
    text = re.sub(rf"\ba (couple|few)(?: of)? (?={_UNIT})", lambda match: "3 " if match[1] == "few" else "2 ", text)
    text = re.sub(rf"\b(\d+)( {_UNIT})? and a half", r"\1.5\2", text)
    text = re.sub(rf"\b(\d+)(?:,| point )(\d\d?)(?= ?{_UNIT})", r"\1.\2", text)
    marks: dict[str, When] = {}
    for pattern, read in _RULES.items():  # compiled on first use, since every command imports this file
        while match := re.search(rf"(?<![\w.-])(?:only )?(?:{pattern})(?: only)?(?!\w)", text):
            marks[mark := chr(FIRST_MARK + len(marks))] = read(*match.groups()) if callable(read) else read
            text = f"{text[: match.start()]}{mark}{text[match.end() :]}"
    return text, marks
