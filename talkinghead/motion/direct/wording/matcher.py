"""Finds the action that a phrase means. Every word has to be accounted for, or the phrase is refused.

Likeness of meaning will not do: to a sentence embedding, "hold up the bottle" is near "look up", and "fewer smiles"
near "smile". benchmarks/directions.py counts such mistakes.
"""

import difflib
import re
import tomllib
from dataclasses import dataclass
from importlib.resources import files

from talkinghead.core.directing.emotions import EMOTIONS
from talkinghead.core.directing.gestures import GESTURES
from talkinghead.core.errors import InputError
from talkinghead.core.names import folded, shown

# These have no cue of their own: the words choose a side for LOOK, CAMERA ends a look, and STILL is not to MOVE.
LOOK, CAMERA, STILL, MOVE = "look", "camera", "still", "move"

_VOCABULARY = tomllib.loads(files(__package__).joinpath("vocabulary.toml").read_text(encoding="utf-8"))
_LEADS, _LINKS, _CLOSERS, _COLOURS, _NOT_COLOURS = (
    frozenset(_VOCABULARY[name].split()) for name in ("leads", "links", "closers", "colours", "not_colours")
)
_GROUPS = {name: words.split() for name, words in _VOCABULARY["groups"].items()}
_MOODS, _SIMILES = (
    {word: action for action, words in _VOCABULARY[name].items() for word in words.split()}
    for name in ("moods", "similes")
)
_FEELING = frozenset(_GROUPS["FEELING"])
_NAMES = {folded(name): name for name in (*EMOTIONS, *GESTURES)}
_AUDIENCE = "|".join(_VOCABULARY["audience"].split())
_OWN, _WHERE = "(?:your|her|his)", r"(?:to|towards?|left|right|(?:up|down)wards?|sideways)\b"
_REWRITES = [
    # What only describes an action that is named outright.
    (r"^(smile|grin|laugh|chuckle|sigh|frown) (?:with|under|through) your [a-z ]+$", r"\1"),
    (rf"^\w+ (?:{_OWN} \w+ in(?:to)?|into) (?=an? )|^treat (?:the )?\w+ to (?=an? )", ""),
    (rf"^(?:let {_OWN} (eyes|gaze) \w+|(?!roll)\w+ {_OWN} (eyes|gaze)) (?={_WHERE})", r"\1\2 "),
    (rf"\b(up|down) at {_OWN} \w+$", r"\1"),
    (r"\b(?:an?|the|your|her|his|their|its|both|own|some|that|those|another)\b|[^\w\s']|_", " "),
    (r"^((?:be|is|look|seem|appear|act|sound)s? +\w+) +(?:by|about) (?!surprise).*", r"\1"),
    (r"\b(?:beside +\w+self|over +top|out +of +(?:mind|wits)|to +(?:death|bits|core)|beyond +belief)\b", ""),
    (rf"\b({'|'.join(_MOODS)}) (?:up|out|stiff|witless|struck|stricken)\b", r"\1"),
    (r"\bto +\w+self\b|\bfor +(?:dramatic +)?(?:emphasis|effect)\b|\bgood +(?=long|hard|old|cry|laugh|chuckle)", ""),
    # Verbs that lead up to the action only with these small words.
    (r"^ *(?:change|switch|ease|dissolve|break|settle|lapse|slide|launch|erupt) +(?:back |out )?(?:to|into|in)\b", ""),
    (r"(?<=\bshow) off\b|(?<=\bstart) off\b|\bovercome (?:with|by)\b|\b(?:to|on|onto|across|over) +face$", ""),
    (rf"^ *(give|flash|blow|shoot|throw|send|show|offer|tip|toss|slip) +(?:{_AUDIENCE}|everyone)\b", r"\1"),
    (r"\b(?:mask|picture|wave|air|look|expression|face) +of\b", ""),
    # Words that together mean what none does alone. The last leaves one that nothing accounts for.
    (r"\b(out|should|would) +(of|loud|have)\b", r"\1\2"),
    (r"\bside +to +side\b", "sidetoside"),
    (rf"\b(?:at|to|into|towards?|for|in) +(?:{_AUDIENCE})\b(?! +(?:left|right))", "atcamera"),
    (r"\b(?:lens|viewers?|audience)\b", "camera"),
    (r"\b(?:at|on) *$|\btoo (?=\w)|\bit up\b", " unknown "),
]
_ENDINGS = [
    ("s", ""), ("es", ""), ("ies", "y"), ("ing", ""), ("ing", "e"), ("ed", ""), ("ed", "e"), ("ly", ""), ("ly", "le"),
    ("ily", "y"), ("ally", ""), ("ness", ""), ("iness", "y"), ("ier", "y"), ("iest", "y"),
]  # fmt: skip
_ADJECTIVES = re.compile(
    r"\ban? ((?:[a-z-]+ ){1,3})"
    r"(?:smile|grin|smirk|nod|wink|blink|laugh|chuckle|giggle|sigh|frown|scowl|shrug|gasp|pout|cry|glance)\b"
)
_SIMILE = re.compile(
    r"(?:(?:look|act|seem|sound|react|make a face|pull a face)\w* )?"
    r"(?:like(?! an? )|as if|as though) (?!\w+(?:'re|'s| are| is| were) an? )"
)
_SPEECH = re.compile(r"\b(?:speak|talk|say|read|sound|deliver|loud|quiet|silent)")  # which no direction changes
_AS_SEEN = re.compile(
    r"\b(?:screen|camera|frame|picture|viewer|audience|our|my)(?:'s)?[ -](left|right)|"
    r"(left|right)(?: side)? of the (?:screen|frame|picture)"
)
_MANNERS = {
    "happy": "happily|cheerfully|joyfully|gladly",
    "sad": "sadly|sorrowfully|mournfully|unhappily|glumly",
    "angry": "angrily|furiously|crossly",
    "fearful": "fearfully|nervously|anxiously",
    "disgusted": "in disgust|disgustedly",
    "surprised": "in surprise|in amazement",
}

