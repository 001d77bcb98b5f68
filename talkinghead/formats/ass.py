"""Advanced SubStation Alpha captions, for editors and players. Each word lights up when it is said."""

from collections.abc import Sequence
from itertools import cycle, pairwise
from pathlib import Path

from talkinghead.core.captions import COLOURS, Caption, speakers
from talkinghead.core.words import Word
from talkinghead.formats.srt import JOINER, clock, name_of, timed

_HEADER = """[Script Info]
ScriptType: v4.00+
PlayResX: 1920
PlayResY: 1080
WrapStyle: 0
ScaledBorderAndShadow: yes

[V4+ Styles]
Format: Name, Fontname, Fontsize, PrimaryColour, SecondaryColour, OutlineColour, BackColour, Bold, Italic, Underline, \
StrikeOut, ScaleX, ScaleY, Spacing, Angle, BorderStyle, Outline, Shadow, Alignment, MarginL, MarginR, MarginV, Encoding
"""
# An encoding of -1 makes libass order a right-to-left line as a whole, and not word by word between the tags.
_STYLE = (
    "Style: {},Arial,56,&H00{:02X}{:02X}{:02X},&H00FFFFFF,&H00000000,&H80000000,"
    "-1,0,0,0,100,100,0,0,1,4,1,2,96,96,72,-1\n"
)
_EVENTS = "\n[Events]\nFormat: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n"
# libass shows an escaped brace. A backslash has no escape, so a word joiner parts it from what would make it a code.
_ESCAPES = str.maketrans({"{": r"\{", "}": r"\}", "\\": "\\" + JOINER})


def write(path: Path, words: Sequence[Word], seconds: float) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write(_HEADER + _STYLE.format("Default", *COLOURS[0][::-1]))
        for speaker, colour in zip(speakers(words), cycle(COLOURS)):
            file.write(_STYLE.format(name_of(speaker), *colour[::-1]))
        file.write(_EVENTS)
        for start, end, caption in timed(words, seconds, 100):
            name = "" if caption.speaker is None else name_of(caption.speaker)
            times = f"{_clock(start)},{_clock(end)}"
            file.write(f"Dialogue: 0,{times},{name or 'Default'},{name},0,0,0,,{_karaoke(caption, start, end)}\n")


def _karaoke(caption: Caption, start: int, end: int) -> str:
    """A word's tag gives the hundredths of a second until the next word."""
    starts = [min(max(round(100 * piece.start), start), end) for line in caption.lines for piece in line]
    lengths = (later - earlier for earlier, later in pairwise([*starts, end]))
    return r"\N".join(
        "".join(
            rf"{piece.gap * bool(n)}{{\k{next(lengths)}}}{piece.text.translate(_ESCAPES)}"
            for n, piece in enumerate(line)
        )
        for line in caption.lines
    )


def _clock(hundredths: int) -> str:
    return clock(10 * hundredths, ".")[:-1].removeprefix("0")
