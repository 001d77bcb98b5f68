"""What the page says of bad input, and where."""

import re
from collections.abc import Collection, Iterable

from talkinghead.apps.server.wording import without_flags
from talkinghead.apps.studio.uploads import Upload, folder
from talkinghead.core.errors import InputError

PORTRAIT, SPEECH, VIDEO = "portrait", "speech", "video"
CONTROLS = {
    "mark the eyes and mouth with --landmarks": "press Mark it myself",
    "with --landmarks": "with clicked points",
    "belongs to --audio": "belongs under Upload",
    "belongs to --image": "belongs under Portrait",
    "in --text": "in a typed text",
    "Use --fit pad": "Set Fit to Pad the sides",
    "Give --voice one for that language": "Choose its language under Voice",
    "Give --voice one for its language": "Choose its language under Voice",
    "Give --video FILE": "Add one under Portrait",
}


class Mistake(InputError):
    """Bad input, and the place in the page beside which to say so: one of those above, or an option's name."""

    def __init__(self, place: str, text: str) -> None:
        super().__init__(text)
        self.place = place


def for_page(message: object, uploads: Iterable[Upload | None] = ()) -> str:
    """The visitor knows the files by name, not by where the server keeps them, and has controls in place of flags."""
    names = {str(upload.path): upload.name for upload in filter(None, uploads)}
    text = str(message)
    for index, path in enumerate(names):  # a name may look like a flag
        text = text.replace(path, f"\1{index}\1")
    text = re.sub(r"\x01(\d)\x01", lambda found: [*names.values()][int(found[1])], without_flags(text, CONTROLS))
    return re.sub(rf"{re.escape(str(folder()))}[/\\]\w+[/\\]", "", text)


def notices_for_page(notices: Iterable[str], uploads: Collection[Upload]) -> tuple[str, ...]:
    """The picker shows which of several faces speaks."""
    return tuple(for_page(notice, uploads) for notice in notices if not notice.endswith("--face."))
