"""Real Spark, with two executor processes on this machine."""

import json
import os
import sys
from pathlib import Path

import argmine
import argmine.spark
import pandas as pd
import psutil
import pyspark
import pytest
from conftest import CLAIM, POSTS, TINY, run
from pyspark.sql import SparkSession


@pytest.fixture(scope="module")
def frame():
    os.environ.update(
        SPARK_HOME=str(Path(pyspark.__file__).parent), PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1"
    )
    builder = SparkSession.builder.master("local-cluster[2,1,1024]").config("spark.ui.enabled", False)
    spark = builder.config("spark.sql.execution.arrow.maxRecordsPerBatch", 16).getOrCreate()
    rows = pd.read_csv(POSTS, dtype=str, keep_default_na=False)
    yield spark.createDataFrame(spark.sparkContext.parallelize(rows.to_numpy().tolist(), 6), list(rows))
    spark.stop()


def test_labels_and_vectors_are_those_of_one_process(frame):
    rows = argmine.spark.embed(argmine.spark.classify(frame, TINY, claim=CLAIM), TINY).collect()
    model, texts = argmine.load(TINY, claim=CLAIM), [row.text for row in rows]
    assert len(rows) == 240 and [row.prediction for row in rows] == model.predict(texts)
    assert list(rows[0].scores[label] for label in model.labels) == model.predict_proba(texts)[0].tolist()
    assert [row.embedding for row in rows if row.text] == model.embed(filter(None, texts)).tolist()


def test_mine_finishes_from_the_answers_though_an_executor_is_killed(frame, models, tmp_path):
    killed = tmp_path / "killed"

    def kill_an_executor_once(batches):
        for batch in batches:
            if "100" in batch.column("id").to_pylist() and not killed.exists():
                killed.touch()
                next(parent for parent in psutil.Process().parents() if parent.name() == "java").kill()
            yield batch

    answered = argmine.spark.annotate(frame, CLAIM, **models)
    answered.mapInArrow(kill_an_executor_once, answered.schema).write.parquet(str(tmp_path / "answers"))
    flags = ["--claim", CLAIM, "--model", models["model"], "--role-model", models["role_model"], "--reason-model", TINY]
    messages = run("mine", tmp_path / "answers", *flags, "-o", tmp_path / "spark").stderr
    run("mine", POSTS, *flags, "-o", tmp_path / "alone")
    assert killed.exists() and messages.count(": 0 texts to do") == messages.count("texts to do") == 4
    for file in ("summary.json", "posts.jsonl"):
        assert (tmp_path / "spark" / file).read_text() == (tmp_path / "alone" / file).read_text()
    assert json.loads((tmp_path / "spark/summary.json").read_text())["claims"][0]["for"]["reasons"]
    with pytest.raises(argmine.ArgmineError, match="from other models"):
        argmine.mine(tmp_path / "answers", CLAIM, **{**models, "model": TINY})
