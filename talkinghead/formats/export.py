"""Writes a take in the format that a file's name asks for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import StrPath, check_output, replacing

if TYPE_CHECKING:
    from talkinghead.core.take.motion import Motion
    from talkinghead.core.words import Word
    from talkinghead.face.avatar import Avatar
    from talkinghead.face.rig import Rig
    from talkinghead.media.audio import Recording

# The longer of two suffixes that end alike comes first.
SUFFIXES = (".rhubarb.json", ".json", ".csv", ".tsv", ".glb", ".bvh", ".srt", ".wav")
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
        return self.suffix == ".srt"


def check_export(path: StrPath, inputs: Iterable[Path] = ()) -> Export:
    """Refuses an unknown format, a place that cannot be written, and any of `inputs`. It loads nothing slow."""
    name = Path(path).name.lower()
    suffix = next((suffix for suffix in SUFFIXES if name.endswith(suffix)), None)
    if suffix is None:
        cure = _HINTS.get(Path(name).suffix, f"End its name in one of {', '.join(sorted(SUFFIXES))}.")
        raise InputError(f"{Path(path)}: not a format that can be exported. {cure}")
    return Export(check_output(path, inputs), suffix)


def export(
    path: StrPath,
    motion: "Motion",
    *,
    rig: "Rig",
    avatar: "Avatar | None" = None,
    sound: "Recording | None" = None,
    words: "Sequence[Word] | None" = None,
) -> Path:
    """Writes one file, whole or not at all. Only a GLB shows the avatar; without one it has the rig's own face."""
    target = check_export(path, [sound.path] if sound else [])
    if target.needs_sound and sound is None:
        raise InputError(f"{target.path}: there is no speech to export. Give --audio or --text.")
    if target.needs_words and words is None:
        raise InputError(f"{target.path}: there are no words to caption. Give --audio or --text.")
    try:
        if target.suffix == ".json":
            motion.save(target.path)
        else:
            with replacing(target.path) as scratch:
                _write(scratch, target.suffix, motion, rig, avatar, sound, words or ())
    except OSError as error:
        raise OSError(f"{target.path}: could not be written ({error.strerror or error}).") from error
    return target.path


def _write(
    path: Path,
    suffix: str,
    edited: "Motion",
    rig: "Rig",
    avatar: "Avatar | None",
    sound: "Recording | None",
    words: "Sequence[Word]",
) -> None:
    from talkinghead.formats import bvh, livelink, rhubarb, srt, wav

    motion = edited.resample(edited.fps)  # a copy, whose rate, curves and phonemes are checked anew
    match suffix:
        case ".csv":
            livelink.write(path, motion)
        case ".tsv":
            rhubarb.write_tsv(path, motion, rig)
        case ".rhubarb.json":
            rhubarb.write_json(path, motion, rig, _name_of(sound))
        case ".bvh":
            bvh.write(path, motion)
        case ".srt":
            srt.write(path, words, motion.seconds)
        case ".wav" if sound:
            wav.write(path, sound)
        case ".glb":
            from talkinghead.formats import glb

            glb.write(path, motion, rig, avatar)


def _name_of(sound: "Recording | None") -> str:
    """Without its folder, which would tell of the user's disk. Speech that came as samples has no name."""
    return "" if sound is None or sound.path.name.startswith("talkinghead-") else sound.path.name
