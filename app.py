"""Opens the talkinghead studio in a browser."""

import sys

from talkinghead.cli.main import main
from talkinghead.cli.page import run

if __name__ == "__main__":
    sys.exit(main(run))
