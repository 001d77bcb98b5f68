"""Makes docs/demo.gif: the reel of docs/posts.md, small. Needs the `text` extra."""

from pathlib import Path

import talkinghead

HERE = Path(__file__).resolve().parent
TEXT = "[happy:0.4] Hello! A moment ago, I was only a photograph. [nod] Now I can speak my mind."

if __name__ == "__main__":
    gif = HERE.parent / "docs" / "demo.gif"
    talkinghead.talk(
        HERE / "face.png", None, gif, text=TEXT, preset="reel", logo=HERE / "logo.png", size="216x384", fps=20
    )
