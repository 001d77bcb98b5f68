"""Labels English speech with phonemes. Whisper supplies missing text, and PocketSphinx aligns it."""

import re
from functools import cache
from pathlib import Path

import numpy as np
from pocketsphinx import Decoder

from talkinghead.core.clock import RATE
from talkinghead.core.models import hub
from talkinghead.speech import encoder, whisper
from talkinghead.speech.alphabet import PHONEMES, SILENCE
from talkinghead.training.recordings import UNKNOWN
from talkinghead.training.sounds import read_sound
from talkinghead.training.workspace import Arrays, Workspace, progress

LABELS_PER_SECOND = 100
TEXT_SUFFIXES = (".txt", ".align")


def written_text(path: Path) -> str | None:
    """The words that came with a recording, as .txt or as GRID's .align."""
    if path.with_suffix(".txt").exists():
        return path.with_suffix(".txt").read_text(encoding="utf-8")
    if path.with_suffix(".align").exists():
        lines = path.with_suffix(".align").read_text(encoding="utf-8").splitlines()
        words = [line.split()[-1] for line in lines if line.strip()]
        return " ".join("a(2)" if word == "a" else word for word in words if word not in ("sil", "sp"))  # the letter
    return None


def align(decoder: Decoder, sound: np.ndarray, text: str) -> np.ndarray | None:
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
    decoder = Decoder(samprate=RATE, lm=None, bestpath=False, loglevel="FATAL")
    for syllables in range(1, 5):
        decoder.add_word(f"unknown_{syllables}", " ".join(["T AH"] * syllables + ["N"]))

    @cache
    def reader() -> whisper.Whisper:
        cure = "Copy its files into a folder, and pass that as --encoder."
        folder = work.encoder or hub.fetch(encoder.REPOSITORY, whisper.FILES, "Whisper", cure)[0].parent
        return whisper.Whisper(folder, work.device)

    def label(path: Path) -> Arrays:
        sound, text = read_sound(path), written_text(path)
        if text is None:
            text = reader().tokenizer.decode(reader().read(encoder.levelled(sound[: 30 * RATE])).tokens)
        labels = align(decoder, sound, text)
        return {} if labels is None else {"labels": labels}

    found = {
        path: work.cached("phonemes", path, label, *map(path.with_suffix, TEXT_SUFFIXES))
        for path in progress(paths, "aligning")
    }
    return {path: entry["labels"] for path, entry in found.items() if entry}


def readers(work: Workspace) -> list[Path]:
    """English recordings to train on."""
    return sorted([*work.data.glob("speech/librispeech/*.opus"), *work.data.glob("speech/fleurs/*-en-*.opus")])


def labels_at(labels: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    # The aligner's frames are 25 ms long, so frame n is centred near the start of frame n + 1.
    index = np.round(seconds * LABELS_PER_SECOND - 0.75).astype(int)
    return np.where((index >= -1) & (index <= len(labels)), labels[index.clip(0, len(labels) - 1)], SILENCE)
