"""Real exports, published figures, and the built-in models on real posts."""

import pytest

EXPORTS = {
    "bluesky/bluesky-posts.feeditems.json": 13,
    "bluesky/bluesky-posts.first20.json": 20,
    "bluesky/golden_v1.jsonl": 1,
    "mastodon/public_timeline.json": 20,
    "reddit/reddit_data.zst": 1007,
    "reddit/test_submissions.json": 31,
    "twarc-csv/small_sample.csv": 4,
    "twitter-v1/normalization-payload-stream.json": 1,
    "twitter-v1/tweets.json": 3,
    "twitter-v2/flat.head15.jsonl": 15,
    "twitter-v2/payload-v2.json": 10,
    "twitter-v2/streaming_output_with_error.jsonl": 7,
    "twitter-v2/two_tweets.jsonl": 1,
    "x-graphql/raw_search.first10.ndjson": 10,
    "youtube/comment_threads_by_video_paged_1.json": 5,
}


@pytest.mark.parametrize(("file", "count"), EXPORTS.items())
def test_real_exports(argmine, shared, file, count):
    posts = argmine("read", shared / "exports" / file)
    assert len({post["id"] for post in posts}) == len(posts) == count
    assert all(post["time"] for post in posts)
    assert sum(bool(post["author"] and post["text"]) for post in posts) >= 0.9 * count
    assert not [
        post for post in posts if post["text"].startswith("RT @") or "&amp;" in post["text"] and "reddit" not in file
    ]


def test_the_figures_of_taco_s_baseline(argmine, shared):
    file = shared / "data/taco/bertweet_cv_predictions.csv"
    [scores] = argmine("evaluate", file, "--labels", "reason,statement,notification,none")
    figures = [
        round(100 * scores[name]["value"], 2) for name in ("macro_f1", "weighted_f1", "inference", "information")
    ]
    assert figures == [72.49, 73.95, 85.06, 84.20]


def test_off_topic_posts_take_no_side(argmine, shared):
    posts = argmine("read", shared / "data/fight-night/tweets.csv")[-500:]
    records = argmine("classify", "-", "--claim", "People should wear face masks.", posts=posts)
    assert sum(record["label"] == "neither" for record in records) >= 0.97 * len(posts)


def test_a_negated_claim_is_mirrored(argmine):
    claims = ["Cars should be banned from the high street.", "Cars should not be banned from the high street."]
    plain, negated = (argmine("classify", "examples/posts.csv", "--claim", claim) for claim in claims)
    mirror = {"for": "against", "against": "for"}
    assert [mirror.get(record["label"], record["label"]) for record in plain] == [record["label"] for record in negated]
    assert sum(record["label"] == "for" for record in plain) > 30


def test_roles_on_their_test_split(argmine, shared):
    posts = [post for post in argmine("read", shared / "data/roles/posts.csv") if post["split"] == "test"]
    [scores] = argmine("evaluate", "-", "--model", "built-in:roles", posts=posts)
    assert scores["macro_f1"]["value"] > 0.68 and scores["inference"]["value"] > 0.82
