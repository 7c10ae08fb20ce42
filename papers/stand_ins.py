"""Writes the public posts that stand in for TACO and for the Planned Parenthood set, in their classes.

usage: python3 papers/stand_ins.py PUBLIC_DATA OUTPUT_FOLDER
"""

import csv
import random
import sys
from pathlib import Path

Row = tuple[str, str, str, str]  # id, text, label, topic

PUBLIC, OUTPUT = Path(sys.argv[1]), Path(sys.argv[2])
POSTS_A_TOPIC = 150


def table(name: str) -> list[dict[str, str]]:
    with (PUBLIC / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t" if name.endswith(".tsv") else ","))


def write(name: str, rows: list[Row]) -> None:
    with (OUTPUT / name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "text", "label", "topic"), *rows])


def sample(rows: list[Row]) -> list[Row]:
    topics = sorted({row[3] for row in rows})
    draw = random.Random(0).sample
    return [row for topic in topics for row in draw([row for row in rows if row[3] == topic], POSTS_A_TOPIC)]


def role(tweet: dict[str, str]) -> str:
    """Taking a side counts as inference, and a premise as information."""
    names = ["none", "notification"] if tweet["Stance"] == "NONE" else ["statement", "reason"]
    return names[int(tweet["Premise"])]


def support(tweet: dict[str, str]) -> str:
    """Support for the mandate. As under a claim-hashtag, opposing it is no explicit support."""
    if tweet["Stance"] != "FAVOR":
        return "no explicit support"
    return "support with reason" if tweet["Premise"] == "1" else "support without reason"


if __name__ == "__main__":
    OUTPUT.mkdir(parents=True, exist_ok=True)
    tweets = list({tweet["Tweet"]: tweet for tweet in table("smm4h/train.tsv") if tweet["Tweet"]}.values())
    write("roles.csv", sample([(r["id"], r["text"], r["label"], r["source"]) for r in table("roles/posts.csv")]))
    write("smm4h-roles.csv", sample([(t["id"], t["Tweet"], role(t), t["Claim"]) for t in tweets]))
    write("smm4h-support.csv", [(t["id"], t["Tweet"], support(t), t["Claim"]) for t in tweets])
