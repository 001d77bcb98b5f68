"""Sends the face in a webcam to Unreal Engine, with no browser or server. Ctrl-C stops it.

python examples/webcam.py --live-link 127.0.0.1
"""

import argparse
import time
from contextlib import suppress

import cv2

import talkinghead

RATE, FPS = 16_000, 25

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("--live-link", metavar="HOST[:PORT]", required=True)
parser.add_argument("--camera", default="0", help="its number, or a video that stands in for it")
args = parser.parse_args()
stream = talkinghead.load().stream(None, RATE, fps=FPS)
camera = cv2.VideoCapture(int(args.camera) if args.camera.isdecimal() else args.camera)
if not camera.isOpened():
    raise SystemExit(f"Camera {args.camera} did not open. Give another with --camera.")

waiting, due = [], 0.0
with talkinghead.LiveLink(args.live_link, fps=FPS) as link, suppress(KeyboardInterrupt):
    while (picture := camera.read()[1]) is not None:
        if args.camera.isdecimal() and time.monotonic() < due:  # the camera is quicker than the stream
            continue
        due = max(due + 1 / FPS, time.monotonic())
        stream.see(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB))
        waiting += stream.feed(bytes(2 * RATE // FPS))  # sound is the clock, so a frame of silence
        if waiting:
            link.send(waiting.pop(0))
