"""The order of a line that mixes left-to-right and right-to-left text, by Unicode's bidirectional algorithm.

Pillow's wheels leave this to a FriBiDi that macOS and Windows lack. The codes for embeddings are ignored.
"""

import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby
from typing import TypeVar

Run = TypeVar("Run")

# One letter for each class, so that the rules are substitutions. All others are neutral, "o".
_CLASSES = {"L": "L", "R": "R", "AL": "A", "EN": "e", "AN": "a", "ES": "+", "ET": "$", "CS": ",", "NSM": "m", "BN": "m"}
_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}")


def classes(text: str) -> str:
    return "".join(_CLASSES.get(unicodedata.bidirectional(letter), "o") for letter in text)


def levels(text: str, from_right: bool) -> list[int]:
    """For each character, a level that is odd where the text runs from the right. The numbers name the rules."""
    base = "R" if from_right else "L"
    kinds = re.sub("(.)m+", lambda run: run[1] * len(run[0]), base + classes(text) + base)  # W1
    kinds = re.sub("A[^LR]*", lambda run: run[0].replace("e", "a"), kinds).replace("A", "R")  # W2, W3
    kinds = re.sub("(?<=a),(?=a)", "a", re.sub("(?<=e)[+,](?=e)", "e", kinds))  # W4
    kinds = re.sub("[$e]+", lambda run: ("e" if "e" in run[0] else "o") * len(run[0]), kinds)  # W5
    kinds = re.sub("L[^R]*", lambda run: run[0].replace("e", "L"), re.sub("[+,]", "o", kinds))  # W6, W7
    sides = list(re.sub("[ea]", "R", kinds))
    for pair in _BRACKETS.finditer(f" {text}"):  # N0
        if inside := set(sides[pair.start() : pair.end()]) - {"o"}:
            before = "".join(sides[: pair.start()]).rstrip("o")[-1]
            sides[pair.start()] = sides[pair.end() - 1] = base if base in inside else before
    resolved = re.sub("(?<=([LR]))o+(?=\\1)", lambda run: run[1] * len(run[0]), "".join(sides)).replace(
        "o", base
    )  # N1, N2
    return [
        2 if kind in "ea" else 1 if side == "R" else 2 * from_right for kind, side in zip(kinds, resolved, strict=True)
    ][1:-1]


def reordered(runs: Sequence[tuple[int, Run]]) -> list[tuple[int, Run]]:
    """Runs with their levels, from the order of reading to that from left to right."""
    ordered = list(runs)
    for inside in (lambda run: run[0] >= 2, lambda run: run[0] >= 1):
        groups = [(turned, list(group)) for turned, group in groupby(ordered, inside)]
        ordered = [run for turned, group in groups for run in (group[::-1] if turned else group)]
    return ordered
