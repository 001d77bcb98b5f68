"""The error that users are meant to read."""


class InputError(ValueError):
    """Something that the caller gave cannot be used. The message is one line naming the cause and the cure."""
