"""Writes what PyTorch, scikit-learn, XGBoost, statsmodels, krippendorff and shap compute on small random problems.

Run from this folder, after make.py: python papers.py
"""

import json
import random
from itertools import permutations
from pathlib import Path
from typing import Any

import krippendorff
import numpy as np
import shap
import torch
import xgboost
from sklearn import metrics
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

KNOWN = json.loads(Path("sklearn.json").read_text())
TEXTS, LABELS = KNOWN["texts"], np.array(KNOWN["labels"])


def pairs() -> dict[str, Any]:
    """WRAP's loss, one pair at a time."""
    torch.manual_seed(0)
    labels = [0, 1, 0, 2, 1, 0, 3, 1, 0, 2]
    vectors = (torch.randn(10, 6) + 1).requires_grad_()
    losses: dict[bool, list[torch.Tensor]] = {True: [], False: []}
    truths, given = [], []
    for one, other in permutations(range(10), 2):
        distance = 1 - torch.cosine_similarity(vectors[one], vectors[other], dim=0)
        similar = labels[one] == labels[other]
        losses[similar].append(0.5 * (distance if similar else torch.relu(0.5 - distance)) ** 2)
        truths.append(similar)
        given.append(bool(distance < 0.5))
    loss = torch.stack([torch.stack(kind).mean() for kind in losses.values()]).mean()
    [gradient] = torch.autograd.grad(loss, vectors)
    weights = [1 / len(losses[similar]) for similar in truths]
    scores = (metrics.precision_score, metrics.recall_score, metrics.f1_score, metrics.accuracy_score)
    return {
        "labels": labels,
        "vectors": vectors.flatten().tolist(),
        "loss": [loss.item()],
        "gradient": gradient.flatten().tolist(),
        "scores": [score(truths, given, sample_weight=weights) for score in scores],
    }


def boosted(labels: Any, longest: int) -> Any:
    counts = CountVectorizer(ngram_range=(1, longest)).fit(TEXTS[:200])
    model = xgboost.XGBClassifier(tree_method="exact").fit(counts.transform(TEXTS[:200]).toarray(), labels[:200])
    return model.predict_proba(counts.transform(TEXTS[200:]).toarray()).round(4).tolist()


def agreement() -> dict[str, Any]:
    random.seed(0)
    full = np.array(
        [[label if random.random() < 0.7 else random.randrange(3) for _ in range(4)] for label in LABELS[:60]]
    )
    gaps = np.where(np.random.default_rng(0).random(full.shape) < 0.35, np.nan, full)
    return {
        "full": full.tolist(),
        "gaps": [[None if np.isnan(label) else int(label) for label in row] for row in gaps],
        "fleiss": fleiss_kappa(aggregate_raters(full)[0]),
        "cohen": metrics.cohen_kappa_score(full[:, 0], full[:, 1]),
        "alpha": krippendorff.alpha(gaps.T, level_of_measurement="nominal"),
    }


def shapley() -> dict[str, Any]:
    weights = TfidfVectorizer().fit(TEXTS[:200])
    model = LogisticRegression(tol=1e-8, max_iter=1000).fit(weights.transform(TEXTS[:200]), LABELS[:200])
    words = np.array([f"w{3 * number}" for number in range(14)])

    def exact(count: int) -> Any:
        def scores(kept: Any) -> Any:
            return model.predict_proba(weights.transform([" ".join(words[:count][row > 0]) for row in kept]))

        return shap.ExactExplainer(scores, np.zeros((1, count)))(np.ones((1, count))).values[0].tolist()

    return {"words": words.tolist(), "short": exact(8), "long": exact(14)}


Path("pairs.json").write_text(json.dumps(pairs()) + "\n")
expected = {
    "unigrams": boosted(LABELS, 1),
    "bigrams": boosted(LABELS, 2),
    "binary": boosted(LABELS > 0, 1),
    **agreement(),
    **shapley(),
}
Path("papers.json").write_text(json.dumps(expected) + "\n")
