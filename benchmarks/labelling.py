"""Active against random labelling: people's labels are revealed to `argmine label`, which retrains as they come.

usage: python benchmarks/labelling.py SMM4H_FOLDER [flags for argmine]

The claim is one that the built-in model was not trained on. The scores are on tweets that neither queue can give.
"""

import shutil
import sys
from pathlib import Path

from common import WORK, argmine

CLAIM, FLAGS = "Schools should stay closed.", sys.argv[2:]


def tweets(file: str) -> list[dict[str, str]]:
    posts = (post for post in argmine("read", Path(sys.argv[1]) / file) if post["Claim"] == "school closures")
    return list(
        {post["text"]: {"text": post["text"], "label": post["Stance"]} for post in posts if post["text"]}.values()
    )


pool = tweets("train.tsv")
truths = {post["text"]: post["label"] for post in pool}
for strategy in ("active", "random"):
    folder, done = WORK / f"labelling-{strategy}", 0
    shutil.rmtree(folder, ignore_errors=True)
    argmine("mine", "-", "--claim", CLAIM, *FLAGS, "-o", folder, posts=({"text": text} for text in truths))
    audit = [
        {**row, "label": truths[row["text"]]} for row in argmine("label", folder, "--next", "audit", "--count", 9999)
    ]
    argmine("label", folder, "--import", "-", posts=audit)
    tested = [{"text": row["text"], "label": row["label"]} for row in audit] + tweets("validation.tsv")
    for model, labels in enumerate((100, 200, 400), 1):
        rows = argmine("label", folder, "--next", "teach", "--count", labels - done, "--strategy", strategy)
        argmine(
            "label",
            folder,
            "--import",
            "-",
            "--retrain",
            *FLAGS,
            posts=({**row, "label": truths[row["text"]]} for row in rows),
        )
        [scores] = argmine(
            "evaluate", "-", "--claim", CLAIM, "--model", folder / f"models/{model}", *FLAGS, posts=tested
        )
        value, low, high = (100 * scores["macro_f1"][end] for end in ("value", "low", "high"))
        print(
            f"{strategy}, {labels} labels: macro-F1 {value:.1f} ({low:.1f} to {high:.1f}) on {len(tested)} tweets",
            flush=True,
        )
        done = labels
