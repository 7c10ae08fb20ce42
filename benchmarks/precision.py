"""What int8 costs in accuracy: a classifier's macro-F1 in it and in f32, and how alike its mean-pooled vectors are.

usage: python benchmarks/precision.py MODEL POSTS [FLAGS FOR EVALUATE]
"""

import math
import sys

from common import argmine

VECTORS = 200


def cosine(one: list[float], other: list[float]) -> float:
    return sum(a * b for a, b in zip(one, other, strict=True)) / math.hypot(*one) / math.hypot(*other)


if __name__ == "__main__":
    model, file, *flags = sys.argv[1:]
    posts, vectors = argmine("read", file)[:VECTORS], []
    for precision in ("f32", "int8"):
        running = ("--model", model, "--precision", precision)
        (scores, *_) = argmine("evaluate", file, *running, *flags)
        print(f"{precision}: macro-F1 {100 * scores['macro_f1']['value']:.2f}")
        vectors.append([row["embedding"] for row in argmine("embed", "-", *running, "--pooling", "mean", posts=posts)])
    cosines = list(map(cosine, *vectors))
    print(f"Cosine of {len(cosines)} vectors: mean {sum(cosines) / len(cosines):.4f}, least {min(cosines):.4f}")
