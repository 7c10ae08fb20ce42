"""A model that labels, embeds and explains texts."""

import json
import os
from collections.abc import Iterable
from typing import Literal, TypedDict

import numpy as np
from numpy.typing import NDArray

from argmine import _core

Precision = Literal["f32", "bf16", "int8"]
Texts = Iterable[str | None]


class Word(TypedDict):
    """`text[start:end]` is the word, and `value` what it adds to the score."""

    word: str
    start: int
    end: int
    value: float


class Explanation(TypedDict):
    """The values of the words add up to `score` less `baseline`."""

    label: str
    score: float
    baseline: float
    words: list[Word]


def strings(texts: Texts) -> list[str]:
    """A missing text, which is None or a frame's NaN or NA, becomes an empty one."""
    if isinstance(texts, str) or hasattr(texts, "columns"):
        raise TypeError("give a list or a column of texts, not one string or a whole frame")
    listed: list[object] = list(texts)
    for position, text in enumerate(listed):
        if not isinstance(text, str) and str(text) not in ("None", "nan", "<NA>", "NaT"):
            raise TypeError(f"text {position} is a {type(text).__name__}, not a string")
    return [text if isinstance(text, str) else "" for text in listed]


def matrix(values: bytearray, width: int, texts: list[str]) -> NDArray[np.float32]:
    rows = np.frombuffer(values, np.float32).reshape(len(texts), width)
    rows[[not text.strip() for text in texts]] = np.nan
    return rows


class Model:
    """Made by `load`. A blank or missing text gets None for a label, and a row of NaN for numbers."""

    def __init__(self, name: str, claim: str | None, running: tuple[Precision | None, bool, int | None]) -> None:
        self._model, self._source = _core.Model(name, _core.Running(*running)), (name, claim, running)
        self.claim = claim

    def __reduce__(self) -> tuple[type["Model"], tuple[object, ...]]:
        """A pickled model is loaded again by its name."""
        return Model, self._source

    @property
    def labels(self) -> list[str]:
        """In the order of `predict_proba`'s columns. An embedding model has none."""
        return self._model.labels

    def predict(self, texts: Texts, claim: str | None = None) -> list[str | None]:
        """The likeliest label of each text."""
        labels = self.labels
        return [None if np.isnan(row[0]) else labels[row.argmax()] for row in self.predict_proba(texts, claim)]

    def predict_proba(self, texts: Texts, claim: str | None = None) -> NDArray[np.float32]:
        """A row for each text, and a column for each label."""
        given = strings(texts)
        return matrix(self._model.scores(given, claim or self.claim), len(self.labels), given)

    def embed(self, texts: Texts) -> NDArray[np.float32]:
        """A row for each text, from the model's encoder."""
        given = strings(texts)
        return matrix(*self._model.embed(given), given)

    def explain(self, texts: Texts, claim: str | None = None, samples: int = 256) -> list[Explanation]:
        """The SHAP value of each word, for each text's likeliest label."""
        return [json.loads(row) for row in self._model.explain(strings(texts), claim or self.claim, samples)]


def load(
    name: str | os.PathLike[str] | None = None,
    *,
    claim: str | None = None,
    precision: Precision | None = None,
    normalise: bool = True,
    threads: int | None = None,
) -> Model:
    """Loads a built-in model, a folder or a hub model. By default that of roles, or with a claim that of stance."""
    name = os.fspath(name or ("built-in:stance" if claim else "built-in:roles"))
    return Model(name, claim, (precision, normalise, threads))
