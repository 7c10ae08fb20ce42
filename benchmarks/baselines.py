"""Scores the TF-IDF baselines beside scikit-learn's, on the same words.

usage: python benchmarks/baselines.py TRAIN TEST LABEL
"""

import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import mean
from typing import Any

from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

TRAIN, TEST, LABEL = sys.argv[1:]
FOREST_SEEDS = 3


def argmine(*arguments: str) -> list[dict[str, Any]]:
    program = Path(__file__).parent.parent / "target/release/argmine"
    lines = subprocess.run([program, *arguments], capture_output=True, check=True).stdout.splitlines()
    return [json.loads(line) for line in lines]


train, test = (
    [{key.lower(): value for key, value in post.items()} for post in argmine("read", file)] for file in (TRAIN, TEST)
)
peers = {
    "logistic": [LogisticRegression(max_iter=1000)],
    "svm": [LinearSVC()],
    "naive-bayes": [MultinomialNB()],
    "forest": [RandomForestClassifier(random_state=seed, n_jobs=-1) for seed in range(FOREST_SEEDS)],
}
for recipe, models in peers.items():
    theirs = []
    for model in models:
        pipeline = make_pipeline(TfidfVectorizer(), model).fit([p["text"] for p in train], [p["label"] for p in train])
        given = pipeline.predict([post["text"] for post in test])
        theirs.append(f1_score([post["label"] for post in test], given, pos_label=LABEL))
    start = time.monotonic()
    flags = ["--recipe", recipe, "--seeds", str(len(models)), "--words-only", "--no-normalise"]
    [scores] = argmine("evaluate", TRAIN, "--test", TEST, *flags)
    ours, seconds = next(row["f1"] for row in scores["labels"] if row["label"] == LABEL), time.monotonic() - start
    print(
        f"{recipe:12} argmine {100 * ours:.1f} in {seconds / len(models):.1f} s, scikit-learn {100 * mean(theirs):.1f}"
    )
