"""Times the dubbing of 720p, with tracking and from a prepared avatar, and compares a long clip's memory."""

import argparse
import json
import shlex
import tempfile
from collections.abc import Iterator
from pathlib import Path

from timing import EXAMPLES, FFMPEG, FPS, TALK, Cost, cost_of, print_table, repeated, verdict

PLAIN_SPEED, PREPARED_SPEED, MEMORY_GROWTH = 1, 2, 0.15
LINE = EXAMPLES / "line.wav"


def footage(video: Path | None, seconds: float, folder: Path) -> Path:
    """That video, or else one of an example host with a camera's noise, looped for so long at 720p."""
    if video is None and not (video := folder / "host.mp4").exists():
        hosts = [f"--image={EXAMPLES / 'hosts.jpg'}", "--face=1", "--size=1280x720", "--seed=3", "--loop"]
        cost_of([*TALK, *hosts, f"--audio={repeated(LINE, 10, folder)}", f"--output={video}"])
    if not (once := folder / "once.mp4").exists():
        filters = f"scale=-2:720,fps={FPS},noise=alls=3:allf=t"
        cost_of([*FFMPEG, "-i", f"file:{video}", "-vf", filters, "-an", "-preset", "veryfast", once])
    looped = folder / f"{seconds:g}.mp4"
    cost_of([*FFMPEG, "-stream_loop", "-1", "-i", once, "-t", str(seconds), "-c", "copy", looped])
    return looped


def rows(video: Path | None, seconds: float, times: int, peer: list[str] | None, folder: Path) -> Iterator[list[str]]:
    def dubbed(source: Path, length: float) -> Cost:
        audio = repeated(LINE, length, folder)
        return cost_of([*TALK, f"--video={source}", f"--audio={audio}", f"--output={folder / 'out.mp4'}"])

    def row(case: str, cost: Cost, length: float, target: str, holds: bool) -> list[str]:
        speed = f"{cost.seconds:.1f} s: {length / cost.seconds:.2f} times real time"
        return [
            case,
            speed,
            f"{1000 * cost.cpu_seconds / length / FPS:.1f}",
            f"{cost.megabytes:.0f}",
            target,
            verdict(holds),
        ]

    clip, avatar = footage(video, seconds, folder), folder / "clip.avatar"
    dubbed(clip, 0.2)  # a first run downloads and compiles
    short = dubbed(clip, seconds)
    yield row(f"{seconds:g} s, with tracking", short, seconds, "real time", seconds / short.seconds > PLAIN_SPEED)
    cost_of([*TALK, "prepare", f"--video={clip}", f"--output={avatar}"])
    ready = dubbed(avatar, seconds)
    yield row(f"{seconds:g} s, prepared", ready, seconds, "twice real time", seconds / ready.seconds >= PREPARED_SPEED)
    if peer:
        cost = cost_of(peer)
        own = json.loads(cost.printed.splitlines()[-1])
        speed = own["frames"] / FPS / own["seconds"]
        against = f"It takes {seconds / short.seconds / speed:.1f} times ours"
        yield [own["name"], f"{speed:.2f} times real time", "", f"{cost.megabytes:.0f}", against, ""]
    if times > 1:
        long = dubbed(footage(video, times * seconds, folder), times * seconds)
        holds = long.megabytes <= (1 + MEMORY_GROWTH) * short.megabytes
        yield row(
            f"{times * seconds:g} s, with tracking", long, times * seconds, f"{MEMORY_GROWTH:.0%} more memory", holds
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--video", type=Path, help="footage to use in place of the synthetic clip")
    parser.add_argument("--seconds", type=float, default=60, help="of the short clip")
    parser.add_argument("--times", type=int, default=10, help="how much longer the long clip is; 1 leaves it out")
    parser.add_argument("--peer", type=shlex.split, help="another tool's command that times itself, as for speed.py")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        head = ["Cold, 720p", "Time", "CPU ms a frame", "Peak MB", "Target", "Met"]
        print_table(head, rows(args.video, args.seconds, args.times, args.peer, Path(folder)))


if __name__ == "__main__":
    main()
