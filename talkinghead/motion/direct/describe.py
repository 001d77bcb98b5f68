"""Puts a take into words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import scipy
from scipy.ndimage import find_objects, gaussian_filter1d, label, median_filter

from talkinghead.core.clock import FPS
from talkinghead.core.directing.cues import sided
from talkinghead.core.directing.emotions import EMOTIONS
from talkinghead.core.directing.gestures import GESTURES
from talkinghead.core.take.motion import Motion
from talkinghead.motion import lip_state as lips
from talkinghead.motion.direct.layer import Curves, all_curves
from talkinghead.motion.reflexes import FULL_LOOK_DEG, HOLDS_CAMERA

MOOD_SECONDS, BRIEF_SECONDS = 3.4, 0.4  # a median this long is deaf to any gesture, and to any syllable or blink
ALIKE, LEAST_STRENGTH = 0.82, 0.42  # the cosine with a pose, and the share of it, from which a face shows that pose
LEAST_SIZE = 0.55  # of the shapes' vector: a small pose must be nearly complete to stand out from talking
SWING_DEG, SWING_SECONDS, SWINGS = 3.0, 0.45, 3  # a nod or a shake is that many turns, as large and as quick, in a row
LOOK_DEG = (17, 13)
TURN_DEG, TILT_DEG, LEAN = 14, 6.5, 0.19

# The shapes that tell expressions apart, with less weight on those that speech moves too.
TELLING = {
    "browDown": 1, "browInnerUp": 1.4, "browOuterUp": 1, "eyeSquint": 1, "eyeWide": 1, "cheekSquint": 0.7,
    "noseSneer": 1, "mouthSmile": 1, "mouthFrown": 1, "mouthShrugLower": 1, "mouthPucker": 1, "mouthStretch": 0.6,
}  # fmt: skip
MOODS = {name: f"looks {'afraid' if name == 'fearful' else name}" for name in EMOTIONS if name != "neutral"}
FACES = {
    "smile": "smiles", "smirk": "smirks", "frown": "frowns", "pout": "pouts", "kiss": "puckers the lips",
    "wince": "winces", "gasp": "gasps", "shrug": "shrugs", "squint": "squints", "widen_eyes": "widens the eyes",
    "raise_brows": "raises the brows", "raise_one_brow": "raises one brow",
}  # fmt: skip


@dataclass(frozen=True, order=True)
class Event:
    start: float  # seconds
    end: float
    words: str

    def __str__(self) -> str:
        return f"{self.start:7.2f} {self.end:7.2f}  {self.words}"


Found = tuple[slice, str]


def describe(motion: Motion) -> list[Event]:
    """What the face does and when, in order. Left and right are its own. Blinks and ordinary sway are left out."""
    take = motion.resample(FPS)  # so that its words do not depend on its rate
    curves = all_curves(take)
    curves |= {name: values.clip(0, 1) for name, values in curves.items() if not name.startswith("head")}
    eyes = list(_eyes(curves))
    faces = list(_expressions(curves))
    looking = np.zeros(take.frames, bool)
    for run, words in eyes:
        looking[run] |= words.startswith("looks")
    # A head that turns with a look is part of it.
    head = [(run, words) for run, words in _head(curves) if not (words.startswith("turns") and looking[run].any())]
    found = [*eyes, *faces, *head]
    found += [(run, "sighs") for run in _sighs(curves)]
    found += _speech(take, faces)
    return sorted(
        Event(round(run.start / FPS, 2), round(min(run.stop / FPS, motion.seconds), 2), words) for run, words in found
    )


def timeline_text(events: Sequence[Event]) -> str:
    return "\n".join([f"{'from':>7} {'to':>7}  (seconds)", *map(str, events)])


def _runs(mask: np.ndarray, least_seconds: float) -> list[slice]:
    runs = find_objects(label(mask)[0]) if mask.any() else []
    return [run for (run,) in runs if run.stop - run.start >= least_seconds * FPS]


def _steady(values: np.ndarray, seconds: float) -> np.ndarray:
    return median_filter(values, lips.width(seconds, FPS), mode="reflect", axes=0)


def _speech(take: Motion, faces: list[Found]) -> Iterator[Found]:
    talking = lips.talking(take)
    for run, words in faces:
        if words in ("laughs", "gasps") and not take.phonemes:  # its jaw would pass for speech
            talking[run] = False
    runs = _runs(talking, 0.15 if take.phonemes else 0.6)
    if not runs:
        yield slice(0, take.frames), "is silent"
    for before, run in zip([None, *runs], runs, strict=False):
        if before:
            yield slice(before.stop, run.start), "pauses"
        yield run, "speaks"


def _vector(pose: dict[str, float]) -> np.ndarray:
    values = {curve: value for name, value in pose.items() for curve in sided(name)}
    return np.array([weight * values.get(curve, 0) for name, weight in TELLING.items() for curve in sided(name)])


def _shown(face: np.ndarray, poses: dict[str, dict[str, float]], least_seconds: float) -> Iterator[Found]:
    """The runs of frames in which the face is like one of the poses, either way round, each named for the likest."""
    vectors = np.array([_vector(pose) for pose in poses.values()])
    sizes = np.linalg.norm(vectors, axis=1)
    mirrored = np.array([_vector({_mirror(name): value for name, value in pose.items()}) for pose in poses.values()])
    along = np.maximum(face @ vectors.T, face @ mirrored.T) / sizes
    best = along.argmax(1)
    shows = along.max(1) > np.maximum(ALIKE * np.linalg.norm(face, axis=1), LEAST_STRENGTH * sizes[best])
    shows &= along.max(1) > LEAST_SIZE
    # The likest may flicker as an expression comes and goes, so a name must last to count.
    for index, words in enumerate(poses):
        for run in _runs(_steady((shows & (best == index)).astype(np.uint8), least_seconds), least_seconds):
            yield run, words


def _mirror(name: str) -> str:
    return name.replace("Left", "Right") if name.endswith("Left") else name.replace("Right", "Left")


def _expressions(curves: Curves) -> Iterator[Found]:
    face = np.column_stack([weight * curves[curve] for name, weight in TELLING.items() for curve in sided(name)])
    moods = {words: EMOTIONS[name].pose for name, words in MOODS.items()}
    faces = {words: GESTURES[name].pose for name, words in FACES.items()}
    lasting, brief = _steady(face, MOOD_SECONDS), _steady(face, BRIEF_SECONDS)
    named = np.zeros(len(face), bool)
    for run, words in _shown(lasting, _without(moods | faces, "smiles", "gasps", "winces"), 1.0):
        # The median's edges are rough, so the run grows for as long as the face stays as it was.
        middle = np.median(lasting[run], 0)
        around = slice(max(run.start - FPS, 0), run.stop + FPS)
        like = brief[around] @ middle > 0.5 * middle @ middle
        like[run.start - around.start : run.stop - around.start] = True
        grown = next(one for one in _runs(like, 0) if one.stop > run.start - around.start)
        named[around][grown] = True
        lasting[around][grown] = np.maximum(lasting[around][grown], middle)
        yield slice(around.start + grown.start, around.start + grown.stop), words
    # What is left over a mood, or over the face's own habit, is a gesture.
    rest = (brief - np.where(named[:, None], lasting, np.minimum(lasting, 0.3))).clip(0)
    # Over a mood, a shape has less of its range left.
    rest /= np.where(named[:, None], (1 - lasting).clip(0.6, 1), 1)
    winking = np.abs(curves["eyeBlinkLeft"] - curves["eyeBlinkRight"]) > 0.5
    for run, words in _shown(rest, _without(moods | faces, "looks happy", "looks surprised"), BRIEF_SECONDS):
        if words == "smiles" and len(scipy.signal.find_peaks(curves["breath"][run], prominence=0.05)[0]) > 1:
            words = "laughs"
        if not winking[run].any():
            yield run, words


def _without(poses: dict[str, dict[str, float]], *names: str) -> dict[str, dict[str, float]]:
    """Some poses differ from another only in how long they last."""
    return {name: pose for name, pose in poses.items() if name not in names}


def _gaze(curves: Curves) -> tuple[np.ndarray, np.ndarray]:
    """Degrees from the camera, toward the face's own left and down."""

    def both(first: str, second: str) -> np.ndarray:
        return (curves[f"eyeLook{first}"] + curves[f"eyeLook{second}"]) / 2

    across = FULL_LOOK_DEG[0] * (both("OutLeft", "InRight") - both("InLeft", "OutRight"))
    down = FULL_LOOK_DEG[1] * (both("DownLeft", "DownRight") - both("UpLeft", "UpRight"))
    return across + HOLDS_CAMERA * curves["headYaw"], down + HOLDS_CAMERA * curves["headPitch"]


