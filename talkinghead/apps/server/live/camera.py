"""The pictures that a client's camera sends."""

import io

import numpy as np
from PIL import JpegImagePlugin

from talkinghead.apps.server.live.protocol import MAX_CAMERA_SIDE
from talkinghead.core.errors import InputError


def decoded(jpeg: bytes) -> np.ndarray:
    try:
        picture = JpegImagePlugin.JpegImageFile(io.BytesIO(jpeg))
        if max(picture.size) <= MAX_CAMERA_SIDE:
            return np.asarray(picture.convert("RGB"))
    except (OSError, SyntaxError, ValueError):
        raise InputError("a camera's picture is not a whole JPEG. Send one in each message.") from None
    raise InputError(f"a camera's picture may have sides of up to {MAX_CAMERA_SIDE:,}. About 640 is enough.")
