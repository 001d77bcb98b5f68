"""Draws drawing.png, an original flat character, and writes its five points to drawing.json."""

import json
from pathlib import Path

from PIL import Image, ImageDraw

SIDE, FINER = 512, 4
INK, SKIN, SHADE, HAIR, COAT, SKY = "#33202a", "#f2b98d", "#dc9a70", "#2f6f73", "#e4a62e", "#dfeaf0"
MARKS = {
    "left_eye": [203, 238],
    "right_eye": [309, 238],
    "mouth_left": [221, 316],
    "mouth_right": [291, 316],
    "chin": [256, 384],
}


def draw() -> Image.Image:
    picture = Image.new("RGB", (SIDE * FINER, SIDE * FINER), SKY)
    pen = ImageDraw.Draw(picture)

    def box(x: float, y: float, across: float, down: float) -> list[float]:
        return [FINER * n for n in (x - across, y - down, x + across, y + down)]

    def oval(x: float, y: float, across: float, down: float, fill: str, line: int = 4) -> None:
        pen.ellipse(box(x, y, across, down), fill, INK, line * FINER)

    def arc(x: float, y: float, across: float, down: float, start: int, end: int, line: int = 4) -> None:
        pen.arc(box(x, y, across, down), start, end, INK, line * FINER)

    oval(256, 545, 170, 135, COAT)
    pen.rounded_rectangle(box(256, 395, 36, 50), 34 * FINER, SHADE, INK, 4 * FINER)
    oval(256, 68, 44, 40, HAIR)
    oval(256, 212, 146, 134, HAIR)
    for x in (132, 380):
        oval(x, 262, 20, 26, SKIN)
    oval(256, 252, 124, 133, SKIN)
    pen.chord(box(256, 200, 128, 92), 196, 344, HAIR, INK, 4 * FINER)
    for x, y in (MARKS["left_eye"], MARKS["right_eye"]):
        oval(x, y, 25, 24, "white")
        oval(x, y, 13, 14, "#6b4226", 0)
        oval(x, y, 7, 8, INK, 0)
        oval(x + 5, y - 6, 3.5, 3.5, "white", 0)
        arc(x, y - 22, 30, 22, 225, 315, 5)
        oval(256 + 1.5 * (x - 256), 290, 19, 11, "#ee9d80", 0)
    arc(256, 274, 11, 10, 20, 160)
    arc(256, 300, 44, 30, 35, 145)
    return picture.resize((SIDE, SIDE), Image.Resampling.LANCZOS)


if __name__ == "__main__":
    folder = Path(__file__).parent
    draw().save(folder / "drawing.png", optimize=True)
    lines = ",\n".join(f"  {json.dumps(key)}: {json.dumps(point)}" for key, point in MARKS.items())
    (folder / "drawing.json").write_text(f"{{\n{lines}\n}}\n", encoding="utf-8")
