"""From sound to curves as it arrives, in a take's order: speech, emotion, the scales, then cues."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from talkinghead.core.clock import FPS
from talkinghead.core.options import Options
from talkinghead.core.take.curves import CURVES, POSE
from talkinghead.core.take.motion import Motion
from talkinghead.face.avatar import Avatar
from talkinghead.face.geometry import lip_gap, smoothstep
from talkinghead.motion import lip_state, reflexes
from talkinghead.motion.channels import CHANNELS, LIPS, STRIDE, TAIL
from talkinghead.motion.direct.styling import styled
from talkinghead.motion.finish_lips import BREATH_GAPS, BREATHING, lip_shapes, shaped
from talkinghead.motion.generate import URGE, Animator, Speech, joined, rig_curves
from talkinghead.motion.live.cueing import Cueing
from talkinghead.motion.live.ear import AHEAD, HOP, STEPS, Ear
from talkinghead.motion.sampler import Head
from talkinghead.speech.listen import PROSODY, speaking
from talkinghead.speech.phonemes import intervals

KEPT, COMING = 24, 8  # frames before and after a hop that the rules of lips and expressions look at
NOW = slice(KEPT, KEPT + HOP)
FREEING = 0.6  # of the way between rest and speech that the lips may go in one frame
RECOVERY = 7  # frames in which the face leaves what it was doing when it was interrupted
SHARES = [index for index, name in enumerate(CURVES) if name not in POSE]


class Lids:
    """Blinks where a take would, but only once that is known, which is a little late."""

    def __init__(self, rate: float) -> None:
        self._rate, self._passed = rate, 0
        self._since = np.zeros((0, 2))  # the urge and the voice since the last blink was called for
        self._due = np.zeros(0, int)  # the frames of recent and coming blinks, counted from the next

    def __call__(self, urge: np.ndarray, voice: np.ndarray) -> np.ndarray:
        self._since = np.vstack([self._since, np.column_stack([urge, voice])])
        found = reflexes.blink_frames(*self._since.T)
        for frame in found[found >= reflexes.BLINKS_APART][:1]:
            # The blinks that a higher rate places before this one come as long after it.
            for delay in frame - reflexes.at_rate(np.array([0, frame]), self._rate, self._passed):
                if (np.abs(self._due - delay - reflexes.BLINK_PEAK) > len(reflexes.BLINK)).all():
                    self._due = np.append(self._due, delay + reflexes.BLINK_PEAK)
            self._since, self._passed = self._since[frame:], self._passed + 1
        lids = reflexes.lids(self._due, len(urge))
        self._due = self._due[self._due > -reflexes.BLINKS_APART] - len(urge)
        return lids


class Performer:
    def __init__(self, animator: Animator, avatar: Avatar | None, options: Options, rate: int) -> None:
        self._rig, self._options = animator.rig, replace(options, blink=1)  # a few frames have no rate to scale
        self._gaps = lip_gap(lip_shapes(self._rig))
        self._ear, self._head = Ear(animator, rate), Head(animator.sampler, animator.traits_of(avatar), (options.seed,))
        self._planned = np.zeros((0, len(CHANNELS)), np.float32)
        self._lungs, self._smile = reflexes.Lungs(ahead=0), reflexes.Smile(FPS, ahead=0)
        self._lids, self._smooth = Lids(options.blink), reflexes.Smoother(reflexes.POSE_SMOOTHING, ahead=0)
        self._freed = 0.0  # how far the lips have left their rest
        self.cueing = Cueing(options.seed)
        self.frames = 0  # that are settled
        self._past = Speech(np.zeros((KEPT, len(LIPS) + PROSODY), np.float32), np.zeros(KEPT * STEPS, np.uint8))
        self._plain = np.zeros((KEPT, len(CURVES)), np.float32)
        self._last = self._left = np.zeros(len(CURVES), np.float32)
        self._interrupted = -RECOVERY

    def feed(self, sound: np.ndarray) -> Iterator[np.ndarray]:
        """(HOP, CURVES) for each hop that the sound settles."""
        for heard in self._ear.feed(sound):
            speech = joined(self._past, heard)
            self._past = speech[HOP : NOW.stop]
            self._plain = np.vstack([self._plain[-KEPT:], self._spoken(speech)])
            rows = self._recovered(self._relaxed(self._directed(speech)))
            rows[:, SHARES] = rows[:, SHARES].clip(0, 1)
            self._last, self.frames = rows[-1], self.frames + HOP
            yield rows

    def interrupt(self) -> None:
        self._ear.forget()
        self.cueing.cancel(self.frames)
        self._past.voice[:], self._freed = 0, 0.0
        self._left, self._interrupted = self._last, self.frames

    def _spoken(self, speech: Speech) -> np.ndarray:
        if not len(self._planned):
            self._planned = self._head.foreseen(speech.frames[KEPT - TAIL * STRIDE :])
        sampled, self._planned, voice = self._planned[:HOP], self._planned[HOP:], speech.voice[NOW]
        curves = rig_curves(sampled, self._smooth, self._lips(speech), self._lids(sampled[:, URGE], voice))
        return Motion(FPS, curves | {"breath": self._lungs(voice)}).matrix(CURVES)

    def _lips(self, speech: Speech) -> np.ndarray:
        lips = shaped(speech.frames[NOW, : len(LIPS)], self._rig).clip(0, 1)
        # Nobody can tell yet whether speech will follow a breath, so lips that part widely are always let go.
        breath = smoothstep(lips @ self._gaps, *BREATH_GAPS)
        for row, free in zip(lips, np.maximum(speaking(speech.voice, BREATHING)[NOW], breath), strict=True):
            self._freed = float(np.clip(free, self._freed - FREEING, self._freed + FREEING))
            row *= self._freed
        return lips

    def _directed(self, speech: Speech) -> Motion:
        # The face is at rest in the frames to come, lest a blink or a vowel under way be taken for an expression.
        curves = dict(zip(CURVES, np.pad(self._plain, ((0, COMING), (0, 0))).T, strict=True))
        window = styled(Motion(FPS, curves, intervals(speech.phonemes, (KEPT + AHEAD) / FPS)), self._options)
        return self.cueing.over(window, self.frames - KEPT, range(self.frames, self.frames + HOP))

    def _relaxed(self, window: Motion) -> np.ndarray:
        rows, relax = window.matrix(CURVES)[NOW], CURVES.index("relax")
        # Where the lips are free, speech is about to part them.
        gaps = np.maximum(lip_state.gap(window)[NOW], self._freed * self._options.lips)
        rows[:, relax] = np.maximum(rows[:, relax], self._smile(gaps))
        return rows

    def _recovered(self, rows: np.ndarray) -> np.ndarray:
        since = self.frames - self._interrupted + 1 + np.arange(HOP)
        return (rows + smoothstep(since, RECOVERY, 0)[:, None] * (self._left - rows)).astype(np.float32)
