"""Joins the project's labels with the public sets, into the files that the built-in models learn from.

usage: python3 models/prepare.py PUBLIC_DATA OUTPUT_FOLDER
"""

import csv
import json
import random
import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

Row = dict[str, str]
Example = tuple[str, str, str]  # text, claim, stance

OWN = Path(__file__).parent.parent / "data"
PUBLIC, OUTPUT = Path(sys.argv[1]), Path(sys.argv[2])
MIRROR = {"for": "against", "against": "for", "neither": "neither"}
SMM4H_STANCES = {"FAVOR": "for", "AGAINST": "against", "NONE": "neither"}
# Wordings of each claim, then of its opposite. The first is the one that is scored.
SMM4H_CLAIMS = {
    "face masks": (
        ["People should wear face masks.", "Masks should be mandatory.", "Face masks are a good thing."],
        ["Mask mandates should be scrapped.", "Wearing a mask is pointless."],
    ),
    "stay at home orders": (
        ["People should be ordered to stay at home.", "Lockdowns are necessary.", "I support the lockdown."],
        ["The lockdown should end.", "Stay-at-home orders are wrong."],
    ),
    "school closures": (["Schools should stay closed."], ["Schools should reopen."]),
}
# The topics on which the stance model is scored. Nothing about them is trained on.
UNSEEN_CLAIM = "school closures"
UNSEEN_TOPICS = re.compile(
    r"schools? .*(clos|open|shut)|(clos|open|shut)\w* .*schools?|in-person|remote learning|minimum wage|living wage"
    r"|basic income|\bUBI\b|electoral (reform|system)|proportional|ranked.choice|concussion|football is",
    re.IGNORECASE,
)
FIGHT_NIGHT_TRAINING_ROWS = 6000


@cache
def table(path: Path) -> list[Row]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t" if path.suffix == ".tsv" else ",", skipinitialspace=True))


@cache
def texts(source: str) -> dict[str, str]:
    def first(row: Row, *columns: str) -> str:
        return next(row[column] for column in columns if column in row)

    return {
        first(row, "id", "comment-id", "Tweet ID"): first(row, "text", "Tweet", "comment-body", "Tweet Text")
        for row in table(PUBLIC / source)
    }


def own(folder: str) -> list[Row]:
    return [row for path in sorted((OWN / folder).glob("*.csv")) for row in table(path)]


