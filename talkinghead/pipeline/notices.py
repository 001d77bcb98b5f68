"""What a job has to say to its user."""

from talkinghead.core.progress import Progress


class Notices(list[str]):
    """The stages add to it. They are told at the points where nothing more is likely to be refused."""

    def __init__(self, progress: Progress | None = None) -> None:
        self.progress, self._told = progress or Progress(), 0

    def tell(self) -> None:
        for notice in self[self._told :]:
            self.progress.notice(notice)
        self._told = len(self)
