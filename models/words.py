"""Counts English words and pairs of words, for splitting hashtags. Needs huggingface_hub.

The counts are of the prose in the public sets and the project's own. Two encoders' vocabularies, which are in order
of frequency, add the words that those lack, and show which are names. A line has a word, its uses, and the words that
follow it with their counts.

usage: python3 models/words.py PUBLIC_DATA > crates/argmine-posts/src/hashtags/words.txt
"""

import csv
import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from huggingface_hub import hf_hub_download

PUBLIC, OWN = Path(sys.argv[1]), Path(__file__).parent.parent / "data"
TABLES = ["smm4h/train.tsv", "*/posts.csv", "crisislex/*.csv", "fight-night/*.csv", "polis/*.csv", "argkp/arg*.csv"]
TEXT_COLUMNS = ["text", "Tweet", "Tweet Text", "comment-body", "argument"]
NOT_PROSE = re.compile(r"^RT |https?://\S+|HTTPURL|[@#]\w+|&\w+;|:[a-z_-]+:")
# A word of rank r in a vocabulary is taken to have this many times 1 / (r + 50) uses.
VOCABULARY_WEIGHT = 20_000


def texts() -> Iterator[str]:
    for path in [path for pattern in TABLES for path in sorted(PUBLIC.glob(pattern))] + sorted(OWN.glob("invented/*")):
        with path.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file, delimiter="\t" if path.suffix == ".tsv" else ",", skipinitialspace=True):
                yield next(row[column] for column in TEXT_COLUMNS if column in row)
    yield from (item["text"] for item in json.loads((PUBLIC / "perspectrum/perspective_pool_v1.0.json").read_bytes()))


def vocabularies() -> tuple[list[str], list[str]]:
    """The whole words of a cased and of an uncased vocabulary."""
    roberta = json.loads(Path(hf_hub_download("FacebookAI/roberta-base", "vocab.json")).read_bytes())
    bert = Path(hf_hub_download("sentence-transformers/all-MiniLM-L6-v2", "vocab.txt")).read_text(encoding="utf-8")
    cased = [token[1:] for token in sorted(roberta, key=roberta.get) if token.startswith("Ġ")]
    return list(filter(is_word, cased)), list(filter(is_word, bert.split()))


def is_word(word: str) -> bool:
    return word.isascii() and word.isalpha()


if __name__ == "__main__":
    words: Counter[str] = Counter()
    pairs: Counter[tuple[str, str]] = Counter()
    for text in sorted({re.sub("['’]", "", NOT_PROSE.sub(" . ", text).lower()) for text in texts()}):
        tokens = re.findall(r"\w+|[^\w\s]", text)
        words.update({token for token in tokens if is_word(token)})
        pairs.update({pair for pair in pairwise(tokens) if all(map(is_word, pair))})
    # What one text alone has is mostly a slip of the finger or somebody's name.
    uses = {word: count - 1.0 for word, count in words.items()}
    cased, uncased = vocabularies()
    spellings = {word.lower(): word for word in reversed(cased)} | {word: word for word in cased if word.islower()}
    for vocabulary in (cased, uncased):
        for rank, word in enumerate(map(str.lower, vocabulary)):
            uses[word] = uses.get(word, 0) + VOCABULARY_WEIGHT / (rank + 50)
    followers: dict[str, list[str]] = {}
    for (first, second), count in sorted(pairs.items()):
        if count > 1:
            followers.setdefault(first, []).append(f"{second} {count - 1}")
    for word, total in sorted(uses.items()):
        if total > 0:
            print(spellings.get(word, word), f"{total:.1f}".removesuffix(".0"), *followers.get(word, []))