def _eyes(curves: Curves) -> Iterator[Found]:
    left, right = curves["eyeBlinkLeft"], curves["eyeBlinkRight"]
    for run in _runs((np.abs(left - right) > 0.55) & (np.maximum(left, right) > 0.75), 0.12):
        yield run, "winks"
    shut = np.minimum(left, right) > 0.75
    for run in _runs(shut, 0.5):
        yield run, "closes the eyes"
    across, down = (_steady(axis, 0.2) / least for axis, least in zip(_gaze(curves), LOOK_DEG, strict=True))
    for run in _runs((np.hypot(across, down) > 1) & (_steady(shut.astype(np.uint8), 0.6) == 0), 0.5):
        side, drop = np.median(across[run]), np.median(down[run])
        if across[run].min() < -0.5 and across[run].max() > 0.5 and drop < -0.5:
            yield run, "rolls the eyes"
        elif min(abs(side), abs(drop)) > 0.5 * max(abs(side), abs(drop)):
            yield run, "looks away"
        elif abs(side) > abs(drop):
            yield run, "looks left" if side > 0 else "looks right"
        else:
            yield run, "looks down" if drop > 0 else "looks up"


def _swings(angle: np.ndarray) -> Iterator[slice]:
    """Runs of quick turns to and fro."""
    speed = gaussian_filter1d(angle.astype(float), 0.8, order=1, mode="nearest")
    turns = sorted((run for way in (1, -1) for run in _runs(way * speed > 0.12, 0)), key=lambda run: run.start)
    row: list[slice] = []
    for turn in [*turns, None]:
        counts = turn and abs(speed[turn].sum()) > SWING_DEG and turn.stop - turn.start <= SWING_SECONDS * FPS
        if turn and counts and row and turn.start - row[-1].stop < 4 and speed[turn.start] * speed[row[-1].start] < 0:
            row.append(turn)
            continue
        if len(row) >= SWINGS:
            yield slice(row[0].start, row[-1].stop)
        row = [turn] if turn and counts else []


