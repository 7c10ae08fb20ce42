"""Real encoders against Python's transformers."""

import json
import subprocess

import pytest
import torch
import transformers as tf
from conftest import ROOT
from huggingface_hub import snapshot_download

SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
INFERENCE = "cross-encoder/nli-MiniLM2-L6-H768"
SMALL = "sentence-transformers/all-MiniLM-L6-v2"
TINY_BERTWEET = ROOT / "crates/argmine-encoder/tests/golden/bertweet"
EXACT = ["--precision", "f32", "--no-normalise"]


def bertweet(**settings):
    return tf.BertweetTokenizer(str(TINY_BERTWEET / "vocab.txt"), str(TINY_BERTWEET / "bpe.codes"), **settings)


def assert_same_logits(records, model, posts, claim=None):
    """Probabilities give the logits up to a constant, so both sides are compared as log-probabilities."""
    tokenizer = tf.AutoTokenizer.from_pretrained(model)
    network = tf.AutoModelForSequenceClassification.from_pretrained(model)
    for record, post in zip(records, posts, strict=True):
        with torch.no_grad():
            expected = network(**tokenizer(post["text"], claim, return_tensors="pt")).logits[0].log_softmax(0)
        assert list(record["scores"]) == list(network.config.id2label.values())
        assert (torch.tensor(list(record["scores"].values())).log() - expected).abs().max() < 1e-3


@pytest.mark.parametrize("model", [SENTIMENT, INFERENCE, SMALL, "FacebookAI/xlm-roberta-base", "bertweet"])
def test_token_ids(model, tweets):
    if model == "bertweet":
        folder, tokenizer, limit = TINY_BERTWEET, bertweet(), 64
    else:
        folder = snapshot_download(model, allow_patterns=["*.json", "*.txt"], ignore_patterns=["*/*"])
        tokenizer, limit = tf.AutoTokenizer.from_pretrained(folder), 512
    texts = [post["text"].replace("\n", " ") if model == "bertweet" else post["text"] for post in tweets]
    ours = subprocess.check_output([ROOT / "target/release/examples/tokens", folder], input=json.dumps(texts).encode())
    assert json.loads(ours) == tokenizer(texts, truncation=True, max_length=limit)["input_ids"]


def test_bertweet_normalising(argmine, tweets):
    upstream = bertweet(normalization=True)
    raw = [post for post in tweets if "_face" not in post["text"] and post["text"].count(":") < 2]
    ours = argmine("read", "-", "--normalised=bertweet", posts=raw)
    pairs = [(record["text"], upstream.normalizeTweet(post["text"])) for record, post in zip(ours, raw, strict=True)]
    assert len(pairs) > 1000
    assert [pair for pair in pairs if pair[0] != pair[1]] == []


@pytest.mark.parametrize(("model", "claim"), [(SENTIMENT, None), (INFERENCE, "People should wear face masks.")])
def test_logits(argmine, tweets, model, claim):
    pairing = ["--claim", claim, "--role-model", "none"] if claim else []
    records = argmine("classify", "-", "--model", model, *EXACT, *pairing, posts=tweets[:60])
    assert_same_logits(records, model, tweets[:60], claim)


def test_int8_gives_the_labels_of_f32(argmine, tweets):
    f32, int8 = (
        argmine("classify", "-", "--model", SENTIMENT, "--precision", p, posts=tweets) for p in ("f32", "int8")
    )
    agreement = sum(one["label"] == other["label"] for one, other in zip(f32, int8, strict=True)) / len(tweets)
    print(f"int8 agrees with f32 on {agreement:.2%}")
    assert agreement >= 0.99


@pytest.mark.parametrize("recipe", ["fine-tune", "lora", "frozen"])
def test_a_trained_model_loads_in_transformers(argmine, tweets, tmp_path, recipe):
    labelled = [{**post, "label": str(index % 3)} for index, post in enumerate(tweets[:96])]
    argmine("train", "-", "--recipe", recipe, "--epochs", 1, "-o", tmp_path, posts=labelled)
    records = argmine("classify", "-", "--model", tmp_path, *EXACT, posts=tweets[100:120])
    assert_same_logits(records, tmp_path, tweets[100:120])
