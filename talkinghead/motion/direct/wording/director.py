"""Turns plain words into cues: "smile warmly, nod at 2s, then look away"."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from talkinghead.core.directing.clauses import PLAIN, Clause, parse_direction
from talkinghead.core.directing.cues import Cue, EmotionCue, GestureCue, KeyCue
from talkinghead.core.directing.emotions import EMOTIONS
from talkinghead.core.directing.gestures import GESTURES
from talkinghead.core.directing.times import END, When
from talkinghead.core.errors import InputError
from talkinghead.core.names import shown
from talkinghead.motion.direct.wording.matcher import CAMERA, MOVE, STILL, actions, manner

MAX_CUES = 2_000
EMOTION_SECONDS = 1.5  # the least that an emotion needs in order to show
BETWEEN_REPEATS, MAKE_WAY = 0.15, 0.4  # seconds
PACES = (1, 0.8, 0.6, 0.4)  # gestures that follow one another are hurried so far to fit a short take
SLACK = 0.05  # seconds by which a length may be rounded up

SMILES = frozenset({"smile", "happy", "laugh", "smirk"})
LOOKS = frozenset(name for name in GESTURES if name.startswith("look_"))
UPRIGHT = frozenset({"look_up", "look_down"})
SHUT_EYES = frozenset({"blink", "wink", "wink_right", "close_eyes"})  # at less than full strength, the lids stay apart
# What else a negation rules out, and the pose that keeps the take from doing it unasked.
_RULED_OUT = {"smile": SMILES, "happy": SMILES, "wink": frozenset({"wink", "wink_right"}), CAMERA: LOOKS}
_NO_SMILE = {"relax": 1.0, "mouthSmile": 0.0}
_HELD = {
    "smile": _NO_SMILE,
    "happy": _NO_SMILE,
    "blink": {"eyeBlink": 0.0},
    "frown": {"browDown": 0.0, "mouthFrown": 0.0},
    "nod": {"headPitch": 0.0},
    "shake": {"headYaw": 0.0},
    STILL: {"headPitch": 0.0, "headYaw": 0.0, "headRoll": 0.0},
}


@dataclass(frozen=True)
class _Step:
    action: str
    clause: Clause
    place: int  # of its clause in the direction
    mood: str | None = None  # shown for as long as the action
    at: float = 0.0
    until: float | None = None

    @property
    def forbids(self) -> bool:
        return self.clause.negated or self.action in (CAMERA, STILL)

    @property
    def length(self) -> float:
        return GESTURES[self.action].seconds if self.action in GESTURES else EMOTION_SECONDS


def direction_cues(text: str, seconds: float, notices: list[str]) -> list[Cue]:
    """The cues for a take of that length."""
    direction = parse_direction(text)
    for clause in direction:
        _check_times(clause, seconds)
    steps = _together([step for place in range(len(direction)) for step in _steps(direction, place)])
    if not steps:
        actions(direction[0].phrase)  # refuses it
    for pace in PACES:
        timed = _timed(steps, seconds, pace)
        if all(_fits(step, seconds) for step in timed):
            break
    if late := next((step for step in timed if step.at >= seconds or (step.until or 0) > seconds + SLACK), None):
        raise _too_late(late.clause, late.at if late.at >= seconds else late.until or 0, seconds)
    asked = [step for step in timed if not step.forbids]
    held: list[Cue] = []
    for ban in (step for step in timed if step.forbids):
        asked, until = _obeying(asked, ban, seconds)
        if ban.action in _HELD:
            held += _holds(_HELD[ban.action], ban.at, until, asked)
        elif ban.action != CAMERA:
            notices.append(f"direction: {shown(ban.clause.phrase)} was read as something not to do.")
    return sorted([cue for step in asked for cue in _cues(step, seconds)] + held, key=lambda cue: cue.at)


def _steps(direction: Sequence[Clause], place: int) -> list[_Step]:
    clause = direction[place]
    listed = any(other.join in ("and", "comma", "but") for other in direction[place : place + 2])
    if not (found := actions(clause.phrase, beside=listed and clause.when == When() and not clause.negated)):
        return []
    first, *others = found
    mood = manner(clause.phrase) if first in GESTURES else None
    if first in (MOVE, STILL):
        if clause.negated != (first == MOVE):
            raise InputError(
                f"direction: {shown(clause.phrase)} does not say how to move. Name a gesture, such as nod."
            )
        first = STILL
    if clause.negated and first == CAMERA:
        first, clause = "look_away", replace(clause, negated=False, when=When(until=END) | clause.when)
    later = clause if clause.negated else replace(clause, join="then", when=When(lasts=clause.when.lasts))
    if len(others) == 1 and {first, *others} & UPRIGHT and {first, *others} & (LOOKS - UPRIGHT):
        later = replace(clause, join="while")  # "down and to the left" is one look
    return [_Step(first, clause, place, mood), *(_Step(action, later, place, mood) for action in others)]


def _together(steps: list[_Step]) -> list[_Step]:
    """In "nod and smile at 2s" the time is for both, and "calm and serious" is one emotion."""
    for index in range(len(steps) - 1, 0, -1):
        before, step = steps[index - 1 : index + 1]
        when, join = step.clause.when, step.clause.join
        restates = before.action == step.action and before.clause.phrase != step.clause.phrase
        timed_apart = when.placed and (before.clause.when.placed or join == "comma")
        if restates and join in ("and", "while", "comma") and before.forbids == step.forbids and not timed_apart:
            strength = before.clause.strength or step.clause.strength
            clause = replace(before.clause, when=before.clause.when | when, strength=strength)
            steps[index - 1 : index + 1] = [replace(before, clause=clause)]
        elif not before.clause.when.placed:
            gestures = before.action in GESTURES and not (before.forbids or step.forbids or _alike(before, step))
            if join == "while" or (join == "and" and gestures and before.clause.when == When()):
                shared = When(when.at, when.until if when.at else None, wait=when.wait) | before.clause.when
                steps[index - 1] = replace(before, clause=replace(before.clause, when=shared))
    return steps


def _alike(one: _Step, other: _Step) -> bool:
    """Whether they cannot be done at once."""
    return one.action.split("_")[0] == other.action.split("_")[0] or {one.action, other.action} == {"nod", "shake"}


def _check_times(clause: Clause, seconds: float) -> None:
    when = clause.when
    at, until = (moment.within(seconds) if moment else None for moment in (when.at, when.until))
    for time in (at, until, when.wait, when.lasts):
        if time is not None and not 0 <= time <= seconds + SLACK:
            raise _too_late(clause, time if time > 0 else seconds - time, seconds)
    if when.lasts == 0 or when.every == 0 or (until is not None and when.at != END and until <= (at or 0)):
        raise InputError(f"direction: {shown(clause.phrase)} must end later than it starts.")


def _too_late(clause: Clause, time: float, seconds: float) -> InputError:
    return InputError(
        f"direction: {shown(clause.phrase)} reaches {time:g} s, but the take ends at {seconds:.2f} s. "
        "Give it an earlier time, or ask for less."
    )


def _fits(step: _Step, seconds: float) -> bool:
    follows = not step.clause.when.placed and not step.forbids and step.at > 0
    return step.at < seconds and (not follows or (step.until or step.at + step.length) <= seconds + SLACK)


def _timed(steps: list[_Step], seconds: float, pace: float) -> list[_Step]:
    """Each step with its times, and once for each repeat."""
    timed: list[_Step] = []
    last: _Step | None = None
    free = 0.0  # when the last step is over
    for index, step in enumerate(steps):
        when, gesture = step.clause.when, step.action in GESTURES and not step.forbids
        length = when.lasts or step.length * pace
        count = (when.count or 1) if gesture else 1
        at = _start(step, last, free, steps[index:], seconds)
        if when.at == END:
            at = max(seconds - count * length - (count - 1) * BETWEEN_REPEATS, 0)
        until = when.until.within(seconds) if when.until else None
        if until is not None and until <= at < seconds:
            raise InputError(f"direction: {shown(step.clause.phrase)} would start at {at:g} s, after its end.")
        period = max(when.every or 0, length + BETWEEN_REPEATS)
        if when.every and gesture and not when.count:
            count = max(math.floor(((until or seconds) - at - length) / period) + 1, 1)
        elif until is not None and count > 1:
            period = (until - at) / count
            length = min(length, period)
        if len(timed) + count > MAX_CUES:
            raise InputError(f"the direction makes more than {MAX_CUES:,} cues. Ask for fewer.")
        for repeat in range(count):
            start = at + repeat * period
            own = start + length if when.lasts or (gesture and length != step.length) else None
            timed.append(replace(step, at=start, until=own if until is None or count > 1 else until))
        if step.forbids and not (when.placed or when.until or step.clause.stops or step.clause.join == "then"):
            continue
        last = timed[-1]
        free = last.until or last.at + length * gesture
        if when.until == END:
            free = at
    return timed


def _start(step: _Step, last: _Step | None, free: float, rest: list[_Step], seconds: float) -> float:
    when, join = step.clause.when, step.clause.join
    if when.at:
        return when.at.within(seconds)
    if when.wait is not None:
        return when.wait + (free if join == "then" else 0)
    if join == "while" and last:
        return last.at
    if last is None:
        return 0
    follows = join == "then" or step.clause.stops or step.action == CAMERA
    if step.forbids and not follows:
        return 0
    both_moods = step.action in EMOTIONS and last.action in EMOTIONS
    if not follows and not both_moods:
        if join == "and" and not _alike(last, step):
            return last.at
        return 0 if step.action in EMOTIONS and not last.forbids else free
    if free > last.at or (last.forbids and last.clause.stops):
        return free
    # What has no end of its own shares the time up to the next fixed moment with what follows it.
    waiting = next((n for n, later in enumerate(rest) if later.clause.when.placed), len(rest))
    fixed = rest[waiting].clause.when.at if waiting < len(rest) else None
    limit = fixed.within(seconds) if fixed and fixed.within(seconds) > free else seconds
    return free + (limit - free) / (waiting + 1)


def _obeying(asked: list[_Step], ban: _Step, seconds: float) -> tuple[list[_Step], float]:
    """Ends what is under way when the ban starts. Also gives the ban's end: when the thing is next asked for."""
    ruled_out = _RULED_OUT.get(ban.action, frozenset({ban.action}))
    kept, until = [], min(ban.until or seconds, seconds)
    for index, step in enumerate(asked):
        if step.mood in ruled_out:
            step = replace(step, mood=None)
        if step.action in ruled_out and step.at < until:
            later = [other for other in asked[index + 1 :] if other.action in ruled_out and other.at < ban.at]
            if step.at < ban.at:
                # "Smile, and stop at 3s" smiles for all that time.
                runs_on = ban.clause.stops and not later and step.until is None and not step.clause.when.count
                end = step.until or (seconds if step.action in EMOTIONS or runs_on else step.at + step.length)
                step = replace(step, until=ban.at) if end > ban.at else step
            elif ban.action == CAMERA or (ban.until is None and _is_exception(step, ban)):
                until = step.at
            else:
                raise InputError(
                    f"direction: {shown(step.clause.phrase)} is asked for where {shown(ban.clause.phrase)} is ruled "
                    "out. Drop one, or give them different times."
                )
        kept.append(step)
    return kept, until


