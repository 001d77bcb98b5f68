"""From the denoiser's channels and the articulator's lips to a take's curves."""

import numpy as np

from talkinghead.core.take.curves import POSE
from talkinghead.face.rig import sides
from talkinghead.motion import reflexes
from talkinghead.motion.channels import BROWS, CHANNELS, LIPS, columns

URGE = CHANNELS.index("blinkUrge")
MOVED = columns(*POSE, "gazeYaw", "gazePitch", *BROWS)  # what a livelier voice moves further
FAINT = 0.02  # of a shape. In the footage a shape that is not used is exactly 0, which sampling only comes near
# The share of a yaw and a pitch that the eyes undo. The tracker, which sees too little of it, reads 0.5 and 0.2.
FIXATING = (0.75, 0.45)
GAZE_NOISE_DEG = 1.0  # the tracker's, which the denoiser has learnt too
LAUGH = {"mouthSmile": 0.65, "cheekSquint": 0.7, "eyeSquint": 0.45}
LAUGHING_JAW = 0.15  # for a laugh that is not heard as speech
MIRTH = 5.0  # the sigma in frames with which a laugh's smile comes and goes


def _beyond(values: np.ndarray, faint: float = FAINT) -> np.ndarray:
    return np.clip(2 * (values - faint), 0, np.maximum(values, 0))


def rig_curves(
    channels: np.ndarray, lips: np.ndarray, lids: np.ndarray, speaks: np.ndarray, laughs: np.ndarray
) -> dict[str, np.ndarray]:
    """The mouth is lopsided only as far as it `speaks`, and smiles as far as it `laughs`."""
    drawn = dict(zip(CHANNELS, channels.T, strict=True))
    shapes = dict(zip(LIPS, lips.T, strict=True)) | {name: _beyond(drawn[name]) for name in (*BROWS, "cheekSquint")}
    shapes |= {
        "eyeBlink": lids,
        "eyeSquint": _beyond(drawn["squint"]),
        "eyeWide": _beyond(-drawn["squint"]) * (1 - lids),
    }
    for name, amount in (LAUGH | {"jawOpen": LAUGHING_JAW * (1 - speaks)}).items():
        shapes[name] = shapes[name] + laughs * amount * (1 - shapes[name])
    curves = {side: curve for name, curve in shapes.items() for side in sides(name)}
    for side, sign in (("Left", 1), ("Right", -1)):
        curves[f"mouthSmile{side}"] = shapes["mouthSmile"] * (1 + sign * drawn["smileSkew"].clip(-1, 1))
        curves[f"mouth{side}"] = speaks * _beyond(sign * drawn["mouthAside"])
    gaze, head = (np.column_stack([drawn[f"{part}Yaw"], drawn[f"{part}Pitch"]]) for part in ("gaze", "head"))
    gaze = np.sign(gaze) * _beyond(np.abs(gaze), GAZE_NOISE_DEG) + (reflexes.HOLDS_CAMERA - np.array(FIXATING)) * head
    curves = {name: curve.clip(0, 1) for name, curve in curves.items()}
    return curves | {name: drawn[name] for name in POSE} | reflexes.looks(gaze, head)
