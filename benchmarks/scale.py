"""Times `read`, `classify` and `mine`, and takes their peak memory, on many distinct posts.

usage: python benchmarks/scale.py POSTS COUNT... [--stand-ins]

Each post joins the start of one real post to the end of another. With --stand-ins, the models are two baselines and
an encoder of the real width but almost no work, so that all that is timed is argmine's own part.
"""

import csv
import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

import transformers as tf
from common import ARGMINE, ROOT, WORK

CLAIM = "People should wear face masks."


def measure(name: str, *arguments: str | Path) -> None:
    line = ["time", "-f", "%e %M", ARGMINE, *arguments]
    messages = subprocess.run(line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=True).stderr
    seconds, kilobytes = messages.split()[-2:]
    print(f"{name:44} {float(seconds):7.1f} s {int(kilobytes) * 1024 / 1e6:6.0f} MB", flush=True)


def write_posts(path: Path, real: list[list[str]], count: int) -> None:
    random.seed(0)
    texts: dict[str, None] = {}
    while len(texts) < count:
        start, end = random.sample(real, 2)
        texts[" ".join(start[: random.randint(8, 12)] + end[-random.randint(8, 12) :])] = None
    rows = ([at, text, f"author{at % 50_000}", 1_600_000_000 + at, "abc"[at % 3]] for at, text in enumerate(texts))
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["id", "text", "author", "time", "area"], *rows])


def stand_ins() -> list[str | Path]:
    train: list[str | Path] = [ARGMINE, "train", ROOT / "data/invented", "--recipe", "logistic", "--label-column"]
    subprocess.run([*train, "stance", "-o", WORK / "stance"], capture_output=True, check=True)
    subprocess.run([*train, "role", "--no-claim", "-o", WORK / "roles"], capture_output=True, check=True)
    name = "sentence-transformers/all-MiniLM-L6-v2"
    sizes = {"num_hidden_layers": 1, "intermediate_size": 32}
    tf.AutoModel.from_pretrained(name, **sizes, ignore_mismatched_sizes=True).save_pretrained(WORK / "reasons")
    tf.AutoTokenizer.from_pretrained(name).save_pretrained(WORK / "reasons")
    return ["--model", WORK / "stance", "--role-model", WORK / "roles", "--reason-model", WORK / "reasons"]


if __name__ == "__main__":
    WORK.mkdir(parents=True, exist_ok=True)
    source = subprocess.check_output([ARGMINE, "read", sys.argv[1]]).splitlines()
    words = [[word for word in json.loads(line)["text"].split() if word[0] != "@"] for line in source]
    models = stand_ins() if "--stand-ins" in sys.argv else []
    for count in (int(argument) for argument in sys.argv[2:] if argument.isdigit()):
        posts, output = WORK / "posts.csv", WORK / "mined"
        write_posts(posts, [post for post in words if len(post) >= 12], count)
        shutil.rmtree(output, ignore_errors=True)
        measure(f"read, {count:,} posts", "read", posts)
        if models:
            measure(f"classify, {count:,} posts", "classify", posts, "--model", WORK / "roles")
        measure(f"mine, {count:,} posts", "mine", posts, "--claim", CLAIM, "--by", "area", "-o", output, *models)
