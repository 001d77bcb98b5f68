"""Draws logo.png: a speech bubble that holds the bars of a sound."""

from pathlib import Path

from PIL import Image, ImageDraw

SIDE, FINER = 256, 4
BUBBLE, BARS = "#ff5a4e", "white"


def draw() -> Image.Image:
    picture = Image.new("RGBA", (SIDE * FINER, SIDE * FINER))
    pen = ImageDraw.Draw(picture)
    pen.rounded_rectangle([FINER * n for n in (0, 8, 255, 208)], FINER * 64, BUBBLE)
    pen.polygon([FINER * n for n in (56, 190, 48, 252, 130, 200)], BUBBLE)
    for x, half in zip(range(56, 201, 36), (20, 44, 64, 36, 16), strict=True):
        pen.rounded_rectangle([FINER * n for n in (x - 10, 108 - half, x + 10, 108 + half)], FINER * 10, BARS)
    return picture.reduce(FINER)


if __name__ == "__main__":
    draw().save(Path(__file__).with_name("logo.png"), optimize=True)
