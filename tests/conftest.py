"""The second set of tests: real models from the hub, and the real data in the folder that ARGMINE_DATA names."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared():
    if "ARGMINE_DATA" not in os.environ:
        pytest.skip("ARGMINE_DATA does not name a folder with data/ and exports/")
    return Path(os.environ["ARGMINE_DATA"]).resolve()


@pytest.fixture(scope="session")
def argmine():
    """Runs a command, with `posts` as its standard input, and returns its records."""

    def run(*arguments, posts=()):
        lines = "".join(json.dumps(post) + "\n" for post in posts)
        command = [ROOT / "target/release/argmine", *map(str, arguments)]
        output = subprocess.run(command, input=lines, stdout=subprocess.PIPE, text=True, check=True, cwd=ROOT).stdout
        return [json.loads(line) for line in output.split("\n") if line]

    return run


@pytest.fixture(scope="session")
def tweets(shared, argmine):
    """Two thousand real tweets, from three collections in turn."""
    files = ["smm4h/train.tsv", "fight-night/tweets.csv", "crisislex/2013_Boston_bombings.csv"]
    collections = [argmine("read", shared / "data" / file) for file in files]
    return [{"text": post["text"]} for posts in zip(*collections, strict=False) for post in posts][:2000]
