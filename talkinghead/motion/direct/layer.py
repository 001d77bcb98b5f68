"""Lays an expression over a take, so that its speech, its blinks and its eye contact survive."""

from collections import defaultdict

import numpy as np
from scipy.ndimage import grey_opening, maximum_filter1d, uniform_filter1d

from talkinghead.core.directing.cues import SIDES, sided
from talkinghead.core.take.curves import CURVES, POSE
from talkinghead.core.take.motion import Motion
from talkinghead.face.geometry import smoothstep
from talkinghead.motion import lip_state as lips
from talkinghead.motion.reflexes import FULL_LOOK_DEG, HOLDS_CAMERA

GAZE = ("gazeYaw", "gazePitch")
SIGNED = (*POSE, *GAZE, "breath")  # these add up, where shapes take the larger
HELD_SECONDS = 0.8  # what a curve keeps up for this long is expression, and not speech or a blink
PAUSE_SECONDS = 0.6  # in a shorter pause, the lips are left to the speech
WELL_OPEN = 0.16  # eye spans between the lips, from which an expression may part them by all that it asks
IN_SPEECH = 0.6  # of that, since speech has used some of the jaw's travel
GIVES_WAY = 0.55  # the share of a smile that goes when the lips are fully rounded
SPOKEN_SPREAD = 0.2  # the most of a smile that speech alone keeps up
BROW_EXPRESSION = 0.6  # of a passing lift or frown, which would undo an emotion. The rest keeps the brows alive
DIMPLES_PER_SMILE = 1.6  # for the same width of mouth
FURTHEST = {"headPitch": 20, "headYaw": 20, "headRoll": 20, "headX": 0.5, "headY": 0.5, "headZ": 0.5}
SPREADING = ("mouthSmile", "mouthStretch", "mouthDimple")

Curves = dict[str, np.ndarray]


def all_curves(motion: Motion) -> Curves:
    """A copy of the take's curves, with zeros for those that it lacks."""
    return {name: np.zeros(motion.frames, np.float32) for name in CURVES} | Motion(motion.fps, motion.curves).curves


