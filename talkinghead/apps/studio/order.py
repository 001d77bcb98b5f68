"""What the page asks for, read into the words that the command line would take."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import cycle
from typing import Any

from talkinghead.apps.studio.examples import is_example
from talkinghead.apps.studio.faces import Choice
from talkinghead.apps.studio.messages import PORTRAIT, SPEECH, Mistake, for_page
from talkinghead.apps.studio.uploads import Upload
from talkinghead.core.colour import TRANSPARENT
from talkinghead.core.directing.tags import parse_script
from talkinghead.core.errors import InputError
from talkinghead.core.options import PRESETS, Options
from talkinghead.core.take.parts import PARTS
from talkinghead.core.values import DEFAULT_FPS, ORIGINAL
from talkinghead.core.voice_names import DEFAULT_VOICE, KNOWN_VOICES, LANGUAGES, VOICES, language_of
from talkinghead.speech.voices import check_installed

Values = dict[str, Any]  # the controls' own, by name, as the browser sends them

UPLOAD, RECORD, TYPE, DRIVE, HOSTS = "Upload", "Record", "Type", "Video", "Hosts"
HOST_FILES = ("speaker_1", "speaker_2")
# Controls for files that are not the speech, and the flag of each.
EXTRAS = {"backdrop": "background", "logo": "logo", "music": "music", "lexicon": "lexicon"}
FILES = ("audio", "microphone", "drive", *HOST_FILES, *EXTRAS)
ITS_PICTURE = "The avatar's picture"
BY_PRESET = "As the preset says"
_WITHOUT_PRESET = {"captions": "off", "loudness": ORIGINAL, "fit": "crop"}
_SHORT_NAMES = {full: short for short, full in VOICES.items()}
# How the options' controls start.
UNTOUCHED: Values = {
    "voice": _SHORT_NAMES[DEFAULT_VOICE],
    "emotion": ORIGINAL,
    "strength": 1,
    "direction": "",
    "lips": 1,
    "head": 1,
    "blink": 1,
    "seed": "0",
    "aspect": ORIGINAL,
    "fit": BY_PRESET,
    "size": ORIGINAL,
    "background": ORIGINAL,
    "fps": str(DEFAULT_FPS),
    "watermark": "",
    "loop": False,
    "retake": "",
    "start": "",
    "speed": 1,
    "transcript": "",
    "preset": ORIGINAL,
    "captions": BY_PRESET,
    "loudness": BY_PRESET,
    "zoom": 1,
    "position": "center",
    "camera": "still",
}
_MISSING = {
    UPLOAD: "Add a recording of the speech.",
    RECORD: "Record the speech, and stop the recording.",
    DRIVE: "Add a video of a face to copy.",
    HOSTS: "Add a recording for each of the two faces.",
}


@dataclass(frozen=True)
class Order:
    choice: Choice
    audio: Upload | None
    drive: Upload | None
    words: Mapping[str, str]  # the options that were given, as they would be typed
    more: Mapping[str, Upload] = field(default_factory=dict)  # by the names that `Files.of` takes
    voices: Mapping[int, str] = field(default_factory=dict)  # by face, if the text has turns

    @property
    def is_conversation(self) -> bool:
        return bool(self.voices) or HOST_FILES[0] in self.more

    @property
    def options(self) -> Options:
        return Options.parse(**self.words)

    @property
    def uploads(self) -> dict[str, Upload]:
        """By the flag that takes each."""
        given = {"video" if self.choice.is_clip else "image": self.choice.upload, "audio": self.audio}
        given |= {"drive": self.drive, **self.more}
        return {flag: upload for flag, upload in given.items() if upload}


def untouched(choice: Choice | None) -> Values:
    """The controls as they stand for this portrait: at what an avatar remembers, and else at the usual defaults."""
    values = dict(UNTOUCHED)
    for name, value in choice.defaults if choice else ():
        match name, value:
            case "emotion", str(emotion):
                values[name], _, strength = emotion.partition(":")
                values["strength"] = float(strength or 1)
            case "voice", str(voice):
                values[name] = _SHORT_NAMES.get(voice, voice) if voice in KNOWN_VOICES else values[name]
            case "language", str(language) if "voice" not in dict(choice.defaults if choice else ()):
                voice = LANGUAGES.get(language, LANGUAGES.get(language_of(language), DEFAULT_VOICE))
                values["voice"] = _SHORT_NAMES.get(voice, voice)
            case "position", (x, y):
                values[name] = f"{x:g},{y:g}"
            case "loudness", float(level):
                values[name] = f"{level:g}"
            case "background", tuple(colour):
                values[name] = "transparent" if colour == TRANSPARENT else f"#{bytes(colour).hex().removesuffix('ff')}"
            case "background", _:
                values[name] = ITS_PICTURE
            case "size", (width, height):
                values[name] = f"{width}x{height}"
            case "aspect", Fraction(numerator=width, denominator=height):
                values[name] = f"{width}:{height}"
            case _ if name in values:
                values[name] = value if isinstance(value, float) else str(value)
    return values


def read_order(choice: Choice | None, values: Values) -> Order:
    """An option is given only if its control differs from what the portrait would bring by itself."""
    if choice is None:
        raise Mistake(PORTRAIT, "Add a portrait.")
    if choice.face is None:
        raise Mistake(PORTRAIT, choice.error or "Click the five points of the face first.")
    way, usual = str(values["way"]), _words(untouched(choice))
    try:
        order = _speech(way, choice, values)
        Options.parse(**order.words)
    except InputError as error:
        raise Mistake(SPEECH, for_page(error)) from None
    words, more = dict(order.words), dict(order.more)
    words |= {"face": str(choice.number)} if choice.number and not order.is_conversation else {}
    unused = {"speed": way != TYPE, "transcript": order.audio is None, "background": bool(values.get("backdrop"))}
    for name, word in _words(values).items():
        if word != usual[name] and not unused.get(name):
            if word == BY_PRESET:  # and not as the avatar has it
                word = str((_WITHOUT_PRESET | PRESETS.get(str(values["preset"]), {}))[name])
            words["text" if name == "transcript" else name] = word
            with _beside(name):
                Options.parse(**words)
    for name, flag in EXTRAS.items():
        with _beside(name):
            if (upload := Upload.of(values.get(name))) and (name != "lexicon" or "text" in words):
                more[flag] = upload
    return replace(order, words=words, more=more)


@contextmanager
def _beside(control: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise Mistake(control, for_page(error)) from None


def _words(values: Values) -> dict[str, str]:
    """A blank control stands for the usual default."""
    words = {}
    for name, usual in UNTOUCHED.items():
        word = f"{values[name]:g}" if isinstance(values[name], float) else str(values[name]).strip()
        words[name] = str(usual) if values[name] is None or not word else word
    words["watermark"] = words["watermark"] or ORIGINAL
    words["emotion"] += "" if words["emotion"] == ORIGINAL else f":{words['strength']}"
    return {name: word for name, word in words.items() if name not in ("voice", "strength")}


def _speech(way: str, choice: Choice, values: Values) -> Order:
    if way == TYPE:
        return _typed(choice, str(values["text"] or "").strip(), str(values["voice"]))
    names = {RECORD: ("microphone",), DRIVE: ("drive",), HOSTS: HOST_FILES}.get(way, ("audio",))
    uploads = {name: upload for name in names if (upload := Upload.of(values[name]))}
    if len(uploads) < len(names):
        raise InputError(_MISSING.get(way, _MISSING[UPLOAD]))
    upload = uploads[names[0]]
    if way == HOSTS:
        return Order(choice, None, None, {}, uploads)
    if way == RECORD:
        return Order(choice, upload.captured("microphone"), None, {})
    if way != DRIVE:
        return Order(choice, replace(upload, theirs=not is_example(upload)), None, {})
    if not (parts := [part for part in PARTS if part in (values["drive_parts"] or ())]):
        raise InputError("Tick at least one part to copy.")
    return Order(choice, None, upload, {} if len(parts) == len(PARTS) else {"drive_parts": ",".join(parts)})


def _typed(choice: Choice, text: str, voice: str) -> Order:
    check_installed()
    if not text:
        raise InputError("Type the words to speak.")
    # The voice is always given, since an uploaded avatar could name any on the hub.
    if voice not in VOICES and voice not in KNOWN_VOICES:
        raise InputError("Choose one of the voices.")
    if faces := sorted(set(parse_script(text).faces)):
        # Only English has several voices to hand out.
        others = [name for name in VOICES if name != voice] if voice in VOICES else []
        return Order(choice, None, None, {"text": text}, voices=dict(zip(faces, cycle([voice, *others]))))
    return Order(choice, None, None, {"text": text, "voice": voice})
