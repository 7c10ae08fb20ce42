"""Simulates 1,000 audits on each of smm4h's claims, with the built-in model, and checks the intervals against ppi_py.

usage: python benchmarks/audits.py SMM4H_FOLDER
"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from common import ROOT, argmine
from ppi_py import classical_mean_ci, ppi_mean_ci

CLAIMS = {
    "face masks": "People should wear face masks.",
    "stay at home orders": "People should be ordered to stay at home.",
    "school closures": "Schools should stay closed.",
}
AUDITS, LABELS = 1000, 100

tweets = [post for post in argmine("read", *Path(sys.argv[1]).glob("*.tsv")) if post["text"]]
for topic, claim in CLAIMS.items():
    posts = [post for post in tweets if post["Claim"] == topic]
    records = argmine("classify", "-", "--claim", claim, "--role-model", "none", posts=posts)
    for side, stance in [("for", "FAVOR"), ("against", "AGAINST")]:
        truths = np.array([post["Stance"] == stance for post in posts], float)
        scores = np.array([record["scores"][side] for record in records])
        random = np.random.default_rng(0)
        audits = [np.split(random.permutation(len(posts)), [LABELS]) for _ in range(AUDITS)]
        cases = json.dumps([[np.c_[truths[own], scores[own]].tolist(), scores[rest].tolist()] for own, rest in audits])
        ours = np.array(
            json.loads(subprocess.check_output([ROOT / "target/release/examples/shares"], input=cases.encode()))
        )
        theirs = np.array([ppi_mean_ci(truths[own], scores[own], scores[rest], alpha=0.05) for own, rest in audits])[
            :, :, 0
        ]
        alone = np.array([classical_mean_ci(truths[own], alpha=0.05) for own, _ in audits])
        covered = np.mean((ours[:, 0] <= truths.mean()) & (truths.mean() <= ours[:, 1]))
        counted = np.mean([record["label"] == side for record in records])
        margins = [np.mean(ends[:, 1] - ends[:, 0]) / 2 for ends in (ours, theirs, alone)]
        print(
            f"{topic}, {side}: truth {truths.mean():.1%}, uncorrected {counted:.1%}; covered {covered:.1%};",
            "margin {:.1%}, ppi_py's {:.1%}, from the labels alone {:.1%};".format(*margins),
            f"the estimates differ from ppi_py's by {np.abs(ours[:, 2] - theirs.mean(1)).max():.0e} at most",
        )