def _holds(pose: dict[str, float], at: float, until: float, asked: list[_Step]) -> Iterator[KeyCue]:
    """A hold makes way for the gestures that need its curves, as in "wink, but don't blink". None may smile."""
    needs = []
    for step in asked:
        gesture = GESTURES.get(step.action)
        if (
            gesture
            and pose != _NO_SMILE
            and any(name.startswith(tuple(pose)) for name in {*gesture.pose, *gesture.strokes})
        ):
            needs.append((step.at - MAKE_WAY, (step.until or step.at + step.length) + MAKE_WAY))
    for start, end in [*sorted(needs), (until, until)]:
        if _rounded(min(start, until)) > _rounded(at):
            yield KeyCue(pose, at=_rounded(at), until=_rounded(min(start, until)), origin="direction")
        at = max(at, end)


def _is_exception(step: _Step, ban: _Step) -> bool:
    """As in "don't smile, then smile at the end"."""
    meant = step.clause.join == "then" or (step.clause.when.placed and step.action in (ban.action, *GESTURES))
    return meant and step.at > ban.at and step.place > ban.place


def _rounded(until: float) -> float:
    return math.floor(until * 1000 + 1e-6) / 1000


def _cues(step: _Step, seconds: float) -> list[Cue]:
    at, origin = _rounded(step.at), f"direction: {shown(step.clause.phrase)}"
    until = None if step.until is None else _rounded(min(step.until, seconds))
    strength = step.clause.strength or PLAIN
    if step.action in EMOTIONS:
        strength = step.clause.strength or 1 if step.action == "neutral" else strength
        return [EmotionCue(step.action, at=at, until=until, strength=strength, origin=origin)]
    own = 1 if step.action in SHUT_EYES else strength
    cues: list[Cue] = [GestureCue(step.action, at=at, until=until, strength=own, origin=origin)]
    if step.mood:
        end = until or _rounded(min(at + max(step.length, EMOTION_SECONDS), seconds))
        cues.append(EmotionCue(step.mood, at=at, until=end, strength=strength, origin=origin))
    return cues
