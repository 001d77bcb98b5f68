"""Motion matching: pieces of a reference, each chosen for its prosody and for how well it follows the last."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from talkinghead.core.clock import FPS
from talkinghead.core.take.curves import POSE
from talkinghead.core.take.mannerisms import BLINK, BROW, BROWS, HEAD, Mannerisms
from talkinghead.core.take.motion import Motion
from talkinghead.motion.transfer.merge import aimed_again
from talkinghead.motion.transfer.prosody import SEEN, heard_prosody, seen_prosody

PIECE_FRAMES = (18, 45)  # lengths are drawn from this range, so that the joins keep no beat
SPEEDS = (0.87, 1.0, 1.15)
SIZES = (0.85, 1.15)
JOIN_FRAMES = 16  # over which what is left of the last piece's pose and speed dies away
LOOK_AHEAD = 4  # frames: weighs a difference of speed against one of pose
BLINK_SPACING = 8  # frames
# The costs, against 1 for prosody that is as far off as two unrelated moments are.
CONTINUITY, WEAR, RECENCY, BLINK_DEBT, CHANCE = 0.25, 0.12, 0.6, 0.05, 0.06
RECENT_FRAMES = 4 * FPS
IN_SILENCE = 0.5  # the size of a speaker's motion where the new recording has none


@dataclass(frozen=True)
class Piece:
    """`frames` frames of the new take, from `at` on, play the reference from its frame `start` at `speed`."""

    at: int
    frames: int
    start: int
    speed: float
    size: float

    @property
    def places(self) -> np.ndarray:
        return self.start + self.speed * np.arange(self.frames)


def _at(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    return np.column_stack([np.interp(places, np.arange(len(values)), column) for column in values.T])


def _sums(values: np.ndarray, length: int) -> np.ndarray:
    """Of each run of that length."""
    total = np.concatenate([[0], np.cumsum(values)])
    return total[length:] - total[:-length]


def _states(reference: Mannerisms) -> np.ndarray:
    """For each frame, what a join must not break. Two unrelated frames are about 1 apart."""
    groups = []
    for values, least, weight in ((reference.curves[:, :3], 0.1, 1), (reference.curves[:, BROW], 0.1, 0.4)):
        both = np.hstack([values, LOOK_AHEAD * np.gradient(values, axis=0)])
        groups.append(weight * both / max(np.sqrt(2 * both.var(0).sum()), least))
    return np.hstack(groups)


def choose(reference: Mannerisms, prosody: np.ndarray, seed: int) -> Iterator[Piece]:
    """Pieces that cover each row of `prosody` in turn. It may have fewer columns than the reference's."""
    rng = np.random.default_rng(seed)
    known = reference.prosody[:, : prosody.shape[1]].astype(float)
    unrelated = max(known.var(0).sum() + prosody.var(0).sum(), 0.05)
    states, count = _states(reference), len(known)
    room = np.concatenate([np.arange(last - first, 0, -1) for first, last in reference.stretches])
    blinks = np.bincount([span.start for span in reference.blinks], minlength=count)
    uses, used_at = np.zeros(count), np.full(count, -np.inf)
    state, at, owed = np.zeros(states.shape[1]), 0, 0.0
    while at < len(prosody):
        frames = min(int(rng.integers(*PIECE_FRAMES)), int(room.max() / 2))
        wanted = prosody[at : at + frames]
        # Wear makes the whole reference come round, so that the result moves as much as it does, and as often.
        stale = WEAR * (uses - uses.mean()) + RECENCY * np.exp((used_at - at) / RECENT_FRAMES)
        joining = CONTINUITY * np.square(states - state).sum(1)
        owed += frames * blinks.mean()
        options = []
        for speed in SPEEDS:
            length = int(np.ceil(frames * speed)) + 1
            runs = sliding_window_view(known, length, axis=0)
            cost = np.square(runs - _at(wanted, np.arange(length) / speed).T).sum(1).mean(1) / unrelated
            cost += joining[: len(cost)] + _sums(stale, length) / length
            cost += BLINK_DEBT * np.square(_sums(blinks, length) - owed)
            # Neighbouring starts share their luck, which so varies the choice of piece and not its timing.
            luck = rng.normal(size=len(cost) // FPS + 2)
            cost += CHANCE * np.interp(np.arange(len(cost)) / FPS, np.arange(len(luck)), luck)
            cost[room[: len(cost)] < length] = np.inf
            options.append((cost.min(), int(cost.argmin()), speed))
        _, start, speed = min(options)
        end = start + round(frames * speed)
        yield Piece(at, len(wanted), start, speed, rng.uniform(*SIZES))
        state, at, owed = states[end], at + frames, owed - blinks[start:end].sum()
        uses[start:end] += 1
        used_at[start:end] = at


def play(reference: Mannerisms, pieces: Iterable[Piece], voice: np.ndarray) -> np.ndarray:
    """(frames, COLUMNS). Each piece begins at the pose and speed that the last one ended with."""
    played, blinks = np.zeros((len(voice), reference.curves.shape[1])), reference.blinks
    spline = scipy.interpolate.CubicSpline(np.arange(len(reference.curves)), reference.curves[:, :BLINK])
    ended, last_blink = None, -BLINK_SPACING
    for piece in pieces:
        span, places = slice(piece.at, piece.at + piece.frames), piece.start + piece.speed * np.arange(piece.frames + 1)
        unspoken = max(0, reference.prosody[places.astype(int), 0].mean() - voice[span].mean())
        size = piece.size * (1 - (1 - IN_SILENCE) * unspoken**2)
        values, speeds = size * spline(places), size * piece.speed * spline(places, 1)
        if ended is not None:
            # Letting the difference die away keeps the piece's own detail, where a cross-fade would halve it.
            share = np.minimum(np.arange(piece.frames + 1) / JOIN_FRAMES, 1)[:, None]
            apart, faster = ended[0] - values[0], ended[1] - speeds[0]
            values += apart * (1 + 2 * share) * (1 - share) ** 2 + faster * JOIN_FRAMES * share * (1 - share) ** 4
        played[span, :BLINK], ended = values[:-1], (values[-1], speeds[-1])
        for blink in blinks:  # whole and at their own speed, even past the piece's end
            frame, lids = piece.at + round((blink.start - piece.start) / piece.speed), reference.curves[blink, BLINK]
            if (
                piece.start <= blink.start < places[-1]
                and last_blink + BLINK_SPACING <= frame <= len(voice) - len(lids) - 1
            ):
                played[frame : frame + len(lids), BLINK] = np.maximum(played[frame : frame + len(lids), BLINK], lids)
                last_blink = frame
    return played


def with_mannerisms(motion: Motion, reference: Mannerisms, audio: Iterable[np.ndarray] | None, seed: int) -> Motion:
    """A copy of `motion` whose head, brows and blinks are the reference's, and whose gaze stays where it was.

    `audio` is the speech of `motion` as `Recording.chunks()` gives it. Without it, the lips stand in.
    """
    prosody = seen_prosody(motion)
    if audio is not None and reference.prosody.shape[1] != SEEN:  # sound is compared with sound, or lips with lips
        heard = heard_prosody(audio)[: len(prosody)]
        prosody = np.pad(heard, ((0, len(prosody) - len(heard)), (0, 0)))
    played = play(reference, choose(reference, prosody, seed), prosody[:, 0])
    borrowed: dict[str, np.ndarray] = {}
    if reference.moves_head:
        borrowed |= dict(zip(POSE, played[:, HEAD].T, strict=True))
    if reference.moves_brows:
        borrowed |= dict(zip(BROWS, played[:, BROW].clip(0, 1).T, strict=True))
    if reference.blinks:
        borrowed |= dict.fromkeys(("eyeBlinkLeft", "eyeBlinkRight"), played[:, BLINK])
    timed = Motion(FPS, borrowed).resample(motion.fps).curves if borrowed else {}
    curves = motion.curves | {name: curve[: motion.frames] for name, curve in timed.items()}
    if reference.moves_head:
        curves |= aimed_again(motion.curves, curves, motion.frames)
    return Motion(motion.fps, curves, motion.phonemes)
