"""Measures how many directions are understood, for a take of 10 s.

    python benchmarks/directions.py               # the held-out list, on which nothing is tuned
    python benchmarks/directions.py development

A row is a direction, a tab, and `refused`, `nothing` or the emotions and gestures that it must give, in order and
parted by semicolons. `a|b` allows either and `a?` may be absent. After a name come `at=`, `until=` and `for=` in
seconds, `late` for the last 2.5 s, and `weak` or `strong`. A row counts only if it is right in full, with no more.
"""

import argparse
from pathlib import Path

from talkinghead.core.directing.clauses import PLAIN
from talkinghead.core.directing.cues import EmotionCue, GestureCue, KeyCue
from talkinghead.core.errors import InputError
from talkinghead.motion.direct.wording.director import Director, parse_direction

SECONDS, LATE, TOLERANCE = 10.0, 2.5, 0.05


def agrees(cue: EmotionCue | GestureCue, wanted: str) -> bool:
    names, *terms = wanted.split()
    until = cue.until or (SECONDS if isinstance(cue, EmotionCue) else float("nan"))
    facts = {"late": cue.at >= SECONDS - LATE, "weak": cue.strength < PLAIN, "strong": cue.strength > PLAIN}
    times = {"at": cue.at, "until": until, "for": until - cue.at}
    return cue.name in names.rstrip("?").split("|") and all(
        abs(times[key] - float(value)) <= TOLERANCE if value else facts[key]
        for key, _, value in (term.partition("=") for term in terms)
    )


def judge(director: Director, direction: str, expected: str) -> tuple[bool, str]:
    """Whether the direction was understood, and what it gave."""
    try:
        cues = director.cues(parse_direction(direction), SECONDS, [])
    except InputError as error:
        return expected == "refused", str(error)
    gave, left = " ".join(map(str, cues)), [cue for cue in cues if not isinstance(cue, KeyCue)]
    for wanted in [] if expected in ("nothing", "refused") else expected.split("; "):
        if left and agrees(left[0], wanted):
            del left[0]
        elif not wanted.split()[0].endswith("?"):
            return False, gave
    return not left and expected != "refused", gave


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("list", nargs="?", choices=("held_out", "development"), default="held_out")
    lines = Path(__file__).with_name(f"directions_{parser.parse_args().list}.tsv").read_text("utf-8").splitlines()
    rows = [line.split("\t") for line in lines if not line.startswith("#")]
    director, right = Director(), 0
    for direction, expected in rows:
        understood, gave = judge(director, direction, expected)
        right += understood
        if not understood:
            print(f"{direction}\n    wanted {expected}\n    gave   {gave}")
    print(f"{right} of {len(rows)} right ({right / len(rows):.0%})")


if __name__ == "__main__":
    main()
