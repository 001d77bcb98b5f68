"""The engine's messages, for someone who has a page and no command line."""

import re
from collections.abc import Iterable

from talkinghead.apps.studio import scratch
from talkinghead.apps.studio.uploads import Upload
from talkinghead.core.errors import InputError

PORTRAIT, SPEECH, VIDEO = "portrait", "speech", "video"
# The page has controls for these.
_ADVICE_ON_FLAGS = re.compile(r" (For a drawing or an animal, [^.]*--landmarks|Choose another with --face)\.")


class Mistake(InputError):
    """Bad input, and the place in the page beside which to say so: one of those above, or an option's name."""

    def __init__(self, place: str, text: str) -> None:
        super().__init__(text)
        self.place = place


def for_page(message: object, uploads: Iterable[Upload | None]) -> str:
    """The visitor knows the files by name, not by where the server keeps them."""
    text = _ADVICE_ON_FLAGS.sub("", str(message))
    for upload in filter(None, uploads):
        text = text.replace(str(upload.path), upload.name)
    return re.sub(rf"{re.escape(str(scratch.folder()))}[/\\]\w+[/\\]", "", text)