def softened(values: np.ndarray, seconds: float, fps: float) -> np.ndarray:
    """Steps become S-curves of that length. Unlike a running sum, it leaves the zeros further away exact."""
    kernel = np.hanning(lips.width(seconds, fps) + 2)[1:-1]
    return np.convolve(np.pad(values.astype(float), len(kernel) // 2, "edge"), kernel / kernel.sum(), "valid")


def held(values: np.ndarray, fps: float) -> np.ndarray:
    """The part of a shape's curve that lasts."""
    floor = grey_opening(values, lips.width(HELD_SECONDS, fps), mode="nearest")
    return np.minimum(values, uniform_filter1d(floor, lips.width(0.2, fps), mode="nearest")).clip(0)


def turn_eyes(curves: Curves, across_deg: np.ndarray, down_deg: np.ndarray) -> None:
    """Turns both eyes further in the head: toward the picture's right, and down."""
    across, down = across_deg / FULL_LOOK_DEG[0], down_deg / FULL_LOOK_DEG[1]
    pairs = [("OutLeft", "InLeft", across), ("InRight", "OutRight", across)]
    for forward, back, turn in pairs + [(f"Down{side}", f"Up{side}", down) for side in SIDES]:
        for toward, away, amount in ((forward, back, turn.clip(0)), (back, forward, (-turn).clip(0))):
            rising, falling = curves[f"eyeLook{toward}"], curves[f"eyeLook{away}"]
            undone = np.minimum(amount, falling.clip(0))
            falling -= undone
            rising += np.minimum(amount - undone, (1 - rising).clip(0))


def hold_camera(curves: Curves, yaw_deg: np.ndarray, pitch_deg: np.ndarray) -> None:
    """Turns the eyes against a further turn of the head."""
    turn_eyes(curves, -HOLDS_CAMERA * yaw_deg, -HOLDS_CAMERA * pitch_deg)


class Layer:
    """Collects what cues ask for, each in its own frames, and then changes the take once."""

    def __init__(self, motion: Motion) -> None:
        self.motion, self.fps, frames = motion, float(motion.fps), motion.frames
        near = maximum_filter1d(lips.talking(motion), lips.width(PAUSE_SECONDS, self.fps))
        self.speech = softened(near, PAUSE_SECONDS / 2, self.fps)  # how far the lips are left to it
        self.added: Curves = defaultdict(lambda: np.zeros(frames))
        self.dropped: Curves = defaultdict(lambda: np.zeros(frames))  # the share of a held expression that goes
        self.stare = np.zeros(frames)  # the share of the take's own blinks that goes

    def drop(self, names: tuple[str, ...], frames: slice, share: np.ndarray) -> None:
        for name in names:
            for curve in sided(name):
                self.dropped[curve][frames] = np.maximum(self.dropped[curve][frames], share)

    def lasting(self, name: str) -> np.ndarray:
        """The part of a shape that is expression. Lips may stay apart, or a little spread, for a whole phrase."""
        lasting = held(self.motion.curves.get(name, np.zeros(len(self.speech), np.float32)), self.fps)
        if name.startswith("brow") and name in self.motion.curves:
            return lasting + BROW_EXPRESSION * (self.motion.curves[name].clip(0) - lasting)
        if name.startswith(SPREADING):
            return lasting * (1 - self.speech * smoothstep(lasting, 2 * SPOKEN_SPREAD, SPOKEN_SPREAD))
        return lasting * (1 - self.speech) if name in lips.parting() else lasting

    def applied(self) -> Motion:
        curves, fps = all_curves(self.motion), self.fps
        for name, share in self.dropped.items():
            curves[name] -= share * self.lasting(name)
        self.added |= {name: self.added[name].clip(-limit, limit) for name, limit in FURTHEST.items()}
        for side in SIDES:
            blink = curves[f"eyeBlink{side}"]
            blink -= self.stare * (blink - held(blink, fps))
        # An expression parts the lips freely in silence, but in speech only as far as they are apart already.
        parted = smoothstep(lips.gap(self.motion), lips.MEETING, WELL_OPEN)
        room = 1 - self.speech * (1 - IN_SPEECH * parted)
        rounded = smoothstep(curves["mouthPucker"] + curves["mouthFunnel"], 0, 0.45)
        for name, amount in self.added.items():
            if name in lips.parting():
                amount = amount * (room if lips.gap_of_shape()[name] > 0 else 1 - parted)
            elif name.startswith(SPREADING):
                amount = amount * (1 - GIVES_WAY * rounded)
            elif name.startswith("eyeWide"):
                amount = amount * (1 - curves[name.replace("Wide", "Blink")].clip(0, 1))
            if name in POSE:
                curves[name] += amount
            elif name not in GAZE:
                # A share of the way that is left, so that speech keeps its shape where a sum would be clipped.
                level = curves[name].clip(0, 1)
                curves[name] += amount.clip(-1, 1) * np.where(amount > 0, 1 - level, level)
                if name.startswith(("mouthSmile", "mouthStretch")):  # what that took from "ee" goes to a free shape
                    dimple = curves["mouthDimple" + ("Left" if name.endswith("Left") else "Right")]
                    spoken = amount * (level - smoothstep(level, SPOKEN_SPREAD, 2 * SPOKEN_SPREAD) * held(level, fps))
                    dimple += np.minimum(DIMPLES_PER_SMILE * spoken, (1 - dimple).clip(0))
        yaw, pitch = (self.added[f"gaze{axis}"] - HOLDS_CAMERA * self.added[f"head{axis}"] for axis in ("Yaw", "Pitch"))
        turn_eyes(curves, yaw, pitch)
        return Motion(self.motion.fps, curves, self.motion.phonemes)
