"""The last stage of any video, whatever made its frames: the thumbnail is kept, and captions are burned in."""

from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from talkinghead.core.take.motion import Motion
from talkinghead.core.words import Word
from talkinghead.media.still import write_still
from talkinghead.pipeline.loading import captions_class
from talkinghead.render.overlay.layout import Layout
from talkinghead.render.overlay.thumbnail import best_frame


def check_lettering(text: str) -> None:
    """Refuses words that no font could show as captions."""
    captions_class().check(text)


def finished(
    frames: Generator[np.ndarray],
    layout: Layout,
    takes: Sequence[Motion],
    *,
    captions: str = "off",
    words: Sequence[Word] | None = None,
    thumbnail: Path | None = None,
    notices: list[str] | None = None,
) -> Generator[np.ndarray]:
    """`takes` are what the faces do in those frames. A missing font is refused now, before any frame is made."""
    drawn = None
    if captions != "off" and words:
        drawn = captions_class()(words, captions, layout, takes[0].fps, takes[0].seconds)
        if notices is not None:
            notices += drawn.notices
    # A cover with half a sentence on it would look like a screenshot, so it is kept before the captions.
    kept = frames if thumbnail is None else _keeping(frames, best_frame(takes), thumbnail)

    def shown() -> Generator[np.ndarray]:
        with closing(frames):
            yield from drawn.over(kept) if drawn else kept

    return shown()


def _keeping(frames: Generator[np.ndarray], chosen: int, path: Path) -> Generator[np.ndarray]:
    for n, frame in enumerate(frames):
        if n == chosen:
            try:
                write_still(path, frame)
            except OSError as error:
                raise OSError(f"{path.name}: could not be written ({error.strerror or error}).") from None
        yield frame
