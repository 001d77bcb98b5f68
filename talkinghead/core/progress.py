"""How a job tells its front end what it is doing."""


class Progress:
    """Ignores everything. Front ends override what they show."""

    def notice(self, text: str) -> None:
        """Something that the user should know, told as soon as it is known."""

    def advance(self, stage: str, done: int, total: int) -> None:
        """`done` of the stage's `total` frames are finished."""
