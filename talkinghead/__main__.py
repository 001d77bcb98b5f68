"""`python -m talkinghead` is the `talk` command."""

import sys

from talkinghead.apps.cli.main import main

sys.exit(main())
