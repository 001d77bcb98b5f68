"""Opens the talkinghead studio in a browser."""

import sys

from talkinghead.apps.cli.main import main, studio

if __name__ == "__main__":
    sys.exit(main(studio))
