"""Live streaming: its lips against offline ones, its cost and memory, and its delay and bit rate over the WebSocket."""

import argparse
import json
import re
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from websockets.sync.client import connect

import talkinghead
from talkinghead import Motion
from talkinghead.core.clock import FPS, RATE
from talkinghead.core.models import weights
from talkinghead.core.take.curves import CURVES, SHAPES
from talkinghead.face.geometry import lip_gap, mouth_width
from talkinghead.face.rig import Rig
from talkinghead.training.evaluate import references
from talkinghead.training.scores import agreement, pooled
from talkinghead.training.sounds import read_sound

EXAMPLES = Path(__file__).parent.parent / "examples"
PIECE = RATE // 50  # samples, as a microphone gives them
PACKET_HEADERS = 52  # bytes of IPv4, and of TCP with timestamps


def streamed(model: talkinghead.Model, sound: np.ndarray) -> Motion:
    stream = model.stream(None, RATE)
    frames = [frame for start in range(0, len(sound), PIECE) for frame in stream.feed(sound[start : start + PIECE])]
    frames += stream.close()
    return Motion(FPS, {name: np.array([frame[name] for frame in frames]) for name in CURVES})


def lips(model: talkinghead.Model, folder: Path) -> None:
    rig = Rig.load(weights.packaged() / "rig")
    videos = list(references(folder, model, rig))
    ways = {"offline": lambda sound: model.animate(None, (RATE, sound)), "live": lambda sound: streamed(model, sound)}
    print(f"{len(videos):3} videos  gap r  width r  closures met  share of a core")
    for name, perform in ways.items():
        perform(videos[0].sound[:RATE])
        began = time.process_time()
        takes = [perform(video.sound).matrix(SHAPES) for video in videos]
        cost = (time.process_time() - began) * FPS / sum(map(len, takes))
        curves = [{"gap": take @ lip_gap(rig.shapes), "width": take @ mouth_width(rig.shapes)} for take in takes]
        scores = pooled(agreement(ours, video.curves) for ours, video in zip(curves, videos, strict=True))
        gap, width, met = (scores[name] for name in ("lip_gap_r", "mouth_width_r", "closures_met"))
        print(f"{name:10}{gap:7.3f}{width:9.3f}{met:14.2f}{cost:17.2f}", flush=True)


def memory(model: talkinghead.Model, line: np.ndarray, minutes: int) -> None:
    """Each minute has the line, with cues, and then silence."""
    stream, sizes = model.stream(None, RATE), []
    for _ in range(minutes):
        stream.cue("[happy 5s] [nod]")
        for second in np.pad(line, (0, 60 * RATE - len(line))).reshape(60, RATE):
            stream.feed(second)
        sizes.append(f"{psutil.Process().memory_info().rss / 1e6:.1f}")
    print(f"Resident MB after each minute: {', '.join(sizes)}", flush=True)


@contextmanager
def server() -> Iterator[int]:
    """The port of a `talk serve`."""
    with tempfile.TemporaryDirectory() as data:
        command = [sys.executable, "-m", "talkinghead", "serve", "--no-studio", "--port", "0", "--data", data]
        with subprocess.Popen([*command, "--token", "benchmark"], stderr=subprocess.PIPE, encoding="utf-8") as process:
            try:
                ports = (re.search(r"127\.0\.0\.1:(\d+)", line) for line in process.stderr or ())
                yield int(next(filter(None, ports))[1])
            finally:
                process.terminate()


class Counting(socket.socket):
    received = 0

    def recv(self, size: int, flags: int = 0, /) -> bytes:
        data = super().recv(size, flags)
        self.received += len(data)
        return data


def real_time(port: int, sound: np.ndarray, output: str, options: dict[str, Any]) -> None:
    """A frame's delay runs from the moment of its sound, before the microphone's piece is full, to its arrival."""
    wire, pcm = Counting(), (sound.clip(-1, 1) * 32767).astype("<i2")
    wire.connect(("127.0.0.1", port))
    with connect(f"ws://127.0.0.1:{port}/v1/live?token=benchmark", sock=wire, compression=None) as client:
        client.send(json.dumps({"type": "start", "version": 1, "rate": RATE, "output": output, "options": options}))
        if output == "frames":
            client.send((EXAMPLES / "face.png").read_bytes())
        fps, wire.received, began = json.loads(client.recv())["fps"], 0, time.monotonic()

        def speak() -> None:
            for end in range(PIECE, len(pcm) + 1, PIECE):
                time.sleep(max(began + end / RATE - time.monotonic(), 0))
                client.send(pcm[end - PIECE : end].tobytes())
            client.send(json.dumps({"type": "end"}))

        threading.Thread(target=speak, daemon=True).start()
        delays = [
            1000 * (time.monotonic() - began - struct.unpack_from("<Q", message, 1)[0] / fps)
            for message in client
            if isinstance(message, bytes)
        ]
    seconds = len(pcm) / RATE
    middle, most, worst = np.percentile(delays, (50, 99, 100))
    rate, with_headers = (
        0.008 * size / seconds for size in (wire.received, wire.received + PACKET_HEADERS * len(delays))
    )
    print(
        f"{output} {options}: {len(delays)} of {seconds * fps:.0f} frames; delay {middle:.0f} ms in the median, "
        f"{most:.0f} for 99%, {worst:.0f} at worst; {rate:.1f} kbit/s with WebSocket framing"
        + (f", {with_headers:.1f} with a TCP/IP packet for each frame" if output == "curves" else ""),
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, nargs="?", help="videos of people who are not in the training data")
    parser.add_argument("--seconds", type=int, default=20, help="of each run over the WebSocket; 0 leaves them out")
    parser.add_argument("--size", type=int, default=512)
    parser.add_argument("--minutes", type=int, default=0, help="of a stream whose memory is watched")
    parser.add_argument("--checkpoints", type=Path, help="for the lips")
    args = parser.parse_args()
    model, line = talkinghead.load(checkpoints=args.checkpoints), read_sound(EXAMPLES / "line.wav")
    if args.videos:
        lips(model, args.videos)
    if args.minutes:
        memory(model, line, args.minutes)
    if args.seconds:
        with server() as port:
            sound = np.resize(line, args.seconds * RATE)
            real_time(port, sound, "frames", {"size": args.size})
            for fps in (25, 50):
                real_time(port, sound, "curves", {"fps": fps})


if __name__ == "__main__":
    main()
