"""Makes hosts.jpg: the example face and a second composite of synthetic portraits, shoulder to shoulder.

    python examples/make_hosts.py FOLDER

FOLDER is the one that make_face.py takes.
"""

import sys
from pathlib import Path

import numpy as np
from make_face import SIDE, composite
from PIL import Image

import talkinghead

HERE = Path(__file__).parent
PORTRAITS = {"male_30": 0.34, "male_19": 0.26, "male_21": 0.2, "male_87": 0.2}
WIDTH, OVERLAP = 1136, 144
WALL = np.array([(150, 176, 190), (92, 118, 138)])  # at the top and at the bottom


def main(folder: Path) -> None:
    model, rest = talkinghead.load(), talkinghead.Motion(25, {"breath": [0]})
    wall = np.linspace(*WALL, SIDE)[:, None].repeat(WIDTH, 1).round().astype(np.uint8)
    picture = Image.fromarray(wall).convert("RGBA")
    for portrait, left in ((composite(folder, PORTRAITS), SIDE - OVERLAP), (HERE / "face.png", 0)):
        person = next(model.frames(model.prepare(portrait), rest, background="transparent", alpha=True))
        picture.alpha_composite(Image.fromarray(person), (left, 0))
    picture.convert("RGB").save(HERE / "hosts.jpg", quality=92)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
