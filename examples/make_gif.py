"""Makes docs/demo.gif from face.png and line.wav."""

from pathlib import Path

import talkinghead

HERE = Path(__file__).resolve().parent

if __name__ == "__main__":
    talkinghead.talk(HERE / "face.png", HERE / "line.wav", HERE.parent / "docs" / "demo.gif", size=256)
