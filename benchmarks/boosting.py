"""The weighted F1 of argmine's boosted trees beside XGBoost's, on the same features and five folds.

usage: python benchmarks/boosting.py LABELS
"""

import sys
import tempfile
from typing import Any

import numpy as np
from common import argmine
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedKFold
from xgboost import XGBClassifier

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

posts = argmine("read", sys.argv[1])
texts = np.array([post["text"] for post in argmine("read", sys.argv[1], "--normalised")])
names, truths = np.unique([post["label"] for post in posts], return_inverse=True)
vectors = np.array([record["embedding"] for record in argmine("embed", sys.argv[1], "--model", ENCODER)])


def features(recipe: str, train: Any) -> Any:
    if recipe == "boosted-embeddings":
        return vectors
    return CountVectorizer(ngram_range=(1, 2 if "bigrams" in recipe else 1)).fit(texts[train]).transform(texts)


for recipe in ("boosted", "boosted-bigrams", "boosted-embeddings"):
    ours, theirs = np.zeros_like(truths), np.zeros_like(truths)
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(texts, truths):
        table = features(recipe, train)
        theirs[test] = XGBClassifier(tree_method="exact").fit(table[train], truths[train]).predict(table[test])
        with tempfile.TemporaryDirectory() as model:
            argmine("train", "-", "--recipe", f"{recipe}+hold_out=0", "-o", model, posts=(posts[at] for at in train))
            records = argmine("classify", "-", "--model", model, posts=(posts[at] for at in test))
        ours[test] = np.searchsorted(names, [record["label"] for record in records])
    scores = [100 * f1_score(truths, given, average="weighted") for given in (ours, theirs)]
    print(f"{recipe:20} argmine {scores[0]:.1f}  XGBoost {scores[1]:.1f}", flush=True)
