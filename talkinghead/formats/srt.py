"""SubRip captions from timed words."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from talkinghead.core.captions import Caption, captions_of
from talkinghead.core.words import Word

JOINER = "\u2060"
# SubRip has no escapes. Players obey <tags>, {\codes} and \N, and take --> for a new caption, but only when they
# are unbroken: a word joiner, which has no width, breaks them.
_MARKUP = re.compile(r"<(?=\S)|\{|\\|&(?=#?\w+;)|--(?=>)")


def write(path: Path, words: Sequence[Word], seconds: float) -> None:
    """Captions of up to two lines. None lingers past `seconds`, the length of the take."""
    with path.open("w", encoding="utf-8", newline="\n") as file:
        speaker = None
        for number, (start, end, caption) in enumerate(timed(words, seconds, 1000), 1):
            name = "" if caption.speaker == speaker else f"[{name_of(caption.speaker)}] "
            text, speaker = _MARKUP.sub(rf"\g<0>{JOINER}", "\n".join(caption.texts)), caption.speaker
            file.write(f"{number}\n{clock(start, ',')} --> {clock(end, ',')}\n{name}{text}\n\n")


def timed(words: Sequence[Word], seconds: float, rate: int) -> Iterator[tuple[int, int, Caption]]:
    """Each caption with its start and end in ticks, of which it has at least one to itself."""
    shown_until: dict[int | None, int] = {}
    for caption in captions_of(words, seconds):
        start = max(round(rate * caption.start), shown_until.get(caption.speaker, 0))
        end = shown_until[caption.speaker] = max(round(rate * caption.end), start + 1)
        yield start, end, caption


def name_of(speaker: int | None) -> str:
    return "Speaker" if speaker is None else f"Speaker {speaker}"


def clock(milliseconds: int, point: str) -> str:
    seconds, milliseconds = divmod(milliseconds, 1000)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{point}{milliseconds:03}"
