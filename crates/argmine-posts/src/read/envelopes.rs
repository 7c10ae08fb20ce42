//! Records that are not posts themselves: pages, threads and events that hold posts, and notices that hold none.

use serde_json::{Value, json};

use super::path::{Paths, first, get, has};

/// Records that hold others: a path that shows it, then the paths of what they hold.
const CONTAINERS: [(&str, Paths); 10] = [
    ("snippet.topLevelComment", &["snippet.topLevelComment", "replies.comments"]),
    ("descendants.0", &["ancestors", "descendants"]),
    ("ancestors.0", &["ancestors"]),
    ("data.children", &["data.children"]),
    ("tweet.id_str", &["tweet"]),
    ("tweet.rest_id", &["tweet"]),
    ("data.rest_id", &["data"]),
    ("data.tweet.rest_id", &["data.tweet"]),
    ("data.subreddit", &["data"]),
    ("thread.post", &["thread"]),
];
/// Keys under which an API's page, or a user's own file, lists its records.
const LISTS: Paths =
    &["data", "items", "statuses", "feed", "posts", "tweets", "comments", "records", "results", "messages"];

/// Records that sit among posts and are none: what they have, and what they are called in the totals.
const OTHERS: [(&str, &str); 11] = [
    ("action id reason", "compliance events"),
    ("delete.status", "compliance events"),
    ("limit.track", "API notices"),
    ("errors.0", "API notices"),
    ("meta.result_count", "API notices"),
    ("did kind", "Bluesky events other than a new post"),
    ("did commit", "Bluesky events other than a new post"),
    ("payload.did", "Bluesky events other than a new post"),
    ("uri value", "Bluesky events other than a new post"),
    ("kind data.count", "Reddit links to more comments"),
    ("dmConversation", "private messages"),
];

/// What a record that is no post is, if that is known.
pub(super) fn other_kind(record: &Value) -> Option<&'static str> {
    OTHERS.iter().find(|(sign, _)| has(record, sign)).map(|&(_, kind)| kind)
}

/// Whether a record lists others, so that a `message` beside them is the API's and not a post.
pub(super) fn is_page(record: &Value) -> bool {
    LISTS.iter().any(|&key| key != "comments" && record[key][0].is_object())
}

/// The records inside a page, thread or envelope.
pub(super) fn unwrap(record: &Value) -> Option<Vec<Value>> {
    if let Some(post) = jetstream(record) {
        return Some(vec![post]);
    }
    if has(record, "post.record") {
        let mut post = record["post"].clone();
        post["reason"] = record["reason"].clone();
        return Some([post].into_iter().chain(items(&record["replies"])).collect());
    }
    if let Some((_, paths)) = CONTAINERS.iter().find(|(sign, _)| has(record, sign)) {
        return Some(paths.iter().filter_map(|path| get(record, path)).flat_map(items).collect());
    }
    if has(record, "data.text data.id") || has(record, "data.0.text data.0.id") {
        return Some(
            items(&record["data"]).into_iter().map(|tweet| hydrate(tweet, &record["includes"])).collect(),
        );
    }
    LISTS.iter().map(|key| &record[key]).find(|list| list.is_array()).map(items)
}

fn items(value: &Value) -> Vec<Value> {
    match value {
        Value::Array(items) => items.clone(),
        Value::Null => Vec::new(),
        one => vec![one.clone()],
    }
}

/// Gives a tweet of the API v2 what its page keeps apart: its author, and the tweets that it refers to.
fn hydrate(mut tweet: Value, includes: &Value) -> Value {
    let included = |kind: &str, id: &Value| includes[kind].as_array()?.iter().find(|item| item["id"] == *id);
    let Some(fields) = tweet.as_object_mut() else { return tweet };
    if let Some(author) = fields.get("author_id").and_then(|id| included("users", id)) {
        fields.insert("author".into(), author.clone());
    }
    for reference in fields.get_mut("referenced_tweets").and_then(Value::as_array_mut).into_iter().flatten() {
        let whole = included("tweets", &reference["id"]).and_then(Value::as_object);
        if let (Some(whole), Some(reference)) = (whole, reference.as_object_mut()) {
            reference.extend(whole.clone());
        }
    }
    if !includes.is_null() || fields.contains_key("author_id") {
        fields.insert("__page".into(), true.into());
    }
    tweet
}

/// A new post in Bluesky's Jetstream, in the shape that its other APIs give.
fn jetstream(event: &Value) -> Option<Value> {
    let commit = first(event, &["commit", "payload.commit", "payload"])?;
    let did = first(event, &["did", "payload.did"])?.as_str()?;
    let is_new_post = commit["collection"] == "app.bsky.feed.post" && commit["operation"] == "create";
    let uri = format!("at://{did}/app.bsky.feed.post/{}", commit["rkey"].as_str()?);
    is_new_post.then(|| json!({ "uri": uri, "did": did, "record": commit["record"] }))
}
