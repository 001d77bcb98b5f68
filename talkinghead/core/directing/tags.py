"""A text to speak, and the tags in it: `[nod]`, `[sad:0.5]`, `[smile 2s]`, `[pause 1s]`, `[say SQL=sequel]`, `[1]`."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

from talkinghead.core.directing.cues import Cue, EmotionCue, GestureCue
from talkinghead.core.directing.emotions import EMOTIONS
from talkinghead.core.directing.gestures import GESTURES
from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import naming
from talkinghead.core.lexicon import entry
from talkinghead.core.names import find, shown
from talkinghead.core.words import EDGE, Word

MAX_CHARACTERS, MAX_WORD, MAX_TAGS = 20_000, 100, 1_000
PAUSE, DEFAULT_PAUSE = "pause", 0.5
MAX_TAG_SECONDS, MAX_PAUSED_SECONDS = 60, 600

_BRACKETS = re.compile(r"\[\[|\]\]|\[([^\[\]]*)\]|\[|\]")
_NUMBER = r"[0-9]+(?:[.,][0-9]+)?|\.[0-9]+"
_TAG = re.compile(
    rf"(?P<name>[^\d:=.]+?)(?: ?[:=] ?(?P<strength>{_NUMBER}))?"
    rf"(?:[ :=]+(?:for )?(?P<length>{_NUMBER}) ?(?P<unit>ms|s|secs?|seconds?)?)?"
)
_CLOSING = ".,;:!?…)”\u2019»。、\uff0c\uff01\uff1f"
_TOKEN = re.compile(r"[^\s。、\uff0c\uff01\uff1f]*[。、\uff0c\uff01\uff1f]+|\S+")  # Chinese has no spaces
_SAY = re.compile(r"(?<!\[)\[ *say\b[ :]*([^\[\]=]*)=?([^\[\]]*)\]", re.IGNORECASE)
_TURN = re.compile(r"^ *\[ *([0-9]{1,3}) *\]:? *", re.MULTILINE)
_ANY_TAG = r"(?:\[[^\[\]]*\] *)*"
_DROPPED = "\0"  # no cleaned text holds it
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u2060\u00ad"))


@dataclass(frozen=True)
class Tag:
    name: str  # an emotion, a gesture or PAUSE
    strength: float
    seconds: float | None
    place: int = 0  # how many words come before it
    trails: bool = False  # it belongs to the word before it, as in "Yes [nod]."


@dataclass(frozen=True)
class Script:
    words: tuple[str, ...]  # as written, with their punctuation
    lines: frozenset[int]  # the words that start a line
    paragraphs: frozenset[int]  # those that follow a blank one
    tags: tuple[Tag, ...]
    sayings: tuple[tuple[str, str], ...] = ()  # a word, and how it is said
    faces: tuple[int, ...] = ()  # who has each turn, in a conversation

    @property
    def pauses(self) -> dict[int, float]:
        """The seconds of silence that are asked for before each word, or after the last."""
        pauses: dict[int, float] = {}
        for tag in self.tags:
            if tag.name == PAUSE:
                pauses[tag.place] = pauses.get(tag.place, 0) + (tag.seconds or 0)
        return pauses


def parse_script(text: str) -> Script:
    """Takes the tags out of a text. `[[` and `]]` stand for brackets that are part of it."""
    text, sayings = _without_sayings(_cleaned(text))
    faces = tuple(face for face, _ in _turns(text))
    plain, tags, offsets = _untagged(_TURN.sub("", text))
    if not any(letter.isalnum() for letter in plain):
        raise InputError("the text has no words to speak. Write some, or use --idle for a silent face.")
    tokens = list(_TOKEN.finditer(plain))
    if len(longest := max((token[0] for token in tokens), key=len)) > MAX_WORD:
        raise InputError(f"text: {shown(longest)} is longer than {MAX_WORD} characters. Break it into words.")
    place = 0
    for index, offset in enumerate(offsets):
        while place < len(tokens) and _first_letter(tokens[place]) < offset:
            place += 1
        tags[index] = replace(tags[index], place=place, trails=place > 0 and offset < tokens[place - 1].end())
    breaks = {n: plain.count("\n", tokens[n - 1].end(), tokens[n].start()) for n in range(1, len(tokens))}
    lines, paragraphs = (frozenset(n for n in breaks if breaks[n] >= least) for least in (1, 2))
    script = Script(tuple(token[0] for token in tokens), lines | {0}, paragraphs, tuple(tags), sayings, faces)
    if sum(script.pauses.values()) > MAX_PAUSED_SECONDS:
        raise InputError(f"text: the pauses add up to more than {MAX_PAUSED_SECONDS} s. Shorten them.")
    return script


def turns(text: str) -> list[tuple[int, str]]:
    """Each turn's face and text, where lines begin `[1]` or `[2]`. How a word is said holds in every turn."""
    text, sayings = _without_sayings(_cleaned(text))
    return [(face, _with_sayings(part, sayings)) for face, part in _turns(text)]


