"""The gestures. Left and right are the character's own, as in a take: their left is the picture's right.

In a pose, a shape without a side moves both, and gazeYaw and gazePitch are degrees from the camera.
"""

from dataclasses import dataclass, field

Keys = tuple[tuple[float, float], ...]  # seconds and values


@dataclass(frozen=True)
class Gesture:
    """A pose that is taken, held and dropped, and strokes that play over it. A longer cue holds and repeats them."""

    description: str
    seconds: float
    pose: dict[str, float] = field(default_factory=dict)
    strokes: dict[str, Keys] = field(default_factory=dict)  # each starts from 0, and ends at 0 after `seconds`
    rise: float = 0.25
    fall: float = 0.4


def _look(description: str, across: float, down: float) -> Gesture:
    pose = {"gazeYaw": 30 * across, "gazePitch": 21 * down, "headYaw": 11 * across, "headPitch": 8 * down}
    return Gesture(description, 1.6, pose, rise=0.4, fall=0.45)


def _wink(side: str) -> Gesture:
    pose = {f"eyeBlink{side}": 1, f"cheekSquint{side}": 0.8, f"mouthSmile{side}": 0.4, f"browDown{side}": 0.4}
    roll = {"headRoll": -2.5 if side == "Left" else 2.5}
    return Gesture(f"wink with the {side.lower()} eye", 0.6, pose | roll, rise=0.16, fall=0.24)


def _tilt(description: str, roll: float) -> Gesture:
    return Gesture(description, 1.8, {"headRoll": roll, "headPitch": 1, "browInnerUp": 0.15}, rise=0.5, fall=0.6)


