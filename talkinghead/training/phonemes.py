"""Trains the phoneme head, and scores it on readers that it never heard."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from talkinghead.speech.alphabet import SILENCE
from talkinghead.speech.phonemes import PhonemeHead
from talkinghead.training.alignment import LABELS_PER_SECOND, UNKNOWN, phoneme_labels, written_text
from talkinghead.training.features import Heard, Listener
from talkinghead.training.loop import batch, crop, optimise
from talkinghead.training.workspace import Workspace, progress

STEPS, BATCH, CROP = 3000, 24, 48
NO_SPEECH_CLIPS = 100
GRID_CLIPS_EACH = 30  # of one speaker: its 51 words would otherwise swamp the rest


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
    grid = [
        path for folder in sorted(work.data.glob("grid/*")) for path in sorted(folder.glob("*.mp4"))[:GRID_CLIPS_EACH]
    ]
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
        spans = [crop(rng, len(labels), CROP) for _, labels in chosen]
        features = batch(work, [features[span] for (features, _), span in zip(chosen, spans, strict=True)])
        labels = batch(work, [labels[span] for (_, labels), span in zip(chosen, spans, strict=True)])
        return functional.cross_entropy(head(features).flatten(0, 1), labels.long().flatten(), label_smoothing=0.03)

    optimise(work, "phonemes", head, loss_of, STEPS, 2e-3, decay=0.1)
    head.write(work.out / "phonemes")
    return frame_accuracy(work, head, listener)
