"""Writes a take in the format that a file's name asks for."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import StrPath, check_output, replacing
from talkinghead.core.take.motion import Motion
from talkinghead.core.words import Word
from talkinghead.face.avatar import Avatar
from talkinghead.face.rig import Rig
from talkinghead.formats import ass, bvh, livelink, rhubarb, srt, vtt, wav, word_times
from talkinghead.media.audio import Recording

# The longer of two suffixes that end alike comes first.
SUFFIXES = (".rhubarb.json", ".words.json", ".json", ".csv", ".tsv", ".glb", ".bvh", ".srt", ".vtt", ".ass", ".wav")
_HINTS = {".fbx": "Export .glb, and let Blender convert it, as docs/export.md shows.", ".gltf": "Use .glb."}


@dataclass(frozen=True)
class Export:
    """A file that can be written, and what it takes besides the motion."""

    path: Path
    suffix: str

    @property
    def needs_sound(self) -> bool:
        return self.suffix == ".wav"

    @property
    def needs_words(self) -> bool:
        return self.suffix in (".srt", ".vtt", ".ass", ".words.json")


def check_export(path: StrPath, inputs: Iterable[Path] = ()) -> Export:
    """Refuses an unknown format, a place that cannot be written, and any of `inputs`."""
    name = Path(path).name.lower()
    suffix = next((suffix for suffix in SUFFIXES if name.endswith(suffix)), None)
    if suffix is None:
        cure = _HINTS.get(Path(name).suffix, f"End its name in one of {', '.join(sorted(SUFFIXES))}.")
        raise InputError(f"{Path(path)}: not a format that can be exported. {cure}")
    return Export(check_output(path, inputs), suffix)


def export(
    path: StrPath,
    motion: Motion,
    *,
    rig: Rig,
    avatar: Avatar | None = None,
    sound: Recording | None = None,
    words: Sequence[Word] | None = None,
    load_glb: Callable[[], Callable[..., None]] | None = None,
) -> Path:
    """Writes one file, whole or not at all. `load_glb` gives `glb.write`, which brings the renderer's compiler."""
    source = sound.path if sound else None
    target = check_export(path, [source] if source else [])
    motion = motion.resample(motion.fps)  # a copy, whose rate, curves and phonemes are checked anew
    try:
        if target.suffix == ".json":
            motion.save(target.path)
            return target.path
        with replacing(target.path) as scratch:
            match target.suffix:
                case ".csv":
                    livelink.write(scratch, motion)
                case ".tsv":
                    rhubarb.write_tsv(scratch, motion, rig)
                case ".rhubarb.json":  # without the sound's folder, which would tell of the user's disk
                    rhubarb.write_json(scratch, motion, rig, source.name if source else "")
                case ".bvh":
                    bvh.write(scratch, motion)
                case ".glb":
                    assert load_glb
                    load_glb()(scratch, motion, rig, avatar)
                case ".srt" if words is not None:
                    srt.write(scratch, words, motion.seconds)
                case ".vtt" if words is not None:
                    vtt.write(scratch, words, motion.seconds)
                case ".ass" if words is not None:
                    ass.write(scratch, words, motion.seconds)
                case ".words.json" if words is not None:
                    word_times.write(scratch, words)
                case ".wav" if sound:
                    wav.write(scratch, sound)
                case _:
                    lack = "is no speech to export" if target.needs_sound else "are no words to caption"
                    raise InputError(f"{target.path}: there {lack}. Give --audio or --text.")
    except OSError as error:
        raise OSError(f"{target.path}: could not be written ({error.strerror or error}).") from error
    return target.path
