"""Writes small random audits, and the intervals that ppi_py and statsmodels give for them.

Run from this folder: python make.py
"""

import json
from pathlib import Path

import numpy as np
from ppi_py import ppi_mean_ci
from statsmodels.stats.proportion import proportion_confint

random = np.random.default_rng(0)
cases = []
for share, skill in [(0.4, 0.5), (0.3, 0.15), (0.5, -0.3), (0.02, 0.5)]:
    truths = (random.random(200) < share).astype(float)
    scores = np.clip(0.4 + skill * (truths - 0.4) + random.normal(0, 0.15, 200), 0, 1).round(3)
    if truths[:60].sum() < 5:
        interval = proportion_confint(truths[:60].sum(), 60, method="wilson")
    else:
        interval = [end.item() for end in ppi_mean_ci(truths[:60], scores[:60], scores[60:], alpha=0.05)]
    cases.append({"truths": truths[:60].tolist(), "scores": scores.tolist(), "interval": interval})
Path("ppi.json").write_text(json.dumps(cases) + "\n")
