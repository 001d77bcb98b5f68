"""`talk train`: every stage in order. A run that is stopped carries on where it was."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import replacing
from talkinghead.core.models import weights
from talkinghead.face.rig import Rig
from talkinghead.media.footage import find_videos
from talkinghead.speech.encoder import SpeechEncoder
from talkinghead.training.articulator import LipTrainer
from talkinghead.training.faces import VIDEO_FOLDERS
from talkinghead.training.finetune import finetune
from talkinghead.training.motion import train_motion
from talkinghead.training.painter import train_painter
from talkinghead.training.phonemes import train_phonemes
from talkinghead.training.workspace import Workspace

NEEDED = (
    "grid/*/*.mp4",
    "hdtf/*/*.mp4",
    "speech/librispeech/*.opus",
    "speech/librispeech_transcribed/*.opus",
    "stills/*/*.jpg",
)
REPORT = "training.json"
REPORT_VERSION = 1


def _report(work: Workspace) -> dict:
    """What an earlier run into this folder finished."""
    fresh = {"format": "talkinghead.training", "version": REPORT_VERSION, "effort": work.effort, "stages": {}}
    if not (work.out / REPORT).exists():
        return fresh
    try:
        report = json.loads((work.out / REPORT).read_text(encoding="utf-8"))
        same = all(report[key] == fresh[key] for key in ("format", "version", "effort"))
    except (ValueError, KeyError, TypeError):
        same = False
    if not same:
        raise InputError(f"{work.out}: holds a run with another --effort or version. Choose an empty folder.")
    return report


def _save(work: Workspace, report: dict) -> None:
    with replacing(work.out / REPORT) as scratch:
        scratch.write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")


def train(data: Path, out: Path, *, encoder: Path | None, device: str, effort: float = 1.0) -> None:
    """Trains all the weights if `data` is laid out for that. Any other folder of videos fine-tunes ours."""
    own_videos = not any((data / folder).is_dir() for folder in VIDEO_FOLDERS) and bool(find_videos(data))
    for pattern in () if own_videos else NEEDED:
        if not any(data.glob(pattern)):
            raise InputError(
                f"{data}: nothing matches {pattern}. Give a folder of one person's videos, "
                "or lay the data out as docs/training.md says."
            )
    if out.resolve() == weights.packaged().resolve():
        raise InputError(f"{out}: these are the packaged weights. Train into another folder.")
    SpeechEncoder(encoder)  # fails now, if at all
    work = Workspace(data, out, encoder, device, effort)
    report = _report(work)
    # The rig gives every stored take its meaning, so new weights keep it.
    rig = Rig.load(weights.packaged() / "rig")
    rig.save(out / "rig")
    _save(work, report)

    stages: dict[str, Callable[[], dict[str, float] | None]] = {
        "phonemes": lambda: train_phonemes(work),
        "motion": lambda: train_motion(work, rig, LipTrainer(work, rig).train()),
        "painter": lambda: train_painter(work, rig),
    }
    if own_videos:
        stages = {"fine-tuning": lambda: finetune(work, rig)}
    for number, (name, stage) in enumerate(stages.items(), 1):
        done = name in report["stages"]
        print(f"Stage {number} of {len(stages)}: {name}{' (already done)' if done else ''}", file=sys.stderr)
        if not done:
            start = time.monotonic()
            report["stages"][name] = {**(stage() or {}), "minutes": round((time.monotonic() - start) / 60, 1)}
            _save(work, report)
