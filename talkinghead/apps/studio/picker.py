"""Draws a portrait with its faces to pick from, or with the points that have been clicked on it."""

import math
from html import escape

from talkinghead.apps.studio.faces import Box, Choice

_STEPS = (
    "the middle of the eye on the left",
    "the middle of the eye on the right",
    "the left corner of the mouth",
    "the right corner of the mouth",
    "the bottom of the chin",
)


def picker(choice: Choice) -> str:
    width, height = choice.size
    marking = choice.marks is not None and len(choice.marks) < len(_STEPS)
    action = ' data-action="mark"' if marking else ""
    buttons = "".join(f'<button class="chip" data-action="{name}">{label}</button>' for name, label in _buttons(choice))
    return (
        f'<div class="picture" style="--shape: {width / height:.4f}"{action}>'
        f'<img src="{choice.preview}" alt="{escape(choice.upload.name)}" draggable="false">{_overlay(choice)}</div>'
        f'<p class="caption" role="status">{_caption(choice)}</p>{hints(choice.notices)}'
        f'<div class="chips">{buttons}</div>'
    )


def hints(notices: tuple[str, ...]) -> str:
    return "".join(f'<p class="hint">{escape(notice)}</p>' for notice in notices)


def _overlay(choice: Choice) -> str:
    if choice.marks is not None:
        return "".join(
            f'<span class="point" style="{_place((x + 0.5, y + 0.5), choice)}"></span>' for x, y in choice.marks
        )
    if len(choice.boxes) < 2:
        return f'<span class="face chosen" style="{_frame(choice.face, choice)}"></span>' if choice.face else ""
    chosen = _chosen(choice)
    return "".join(
        f'<button class="face{" chosen" * (number == chosen)}" style="{_frame(box, choice)}" data-action="pick" '
        f'data-number="{number}" aria-label="Face {number}"><b>{number}</b></button>'
        for number, box in enumerate(choice.boxes, 1)
    )


def _caption(choice: Choice) -> str:
    if choice.marks is not None:
        done = len(choice.marks)
        if done == len(_STEPS):
            return "Face marked." if choice.face else "Undo a point, or start again."
        why = "No human face found, so show us where it is. " * (not done and not choice.boxes)
        return f"{why}<b>Click {_STEPS[done]}</b> ({done + 1} of {len(_STEPS)})."
    if len(choice.boxes) > 1:
        speaker = f"Face {_chosen(choice)} will speak. " if choice.face else ""
        return f"{len(choice.boxes)} faces found. {speaker}Click another to choose it."
    if choice.is_clip:
        return "Face found. This video will be dubbed."
    if choice.defaults:
        return f"This avatar remembers its {', '.join(name for name, _ in choice.defaults)}."
    return "Face found." if choice.face else ""


def _buttons(choice: Choice) -> list[tuple[str, str]]:
    buttons = [("remove", "Change picture")]
    if choice.is_clip:
        return [("remove", "Change video")]
    if choice.marks is None:
        return [*buttons, ("restart", "Mark it myself")]
    buttons += [("undo", "Undo"), ("restart", "Start again")] if choice.marks else []
    return [*buttons, ("pick", "Use the found face")] if choice.boxes else buttons


def _chosen(choice: Choice) -> int | None:
    if (face := choice.face) is None:
        return None
    return 1 + min(range(len(choice.boxes)), key=lambda index: math.dist(choice.boxes[index], face))


def _place(point: tuple[float, float], choice: Choice) -> str:
    return f"left: {point[0] / choice.size[0]:.2%}; top: {point[1] / choice.size[1]:.2%}"


def _frame(box: Box, choice: Choice) -> str:
    width, height = (box[2] - box[0]) / choice.size[0], (box[3] - box[1]) / choice.size[1]
    return f"{_place(box[:2], choice)}; width: {width:.2%}; height: {height:.2%}"
