"""Trains the phoneme head on English speech. Whisper supplies missing text, and PocketSphinx aligns it."""

import re
from functools import cache
from pathlib import Path

import numpy as np
import torch
from pocketsphinx import Decoder
from torch import Tensor
from torch.nn import functional

from talkinghead.core.clock import RATE
from talkinghead.core.models import hub
from talkinghead.speech import encoder, whisper
from talkinghead.speech.alphabet import PHONEMES, SILENCE
from talkinghead.speech.phonemes import PhonemeHead
from talkinghead.training.features import Heard, Listener
from talkinghead.training.sounds import read_sound
from talkinghead.training.workspace import Arrays, Workspace, crop, progress

STEPS, BATCH, CROP = 3000, 24, 48
NO_SPEECH_CLIPS = 100
GRID_CLIPS_EACH = 30  # of one speaker: its 51 words would otherwise swamp the rest
UNKNOWN = -100  # what cross_entropy ignores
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


def posteriors(head: PhonemeHead, heard: Heard) -> np.ndarray:
    with torch.inference_mode():
        return head(torch.from_numpy(heard.features)[None].to(head.device).float())[0].softmax(-1).cpu().numpy()


def frame_accuracy(work: Workspace, head: PhonemeHead, listener: Listener) -> dict[str, float]:
    """On readers that it never heard."""
    held_out = phoneme_labels(work, sorted(work.data.glob("speech/librispeech_transcribed/*.opus")))
    heard = {path: listener.hear(path) for path in held_out}
    truth = np.concatenate([labels_at(held_out[path], clip.source_seconds) for path, clip in heard.items()])
    right = np.concatenate([posteriors(head, clip).argmax(1) for clip in heard.values()]) == truth
    return {
        "phoneme_frame_accuracy": float(right[truth != UNKNOWN].mean()),
        "phoneme_frame_accuracy_in_speech": float(right[truth > SILENCE].mean()),
    }


def train_phonemes(work: Workspace) -> dict[str, float]:
    listener = Listener(work)
    examples = []
    for path, labels in progress(phoneme_labels(work, readers(work)).items(), "encoding readers"):
        clips = listener.hear_unfilmed(path)
        examples += [(clip.features, labels_at(labels, clip.source_seconds)) for clip in clips]
    grid = [path for one in sorted(work.data.glob("grid/*")) for path in sorted(one.glob("*.mp4"))[:GRID_CLIPS_EACH]]
    for path, labels in phoneme_labels(work, [path for path in grid if written_text(path)]).items():
        clip = listener.hear(path)
        examples.append((clip.features, labels_at(labels, clip.source_seconds)))
    for variant in progress(range(work.steps(NO_SPEECH_CLIPS)), "encoding backgrounds"):
        features = listener.no_speech(variant).features
        examples.append((features, np.full(len(features), SILENCE)))
    shares = np.array([len(labels) for _, labels in examples], float)

    torch.manual_seed(0)
    head = PhonemeHead()
    head.standardise.fit(torch.from_numpy(np.concatenate([features[::20] for features, _ in examples])).float())

    def loss_of(rng: np.random.Generator) -> Tensor:
        chosen = [examples[n] for n in rng.choice(len(examples), BATCH, p=shares / shares.sum())]
        spans = [(features, labels, crop(rng, len(labels), CROP)) for features, labels in chosen]
        features, labels = work.batch((features[span], labels[span]) for features, labels, span in spans)
        return functional.cross_entropy(head(features).flatten(0, 1), labels.long().flatten(), label_smoothing=0.03)

    work.optimise("phonemes", head, loss_of, STEPS, 2e-3, decay=0.1)
    head.write(work.out / "phonemes")
    return frame_accuracy(work, head, listener)
