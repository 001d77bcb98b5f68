"""Opens the talkinghead studio in a browser."""

import sys

from talkinghead.apps.cli.main import main
from talkinghead.apps.cli.page import run

if __name__ == "__main__":
    sys.exit(main(run))
