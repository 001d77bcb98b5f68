"""The only module that knows the optional face-alignment package."""

import warnings

import face_alignment
import numpy as np

from talkinghead.core.errors import InputError


def aligned_faces(image: np.ndarray, name: str) -> list[np.ndarray]:
    """The 68 points of each face. The package downloads its own weights on first use."""
    try:
        # Compiling the network would take far longer than one picture does.
        aligner = face_alignment.FaceAlignment(face_alignment.LandmarksType.TWO_D, device="cpu", compile=False)
    except (OSError, RuntimeError, EOFError) as error:
        raise InputError(
            f"face-alignment could not load its weights ({' '.join(str(error).split())[:120]}). It downloads them on "
            "first use: check the connection, or give --landmarks a file."
        ) from None
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "No faces were detected")
        faces = aligner.get_landmarks_from_image(image)
    if not faces:
        raise InputError(f"{name}: face-alignment found no face. Mark five points in a file, and give it --landmarks.")
    return list(faces)
