import sys

from sospa_eval.cli import main

if __name__ == "__main__":
    sys.exit(main())
