"""The examples that the page makes in one click. Their faces are synthetic."""

import filecmp
from dataclasses import dataclass, field
from pathlib import Path

from talkinghead.apps.studio.faces import data_url
from talkinghead.apps.studio.uploads import Upload
from talkinghead.media.image import read_image

_PACKAGE = Path(__file__).parents[2]
# Inside the package in a wheel, and beside it in a checkout.
_FOLDER = _PACKAGE / "examples" if (_PACKAGE / "examples").is_dir() else _PACKAGE.parent / "examples"
_THUMBNAIL_SIDE = 96
LINE = _FOLDER / "line.wav"


@dataclass(frozen=True)
class Example:
    label: str
    image: Path
    landmarks: Path | None = None
    settings: dict[str, str] = field(default_factory=dict)


EXAMPLES = (
    Example("A portrait", _FOLDER / "face.png"),
    Example("A happy reel", _FOLDER / "face.png", settings={"emotion": "happy", "aspect": "9:16"}),
    Example("A drawing", _FOLDER / "drawing.png", _FOLDER / "drawing.json"),
)


def is_example(speech: Upload) -> bool:
    return speech.path.is_file() and filecmp.cmp(speech.path, LINE, shallow=False)


def thumbnails() -> str:
    """CSS that puts each example's picture on its button."""
    urls = [data_url(read_image(example.image), _THUMBNAIL_SIDE) for example in EXAMPLES]
    return "".join(f"#example-{index}::before {{ background-image: url({url}); }}" for index, url in enumerate(urls))
