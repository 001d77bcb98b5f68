"""`talk train`: every stage in order. A run that is stopped carries on where it was."""

import json
import shutil
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from talkinghead.core.errors import InputError
from talkinghead.core.files.outputs import together
from talkinghead.core.files.paths import replacing
from talkinghead.core.models import weights
from talkinghead.face.rig import Rig
from talkinghead.media.footage import find_videos
from talkinghead.speech.encoder import find_weights
from talkinghead.trainable.encoder import SpeechEncoder
from talkinghead.training.articulator import train_lips
from talkinghead.training.eyes import train_lids
from talkinghead.training.finetune import finetune
from talkinghead.training.footage import VIDEO_FOLDERS
from talkinghead.training.front import train_segmenter
from talkinghead.training.motion import train_motion
from talkinghead.training.mouth.run import train_mouth
from talkinghead.training.performances import CAPTURES
from talkinghead.training.phonemes import TEXT_SUFFIXES
from talkinghead.training.workspace import Workspace

NEEDED = (
    "grid/*/*.mp4",
    "hdtf/*/*.mp4",
    "speech/librispeech/*.opus",
    "speech/librispeech_transcribed/*.opus",
    "stills/*/*.jpg",
)
REPORT = "training.json"
FORMAT, VERSION = "talkinghead.training", 1


def _files(data: Path, own_videos: bool) -> list[Path]:
    """All that a run may read."""
    sounds = sorted(data.glob("background/*.opus"))
    if own_videos:
        return find_videos(data) + sounds
    speech = [path for folder in VIDEO_FOLDERS for path in find_videos(data / folder)]
    speech += sorted(data.glob("speech/*/*.opus"))
    texts = [path.with_suffix(suffix) for path in speech for suffix in TEXT_SUFFIXES]
    return (
        speech
        + list(filter(Path.is_file, texts))
        + sounds
        + sorted([*data.glob("stills/**/*.jpg"), *data.glob(CAPTURES)])
    )


def _report(folder: Path) -> dict:
    """What a run into this folder finished."""
    try:
        report = json.loads((folder / REPORT).read_text(encoding="utf-8"))
        if (report["format"], report["version"]) == (FORMAT, VERSION):
            return report
    except FileNotFoundError:
        return {}
    except (ValueError, KeyError, TypeError):
        pass
    raise InputError(f"{folder / REPORT}: this is not from this version of talk train. Choose an empty folder.")


def _copy(source: Path, target: Path, names: tuple[str, ...]) -> None:
    with together() as outputs:
        for name in names:
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / name, outputs.add(target / name))


def train(data: Path, out: Path, *, encoder: Path | None, device: str, effort: float = 1.0) -> None:
    """Trains all the weights if `data` is laid out for that. Any other folder of videos fine-tunes ours.

    The weights that `out` holds stay as they are until all the new ones are ready.
    """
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
    work, files = Workspace(data, out, out / "cache", encoder, device, effort), _files(data, own_videos)
    names = "\n".join([repr(float(effort)), *(path.relative_to(data).as_posix() for path in files)])
    inputs = work.digest([*files, find_weights(encoder), *(weights.packaged() / name for name in weights.FILES)], names)
    if _report(out).get("inputs") == inputs and all((out / name).is_file() for name in weights.FILES):
        print("Training is already done for this data and effort.", file=sys.stderr)
        return
    work = replace(work, out=work.cache / f"run-{inputs}")
    if not (report := _report(work.out)):
        report = {"format": FORMAT, "version": VERSION, "effort": effort, "inputs": inputs, "stages": {}}
        # What no stage trains stays ours, such as the rig, which gives every stored take its meaning.
        _copy(weights.packaged(), work.out, weights.FILES)
    rig = Rig.load(work.out / "rig")

    stages: dict[str, Callable[[], dict[str, float] | None]] = {
        "lips": lambda: train_lips(work, rig),
        "motion": lambda: train_motion(work),
        "mouth": lambda: train_mouth(work, rig),
        "lids": lambda: train_lids(work, rig),
        "segmenter": lambda: train_segmenter(work, rig),
    }
    if own_videos:
        stages = {"fine-tuning": lambda: finetune(work, rig)}
    for number, (name, stage) in enumerate(stages.items(), 1):
        done = name in report["stages"]
        print(f"Stage {number} of {len(stages)}: {name}{' (already done)' if done else ''}", file=sys.stderr)
        if not done:
            start = time.monotonic()
            report["stages"][name] = {**(stage() or {}), "minutes": round((time.monotonic() - start) / 60, 1)}
            with replacing(work.out / REPORT) as scratch:
                scratch.write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
    _copy(work.out, out, (*weights.FILES, REPORT))
    shutil.rmtree(work.out)
