"""What a server takes on."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    upload_megabytes: float = 500  # of one request
    queue: int = 100  # jobs that are arriving, waiting or running
    keep_hours: float = 24  # from a job's end
