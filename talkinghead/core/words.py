"""A word that was spoken, and when."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Word:
    start: float  # seconds
    end: float
    text: str  # as it is to be shown, with its punctuation