def _head(curves: Curves) -> Iterator[Found]:
    for name, words in (("headPitch", "nods"), ("headYaw", "shakes the head")):
        for run in _swings(curves[name]):
            yield run, words
    for name, least, positive, negative in (
        ("headYaw", TURN_DEG, "turns the head left", "turns the head right"),
        ("headPitch", TURN_DEG, "lowers the head", "lifts the head"),
        ("headRoll", TILT_DEG, "tilts the head right", "tilts the head left"),
        ("headZ", LEAN, "leans in", "leans back"),
    ):
        # From the posture of the moment: people settle in a tilt, and emotions lean.
        away = _steady(curves[name], BRIEF_SECONDS)
        change = away - _steady(curves[name], 2 * MOOD_SECONDS)
        for way, words in ((1, positive), (-1, negative)):
            for run in _runs((way * change > least) | (way * away > 1.6 * least), 0.7):
                yield run, words


def _sighs(curves: Curves) -> list[slice]:
    """Full lungs that empty within a second, as the head sinks."""
    breath, pitch, lag = curves["breath"], curves["headPitch"], round(0.8 * FPS)
    sinking = (breath[:-lag] > 0.85) & (breath[:-lag] - breath[lag:] > 0.5) & (pitch[lag:] - pitch[:-lag] > 3)
    sinking &= curves["eyeBlinkLeft"][lag:] > 0.2
    return [slice(max(run.start - lag // 2, 0), run.stop + lag) for run in _runs(sinking, 0.12)]
