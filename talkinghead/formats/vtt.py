"""WebVTT captions, for browsers."""

import html
from collections.abc import Sequence
from pathlib import Path

from talkinghead.core.words import Word
from talkinghead.formats.srt import clock, name_of, timed


def write(path: Path, words: Sequence[Word], seconds: float) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write("WEBVTT\n\n")
        for start, end, caption in timed(words, seconds, 1000):
            voice = "" if caption.speaker is None else f"<v {name_of(caption.speaker)}>"
            text = html.escape("\n".join(caption.texts), quote=False)
            file.write(f"{clock(start, '.')} --> {clock(end, '.')}\n{voice}{text}\n\n")
