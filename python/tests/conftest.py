"""These tests need the wheel installed. Most use quick baselines and a tiny encoder."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
COMMAND = Path(sys.executable).with_name("argmine")
POSTS = ROOT / "examples/posts.csv"
LABELS = ROOT / "data/invented/policies.csv"
TINY = ROOT / "crates/argmine-encoder/tests/golden/bert"
CLAIM = "Cars should be banned from the high street."


def run(*arguments):
    return subprocess.run([COMMAND, *map(str, arguments)], check=True, capture_output=True, text=True)


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    train = ["train", LABELS, "--recipe", "logistic", "--class-weights", "--label-column"]
    run(*train, "stance", "-o", folder / "stance")
    run(*train, "role", "--no-claim", "-o", folder / "roles")
    return {"model": folder / "stance", "role_model": folder / "roles", "reason_model": TINY}
