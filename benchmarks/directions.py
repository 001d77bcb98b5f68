"""Measures how many directions are understood, for a take of 10 s.

    python benchmarks/directions.py  # the held-out list, on which nothing is tuned
    python benchmarks/directions.py benchmarks/directions_development.tsv

A row is a direction, a tab, and `refused`, `nothing`, both, or the emotions and gestures that it must give, in order
and parted by semicolons. `a|b` allows either and `a?` may be absent. After a name come `at=`, `until=` and `for=` in
seconds, `late` for the last 2.5 s, and `weak` or `strong`. A row counts only if it is right in full, with no more.
"""

import argparse
import re
from collections import Counter
from pathlib import Path

from talkinghead.core.directing.clauses import PLAIN
from talkinghead.core.directing.cues import EmotionCue, GestureCue, KeyCue
from talkinghead.core.errors import InputError
from talkinghead.motion.direct.wording.director import direction_cues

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


def judge(direction: str, expected: str) -> tuple[str, str]:
    """Whether it was `right`, needlessly `refused` or `wrong`, and what it gave."""
    try:
        cues = direction_cues(direction, SECONDS, [])
    except InputError as error:
        return "right" if "refused" in expected else "refused", str(error)
    gave, left = " ".join(map(str, cues)), [cue for cue in cues if not isinstance(cue, KeyCue)]
    for wanted in [] if re.search("nothing|refused", expected) else expected.split("; "):
        if found := next((cue for cue in left if cue.at == left[0].at and agrees(cue, wanted)), None):
            left.remove(found)
        elif not wanted.split()[0].endswith("?"):
            return "wrong", gave
    return "wrong" if left or expected == "refused" else "right", gave


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("lists", nargs="*", type=Path, default=[Path(__file__).with_name("directions_held_out.tsv")])
    for path in parser.parse_args().lists:
        rows = [line.split("\t") for line in path.read_text("utf-8").splitlines() if not line.startswith("#")]
        counts: Counter[str] = Counter()
        for direction, expected in rows:
            verdict, gave = judge(direction, expected)
            counts[verdict] += 1
            if verdict != "right":
                print(f"{verdict}: {direction}\n    wanted {expected}\n    gave   {gave}")
        print(f"{path.name}:", ", ".join(f"{counts[name]} {name}" for name in ("right", "refused", "wrong")))


if __name__ == "__main__":
    main()
