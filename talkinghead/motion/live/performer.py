"""From sound to curves as it arrives, in a take's order: speech, emotion, the scales, then cues."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from talkinghead.core.clock import FPS
from talkinghead.core.options import Options
from talkinghead.core.take.curves import CURVES, POSE
from talkinghead.core.take.motion import Motion
from talkinghead.face.avatar import Avatar
from talkinghead.face.geometry import smoothstep
from talkinghead.motion import lip_state, reflexes
from talkinghead.motion.channels import LIPS
from talkinghead.motion.direct.styling import styled
from talkinghead.motion.finish_lips import LiveLips, tongue
from talkinghead.motion.generate import HEARD, Animator, Speech, joined
from talkinghead.motion.live.cueing import Cueing
from talkinghead.motion.live.ear import AHEAD, HOP, STEPS, Ear
from talkinghead.motion.live.improvising import Improviser, Lids
from talkinghead.motion.readout import MIRTH, URGE, rig_curves
from talkinghead.speech.listen import speaking
from talkinghead.speech.phonemes import intervals

KEPT, COMING = 24, 8  # frames before and after a hop that the rules of lips and expressions look at
NOW = slice(KEPT, KEPT + HOP)
RECOVERY = 7  # frames in which the face leaves what it was doing when it was interrupted
SHARES = [index for index, name in enumerate(CURVES) if name not in POSE]


class Performer:
    def __init__(self, animator: Animator, avatar: Avatar | None, options: Options, rate: int) -> None:
        self._options = replace(options, blink=1)  # a few frames have no rate to scale
        self._ear, self._lips, self._lids = Ear(animator, rate), LiveLips(animator.rig), Lids(options.blink)
        self._head = Improviser(animator.actor(avatar, options.seed, options.mannerisms), options.seed)
        self._lungs, self._smile = reflexes.Lungs(ahead=0), reflexes.Smile(FPS, ahead=0)
        self._mirth = reflexes.Smoother(MIRTH, ahead=0)
        self.cueing = Cueing(options.seed)
        # Is given each hop's rows and its first frame, before emotion, the scales and cues.
        self.driven: Callable[[np.ndarray, int], np.ndarray] = lambda rows, first: rows
        self.frames = 0  # that are settled
        self._past = Speech(np.zeros((KEPT, HEARD), np.float32), np.zeros(KEPT * STEPS, np.uint8))
        self._plain = np.zeros((KEPT, len(CURVES)), np.float32)
        self._last = self._left = np.zeros(len(CURVES), np.float32)
        self._interrupted = -RECOVERY

    def feed(self, sound: np.ndarray) -> Iterator[np.ndarray]:
        """(HOP, CURVES) for each hop that the sound settles."""
        for heard in self._ear.feed(sound):
            speech = joined(self._past, heard)
            self._past = speech[HOP : NOW.stop]
            self._plain = np.vstack([self._plain[-KEPT:], self.driven(self._spoken(speech), self.frames)])
            rows = self._recovered(self._relaxed(self._directed(speech)))
            rows[:, SHARES] = rows[:, SHARES].clip(0, 1)
            self._last, self.frames = rows[-1], self.frames + HOP
            yield rows

    def interrupt(self) -> None:
        self._ear.forget()
        self.cueing.cancel(self.frames)
        self._past.voice[:] = 0
        self._lips.rest()
        self._left, self._interrupted = self._last, self.frames

    def _spoken(self, speech: Speech) -> np.ndarray:
        channels = self._head(speech[NOW])
        lips = self._lips(speech.frames[:, : len(LIPS)], speech.voice, speech.phonemes, NOW)
        lids, mirth = self._lids(channels[:, URGE]), self._mirth(speech.laughs[NOW])
        curves = rig_curves(channels, lips, lids, speaking(speech.voice, 0)[NOW], mirth)
        curves |= {"breath": self._lungs(speech.voice[NOW]), "tongueOut": tongue(speech.phonemes)[NOW]}
        return Motion(FPS, curves).matrix(CURVES)

    def _directed(self, speech: Speech) -> Motion:
        # The face is at rest in the frames to come, lest a blink or a vowel under way be taken for an expression.
        curves = dict(zip(CURVES, np.pad(self._plain, ((0, COMING), (0, 0))).T, strict=True))
        window = styled(Motion(FPS, curves, intervals(speech.phonemes, (KEPT + AHEAD) / FPS)), self._options)
        return self.cueing.over(window, self.frames - KEPT, range(self.frames, self.frames + HOP))

    def _relaxed(self, window: Motion) -> np.ndarray:
        rows, relax = window.matrix(CURVES)[NOW], CURVES.index("relax")
        # Where the lips are free, speech is about to part them.
        gaps = np.maximum(lip_state.gap(window)[NOW], self._lips.freed * self._options.lips)
        rows[:, relax] = np.maximum(rows[:, relax], self._smile(gaps))
        return rows

    def _recovered(self, rows: np.ndarray) -> np.ndarray:
        since = self.frames - self._interrupted + 1 + np.arange(HOP)
        return (rows + smoothstep(since, RECOVERY, 0)[:, None] * (self._left - rows)).astype(np.float32)
