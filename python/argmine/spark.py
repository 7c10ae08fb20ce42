"""argmine's models on a PySpark DataFrame. Needs `argmine[spark]`, on every worker too.

Each function adds columns by Arrow batches. A worker process loads each model once, and gives it as many threads as a
task has cores. A model's folder must be at the same path on every worker.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import DataFrame
from pyspark.sql.types import ArrayType, DataType, FloatType, MapType, StringType, StructField, StructType

from argmine import _core
from argmine._debate import Name, settings
from argmine._model import Model, load, strings


def _threads() -> int:
    context = TaskContext.get()
    return int(context.cpus()) if context else 1


@cache
def _model(name: str | None, claim: str | None) -> Model:
    return load(name, claim=claim, threads=_threads())


@cache
def _answerer(chosen: str) -> _core.Answerer:
    return _core.Answerer(chosen, _core.Running(None, True, _threads()))


def _adding(
    frame: DataFrame, text: str, columns: dict[str, DataType], work: Callable[[list[str]], list[Any]]
) -> DataFrame:
    """`work` gives an Arrow array for each of the new `columns`."""
    if text not in frame.columns or set(columns) & set(frame.columns):
        raise ValueError(f"the frame must have a column `{text}` and none of {list(columns)}; it has {frame.columns}")

    def extend(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            added = work(strings(batch.column(text).to_pylist()))
            yield pa.RecordBatch.from_arrays([*batch.columns, *added], [*batch.schema.names, *columns])

    return frame.mapInArrow(extend, StructType([*frame.schema, *(StructField(*column) for column in columns.items())]))


def classify(
    frame: DataFrame, model: Name | None = None, *, claim: str | None = None, text_column: str = "text"
) -> DataFrame:
    """Adds `prediction`, and `scores`, a map from each label to its probability."""
    name = os.fspath(model) if model else None

    def work(texts: list[str]) -> list[Any]:
        labels, rows = _model(name, claim).labels, _model(name, claim).predict_proba(texts)
        scores = [None if np.isnan(row[0]) else list(zip(labels, row.tolist(), strict=True)) for row in rows]
        best = [pairs and max(pairs, key=lambda pair: pair[1])[0] for pairs in scores]
        return [pa.array(best, pa.string()), pa.array(scores, pa.map_(pa.string(), pa.float32()))]

    return _adding(frame, text_column, {"prediction": StringType(), "scores": MapType(StringType(), FloatType())}, work)


def embed(frame: DataFrame, model: Name = "built-in:reasons", *, text_column: str = "text") -> DataFrame:
    """Adds `embedding`."""
    name = os.fspath(model)

    def work(texts: list[str]) -> list[Any]:
        rows = _model(name, None).embed(texts)
        return [pa.array([None if np.isnan(row[0]) else row for row in rows], pa.list_(pa.float32()))]

    return _adding(frame, text_column, {"embedding": ArrayType(FloatType())}, work)


def annotate(
    frame: DataFrame,
    claim: str | Iterable[str] | None = None,
    *,
    text_column: str = "text",
    model: Name | None = None,
    role_model: Name | None = None,
    reason_model: Name | None = None,
) -> DataFrame:
    """Classifies and embeds all that `mine` would, into a column `argmine_answers`.

    Write the result as Parquet or JSON. `mine`, given that with the same claims and models, only groups and counts.
    """
    chosen = settings(claim, stance_model=model, role_model=role_model, reason_model=reason_model)

    def work(texts: list[str]) -> list[Any]:
        return [pa.array(_answerer(chosen).answer(texts), pa.string())]

    return _adding(frame, text_column, {_core.ANSWERS_COLUMN: StringType()}, work)