def tag_cues(script: Script, words: Sequence[Word]) -> list[Cue]:
    """`words` are the script's, timed. A tag starts with the next word, unless a pause or a stop comes first."""
    cues: list[Cue] = []
    pauses, waited = script.pauses, dict.fromkeys(script.pauses, 0.0)
    for tag in script.tags:
        if tag.name == PAUSE:
            waited[tag.place] += tag.seconds or 0
            continue
        wait = waited.get(tag.place, 0)
        if tag.trails or tag.place == len(words) or wait < pauses.get(tag.place, 0):
            at = wait + (words[tag.place - 1].end if tag.place else 0)
        else:
            # An opening emotion is there from the first frame.
            at = 0 if tag.name in EMOTIONS and not tag.place and not wait else words[tag.place].start
        kind = EmotionCue if tag.name in EMOTIONS else GestureCue
        until = None if tag.seconds is None else round(at + tag.seconds, 3)
        cues.append(kind(tag.name, at=round(at, 3), until=until, strength=tag.strength, origin=f"text: [{tag.name}]"))
    return cues


def _cleaned(text: str) -> str:
    if not isinstance(text, str):
        raise InputError(f"text must be a string, not {type(text).__name__}.")
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"the text has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}. Split it.")
    if re.search("[\ud800-\udfff\ufffd]", text):
        raise InputError("the text has characters that could not be decoded. Give it as UTF-8.")
    lines = unicodedata.normalize("NFC", text.translate(_INVISIBLE)).splitlines()
    return "\n".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", line) for line in lines)


def _turns(text: str) -> list[tuple[int, str]]:
    before, *parts = _TURN.split(text)
    if parts and before.strip():
        raise InputError(
            f"text: nobody says {shown(before.strip())}. Begin that line with [1] or [2], like the others."
        )
    found = [(int(face), part.strip()) for face, part in zip(parts[::2], parts[1::2], strict=True)]
    for face, part in found:
        if not any(map(str.isalnum, _BRACKETS.sub("", part))):
            raise InputError(f"text: a turn of [{face}] has no words. Write some, or take it out.")
    return found


def _is_in(word: str, text: str) -> bool:
    return bool(re.search(EDGE + re.escape(word) + EDGE, text, re.IGNORECASE))


def _without_sayings(text: str) -> tuple[str, tuple[tuple[str, str], ...]]:
    """A tag stands for its word. Beside that word, or between sentences, it only tells how the word is said."""
    sayings, rest = dict[str, str](), _SAY.sub(" ", text)

    def written(match: re.Match[str]) -> str:
        with naming("text"):
            word, saying = entry(match[1], match[2])
            if sayings.setdefault(word, saying) != saying:
                raise InputError(f"{shown(word)} is given two ways to be said. Keep one.")
        before = re.sub(rf"{_ANY_TAG}$", "", text[max(match.start() - 3 * MAX_WORD, 0) : match.start()]).rstrip(" ")
        after = re.sub(rf"^ *{_ANY_TAG}", "", text[match.end() : match.end() + 3 * MAX_WORD])
        beside = _is_in(word, before[-len(word) :]) or _is_in(word, after[: len(word) + 1])
        opens, closes = (
            before[-1:] in "\n.!?。",
            not after[:1].islower() and after[:1] not in (*_CLOSING, "'", "\u2019"),
        )
        alone = before[-1:] in "\n" and after[:1] in "\n" and any(map(str.isalnum, rest))
        return _DROPPED if alone or beside or (opens and closes and _is_in(word, rest)) else word

    if len(_SAY.findall(text)) > MAX_TAGS:
        raise InputError(f"the text has more than {MAX_TAGS:,} tags. Split it.")
    text = re.sub(f"(?m)^[ {_DROPPED}]*{_DROPPED} *\n| ?{_DROPPED}", "", _SAY.sub(written, text))
    return text, tuple(sayings.items())


