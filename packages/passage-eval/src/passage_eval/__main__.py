"""`python -m passage_eval`."""

import sys

from passage_eval.cli import main

if __name__ == "__main__":
    sys.exit(main())
