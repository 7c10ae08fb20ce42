"""Active against random labelling: people's labels are revealed to `argmine label`, which retrains as they come.

usage: python benchmarks/labelling.py SMM4H_FOLDER STRATEGY [flags for argmine]

The claim is one that the built-in model was not trained on. The scores are on tweets that no teaching queue gives.
"""

import shutil
import sys
from pathlib import Path

from common import WORK, Record, argmine

CLAIM, STRATEGY, FLAGS = "Schools should stay closed.", sys.argv[2], sys.argv[3:]
FOLDER = WORK / f"labelling-{STRATEGY}"


def tweets(file: str) -> list[Record]:
    posts = argmine("read", Path(sys.argv[1]) / file)
    labels = {post["text"]: post["Stance"] for post in posts if post["Claim"] == "school closures" and post["text"]}
    return [{"text": text, "label": label} for text, label in labels.items()]


def label(queue: str, count: int, *flags: str) -> list[Record]:
    rows = argmine("label", FOLDER, "--next", queue, "--count", count, "--strategy", STRATEGY)
    revealed = [pool[int(row["id"]) - 1] for row in rows]
    argmine("label", FOLDER, "--import", "-", *flags, *FLAGS, posts=revealed)
    return revealed


pool = tweets("train.tsv")
shutil.rmtree(FOLDER, ignore_errors=True)
argmine("mine", "-", "--claim", CLAIM, *FLAGS, "-o", FOLDER, posts=({"text": post["text"]} for post in pool))
tested = label("audit", len(pool)) + tweets("validation.tsv")
for model, (labels, more) in enumerate([(100, 100), (200, 100), (400, 200)], 1):
    label("teach", more, "--retrain")
    [scores] = argmine("evaluate", "-", "--claim", CLAIM, "--model", FOLDER / f"models/{model}", *FLAGS, posts=tested)
    value, low, high = (100 * scores["macro_f1"][end] for end in ("value", "low", "high"))
    print(f"{labels} labels: macro-F1 {value:.1f} ({low:.1f} to {high:.1f}) on {len(tested)} tweets", flush=True)
