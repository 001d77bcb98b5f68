"""What the page asks for, read into the words that the command line would take."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from talkinghead.apps.studio.examples import is_example
from talkinghead.apps.studio.faces import Choice
from talkinghead.apps.studio.messages import PORTRAIT, SPEECH, Mistake, for_page
from talkinghead.apps.studio.uploads import Upload
from talkinghead.core.colour import TRANSPARENT
from talkinghead.core.errors import InputError
from talkinghead.core.options import DEFAULT_FPS, ORIGINAL, Options
from talkinghead.core.take.parts import PARTS
from talkinghead.core.voice_names import DEFAULT_VOICE, VOICES
from talkinghead.speech.voices import check_installed

Values = dict[str, Any]  # the controls' own, by name, as the browser sends them

UPLOAD, RECORD, TYPE, DRIVE = "Upload", "Record", "Type", "Video"
FILES = ("audio", "microphone", "drive")
ITS_PICTURE = "The avatar's picture"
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
    "fit": "crop",
    "size": ORIGINAL,
    "background": ORIGINAL,
    "fps": str(DEFAULT_FPS),
    "watermark": "",
    "loop": False,
}
_MISSING = {
    UPLOAD: "Add a recording of the speech.",
    RECORD: "Record the speech, and stop the recording.",
    DRIVE: "Add a video of a face to copy.",
}


@dataclass(frozen=True)
class Order:
    choice: Choice
    audio: Upload | None
    drive: Upload | None
    words: Mapping[str, str]  # the options that were given, as they would be typed

    @property
    def options(self) -> Options:
        return Options.parse(**self.words)

    @property
    def uploads(self) -> dict[str, Upload]:
        """By the flag that takes each."""
        given = {"image": self.choice.upload, "audio": self.audio, "drive": self.drive}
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
                values[name] = _SHORT_NAMES.get(voice, values[name])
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
    way = str(values["way"])
    try:
        upload, words = _speech(way, values)
        Options.parse(**words)
    except InputError as error:
        raise Mistake(SPEECH, for_page(error)) from None
    words |= {"face": str(choice.number)} if choice.number else {}
    usual = _words(untouched(choice))
    for name, word in _words(values).items():
        if word != usual[name]:
            words[name] = word
            try:
                Options.parse(**words)
            except InputError as error:
                raise Mistake(name, for_page(error)) from None
    return Order(choice, None, upload, words) if way == DRIVE else Order(choice, upload, None, words)


def _words(values: Values) -> dict[str, str]:
    """A blank control stands for the usual default."""
    words = {}
    for name, usual in UNTOUCHED.items():
        word = f"{values[name]:g}" if isinstance(values[name], float) else str(values[name]).strip()
        words[name] = str(usual) if values[name] is None or not word else word
    words["watermark"] = words["watermark"] or ORIGINAL
    words["emotion"] += "" if words["emotion"] == ORIGINAL else f":{words['strength']}"
    return {name: word for name, word in words.items() if name not in ("voice", "strength")}


def _speech(way: str, values: Values) -> tuple[Upload | None, dict[str, str]]:
    if way == TYPE:
        check_installed()
        if not (text := str(values["text"] or "").strip()):
            raise InputError("Type the words to speak.")
        # The voice is always given, since an uploaded avatar could name any on the hub.
        if (voice := str(values["voice"])) not in VOICES:
            raise InputError(f"Choose one of the voices: {', '.join(VOICES)}.")
        return None, {"text": text, "voice": voice}
    upload = Upload.of(values[{RECORD: "microphone", DRIVE: "drive"}.get(way, "audio")])
    if upload is None:
        raise InputError(_MISSING.get(way, _MISSING[UPLOAD]))
    if way == RECORD:
        return upload.captured("microphone"), {}
    if way != DRIVE:
        return replace(upload, theirs=not is_example(upload)), {}
    if not (parts := [part for part in PARTS if part in (values["drive_parts"] or ())]):
        raise InputError("Tick at least one part to copy.")
    return upload, {} if len(parts) == len(PARTS) else {"drive_parts": ",".join(parts)}
