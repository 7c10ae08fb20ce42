"""Writes a small random problem, and what scikit-learn computes on it.

Run from this folder: python make.py
"""

import json
import random
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC

random.seed(0)
labels = random.choices(range(3), [5, 3, 2], k=400)
texts = [
    " ".join(f"w{int(random.gauss(14 * label, 14)) % 80}" for _ in range(random.randint(3, 9))) for label in labels
]
vectoriser = TfidfVectorizer().fit(texts[:200])
train, test = vectoriser.transform(texts[:200]), vectoriser.transform(texts[200:])
known, truths = np.array(labels[:200]), labels[200:]
logistic = LogisticRegression(tol=1e-8, max_iter=1000)
given = logistic.fit(train, known).predict(test)
forests = [RandomForestClassifier(random_state=seed).fit(train, known).score(test, truths) for seed in range(10)]
expected: dict[str, Any] = {
    "texts": texts,
    "labels": labels,
    "logistic": logistic.predict_proba(test[:20]).tolist(),
    "binary": logistic.fit(train, known > 0).predict_proba(test[:20]).tolist(),
    "balanced": logistic.set_params(class_weight="balanced").fit(train, known).predict_proba(test[:20]).tolist(),
    "svm": softmax(LinearSVC(tol=1e-8).fit(train, known).decision_function(test[:20]), axis=1).tolist(),
    "naive-bayes": MultinomialNB().fit(train, known).predict_proba(test[:20]).tolist(),
    "forest_accuracy": np.mean(forests),
    "given": given.tolist(),
    "macro_f1": metrics.f1_score(truths, given, average="macro"),
    "weighted_f1": metrics.f1_score(truths, given, average="weighted"),
    "accuracy": metrics.accuracy_score(truths, given),
}
Path("sklearn.json").write_text(json.dumps(expected) + "\n")
