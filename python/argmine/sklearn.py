"""An estimator for scikit-learn. Needs `argmine[sklearn]`."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from argmine import _core
from argmine._model import Model, Precision, Texts, load, strings


class Classifier(ClassifierMixin, BaseEstimator):
    """Trains any of argmine's recipes on texts. `settings` changes the recipe's keys, as `--set` does."""

    def __init__(
        self,
        recipe: str = "fine-tune",
        *,
        base: str | os.PathLike[str] | None = None,
        claim: str | None = None,
        epochs: int | None = None,
        learning_rate: float | None = None,
        seed: int | None = None,
        settings: dict[str, Any] | None = None,
        precision: Precision | None = None,
        threads: int | None = None,
    ) -> None:
        self.recipe = recipe
        self.base = base
        self.claim = claim
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.seed = seed
        self.settings = settings
        self.precision = precision
        self.threads = threads

    def fit(self, X: Texts, y: Any) -> "Classifier":
        self.classes_ = np.unique(np.asarray(y))
        posts = [(text, str(label)) for text, label in zip(strings(X), np.asarray(y), strict=True) if text.strip()]
        own = {"base": self.base, "epochs": self.epochs, "learning_rate": self.learning_rate, "seed": self.seed}
        changes = {key: value for key, value in own.items() if value is not None} | (self.settings or {})
        # A search over NumPy's numbers gives those, and a base may be a path.
        plain = json.dumps(changes, default=lambda value: value.item() if hasattr(value, "item") else os.fspath(value))
        self._folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        _core.train(
            posts, self.claim, self.recipe, plain, self._folder.name, _core.Running(self.precision, True, self.threads)
        )
        self._load()
        if sorted(self.model_.labels) != sorted(map(str, self.classes_)):
            raise ValueError("each class needs a post with text, and must differ from the others in more than case")
        return self

    def _load(self) -> None:
        self.model_: Model = load(self._folder.name, claim=self.claim, precision=self.precision, threads=self.threads)

    def predict_proba(self, X: Texts) -> NDArray[np.float32]:
        check_is_fitted(self)
        columns = [self.model_.labels.index(str(name)) for name in self.classes_]
        # Every row needs an answer here, so a blank text is read as a full stop.
        return self.model_.predict_proba([text if text.strip() else "." for text in strings(X)])[:, columns]

    def predict(self, X: Texts) -> NDArray[Any]:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name not in ("model_", "_folder")}
        if hasattr(self, "model_"):
            folder = Path(self._folder.name)
            files = (path for path in folder.rglob("*") if path.is_file())
            state["files"] = {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = {name: value for name, value in state.items() if name != "files"}
        if "files" in state:
            self._folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
            for name, content in state["files"].items():
                path = Path(self._folder.name, name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
            self._load()
