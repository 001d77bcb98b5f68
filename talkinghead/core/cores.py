"""How many cores this process may use. A container sees all of its host's, and is throttled if it uses them."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

_PROCESS = Path("/proc/self")


def visible_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def usable_cores() -> int:
    """The least of the affinity and the quotas of our control group and of each group above it."""
    return min([visible_cores(), *(math.ceil(quota) for quota in map(_quota, _groups()) if quota > 0)])


def _groups() -> Iterator[Path]:
    try:
        memberships, mounts = (os.fsdecode((_PROCESS / name).read_bytes()) for name in ("cgroup", "mountinfo"))
    except OSError:
        return
    # Version 2 has one tree, which lists no controllers. Version 1 has a tree for each set of them.
    ours = {
        "cgroup" if controllers else "cgroup2": PurePosixPath(path)
        for controllers, path in re.findall(r"^\d+:([^:]*):(.*)$", memberships, re.MULTILINE)
        if not controllers or "cpu" in controllers.split(",")
    }
    for root, place, kind in re.findall(r"^(?:\S+ ){3}(\S+) (\S+) .* - (cgroup2?) ", mounts, re.MULTILINE):
        if kind in ours:
            # A container may be shown only its own branch of the tree.
            inside = ours[kind].relative_to(root) if ours[kind].is_relative_to(root) else PurePosixPath()
            yield from (Path(place, group) for group in (inside, *inside.parents))


def _quota(group: Path) -> float:
    """In cores. It is not positive if the group has none."""
    for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):
            quota, period = " ".join((group / name).read_text() for name in names).split()
            return int(quota) / int(period)
    return 0
