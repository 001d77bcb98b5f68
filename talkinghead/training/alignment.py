"""Phoneme labels for English speech: Whisper supplies missing text, and PocketSphinx aligns it."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from talkinghead.core.clock import RATE
from talkinghead.speech.alphabet import PHONEMES, SILENCE
from talkinghead.training.sounds import read_sound
from talkinghead.training.workspace import Arrays, Workspace, progress, save_arrays

TRANSCRIBER = "openai/whisper-tiny"
BATCH = 16
UNKNOWN = -100  # what cross_entropy ignores
LABELS_PER_SECOND = 100


def written_text(path: Path) -> str | None:
    """The words that came with a recording, as .txt or as GRID's .align."""
    if path.with_suffix(".txt").exists():
        return path.with_suffix(".txt").read_text(encoding="utf-8")
    if path.with_suffix(".align").exists():
        words = [line.split()[-1] for line in path.with_suffix(".align").read_text().splitlines() if line.strip()]
        return " ".join("a(2)" if word == "a" else word for word in words if word not in ("sil", "sp"))  # the letter
    return None


def transcribe(work: Workspace, paths: list[Path]) -> None:
    """Caches Whisper's reading of each recording's first 30 s."""
    missing = [path for path in paths if not work.entry("text", path).exists()]
    if not missing:
        return
    from transformers import WhisperForConditionalGeneration, WhisperProcessor, logging

    logging.set_verbosity_error()
    source = str(work.encoder or TRANSCRIBER)
    processor: Any = WhisperProcessor.from_pretrained(source)
    model: Any = WhisperForConditionalGeneration.from_pretrained(source)
    for start in progress(range(0, len(missing), BATCH), "transcribing"):
        batch = missing[start : start + BATCH]
        heard = processor([read_sound(path) for path in batch], sampling_rate=RATE, return_tensors="pt")
        tokens = model.generate(heard.input_features, language="en", task="transcribe", max_new_tokens=80)
        for path, text in zip(batch, processor.batch_decode(tokens, skip_special_tokens=True), strict=True):
            save_arrays(work.entry("text", path), {"text": np.array(text)})


def align(decoder: Any, sound: np.ndarray, text: str) -> np.ndarray | None:
    """A phoneme's index for every 10 ms, or None where the text does not fit the sound."""
    words = re.findall(r"[a-z]+(?:'[a-z]+)?(?:\(2\))?", text.lower())
    spoken = []
    for word in words:
        if decoder.lookup_word(word) is None:
            # A stand-in absorbs the sounds of a word that the dictionary lacks; they stay unlabelled.
            word = f"unknown_{min(max(len(word) // 3, 1), 4)}"
        spoken.append(word)
    pcm = (sound / max(np.abs(sound).max(), 1e-4) * 20_000).astype("<i2").tobytes()

    def decode() -> None:
        decoder.start_utt()
        decoder.process_raw(pcm, full_utt=True)
        decoder.end_utt()

    try:
        decoder.set_align_text(" ".join(spoken))
        decode()
        decoder.set_alignment()
        decode()
    except RuntimeError:
        return None
    labels = np.full(len(sound) * LABELS_PER_SECOND // RATE, SILENCE, np.int16)
    for word in decoder.get_alignment():
        for phone in word:
            known = phone.name in PHONEMES and not word.name.startswith("unknown_")
            labels[phone.start : phone.start + phone.duration] = PHONEMES.index(phone.name) if known else UNKNOWN
    return labels


def phoneme_labels(work: Workspace, paths: list[Path]) -> dict[Path, np.ndarray]:
    """Labels for those of the recordings that align."""
    from pocketsphinx import Decoder

    transcribe(work, [path for path in paths if written_text(path) is None])
    decoder = Decoder(samprate=RATE, lm=None, bestpath=False, loglevel="FATAL")
    for syllables in range(1, 5):
        decoder.add_word(f"unknown_{syllables}", " ".join(["T AH"] * syllables + ["N"]))

    def label(path: Path) -> Arrays:
        text = written_text(path) or str(np.load(work.entry("text", path))["text"])
        labels = align(decoder, read_sound(path), text)
        return {} if labels is None else {"labels": labels}

    found = {path: work.cached("phonemes", path, label) for path in progress(paths, "aligning")}
    return {path: entry["labels"] for path, entry in found.items() if entry}
