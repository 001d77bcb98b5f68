"""Writes one frame as a picture, labelled as generated."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image, PngImagePlugin

from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import StrPath, check_output
from talkinghead.media.provenance import LABEL, PNG_KEYWORD, XMP


def check_thumbnail(path: StrPath, inputs: Iterable[Path] = ()) -> Path:
    if Path(path).suffix.lower() not in (".jpg", ".jpeg", ".png"):
        raise InputError(f"{Path(path)}: the thumbnail is a picture, so give it a name that ends in .jpg or .png.")
    return check_output(path, inputs)


def write_still(path: Path, frame: np.ndarray, compression: int = 3) -> None:
    """A PNG or a JPEG, by the suffix. The second has no alpha, so it is laid on white."""
    picture = Image.fromarray(frame)
    if path.suffix.lower() == ".png":
        tags = PngImagePlugin.PngInfo()
        tags.add(b"sRGB", b"\0")
        tags.add_text("Comment", LABEL)
        tags.add_itxt(PNG_KEYWORD, XMP)
        picture.save(path, pnginfo=tags, compress_level=compression)
    else:
        opaque = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
        opaque.convert("RGB").save(path, quality=92, comment=LABEL, xmp=XMP.encode())
