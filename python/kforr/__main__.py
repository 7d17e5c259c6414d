"""``python -m kforr``."""

from kforr.cli import main

if __name__ == "__main__":
    main()
