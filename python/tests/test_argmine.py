import json
import os
import pickle
import signal
import threading

import argmine
import numpy as np
import pandas as pd
import polars as pl
import pytest
from argmine.sklearn import Classifier
from conftest import CLAIM, LABELS, POSTS, ROOT, TINY, run
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC


def test_it_is_the_installed_wheel():
    assert not os.path.realpath(argmine.__file__).startswith(str(ROOT))
    assert run("--version").stdout == f"argmine {argmine.__version__}\n"


def test_the_default_model_answers_as_the_command_does():
    texts, model = pd.read_csv(POSTS)["text"], argmine.load()
    records = [json.loads(line) for line in run("classify", POSTS).stdout.splitlines()]
    assert model.predict(texts) == [record["label"] for record in records]
    assert model.predict_proba(texts[:1])[0].tolist() == pytest.approx(list(records[0]["scores"].values()))
    vectors = model.embed([texts[0], None])
    assert vectors.shape == (2, 384) and np.isfinite(vectors[0]).all() and np.isnan(vectors[1]).all()
    assert model.predict([]) == [] and model.embed([]).shape == (0, 384)


def test_explanations_point_into_the_text(models):
    text = "Naïve 😢 drivers hate the ban, it ruins shops"
    [why] = argmine.load(models["model"], claim=CLAIM).explain([text])
    assert [text[word["start"] : word["end"]] for word in why["words"]] == text.replace(",", "").split()
    assert sum(word["value"] for word in why["words"]) == pytest.approx(why["score"] - why["baseline"], abs=1e-5)


def test_errors_are_exceptions(models):
    with pytest.raises(argmine.ArgmineError, match="no such folder"):
        argmine.load("./no/such/model")
    with pytest.raises(argmine.ArgmineError, match="give claim="):
        argmine.load(models["model"]).predict(["text"])
    with pytest.raises(TypeError, match="not one string"):
        argmine.load(TINY).predict("text")
    with pytest.raises(argmine.ArgmineError, match="absent.csv"):
        argmine.mine("absent.csv", **models)


def test_mining_takes_paths_lists_and_frames(models, tmp_path):
    expected = argmine.mine(POSTS, CLAIM, by="area", output=tmp_path / "out", **models)
    assert expected.summary == json.loads((tmp_path / "out/summary.json").read_text())
    frame = pd.read_csv(POSTS, parse_dates=["time"])
    for posts in (frame, pl.read_csv(POSTS, try_parse_dates=True), pl.read_csv(POSTS).to_dicts()):
        assert argmine.mine(posts, CLAIM, by="area", **models).summary["claims"] == expected.summary["claims"]
    listed = argmine.mine(frame["text"].tolist(), [CLAIM], **models)
    assert [post["stance"] for post in listed.posts] == [post["stance"] for post in expected.posts]
    assert expected._repr_html_().startswith("<iframe sandbox") and "&lt;h2&gt;" in expected._repr_html_()


def test_other_threads_run_and_ctrl_c_ends_a_call():
    model = argmine.load()
    # A background job starts with Ctrl-C ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer's thread needs the GIL, and the call would take hours.
    threading.Timer(1.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        model.predict(["The air is making our children ill. " * 60] * 100_000)
    assert model.predict(["Hello"]) == ["none"]


def test_the_estimator_scores_as_scikit_learn_s_own():
    frame = pd.read_csv(LABELS)
    ours = Classifier("svm", settings={"tweet_features": False})
    scores = [
        cross_val_score(model, frame["text"], frame["role"], cv=3)
        for model in (ours, make_pipeline(TfidfVectorizer(), LinearSVC()))
    ]
    assert scores[0].mean() == pytest.approx(scores[1].mean(), abs=0.03)


def test_the_estimator_searches_and_pickles():
    texts, numbers = [f"{word} {post}" for post in range(20) for word in ("shops", "buses")], [10, 2] * 20
    search = GridSearchCV(Classifier(base=TINY, epochs=30), {"learning_rate": np.array([1e-9, 1e-2])}, cv=2, n_jobs=2)
    model = pickle.loads(pickle.dumps(search.fit(texts, numbers).best_estimator_))
    assert model.learning_rate == 1e-2 and model.predict(["shops 3", "buses 3"]).tolist() == [10, 2]
