"""From a face traced through a video to a take, with the frames that show no face bridged."""

import math
from collections import defaultdict
from fractions import Fraction

import numpy as np
import scipy

from talkinghead.core.clock import FPS
from talkinghead.core.take.curves import POSE, SHAPES
from talkinghead.core.take.motion import Motion
from talkinghead.core.take.parts import part_of
from talkinghead.face.geometry import NECK, TURN_SEEN, angles_deg, attitude_deg, from_attitude, lip_gap
from talkinghead.face.rig import Rig
from talkinghead.motion import reflexes
from talkinghead.motion.transfer.mouth import mouth_curves
from talkinghead.motion.transfer.prosody import seen_voice
from talkinghead.motion.transfer.trace import Trace, presence
from talkinghead.motion.transfer.upper import upper_curves

# The tracker takes an opening mouth for a head that tips back, by this many degrees for an eye span of gap (from
# speakers who hold their heads still).
PITCH_FOR_GAP = 10.0
TURN_SECONDS = 0.2  # the window of a filter that has no lag and keeps the height of a nod
SHIFT_SECONDS, DEPTH_SECONDS = 0.08, 0.25
USUAL_PLACE_SECONDS = 12  # a shift is measured from the usual place in this long, since cameras and people move
MAX_SHIFT = 0.15  # eye spans: beyond it the body or the camera has moved, and a neck would bend out of shape
CAMERA_DISTANCE = 8.0  # eye spans: turns a change of size into headZ, as the renderer turns it back
IDLE_BLINK_SECONDS = 3.7
TOUCHING = 0.008  # eye spans between the lips


def _pose(trace: Trace, lip_gaps: np.ndarray) -> np.ndarray:
    place = trace.placement
    angles = np.unwrap(attitude_deg(place.rotation), period=360, axis=0)
    angles[:, 0] += PITCH_FOR_GAP * lip_gaps
    usual = np.median(angles, axis=0)
    angles = (angles - usual) / TURN_SEEN
    neck = (place.shift + place.scale[:, None] * (from_attitude(usual + angles) @ NECK))[:, :2]
    places = np.column_stack([neck, np.log(place.scale)])
    window = 2 * round(USUAL_PLACE_SECONDS / trace.step / 2) + 1
    if len(places) > window:
        centre = np.column_stack([scipy.ndimage.median_filter(column, window, mode="reflect") for column in places.T])
    else:
        centre = np.median(places, axis=0, keepdims=True)
    shifts = places - centre
    shifts = np.column_stack([shifts[:, :2] / np.exp(centre[:, 2:]), CAMERA_DISTANCE * shifts[:, 2]])
    return np.column_stack([angles_deg(from_attitude(angles)), MAX_SHIFT * np.tanh(shifts / MAX_SHIFT)])


def _without_jitter(pose: np.ndarray, fps: float) -> np.ndarray:
    window = 2 * round(TURN_SECONDS * fps / 2 - 0.5) + 1
    angles = scipy.signal.savgol_filter(pose[:, :3], window, 2, axis=0, mode="nearest") if window > 3 else pose[:, :3]
    across = scipy.ndimage.gaussian_filter1d(pose[:, 3:5], SHIFT_SECONDS * fps, axis=0, mode="nearest")
    depth = scipy.ndimage.gaussian_filter1d(pose[:, 5], DEPTH_SECONDS * fps, mode="nearest")
    return np.column_stack([angles, across, depth])


def _lip_gaps(mouth: dict[str, np.ndarray], rig: Rig) -> np.ndarray:
    return np.sum([lip_gap(rig.shape(name)) * curve for name, curve in mouth.items()], axis=0)


def person_curves(person: Trace, rig: Rig) -> dict[str, np.ndarray]:
    """The curves of one person's frames, from what is usual for them."""
    mouth = mouth_curves(person, rig)
    return mouth | upper_curves(person, rig) | dict(zip(POSE, _pose(person, _lip_gaps(mouth, rig)).T, strict=True))


def _measured(trace: Trace, rig: Rig) -> dict[str, np.ndarray]:
    """The curves of the frames that show a face, each person's from their own rest."""
    curves: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(trace.offsets)))
    for rows in trace.people():
        for name, curve in person_curves(trace.only(rows), rig).items():
            curves[name][rows] = curve
    return curves


def traced_motion(trace: Trace, rig: Rig, fps: Fraction) -> Motion:
    known, measured = trace.times[trace.seen], _measured(trace, rig)
    count = max(1, math.ceil((trace.times[-1] + trace.step) * fps - 0.01))
    times = np.arange(count) / float(fps)
    within = times.clip(known[0], known[-1])
    curves = {name: scipy.interpolate.PchipInterpolator(known, curve)(within) for name, curve in measured.items()}

    # A closure or a blink may last one frame, which another frame rate would fall beside.
    nearest = (known * float(fps)).round().astype(int).clip(0, count - 1)
    mouth = {name: curve for name, curve in measured.items() if part_of(name) == "lips"}
    shut = _lip_gaps(mouth, rig) < TOUCHING
    for name, curve in mouth.items():
        curves[name][nearest[shut]] = curve[shut]
    for name in ("eyeBlinkLeft", "eyeBlinkRight"):
        curves[name][nearest[measured[name] == 1]] = 1

    pose = _without_jitter(np.column_stack([curves[name] for name in POSE]), float(fps))
    curves |= dict(zip(POSE, pose.T, strict=True))
    present = presence(trace.gaps(), times)
    curves = {name: present * curves.get(name, 0) for name in SHAPES + POSE}
    idle = np.interp(times % IDLE_BLINK_SECONDS * FPS - FPS, np.arange(len(reflexes.BLINK)), reflexes.BLINK, 0, 0)
    for name in ("eyeBlinkLeft", "eyeBlinkRight"):
        curves[name] += (1 - present) * idle

    breath = reflexes.breath(seen_voice(Motion(fps, curves)))
    return Motion(fps, curves | {"breath": np.interp(times * FPS, np.arange(len(breath)), breath)})
