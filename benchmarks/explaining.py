"""Times `argmine explain` beside Python's shap, and measures each against exact Shapley values.

usage: python benchmarks/explaining.py POSTS MODEL_FOLDER

Both delete words, from posts of 12 plain words, and may try 256 versions of a post. shap's times leave out loading.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import shap
import torch
import transformers as tf
from common import argmine

POSTS, WORDS, SAMPLES = 8, 12, 256
MODEL = sys.argv[2]

plain = ([word for word in post["text"].split() if word.isalpha()] for post in argmine("read", sys.argv[1]))
posts = [words[:WORDS] for words in plain if len(words) >= WORDS][:POSTS]
tokenizer = tf.AutoTokenizer.from_pretrained(MODEL)
network = tf.AutoModelForSequenceClassification.from_pretrained(MODEL)


def ours(*flags: object) -> Any:
    label = network.config.id2label[0]
    records = argmine(
        "explain", "-", "--model", MODEL, "--label", label, *flags, posts=({"text": " ".join(p)} for p in posts)
    )
    return np.array([[word["value"] for word in record["words"]] for record in records])


def scores(texts: list[str]) -> Any:
    with torch.inference_mode():
        return network(**tokenizer(list(texts), padding=True, return_tensors="pt")).logits.softmax(1)[:, 0].numpy()


def kernel(words: list[str]) -> Any:
    explainer = shap.KernelExplainer(
        lambda kept: scores([" ".join(np.array(words)[row > 0]) for row in kept]), np.zeros((1, WORDS))
    )
    return explainer.shap_values(np.ones(WORDS), nsamples=SAMPLES, l1_reg=False, silent=True)


def partition(words: list[str]) -> Any:
    explainer = shap.Explainer(
        lambda texts: scores([text.replace("...", " ") for text in texts]), shap.maskers.Text(r"\W+", mask_token="...")
    )
    return explainer([" ".join(words)], max_evals=SAMPLES, batch_size=64, silent=True).values[0]


np.random.seed(0)
exact = ours("--samples", 2**WORDS, "--precision", "f32")
partition(posts[0])
explainers: dict[str, Callable[[], Any]] = {
    "argmine, int8": ours,
    "argmine, f32": lambda: ours("--precision", "f32"),
    "shap, Kernel": lambda: np.array([kernel(words) for words in posts]),
    "shap, Partition (its default for text)": lambda: np.array([partition(words) for words in posts]),
}
for name, explain in explainers.items():
    start = time.monotonic()
    errors = 100 * np.abs(explain() - exact)
    seconds = (time.monotonic() - start) / POSTS
    print(f"{name:40} {seconds:5.2f} s a post; error in points: mean {errors.mean():.2f}, most {errors.max():.2f}")
