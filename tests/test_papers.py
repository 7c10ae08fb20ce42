"""The papers' parts with real models and data."""

import random
import re

import pytest
import torch
import transformers as tf
from safetensors.torch import load_file
from sentence_transformers import SentenceTransformer

EXACT = ["--precision", "f32", "--no-normalise"]


def test_taco_s_agreement_and_pairs(argmine, shared):
    coefficients = argmine("agree", shared / "data/taco/worker_decisions.csv")
    assert [round(row["krippendorff_alpha"], 4) for row in coefficients] == [0.7168, 0.7559, 0.7573]
    sets = argmine(
        "pairs", shared / "data/taco/majority_votes.csv", "--skip-label", "undecided", "--hold-out", "abortion"
    )
    counts = [(row["posts"], row["pairs"], row["balanced_pairs"]) for row in sets]
    assert counts == [(555, 307_470, 162_064), (370, 136_530, 71_812), (294, 86_142, 53_560)]


def test_hashtags_split_as_people_split_them(argmine, shared):
    phrases = [
        " ".join(line.lower().split()) for line in (shared / "data/hashtags/boun-dev.txt").read_text().splitlines()
    ]
    found = argmine("claims", "-", "--all", posts=[{"text": "#" + phrase.replace(" ", "")} for phrase in phrases])
    words = {tag["words"] for tag in found}
    exact = sum(phrase in words for phrase in phrases) / len(phrases)
    print(f"Split exactly: {exact:.1%}")
    assert exact >= 0.8


def test_augmenting_replaces_what_transformers_tags_with_what_it_predicts(argmine):
    text, filler = "Angela Merkel says that the lockdown in Bavaria must end soon", "distilbert/distilbert-base-uncased"
    flags = ["--model", filler, "--topic-words", "lockdown", "--rate", 0, *EXACT]
    [copy] = argmine("augment", "-", *flags, posts=[{"text": text}])
    entities = tf.pipeline("token-classification", "dslim/bert-base-NER", aggregation_strategy="first")(text)
    gapped = re.sub("|".join(["lockdown", *(entity["word"] for entity in entities)]), "[MASK]", text)
    fills = re.fullmatch(gapped.replace("[MASK]", r"(\w+)"), copy["text"]).groups()
    for fill, likeliest in zip(fills, tf.pipeline("fill-mask", filler, top_k=8)(gapped), strict=True):
        assert fill in [candidate["token_str"] for candidate in likeliest]
    assert len(fills) == 3 and copy["distance"] > 0 and not re.search("merkel|lockdown|bavaria", copy["text"], re.I)


def test_roberta_fills_a_gap_that_opens_a_post(argmine):
    [copy] = argmine("augment", "-", "--rate", 0, posts=[{"text": "Obama was a good president"}])
    assert re.fullmatch(r"(?!Obama)\w+ was a good president", copy["text"])


@pytest.mark.parametrize("pooling", ["cls", "mean"])
def test_wrap_s_embedding_model_loads_in_sentence_transformers(argmine, tweets, tmp_path, pooling):
    labelled = [{**post, "label": str(index % 4)} for index, post in enumerate(tweets[:32])]
    flags = [
        "--recipe",
        "wrap",
        "--base",
        "sentence-transformers/all-MiniLM-L6-v2",
        "--epochs",
        1,
        "--pooling",
        pooling,
    ]
    filler = "first_stage.augmentation.fill_model=distilbert/distilbert-base-uncased"
    argmine("train", "-", *flags, "--set", filler, "-o", tmp_path, posts=labelled)
    posts = [*tweets[40:45], {"text": "rain " * 300}]
    ours = [
        record["embedding"] for record in argmine("embed", "-", "--model", tmp_path / "embedding", *EXACT, posts=posts)
    ]
    theirs = SentenceTransformer(str(tmp_path / "embedding")).encode([post["text"] for post in posts])
    assert (torch.tensor(ours) - torch.tensor(theirs)).abs().max() < 1e-3


def test_the_cnn_is_pytorch_s_convolution(argmine, tweets, tmp_path):
    labelled = [{**post, "label": str(index % 3)} for index, post in enumerate(tweets[:60])]
    argmine("train", "-", "--recipe", "cnn", "--epochs", 2, "-o", tmp_path, posts=labelled)
    weights, table = load_file(tmp_path / "cnn.safetensors"), load_file(tmp_path / "vectors.safetensors")["vectors"]
    tokenizer, posts = tf.AutoTokenizer.from_pretrained(tmp_path), tweets[60:70]
    for post, record in zip(posts, argmine("classify", "-", "--model", tmp_path, *EXACT, posts=posts), strict=True):
        vectors, pooled = table[tokenizer(post["text"])["input_ids"]].T, []
        for size in (3, 4, 5):
            filters = weights[f"window{size}.weight"].view(100, size, -1).transpose(1, 2)
            pooled.append(torch.conv1d(vectors, filters, weights[f"window{size}.bias"]).relu().amax(1))
        expected = (weights["classifier.weight"] @ torch.cat(pooled) + weights["classifier.bias"]).softmax(0)
        assert list(record["scores"].values()) == pytest.approx(expected.tolist(), abs=1e-4)


def test_deleting_the_top_words_costs_more_than_deleting_random_ones(argmine, tweets):
    posts = [post for post in tweets if 10 <= len(post["text"].split()) <= 16][:20]

    def without(text, words):
        return "".join(letter for at, letter in enumerate(text) if not any(w["start"] <= at < w["end"] for w in words))

    def mean_fall(choose):
        shorter = [{"text": without(post["text"], choose(why["words"]))} for post, why in zip(posts, whys, strict=True)]
        records = argmine("classify", "-", posts=shorter)
        return sum(
            why["score"] - after["scores"][why["label"]] for why, after in zip(whys, records, strict=True)
        ) / len(posts)

    whys, draw = argmine("explain", "-", posts=posts), random.Random(0).sample
    top, chance = (
        mean_fall(lambda words: sorted(words, key=lambda word: -word["value"])[:3]),
        mean_fall(lambda words: draw(words, 3)),
    )
    print(f"Deleting three words lowers the score by {top:.2f} if they are the top ones, and by {chance:.2f} at random")
    assert top > 2 * max(chance, 0.05)
