"""Scores the built-in models, and writes the scores that a report quotes. Needs scikit-learn.

usage: python3 models/score.py PUBLIC_DATA PREPARED_FOLDER
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean
from typing import Any

from sklearn.metrics import adjusted_rand_score, f1_score

Record = dict[str, Any]

ROOT = Path(__file__).parent.parent
PUBLIC, PREPARED = Path(sys.argv[1]), Path(sys.argv[2])
quoted: list[Record] = []


def argmine(*arguments: str | Path, posts: list[Record] | None = None) -> list[Record]:
    lines = "".join(json.dumps(post) + "\n" for post in posts or [])
    done = subprocess.run([ROOT / "target/release/argmine", *arguments], input=lines, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return [json.loads(line) for line in done.stdout.split("\n") if line]


def prepared(*names: str) -> list[Record]:
    return [post for post in argmine("read", *(PREPARED / f"{name}.csv" for name in names)) if post["text"]]


def quote(model: str, data: str, measure: str, score: float) -> None:
    quoted.append({"model": model, "data": data, "measure": measure, "score": round(score, 3)})


def evaluate(name: str, model: str, posts: list[Record]) -> Record:
    [scores] = argmine("evaluate", "-", "--model", model, posts=posts)
    figures = [
        f"{key} {100 * score['value']:.1f} ({100 * score['low']:.1f} to {100 * score['high']:.1f})"
        for key in ("macro_f1", "inference", "information")
        if (score := scores[key])
    ]
    print(f"{name}, {len(posts)} posts:", *figures, "confusion", scores["confusion"])
    return scores


def stance() -> None:
    gauges = [
        (prepared("school-train", "school-validation"), "tweets on school closures, labelled by people"),
        (prepared("polis-test"), "consultation statements on four claims, model-labelled"),
    ]
    for posts, data in gauges:
        score = evaluate(data, "built-in:stance", posts)["macro_f1"]["value"]
        quote("stance", f"{len(posts):,} {data}; not among its training topics", "macro-F1", score)
    evaluate("Two topics that it was trained on", "built-in:stance", prepared("face-validation", "stay-validation"))

    def labels(claim: str, posts: list[Record]) -> list[str]:
        records = argmine("classify", "-", "--claim", claim, "--role-model", "none", posts=posts)
        return [record["label"] for record in records]

    chatter = argmine("read", PUBLIC / "fight-night/tweets.csv")[-1000:]
    for claim in ("People should wear face masks.", "The minimum wage should be raised."):
        print(f"Off topic for '{claim}': {labels(claim, chatter).count('neither') / len(chatter):.1%} neither")
    posts = prepared("school-validation")
    pairs = zip(labels("Schools should stay closed.", posts), labels("Schools should reopen.", posts), strict=True)
    mirrored = mean({one, other} in ({"for", "against"}, {"neither"}) for one, other in pairs)
    print(f"Mirrored by an opposite claim that has no 'not': {mirrored:.1%}")


def adapting() -> None:
    posts = prepared("school-train")
    random.Random(0).shuffle(posts)
    rest = posts[200:] + prepared("school-validation")
    with tempfile.TemporaryDirectory() as folder:
        start = time.monotonic()
        argmine("train", "-", "-o", folder, posts=posts[:200])
        evaluate(f"After 200 labels on school closures, in {time.monotonic() - start:.0f} s", folder, rest)


def roles() -> None:
    score = evaluate("Roles", "built-in:roles", prepared("roles-test"))["macro_f1"]["value"]
    quote("roles", "800 model-labelled posts from the sources it was trained on; expect less here", "macro-F1", score)
    flags = ["--recipe", str(ROOT / "models/roles.toml"), "--epochs", "2", "--leave-one-out", "topic"]
    [unseen] = argmine("evaluate", PREPARED / "roles-train.csv", *flags, "-o", PREPARED / "roles-unseen")
    print("Each source left out:", *(unseen[key] for key in ("macro_f1", "inference", "information", "folds")))
    data = "4,000 model-labelled posts, by its recipe on real posts alone, each of five sources left out in turn"
    quote("roles", data, "macro-F1", unseen["macro_f1"]["value"])
    posts = [post for post in argmine("read", PUBLIC / "smm4h/validation.tsv") if post["Stance"] != "NONE"]
    records = argmine("classify", "-", "--claim", "People should wear face masks.", posts=posts)
    sided = [record for record in records if record["label"] in ("for", "against")]
    truths, given = [record["Premise"] == "1" for record in sided], [record["gives_reason"] for record in sided]
    score = f1_score(truths, given, average="macro")
    print(f"gives_reason against people's premises, {len(sided)} posts: macro-F1 {100 * score:.1f}")


def reasons() -> None:
    posts, points = prepared("reasons-dev"), argmine("read", PUBLIC / "argkp/key_points_dev.csv")
    rands, right = [], []
    for topic in sorted({post["topic"] for post in posts}):
        side = [post for post in posts if post["topic"] == topic]
        truths = [post["label"] for post in side]
        # Each ungrouped post counts as a group of its own.
        groups = [record["reason"] or record["id"] for record in argmine("reasons", "-", posts=side)]
        rands.append(adjusted_rand_score(truths, groups))
        with tempfile.NamedTemporaryFile("w", suffix=".txt") as given:
            print(
                *(p["text"] for p in points if f"{p['topic']} {p['stance']}" == topic), sep="\n", file=given, flush=True
            )
            matches = argmine("reasons", "-", "--match", given.name, posts=side)
        right += [match["reason"] == truth.strip() for match, truth in zip(matches, truths, strict=True)]
    print(f"Reasons, {len(posts)} arguments: adjusted Rand {mean(rands):.3f}, matched {mean(right):.1%}")
    data = f"{len(posts)} short arguments on four new topics, grouped by people; these also set its thresholds"
    quote("reasons", data, "adjusted Rand", mean(rands))


def informative() -> None:
    scores = evaluate("Five disasters that it was not trained on", "built-in:informative", prepared("informative-test"))
    print(*scores["labels"], *scores["topics"], sep="\n")


if __name__ == "__main__":
    for gauge in (stance, roles, reasons, informative, adapting):
        gauge()
    (ROOT / "crates/argmine-debate/models/scores.json").write_text(json.dumps(quoted, indent=2) + "\n")
