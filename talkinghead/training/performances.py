"""Real performances as the denoiser's channels: footage as `--drive` reads it, and Live Link Face captures."""

import gzip
import tempfile
from fractions import Fraction
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from talkinghead.core.clock import FPS
from talkinghead.core.directing.cues import sided
from talkinghead.core.take.curves import POSE
from talkinghead.core.take.motion import Motion
from talkinghead.face.geometry import lip_gap
from talkinghead.face.rig import Rig
from talkinghead.formats import livelink
from talkinghead.motion import lip_state
from talkinghead.motion.channels import BROWS, CHANNELS, EYES, LIPS, TRAITS, columns, portrait_traits
from talkinghead.motion.direct.layer import held
from talkinghead.motion.finish_lips import lip_shapes
from talkinghead.motion.generate import Animator
from talkinghead.motion.intonation import INTONATION
from talkinghead.motion.reflexes import FULL_LOOK_DEG
from talkinghead.motion.style import stir, urge
from talkinghead.motion.transfer.trace import Trace
from talkinghead.motion.transfer.video import traced_motion
from talkinghead.training.denoising import Take
from talkinghead.training.footage import talks
from talkinghead.training.lip_footage import MAX_OFFSET
from talkinghead.training.scores import correlation, exact_lag
from talkinghead.training.sounds import read_sound

CAPTURES = "mocap/livelink/*.csv.gz"
EXERCISE = "rom_"  # how the name of a range-of-motion take begins: its performer pulls faces
SHORTEST = 2 * FPS
IN_SYNC = 0.4  # the least correlation of the lips that are seen with those that are heard
JITTER = 0.7  # frames
PLAIN_MOUTH = 0.2  # keeps the skew of a faint smile from being all noise


def _both(motion: Motion, name: str) -> np.ndarray:
    return motion.matrix(sided(name)).mean(1)


def _cheek_causes(motion: Motion) -> np.ndarray:
    return np.column_stack([held(_both(motion, "mouthSmile"), FPS), _both(motion, "eyeSquint")])


def channels_of(motion: Motion, cheeks: np.ndarray) -> np.ndarray:
    """(frames, CHANNELS). The tracker cannot see cheeks, so they are `cheeks` times the smile and the squint."""
    found = {name: _both(motion, name) for name in BROWS}
    found |= dict(zip(POSE, gaussian_filter1d(motion.matrix(POSE), JITTER, axis=0, mode="nearest").T, strict=True))
    found["stir"] = stir(motion.matrix(POSE[:3]))
    for axis, ways, full in zip(("Yaw", "Pitch"), (("Out", "In"), ("Down", "Up")), FULL_LOOK_DEG, strict=True):
        look = motion.matrix([f"eyeLook{way}Left" for way in ways]) @ (full, -full)
        head = found[f"head{axis}"][:, None]
        found[f"gaze{axis}"] = look - head @ np.linalg.lstsq(head, look)[0]
    lids = gaussian_filter1d(motion.matrix(sided("eyeBlink")).min(1), 0.7)
    found["blinkUrge"] = urge(find_peaks(lids, prominence=0.2, wlen=FPS, distance=6)[0], motion.frames)
    found["squint"] = _both(motion, "eyeSquint") - _both(motion, "eyeWide")
    found["cheekSquint"] = _cheek_causes(motion) @ cheeks
    mouth = motion.matrix(("mouthSmileLeft", "mouthSmileRight", "mouthLeft", "mouthRight"))
    left, right, leftward, rightward = gaussian_filter1d(mouth, 3, axis=0, mode="nearest").T
    found |= {"smileSkew": (left - right) / (left + right + PLAIN_MOUTH), "mouthAside": leftward - rightward}
    return np.column_stack([found[name] for name in CHANNELS]).astype(np.float32)


def _capture(path: Path) -> Motion:
    with tempfile.TemporaryDirectory() as folder:
        (plain := Path(folder, path.stem)).write_bytes(gzip.decompress(path.read_bytes()))
        return livelink.read(plain, []).resample(FPS)


def captured(data: Path) -> tuple[list[Take], np.ndarray]:
    """The captures' blinks and gaze, and how their cheeks follow a smile and a squint."""
    motions = {path: _capture(path) for path in sorted(data.glob(CAPTURES))}
    if not motions:
        return [], np.zeros(2)
    causes = np.concatenate([_cheek_causes(motion) for motion in motions.values()])
    cheeks = np.linalg.lstsq(causes, np.concatenate([_both(one, "cheekSquint") for one in motions.values()]))[0]
    takes = []
    for motion in (motion for path, motion in motions.items() if not path.name.startswith(EXERCISE)):
        channels, heard, traits = (np.full((motion.frames, n), np.nan) for n in (len(CHANNELS), INTONATION, TRAITS))
        channels[:, columns(*EYES)] = channels_of(motion, cheeks)[:, columns(*EYES)]
        takes.append(Take(channels, heard, traits))
    return takes, cheeks


def driven(points: np.ndarray, rig: Rig) -> Motion:
    """What `--drive` reads from one person's (frames, 478, 3) meshes, which are NaN where the face is lost."""
    return traced_motion(Trace.of(points, rig.neutral), rig, Fraction(FPS))


def filmed(path: Path, points: np.ndarray, animator: Animator, cheeks: np.ndarray) -> list[Take]:
    """A take for each stretch in which a face talks. Its sound is moved to fit the lips, or else left out."""
    rig, speech, takes = animator.rig, animator.hear([read_sound(path)]), []
    points = points[: len(speech.frames)]
    heard, expected = speech.intonation, speech.frames[:, : len(LIPS)] @ lip_gap(lip_shapes(rig))
    edges = np.flatnonzero(np.diff(np.isfinite(points).all((1, 2)), prepend=False, append=False)).reshape(-1, 2)
    for first, last in edges[np.diff(edges)[:, 0] >= SHORTEST]:
        if not talks(points[first:last]):
            continue
        motion = driven(points[first:last], rig)
        gaps = lip_state.gap(motion)
        lag = round(exact_lag(gaps, expected[first:last], MAX_OFFSET))
        voice = heard[(np.arange(first, last) - lag).clip(0, len(heard) - 1)]
        if correlation(gaps, expected[first:last], lag) < IN_SYNC:
            voice[:] = np.nan
        takes.append(Take(channels_of(motion, cheeks), voice, portrait_traits(points[first:last], rig.neutral)))
    return takes
