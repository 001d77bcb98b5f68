"""A real Chromium, whose camera shows the example face and whose microphone speaks the example line."""

import os
import shutil
from contextlib import contextmanager

import pytest
from helpers import FACE, LINE, ffmpeg

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium(folder):
    """`folder` gets the camera's film."""
    program = next(filter(None, map(shutil.which, _NAMES)), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("this test needs Chromium on the PATH")
    from playwright.sync_api import sync_playwright

    film = folder / "camera.y4m"
    ffmpeg("-i", FACE, "-vf", "scale=256:256", "-pix_fmt", "yuv420p", film)
    devices = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
    devices += [f"--use-file-for-fake-video-capture={film}", f"--use-file-for-fake-audio-capture={LINE}"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=[*_QUIET, "--disable-sync", *devices])
        try:
            yield browser
        finally:
            browser.close()
