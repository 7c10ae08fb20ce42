"""The second set of tests: real models from the hub, and the real data in the folder that ARGMINE_DATA names."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
ARGMINE = ROOT / "target/release/argmine"
CLAIM = "Cars should be banned from the high street."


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
        command = [ARGMINE, *map(str, arguments)]
        output = subprocess.run(command, input=lines, stdout=subprocess.PIPE, text=True, check=True, cwd=ROOT).stdout
        return [json.loads(line) for line in output.split("\n") if line]

    return run


@pytest.fixture(scope="session")
def tweets(shared, argmine):
    """Two thousand real tweets, from three collections in turn."""
    files = ["smm4h/train.tsv", "fight-night/tweets.csv", "crisislex/2013_Boston_bombings.csv"]
    collections = [argmine("read", shared / "data" / file) for file in files]
    return [{"text": post["text"]} for posts in zip(*collections, strict=False) for post in posts][:2000]


@pytest.fixture(scope="session")
def quick_models(argmine, tmp_path_factory):
    """Flags for `mine` that name baselines and a tiny encoder."""
    folder = tmp_path_factory.mktemp("models")
    train = ["train", "data/invented/policies.csv", "--recipe", "logistic", "--class-weights", "--label-column"]
    argmine(*train, "stance", "-o", folder / "stance")
    argmine(*train, "role", "--no-claim", "-o", folder / "roles")
    tiny = ROOT / "crates/argmine-encoder/tests/golden/bert"
    return ["--model", folder / "stance", "--role-model", folder / "roles", "--reason-model", tiny]


@pytest.fixture
def serve():
    """Starts `argmine serve` on a free port, and returns the process, with its address as `url`."""
    servers = []

    def start(*arguments, **variables):
        command = [ARGMINE, "serve", *map(str, arguments), "--port", "0"]
        servers.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env={**os.environ, **variables}))
        line = next(line for line in servers[-1].stderr if "http://" in line)
        servers[-1].url = re.search(r"http://[\d.:]+", line)[0]
        return servers[-1]

    yield start
    for server in servers:
        server.kill()
        server.wait()
