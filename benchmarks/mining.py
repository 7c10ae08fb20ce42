"""Times all of `mine` beside one int8 pass of roberta-base in ONNX Runtime, and checks its screen against the model.

usage: python benchmarks/mining.py PUBLIC_DATA COUNT

The posts are the distinct tweets of three public sets. Where COUNT is more, each further post joins the first half of
one tweet to the second half of another from the same file.
"""

import json
import random
import shutil
import sys
from functools import partial
from pathlib import Path

from common import ARGMINE, WORK, Record, argmine
from peers import BASE, process, sample, tuned
from runtimes import Encoder

CLAIM = "People should wear face masks."
SETS = ["smm4h/*.tsv", "crisislex/*.csv", "fight-night/tweets.csv"]


def collect(data: Path, count: int) -> list[Record]:
    files = sorted(file for pattern in SETS for file in data.glob(pattern))
    texts = {file: [post["text"] for post in argmine("read", file)] for file in files}
    real = list({text: file for file in files for text in texts[file]}.items())
    random.seed(0)
    random.shuffle(real)
    posts = dict(real[:count])
    while len(posts) < count:
        text, file = random.choice(real)
        start, end = text.split(), random.choice(texts[file]).split()
        posts.setdefault(" ".join(start[: len(start) // 2] + end[len(end) // 2 :]), file)
    return [
        {"text": text, "set": file.parent.name, "real": place < len(real)}
        for place, (text, file) in enumerate(posts.items())
    ]


def mine(*flags: str) -> tuple[float, list[Record], Record]:
    folder = WORK / "mined"
    seconds = process(ARGMINE, "mine", WORK / "posts.jsonl", "--claim", CLAIM, "-o", folder, *flags)
    rows = [row for row in map(json.loads, (folder / "posts.jsonl").read_bytes().splitlines()) if row["stance"]]
    return seconds, rows, json.loads((folder / "summary.json").read_text())["claims"][0]


def compare(name: str, pairs: list[tuple[Record, Record]]) -> None:
    def share(side: int, stance: str) -> float:
        return sum(pair[side]["stance"] == stance for pair in pairs) / len(pairs)

    same = sum(screened["stance"] == full["stance"] for screened, full in pairs) / len(pairs)
    spared = sum(screened["screened"] for screened, _ in pairs) / len(pairs)
    shares = ", ".join(f"{side} {share(0, side):.2%} ({share(1, side):.2%})" for side in ("for", "against", "neither"))
    print(f"{name}: {len(pairs)} posts, {spared:.1%} screened, {same:.2%} the same; {shares}")


if __name__ == "__main__":
    posts = collect(Path(sys.argv[1]), int(sys.argv[2]))
    encoder = Encoder(BASE, [])
    (WORK / "posts.jsonl").write_text("".join(json.dumps(post) + "\n" for post in posts))
    some = sample(encoder, [post["text"] for post in posts], 12)
    ((peer_name, peer),) = tuned(encoder, "ONNX Runtime", partial(encoder.onnx_runtime, "int8"), some).items()
    shutil.rmtree(WORK / "mined", ignore_errors=True)
    before, (seconds, screened, summary), after = peer(), mine(), peer()
    print(f"{peer_name}: {len(some) / before:.1f} posts a second before, and {len(some) / after:.1f} after")
    print(f"mine: {seconds:.0f} s, {len(posts) / seconds:.1f} posts a second", flush=True)

    more, full, full_summary = mine("--no-screen")
    print(f"--no-screen (shares in brackets): {more:.0f} s more, {len(posts) / (seconds + more):.1f} posts a second")
    pairs = list(zip(screened, full, strict=True))
    compare("All", pairs)
    compare("Real tweets", [pair for pair in pairs if pair[0]["real"]])
    for name in sorted({post["set"] for post in posts}):
        compare(name, [pair for pair in pairs if pair[0]["set"] == name])
    for side in ("for", "against"):
        own, other = (claim[side]["with_reason"]["share"] for claim in (summary, full_summary))
        print(f"With a reason, of those {side}: {own:.1%} ({other:.1%})")
