"""The emotions, each as a pose at full strength."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Emotion:
    description: str
    pose: dict[str, float]  # a shape without a side moves both; gazeYaw and gazePitch are degrees from the camera


EMOTIONS = {
    "neutral": Emotion("a calm, straight face, without the portrait's own smile", {"relax": 1}),
    "happy": Emotion("happy: a wide smile that reaches the eyes", {"mouthSmile": 0.7, "cheekSquint": 0.5}),
    "sad": Emotion(
        "sad: inner brows up, heavy lids, mouth turned down", {"relax": 1, "browInnerUp": 1, "mouthFrown": 1}
    ),
    "angry": Emotion("angry: brows drawn down, a hard stare, a set mouth", {"relax": 1, "browDown": 1}),
    "surprised": Emotion("surprised: brows high, eyes wide, jaw dropped", {"relax": 1, "browOuterUp": 1, "eyeWide": 1}),
    "fearful": Emotion(
        "afraid: wide eyes, worried brows, shrinking back", {"relax": 1, "browInnerUp": 1, "eyeWide": 1}
    ),
    "disgusted": Emotion("disgusted: a wrinkled nose, a curled lip, narrowed eyes", {"relax": 1, "noseSneer": 1}),
}
