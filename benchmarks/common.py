"""What the benchmarks share."""

import json
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Record = dict[str, Any]

ROOT = Path(__file__).parent.parent
ARGMINE, WORK = ROOT / "target/release/argmine", ROOT / "target/benchmarks"


def argmine(*arguments: object, posts: Iterable[Record] = ()) -> list[Record]:
    """Runs a command, with `posts` as its standard input, and returns its records."""
    lines = "".join(json.dumps(post) + "\n" for post in posts)
    done = subprocess.run([ARGMINE, *map(str, arguments)], input=lines, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return [json.loads(line) for line in done.stdout.split("\n") if line]
