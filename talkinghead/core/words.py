"""A word that was spoken, and when."""

from dataclasses import dataclass

UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"  # for a pattern: Thai, Lao, Japanese and Chinese letters
EDGE = rf"(?:(?<![^\W{UNSPACED}])|(?![^\W{UNSPACED}]))"  # where a word may start or end


@dataclass(frozen=True)
class Word:
    start: float  # seconds
    end: float
    text: str  # as it is to be shown, with its punctuation
    speaker: int | None = None  # in a conversation, the face that says it, counted from 1 at the left
