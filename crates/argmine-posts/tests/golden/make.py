"""Writes the emoji table, BERTweet's Python normalising of some invented posts, and a table in two formats.

Run from this folder, with emoji 0.6.0: python make.py
"""

import json
from pathlib import Path

import emoji
import pandas
from transformers import BertweetTokenizer

POSTS = [
    "@ann I can’t believe it's 7 p.m. already… they'd said 5a.m. & we cannot wait!!!!!! https://t.co/aB3_x",
    "Shops don't close &amp; buses ain't late &lt;3 :-) (see www.example.org/a_(b)) #BanCars2030",
    "missed the bus 😢😢😢😢😢 👍🏽 ❤️ 🇬🇧 call +1 (555) 123-4567 or write to ann.lee@example.org",
    "It costs $4.50, 1/2 of 9,000 --> <b>well-known</b> o'clock. . . . naïve café example.com &bogus; D:",
    "RT @bob_7: we're sure I'll go, you've won't\n\nisn't",
]

table = sorted((key, name) for key, name in emoji.UNICODE_EMOJI.items() if len(key) == 1)
Path("../../src/normalise/emoji.tsv").write_text("".join(f"{key}\t{name}\n" for key, name in table), encoding="utf-8")
tiny = Path("../../../argmine-encoder/tests/golden/bertweet")
tokenizer = BertweetTokenizer(str(tiny / "vocab.txt"), str(tiny / "bpe.codes"), normalization=True)
pairs = [[post, tokenizer.normalizeTweet(post)] for post in POSTS]
Path("bertweet.json").write_text(json.dumps(pairs, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")

times = pandas.to_datetime(["2021-03-03 07:10:00", None])
frame = pandas.DataFrame({"id": ["1700000000000000123", "2"], "text": ['é, "a"\nb', "c"], "time": times})
frame.to_excel("table.xlsx", index=False, startrow=2)
frame.astype({"id": "int64"}).to_parquet("table.parquet")
