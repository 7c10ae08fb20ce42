"""The `argmine` command."""

import signal
import sys

from argmine import _core


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_core.command(["argmine", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