Forms = frozenset[str]  # a word, and the plain forms that it may come from


@dataclass(frozen=True)
class _Pattern:
    action: str
    parts: list[Forms]
    allowed: Forms

    @classmethod
    def read(cls, action: str, text: str) -> "_Pattern":
        def spelt_out(names: list[str]) -> Forms:
            return frozenset(word for name in names for word in _GROUPS.get(name, [name]))

        parts = [spelt_out(part.split("/")) for part in text.partition("+")[0].split()]
        return cls(action, parts, spelt_out(re.findall(r"\w+", text)))

    def fits(self, words: list[Forms], spare: list[bool]) -> bool:
        accounted = all(free or word & self.allowed for word, free in zip(words, spare, strict=True))
        return accounted and all(any(word & part for word in words) for part in self.parts)


_PATTERNS = [_Pattern.read(action, text) for action, texts in _VOCABULARY["patterns"].items() for text in texts]


def actions(phrase: str, beside: bool = False) -> list[str]:
    """The emotion or the gestures, in order, or CAMERA, STILL or MOVE.

    `beside` another action, it may name none, as "confident" in "calm and confident".
    """
    if name := _NAMES.get(folded(phrase)):
        return [name]
    text = _AS_SEEN.sub(lambda match: "left" if "right" in match.groups() else "right", phrase)
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    written = text.split()
    words = [_forms(word) for word in written]
    spare = _spare(written, words, " ".join(_ADJECTIVES.findall(phrase)).replace("-", " ").split())
    if fitting := [pattern for pattern in _PATTERNS if pattern.fits(words, spare)]:
        best = max(fitting, key=lambda pattern: sum(bool(word & pattern.allowed) for word in words))
        return _with_sides(best.action, words)
    if all(free or word & _FEELING for word, free in zip(words, spare, strict=True)):
        # In "pleasantly surprised", the adverb yields.
        meant = _meant(_MOODS, [_forms(word) for word in written if not word.endswith("ly")]) or _meant(_MOODS, words)
    else:
        meant = _meant(_MOODS | _SIMILES, words) if _SIMILE.match(phrase) else set()
    if beside and not meant and words and all(spare) and words[-1] & _COLOURS and not _SPEECH.search(phrase):
        return []
    if len(meant) != 1:
        raise InputError(
            f"direction: {shown(phrase)} matches no gesture or emotion. The nearest are {_nearest(written)}. "
            "Say only what the face is to do, and when."
        )
    return list(meant)


def manner(phrase: str) -> str | None:
    """The emotion in "nod sadly"."""
    return next((emotion for emotion, words in _MANNERS.items() if re.search(rf"\b(?:{words})\b", phrase)), None)


def _forms(word: str) -> Forms:
    if word in _MOODS:  # "floored" has nothing to do with the floor
        return frozenset({word})
    stems = {word.removesuffix(ending) + plain for ending, plain in _ENDINGS if word.endswith(ending)}
    return frozenset({word, *stems, *(stem[:-1] for stem in stems if stem[-2:-1] == stem[-1:])})


def _meant(table: dict[str, str], words: list[Forms]) -> set[str]:
    return {table[form] for word in words for form in word if form in table}


def _spare(written: list[str], words: list[Forms], adjectives: list[str]) -> list[bool]:
    """Which words change nothing of what is asked. Their places matter: "sigh of relief", but "tired of smiling"."""
    spare = [
        bool(forms & _COLOURS or _meant(_MOODS, [forms]))
        or word == "atcamera"
        or ((word.endswith("ly") or word in adjectives) and not forms & _NOT_COLOURS)
        for word, forms in zip(written, words, strict=True)
    ]
    for index in reversed(range(len(words))):
        rest = spare[index + 1 :]
        if all(rest) and (written[index] in _CLOSERS or (rest and written[index] in ("in", "with", "of", "on"))):
            spare[index] = written[index] != "on" or written[index + 1] == "face"
    for index, word in enumerate(written):
        if not (
            spare[index] or words[index] & _LEADS or (word in _LINKS and index and words[index - 1] & (_LEADS | _LINKS))
        ):
            break
        spare[index] = True
    return spare


def _with_sides(action: str, words: list[Forms]) -> list[str]:
    ways = [way for word in words for way in ("left", "right", "up", "down") if word & {*_GROUPS[way.upper()]}]
    ways = list(dict.fromkeys(ways))
    if action == LOOK:
        return [f"look_{way}" for way in ways or ["away"]]
    if action in ("wink", "tilt") and ways:
        return [f"{action}_right" if way == "right" else action for way in ways]
    return [action]


def _nearest(words: list[str]) -> str:
    def likeness(name: str) -> float:
        return max(difflib.SequenceMatcher(None, name, text).ratio() for text in (" ".join(words), *words))

    return ", ".join(sorted((*EMOTIONS, *GESTURES), key=likeness, reverse=True)[:3])