def write(name: str, columns: str, rows: list[tuple[str, ...]]) -> None:
    with (OUTPUT / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([columns.split(), *rows])
    print(f"{name}.csv: {len(rows)} rows")


def debates(split: str) -> list[Row]:
    return [row for row in table(PUBLIC / "invented-debates/posts.csv") if row["split"] == split]


def short_invented() -> Iterator[Example]:
    for row in own("invented"):
        yield row["text"], row["claim"], row["stance"]
        yield row["text"], row["opposite"], MIRROR[row["stance"]]


def long_invented() -> Iterator[Example]:
    for row in debates("train"):
        sides = [(row["claim"], row["stance"]), (row["opposite"], MIRROR[row["stance"]])]
        yield row["text"], *random.choice(sides)


def model_labelled(folder: str = "labelled") -> Iterator[Example]:
    unseen = {row["Tweet"] for row in table(PUBLIC / "smm4h/train.tsv") if row["Claim"] == UNSEEN_CLAIM}
    for row in own(folder):
        text = texts(row["source"])[row["id"]]
        claims = [(row["claim"], "for"), (row["opposite"], "against")]
        if not row["claim"] or random.random() < 0.5:
            claims.append((row["unrelated"], "neither"))
        yield from ((text, claim, stance) for claim, stance in claims if claim and text not in unseen)


def smm4h() -> Iterator[Example]:
    for row in {row["Tweet"]: row for row in table(PUBLIC / "smm4h/train.tsv")}.values():
        if row["Claim"] != UNSEEN_CLAIM:
            stance, (wordings, opposites) = SMM4H_STANCES[row["Stance"]], SMM4H_CLAIMS[row["Claim"]]
            sides = [(claim, stance) for claim in wordings] + [(claim, MIRROR[stance]) for claim in opposites]
            yield row["Tweet"], *random.choice(sides)


def arguments() -> Iterator[Example]:
    for row in random.sample(table(PUBLIC / "argkp/arguments_train.csv"), 1000):
        yield row["argument"], row["topic"] + ".", "for" if row["stance"] == "1" else "against"
    folder = PUBLIC / "perspectrum"
    pool = {item["pId"]: item["text"] for item in json.loads((folder / "perspective_pool_v1.0.json").read_bytes())}
    groups = [
        (
            pool[random.choice(group["pids"])],
            claim["text"],
            "for" if group["stance_label_3"] == "SUPPORT" else "against",
        )
        for claim in json.loads((folder / "perspectrum_with_answers_v1.0.json").read_bytes())
        for group in claim["perspectives"]
        if group["stance_label_3"] in ("SUPPORT", "UNDERMINE")
    ]
    yield from random.sample(groups, 2500)


def off_topic() -> Iterator[Example]:
    """Chatter, and opinions on something else, are neither for nor against."""
    claims = sorted({row[side] for row in table(OWN / "invented/policies.csv") for side in ("claim", "opposite")})
    chatter = [row["text"] for row in table(PUBLIC / "fight-night/tweets.csv")[:FIGHT_NIGHT_TRAINING_ROWS]]
    yield from ((text, random.choice(claims), "neither") for text in random.sample(chatter, 600))
    opinions = [row for row in own("invented") if row["stance"] != "neither"]
    elsewhere = [row for row in debates("train") if row["stance"] != "neither"]
    for _ in range(600):
        short, long = random.choice(opinions), random.choice(elsewhere)
        yield short["text"], long[random.choice(["claim", "opposite"])], "neither"
        if random.random() < 0.5:
            yield long["text"], short[random.choice(["claim", "opposite"])], "neither"


def stance() -> None:
    def mixture() -> list[tuple[str, ...]]:
        sources = [short_invented, long_invented, model_labelled, smm4h, arguments, off_topic]
        return [example for source in sources for example in source() if not UNSEEN_TOPICS.search(example[1])]

    write("stance-first", "text claim label", mixture())
    # The second pass draws other wordings, and adds real posts whose tone points away from their stance.
    against_tone = [example for example in model_labelled("against-tone") if not UNSEEN_TOPICS.search(example[1])]
    write("stance-second", "text claim label", [*random.sample(mixture(), 20_000), *against_tone])
    for split in ("train", "validation"):
        for topic, (wordings, _) in SMM4H_CLAIMS.items():
            posts = {
                row["Tweet"]: row["Stance"] for row in table(PUBLIC / f"smm4h/{split}.tsv") if row["Claim"] == topic
            }
            rows: list[tuple[str, ...]] = [(text, wordings[0], SMM4H_STANCES[label]) for text, label in posts.items()]
            write(f"{topic.split()[0]}-{split}", "text claim label", rows)
    gauge = table(OWN / "polis-gauge.csv")
    write(
        "polis-test",
        "text claim label",
        [(texts(row["source"])[row["id"]], row["claim"], row["stance"]) for row in gauge],
    )


def roles() -> None:
    real = table(PUBLIC / "roles/posts.csv")
    for split in ("train", "test"):
        write(
            f"roles-{split}",
            "text label topic",
            [(r["text"], r["label"], r["source"]) for r in real if r["split"] == split],
        )
    invented = random.sample(debates("train"), 2500) + random.sample(own("invented"), 2500)
    write("roles-invented", "text label topic", [(row["text"], row["role"], "invented") for row in invented])


def reasons() -> None:
    """Arguments that match one key point alone, labelled with it. A topic is one side of one debate."""
    for split in ("train", "dev"):
        points = {row["key_point_id"]: row for row in table(PUBLIC / f"argkp/key_points_{split}.csv")}
        matches: dict[str, list[str]] = {}
        for row in table(PUBLIC / f"argkp/labels_{split}.csv"):
            if row["label"] == "1":
                matches.setdefault(row["arg_id"], []).append(points[row["key_point_id"]]["key_point"])
        rows: list[tuple[str, ...]] = [
            (row["argument"], matches[row["arg_id"]][0], f"{row['topic']} {row['stance']}")
            for row in table(PUBLIC / f"argkp/arguments_{split}.csv")
            if len(matches.get(row["arg_id"], [])) == 1
        ]
        if split == "train":
            rows += 2 * [
                (row["key_point"], row["key_point"], f"{row['topic']} {row['stance']}") for row in points.values()
            ]
        write(f"reasons-{split}", "text label topic", rows)


def informative() -> None:
    """Every fifth disaster is only tested on. A tweet about something else is not informative."""
    labels = {"Related and informative": "informative", "Not applicable": ""}
    disasters: list[list[tuple[str, ...]]] = [
        [(row["Tweet Text"], labels.get(row["Informativeness"], "uninformative"), path.stem) for row in table(path)]
        for path in sorted((PUBLIC / "crisislex").glob("*.csv"))
    ]
    train = [row for number, rows in enumerate(disasters) if number % 5 != 4 for row in rows if row[1]]
    write("informative-train", "text label topic", random.sample(train, 12_000))
    write("informative-test", "text label topic", [row for rows in disasters[4::5] for row in rows if row[1]])


if __name__ == "__main__":
    OUTPUT.mkdir(parents=True, exist_ok=True)
    for prepare in (stance, roles, reasons, informative):
        random.seed(0)
        prepare()
