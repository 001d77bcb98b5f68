"""The emotions, each as a pose at full strength."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Emotion:
    description: str
    pose: dict[str, float]  # a shape without a side moves both; gazeYaw and gazePitch are degrees from the camera


# Every pose takes the portrait's own smile away first, or a grin would be added to a grin.
EMOTIONS = {
    "neutral": Emotion("a calm, straight face, without the portrait's own smile", {"relax": 1}),
    "happy": Emotion(
        "happy: a wide smile that reaches the eyes",
        {"relax": 1, "mouthSmile": 0.7, "mouthUpperUp": 0.2, "mouthLowerDown": 0.35}
        | {"cheekSquint": 0.7, "eyeSquint": 0.3, "browOuterUp": 0.15, "headPitch": -1, "headRoll": 2},
    ),
    "sad": Emotion(
        "sad: inner brows up, heavy lids, mouth turned down",
        {"relax": 1, "mouthFrown": 1, "mouthShrugLower": 0.2, "browInnerUp": 1, "browDown": 0.45}
        | {"eyeBlink": 0.22, "gazePitch": 8, "headPitch": 2.5, "headRoll": -3.5, "headY": -0.03},
    ),
    "angry": Emotion(
        "angry: brows drawn down, a hard stare, a set mouth",
        {"relax": 1, "mouthFrown": 0.7, "mouthPress": 0.4, "mouthRollUpper": 0.3, "mouthRollLower": 0.3}
        | {"browDown": 1, "browOuterUp": 0.3, "eyeSquint": 0.5, "eyeWide": 0.3, "noseSneer": 0.4}
        | {"headPitch": 3.5, "headZ": 0.1},
    ),
    "surprised": Emotion(
        "surprised: brows high, eyes wide, jaw dropped",
        {
            "relax": 1,
            "jawOpen": 0.26,
            "mouthLowerDown": 0.12,
            "mouthPucker": 0.12,
            "mouthFrown": 0.25,
            "browInnerUp": 0.7,
            "browOuterUp": 1,
            "eyeWide": 0.9,
        }
        | {"headPitch": -1.5, "headZ": -0.04},
    ),
    "fearful": Emotion(
        "afraid: wide eyes, worried brows, shrinking back",
        {"relax": 1, "mouthStretch": 0.6, "mouthFrown": 0.6, "mouthLowerDown": 0.45, "jawOpen": 0.05}
        | {"mouthShrugLower": 0.15}  # shuts the sliver that mouthStretch opens on p, b and m
        | {"browInnerUp": 1, "browDown": 0.4, "eyeWide": 1, "headYaw": -4, "headPitch": 1.5, "headZ": -0.15},
    ),
    "disgusted": Emotion(
        "disgusted: a wrinkled nose, a curled lip, narrowed eyes",
        {"relax": 1, "noseSneer": 1, "mouthUpperUpLeft": 0.9, "mouthUpperUpRight": 0.55, "mouthFrown": 0.75}
        | {"mouthShrugLower": 0.25, "browDown": 0.7, "eyeSquint": 0.7, "cheekSquint": 0.7}
        | {"headYaw": 5, "headPitch": -3, "headZ": -0.08},
    ),
}
