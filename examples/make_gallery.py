"""Makes docs/gallery.jpg: a row for each portrait, with frames of one generated take.

    python examples/make_gallery.py examples/face.png examples/drawing.png PAINTING.jpg ...

A .json file beside a portrait holds its landmarks. Give only synthetic faces, drawings and paintings.
"""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import talkinghead

ROOT = Path(__file__).parent.parent
TEXT = "Maybe we five should move to a calm, green farm. Who would object?"
SOUNDS = {"m": "M", "f": "F", "oo": "UW", "ee": "IY", "ah": "AA"}
CELL, LABEL = 200, 28  # pixels
FACE_HEIGHTS = 1.55  # in a cell


def moments(motion: talkinghead.Motion) -> dict[str, int]:
    """The middle of the longest of each sound, and the depth of a blink."""
    frames = {}
    for label, phoneme in SOUNDS.items():
        start, end, _ = max((one for one in motion.phonemes if one[2] == phoneme), key=lambda one: one[1] - one[0])
        frames[label] = round((start + end) / 2 * motion.fps)
    return frames | {"blink": int(motion.curves["eyeBlinkLeft"].argmax())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("portraits", type=Path, nargs="+")
    portraits = parser.parse_args().portraits
    model = talkinghead.load()
    motion = model.animate(None, model.speak(TEXT))
    chosen = moments(motion)
    stills = talkinghead.Motion(25, {name: curve[list(chosen.values())] for name, curve in motion.curves.items()})
    sheet = Image.new("RGB", (CELL * (len(chosen) + 1), LABEL + CELL * len(portraits)), "white")
    for column, label in enumerate(["portrait", *chosen]):
        place = (CELL * (column + 0.5), LABEL / 2)
        ImageDraw.Draw(sheet).text(place, label, "black", ImageFont.load_default(18), anchor="mm")
    for row, path in enumerate(portraits):
        marks = path.with_suffix(".json")
        avatar = model.prepare(path, landmarks=marks if marks.exists() else None)
        low, high = avatar.points[:, :2].min(0), avatar.points[:, :2].max(0)
        size = np.array(avatar.image.shape[1::-1]) - 1
        side = min(FACE_HEIGHTS * (high - low).max(), *size)
        corner = np.clip((low + high - side) / 2, 0, size - side)
        for column, frame in enumerate([avatar.image, *model.frames(avatar, stills)]):
            cell = Image.fromarray(frame).resize((CELL, CELL), Image.Resampling.LANCZOS, (*corner, *(corner + side)))
            sheet.paste(cell, (CELL * column, LABEL + CELL * row))
    sheet.save(ROOT / "docs" / "gallery.jpg", quality=86)


if __name__ == "__main__":
    main()
