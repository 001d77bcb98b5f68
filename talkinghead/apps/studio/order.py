"""What the page asks for, read into the words that the command line would take."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from talkinghead.apps.studio.examples import is_example
from talkinghead.apps.studio.faces import Choice
from talkinghead.apps.studio.messages import PORTRAIT, SPEECH, Mistake
from talkinghead.apps.studio.uploads import Upload
from talkinghead.core.errors import InputError
from talkinghead.core.options import DEFAULT_FPS, ORIGINAL, Options
from talkinghead.core.take.parts import PARTS
from talkinghead.core.voice_names import VOICES
from talkinghead.speech.voices import check_installed

UPLOAD, RECORD, TYPE, DRIVE = "Upload", "Record", "Type", "Video"
# How each option's control starts. One that is left so is not given, and yields to what an avatar remembers.
UNTOUCHED: dict[str, Any] = {
    "emotion": ORIGINAL,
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


def read_order(choice: Choice | None, values: Mapping[str, Any]) -> Order:
    """`values` are the controls' own, by name, as the browser sent them."""
    if choice is None:
        raise Mistake(PORTRAIT, "Add a portrait.")
    if choice.face is None:
        raise Mistake(PORTRAIT, choice.error or "Click the five points of the face first.")
    way = str(values["way"])
    try:
        upload, words = _speech(way, values)
        Options.parse(**words)
    except InputError as error:
        raise Mistake(SPEECH, str(error)) from None
    words |= {"face": str(choice.number)} if choice.number else {}
    for name, untouched in UNTOUCHED.items():
        if (word := "" if values[name] is None else str(values[name]).strip()) not in ("", str(untouched)):
            words[name] = f"{word}:{values['strength']}" if name == "emotion" else word
            try:
                Options.parse(**words)
            except InputError as error:
                raise Mistake(name, str(error)) from None
    return Order(choice, None, upload, words) if way == DRIVE else Order(choice, upload, None, words)


def _speech(way: str, values: Mapping[str, Any]) -> tuple[Upload | None, dict[str, str]]:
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