GESTURES = {
    "nod": Gesture(
        "nod the head, to say yes or agree",
        1.0,
        strokes={
            "headPitch": ((0.09, -1), (0.29, 7.5), (0.49, -0.8), (0.69, 4.8)),
            "headRoll": ((0.33, 0.7), (0.72, 0.5)),
            "headZ": ((0.36, 0.025), (0.72, 0.02)),
        },
    ),
    "shake": Gesture(
        "shake the head, to say no or disagree",
        1.0,
        strokes={
            "headYaw": ((0.14, 4.5), (0.34, -6.5), (0.55, 5.5), (0.77, -2.8)),
            "headRoll": ((0.16, -0.5), (0.37, 0.8), (0.58, -0.6)),
            "headPitch": ((0.5, 1.2),),
        },
    ),
    "wink": _wink("Left"),
    "wink_right": _wink("Right"),
    "blink": Gesture("blink once", 0.28, strokes={"eyeBlink": ((0.07, 1), (0.13, 1), (0.19, 0.35))}),
    "close_eyes": Gesture("close the eyes for a moment", 1.4, {"eyeBlink": 1}, rise=0.2, fall=0.3),
    "look_left": _look("look to their own left", 1, 0),
    "look_right": _look("look to their own right", -1, 0),
    "look_up": _look("look up at the ceiling", 0, -1),
    "look_down": _look("look down at the floor", 0, 1),
    "look_away": _look("look away, avoiding eye contact", -0.85, 0.65),
    "eye_roll": Gesture(
        "roll the eyes, exasperated",
        1.2,
        {"browOuterUp": 0.35, "headPitch": -2.5, "headRoll": 2.5, "relax": 0.7},
        {
            "gazeYaw": ((0.18, -20), (0.45, -2), (0.78, 22), (0.9, 20)),
            "gazePitch": ((0.18, -11), (0.45, -26), (0.78, -13), (0.95, -2)),
            "eyeBlink": ((0.8, 0), (0.96, 0.8)),
        },
    ),
    "squint": Gesture("squint, narrowing the eyes in suspicion", 1.5, {"eyeSquint": 0.9, "eyeBlink": 0.2}),
    "widen_eyes": Gesture("open the eyes wide and stare", 1.2, {"eyeWide": 1, "browOuterUp": 0.25}, rise=0.15),
    "raise_brows": Gesture("raise both eyebrows", 1.0, {"browInnerUp": 0.7, "browOuterUp": 0.8}, rise=0.18),
    "raise_one_brow": Gesture(
        "raise one eyebrow, sceptical", 1.5, {"browOuterUpLeft": 1, "browDownRight": 0.5, "eyeSquintRight": 0.3}
    ),
    "smile": Gesture(
        "smile", 2.0, {"mouthSmile": 0.8, "cheekSquint": 0.5, "eyeSquint": 0.25, "relax": 0.5}, rise=0.4, fall=0.7
    ),
    "smirk": Gesture(
        "smirk, a smug smile on one side",
        1.6,
        {"mouthSmileLeft": 0.8, "mouthDimpleLeft": 0.4, "cheekSquintLeft": 0.5, "relax": 0.7},
        rise=0.35,
        fall=0.5,
    ),
    "laugh": Gesture(
        "laugh or chuckle",
        1.8,
        {"mouthSmile": 0.85, "cheekSquint": 0.8, "eyeSquint": 0.6, "mouthUpperUp": 0.3, "headPitch": -2, "relax": 0.6},
        {
            "jawOpen": ((0.25, 0.3), (0.37, 0.17), (0.48, 0.3), (0.6, 0.15), (0.72, 0.25), (0.86, 0.11), (1, 0.18)),
            "headPitch": ((0.27, -3.5), (0.39, -1.6), (0.5, -2.8), (0.63, -0.4), (0.75, -1.2), (1.15, 2.5)),
            "breath": ((0.25, 0.7), (0.37, 0.35), (0.48, 0.6), (0.6, 0.25), (0.72, 0.45), (0.86, 0.1), (1, 0.25)),
        },
        fall=0.6,
    ),
    "frown": Gesture(
        "frown, knitting the brows", 1.6, {"browDown": 0.9, "mouthFrown": 0.6, "relax": 1}, rise=0.35, fall=0.5
    ),
    "pout": Gesture(
        "pout or sulk, pushing out the lower lip",
        1.6,
        {"mouthShrugLower": 0.7, "mouthPucker": 0.3, "mouthFrown": 0.6, "browInnerUp": 0.5, "relax": 1},
        rise=0.35,
    ),
    "kiss": Gesture("pucker the lips for a kiss", 1.0, {"mouthPucker": 1, "headZ": 0.08, "relax": 1}, rise=0.3),
    "wince": Gesture(
        "wince or cringe, as if in pain",
        1.1,
        {"eyeSquint": 1, "eyeBlink": 0.68, "browDown": 0.7, "noseSneer": 0.5, "mouthStretch": 0.5}
        | {"mouthShrugLower": 0.15, "headZ": -0.08},
        rise=0.15,
        fall=0.5,
    ),
    "gasp": Gesture(
        "gasp, with a sharp breath in and the mouth open",
        1.3,
        {"jawOpen": 0.32, "eyeWide": 0.9, "browInnerUp": 0.8, "browOuterUp": 0.7, "breath": 1, "relax": 1}
        | {"headPitch": -2.5, "headZ": -0.1},
        rise=0.16,
        fall=0.6,
    ),
    "sigh": Gesture(
        "sigh, with a deep breath in and out",
        2.4,
        {"browInnerUp": 0.35, "relax": 0.8},
        {
            "breath": ((0.75, 1), (0.9, 1), (1.6, -0.6)),
            "headPitch": ((0.8, -3.5), (1.6, 4.5)),
            "headY": ((0.8, 0.035), (1.6, -0.035)),
            "eyeBlink": ((0.85, 0), (1.25, 0.45), (1.7, 0.4)),
            "gazePitch": ((0.85, 0), (1.2, 10), (1.9, 9)),
            "jawOpen": ((0.85, 0), (1.1, 0.09), (1.8, 0)),
        },
        rise=0.6,
        fall=0.6,
    ),
    "shrug": Gesture(
        "shrug, not knowing or not caring",
        1.3,
        {"mouthShrugLower": 0.5, "mouthFrown": 0.6, "browInnerUp": 0.6, "browOuterUp": 0.7, "breath": 1}
        | {"headRoll": 5, "headY": -0.04, "relax": 0.8},
        rise=0.3,
        fall=0.5,
    ),
    "tilt": _tilt("tilt the head to one side, curious", -9),
    "tilt_right": _tilt("tilt the head toward their own right shoulder", 9),
    "lean_in": Gesture("lean in, closer to the camera", 2.2, {"headZ": 0.3, "headY": -0.04}, rise=0.6, fall=0.7),
    "lean_back": Gesture("lean back, away from the camera", 2.2, {"headZ": -0.3, "headPitch": -2}, rise=0.6, fall=0.7),
}
