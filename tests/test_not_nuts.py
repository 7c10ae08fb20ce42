"""The script of the Not-NUTs table, from a zip in the task's layout, with a tiny encoder and invented posts."""

import json
import os
import shutil
import subprocess
import zipfile

import pytest
import torch
import transformers as tf
from conftest import ARGMINE, ROOT
from sklearn.metrics import f1_score

POSTS = [" ".join(post.split()[-6:]) for post in (ROOT / "data/covid-posts.txt").read_text().splitlines()]
SETS = {"train": range(200), "valid": range(200, 250), "test": range(250, 350)}


def label(post):
    """A rule that a tiny encoder can learn."""
    return "INFORMATIVE" if POSTS[post].endswith("HTTPURL") else "UNINFORMATIVE"


@pytest.fixture
def table(tmp_path):
    """Runs the script into `out`, and returns when each model was made."""
    tiny, golden = tmp_path / "tiny", ROOT / "crates/argmine-encoder/tests/golden/roberta"
    torch.manual_seed(0)
    tf.AutoModel.from_config(tf.AutoConfig.from_pretrained(golden, num_hidden_layers=4)).save_pretrained(tiny)
    for file in ["vocab.json", "merges.txt"]:
        shutil.copy(golden / file, tiny)
    with zipfile.ZipFile(tmp_path / "task.zip", "w") as archive:
        for name, posts in SETS.items():
            rows = "".join(f"{post}\t{POSTS[post]}\t{label(post)}\n" for post in posts)
            archive.writestr(f"task/{name}.tsv", "Id\tText\tLabel\n" * (name == "train") + rows)
    (tmp_path / "more.txt").write_text("\n".join(POSTS[-50:]))
    defaults = {"ARGMINE": ARGMINE, "LARGE": tiny, "BASE": tiny, "SMALL": tiny, "UNLABELLED": "more.txt"}

    def run(**variables):
        command = [ROOT / "papers/not-nuts.sh", "task.zip", "out", "--learning-rate", "1e-2", "--batch-size", "8"]
        subprocess.run(command, env=os.environ | defaults | variables, cwd=tmp_path, check=True)
        return {file.parent.name: file.stat().st_mtime_ns for file in tmp_path.glob("out/*/argmine.json")}

    return run


def test_the_test_set_waits_and_finished_models_are_kept(table, tmp_path):
    made = table(TEST="no")
    assert len(made) == 12 and not (tmp_path / "out/test").exists()
    assert table() == made

    results = json.loads((tmp_path / "out/test/scores.json").read_text())["results"]
    scores = {result["name"]: {row["label"]: row["f1"] for row in result["labels"]} for result in results}
    assert scores.keys() == {f"out/{name}" for name in made}
    predictions = (tmp_path / "out/predictions.txt").read_text().splitlines()
    expected = f1_score([label(post) for post in SETS["test"]], predictions, pos_label="INFORMATIVE")
    assert expected > 0.8 and scores["out/vote"]["INFORMATIVE"] == pytest.approx(expected)


def test_resplitting_holds_out_a_tenth_and_the_student_meets_halves_of_the_rest(table, argmine, tmp_path):
    table(RESPLIT="yes", TEST="no")
    train, valid, halves = (
        [post["text"] for post in argmine("read", tmp_path / "out" / file)]
        for file in ["nine-tenths.tsv", "tenth.tsv", "halves.txt"]
    )
    assert len(valid) == 25 and sorted(train + valid) == sorted(POSTS[:250])
    assert [" ".join(pair) for pair in zip(halves[::2], halves[1::2], strict=True)] == train