def _with_sayings(text: str, sayings: Sequence[tuple[str, str]]) -> str:
    return "".join(f"[say {word}={saying}]\n" for word, saying in sayings if _is_in(word, text)) + text


def _untagged(text: str) -> tuple[str, list[Tag], list[int]]:
    """The text as it would have been written without tags, the tags, and where in it they stood."""
    plain, end = "", 0
    tags: list[Tag] = []
    offsets: list[int] = []
    for match in _BRACKETS.finditer(text):
        plain, end = plain + text[end : match.start()], match.end()
        if match[0] in ("[[", "]]"):
            plain += match[0][0]
            continue
        if match[1] is None:
            near = text[max(match.start() - 15, 0) : end + 15]
            raise InputError(
                f"text: the bracket in {shown(near)} has no partner. For a real one, write {match[0] * 2}."
            )
        if len(tags) == MAX_TAGS:
            raise InputError(f"the text has more than {MAX_TAGS:,} tags. Split it.")
        tags.append(_tag(match[1]))
        following = text[end : end + 2]
        if following and following[0] in _CLOSING and not following[1:].isdigit():
            plain = plain.rstrip(" ")
        elif following[:1].isalnum() and plain[-1:] not in "\"'(“\u2018«":
            plain += " "
        elif following[:1] == "\n" and plain.rstrip(" ").endswith("\n"):
            end += 1  # a tag on a line of its own leaves no blank line
        offsets.append(len(plain))
    plain += text[end:]
    for index in range(len(offsets) - 1, 0, -1):
        offsets[index - 1] = min(offsets[index - 1 : index + 1])
    return plain, tags, offsets


def _first_letter(token: re.Match[str]) -> int:
    return token.start() + next((n for n, letter in enumerate(token[0]) if letter.isalnum()), 0)


def _tag(written: str) -> Tag:
    where = f"text: {shown(f'[{written}]')}"
    match = _TAG.fullmatch(" ".join(written.lower().split())) if len(written) <= MAX_WORD else None
    if written.strip().isdigit():
        raise InputError(f"{where} is not a tag here: a speaker's number begins a line. For brackets, write [[ and ]].")
    if match is None:
        raise InputError(
            f"{where} is not a tag. Write [nod], [sad:0.5], [smile 2s] or [pause 1s], or [[ and ]] for real brackets."
        )
    try:
        name = find(match["name"], (*EMOTIONS, *GESTURES, PAUSE), "tag")
    except InputError as error:
        raise InputError(f"text: {error} For real brackets, write [[ and ]].") from None
    strength, seconds = (match[part] and float(match[part].replace(",", ".")) for part in ("strength", "length"))
    if seconds and match["unit"] == "ms":
        seconds /= 1000
    if name == PAUSE:
        strength, seconds = None, next(value for value in (seconds, strength, DEFAULT_PAUSE) if value is not None)
    elif seconds is not None and not match["unit"]:
        number = match["length"]
        raise InputError(f"{where} could mean two things. Write [{name}:{number}] for strength, or [{name} {number}s].")
    if strength and strength > 1:
        raise InputError(f"{where}: the strength must be from 0 to 1.")
    if seconds is not None and not 0.01 <= float(seconds) <= MAX_TAG_SECONDS:
        raise InputError(f"{where}: the length must be from 0.01 to {MAX_TAG_SECONDS} s.")
    return Tag(name, 1.0 if strength is None else float(strength), None if seconds is None else float(seconds))
