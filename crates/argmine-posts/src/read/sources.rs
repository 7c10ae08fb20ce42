//! Where each platform keeps the fields of a post.

use serde_json::Value;

use super::columns::Columns;
use super::html;
use super::path::{Paths, first, get, has};
use super::x_archive::Archive;
use crate::{Post, cell_text};

/// One platform's records. For each field, the first path that leads somewhere wins.
pub(super) struct Source {
    /// A record is of this source if it has all the paths of one of these, separated by spaces.
    signs: Paths,
    /// Where a repost keeps the post that it passes on, whose text is the whole one.
    pub original: Paths,
    pub text: Paths,
    pub id: Paths,
    pub author: Paths,
    pub time: Paths,
    pub reply_to: Paths,
    pub language: Paths,
    pub repost: Paths,
    /// What paths cannot say.
    pub finish: fn(&Value, &mut Post, &Archive),
}

const SOURCE: Source = Source {
    signs: &[],
    original: &[],
    text: &[],
    id: &["id"],
    author: &[],
    time: &["created_at"],
    reply_to: &[],
    language: &["lang"],
    repost: &[],
    finish: |_, post, _| decode_entities(post),
};

const X_GRAPHQL: Source = Source {
    signs: &["rest_id legacy.full_text"],
    original: &["legacy.retweeted_status_result.result.tweet", "legacy.retweeted_status_result.result"],
    text: &["note_tweet.note_tweet_results.result.text", "legacy.full_text"],
    id: &["rest_id"],
    author: &["core.user_results.result.core.screen_name", "core.user_results.result.legacy.screen_name"],
    time: &["legacy.created_at"],
    reply_to: &["legacy.in_reply_to_status_id_str"],
    language: &["legacy.lang"],
    ..SOURCE
};

const SNSCRAPE: Source = Source {
    signs: &["rawContent user.username", "renderedContent user.username"],
    original: &["retweetedTweet"],
    text: &["rawContent", "content"],
    author: &["user.username"],
    time: &["date"],
    reply_to: &["inReplyToTweetId"],
    ..SOURCE
};

/// The API v1.1, and an account's archive.
const X_V1: Source = Source {
    signs: &["id_str full_text", "id_str text"],
    original: &["retweeted_status"],
    text: &["extended_tweet.full_text", "full_text", "text"],
    id: &["id_str"],
    author: &["user.screen_name"],
    reply_to: &["in_reply_to_status_id_str"],
    finish: |_, post, archive| {
        decode_entities(post);
        archive.complete(post);
    },
    ..SOURCE
};

const X_V2: Source = Source {
    signs: &[
        "text edit_history_tweet_ids.0",
        "text referenced_tweets.0",
        "text author.username",
        "text __twarc",
        "text __page",
    ],
    original: &["referenced_tweets.type=retweeted"],
    text: &["note_tweet.text", "text"],
    author: &["author.username", "author_id"],
    reply_to: &["referenced_tweets.type=replied_to.id"],
    ..SOURCE
};

const BLUESKY: Source = Source {
    signs: &["uri record.text", "uri value.text"],
    text: &["record.text", "value.text"],
    id: &["uri"],
    author: &["author.handle", "did", "author.did"],
    time: &["record.createdAt", "value.createdAt"],
    reply_to: &["record.reply.parent.uri", "value.reply.parent.uri"],
    language: &["record.langs.0", "value.langs.0"],
    repost: &["reason.by"],
    finish: |record, post, _| expand_links(first(record, &["record.facets", "value.facets"]), &mut post.text),
    ..SOURCE
};

const MASTODON: Source = Source {
    signs: &["content account.acct", "content visibility uri"],
    original: &["reblog"],
    text: &["content"],
    author: &["account.acct"],
    reply_to: &["in_reply_to_id"],
    language: &["language", "reblog.language"],
    finish: |_, post, _| post.text = html::to_text(&post.text),
    ..SOURCE
};

const REDDIT: Source = Source {
    signs: &["body parent_id link_id", "body subreddit", "title selftext"],
    text: &["body", "selftext"],
    author: &["author"],
    time: &["created_utc", "created"],
    reply_to: &["parent_id"],
    repost: &["crosspost_parent"],
    finish: |record, post, _| {
        reddit(record.get("title"), post);
        decode_entities(post);
    },
    ..SOURCE
};

const YOUTUBE: Source = Source {
    signs: &["snippet.textOriginal", "snippet.textDisplay"],
    text: &["snippet.textOriginal", "snippet.textDisplay"],
    author: &["snippet.authorDisplayName"],
    time: &["snippet.publishedAt"],
    reply_to: &["snippet.parentId"],
    finish: |record, post, _| {
        if get(record, "snippet.textOriginal").is_none() {
            post.text = html::to_text(&post.text);
        }
    },
    ..SOURCE
};

const SOURCES: [Source; 8] = [X_GRAPHQL, SNSCRAPE, X_V1, X_V2, BLUESKY, MASTODON, REDDIT, YOUTUBE];

pub(super) fn recognise(record: &Value) -> Option<&'static Source> {
    SOURCES.iter().find(|source| source.signs.iter().any(|sign| has(record, sign)))
}

fn decode_entities(post: &mut Post) {
    post.text = html_escape::decode_html_entities(&post.text).into_owned();
}

/// Bluesky shows a link shortened, and keeps the whole one in a facet.
fn expand_links(facets: Option<&Value>, text: &mut String) {
    let link = |facet: &Value| {
        let uri = facet["features"].as_array()?.iter().find_map(|feature| feature["uri"].as_str())?;
        let end = |name: &str| facet["index"][name].as_u64().map(|at| at as usize);
        Some((end("byteStart")?, end("byteEnd")?, uri.to_owned()))
    };
    let mut links: Vec<_> = facets.and_then(Value::as_array).into_iter().flatten().filter_map(link).collect();
    links.sort();
    let mut limit = text.len();
    for (start, end, uri) in links.into_iter().rev() {
        let Some(shown) = text.get(start..end).filter(|_| end <= limit) else { continue };
        // Words that carry a link stay.
        let is_address = shown.contains('.') && !shown.contains(' ');
        text.replace_range(start..end, &if is_address { uri } else { format!("{shown} {uri}") });
        limit = start;
    }
}

fn reddit(title: Option<&Value>, post: &mut Post) {
    let is_gone = |text: &str| ["[deleted]", "[removed]", "[deleted by user]"].contains(&text.trim());
    let title = title.map(cell_text).unwrap_or_default();
    let parts = [title.as_str(), post.text.as_str()];
    post.text =
        parts.into_iter().filter(|part| !part.is_empty() && !is_gone(part)).collect::<Vec<_>>().join("\n\n");
    post.author.take_if(|author| is_gone(author));
    // A parent is named by its kind and id, and a post by its id alone.
    if let Some(parent) =
        post.reply_to.as_mut().filter(|parent| parent.starts_with("t1_") || parent.starts_with("t3_"))
    {
        parent.drain(..3);
    }
}

/// Mends a row from a tool that flattens a platform's posts to a table.
pub(super) fn finish_row(row: &Value, columns: &Columns, post: &mut Post) {
    if has(row, "author.username conversation_id") {
        // twarc-csv writes a line break as backslash-n; its first versions wrote the text as JSON.
        post.text = serde_json::from_str(&post.text).unwrap_or_else(|_| post.text.replace("\\n", "\n"));
        decode_entities(post);
        let references = row["referenced_tweets"].as_str().and_then(|json| serde_json::from_str(json).ok());
        let references: Value = references.unwrap_or_default();
        post.repost |= row["type"] == "retweeted" || get(&references, "type=retweeted").is_some();
        post.reply_to = post.reply_to.take().or(get(&references, "type=replied_to.id").map(cell_text));
    } else if let Some(title) = &columns.reddit_title {
        reddit(first(row, title), post);
    } else if has(row, "id_str") {
        // The API v1.1, flattened by pandas.
        let whole = [
            "retweeted_status.extended_tweet.full_text",
            "retweeted_status.full_text",
            "retweeted_status.text",
            "extended_tweet.full_text",
        ];
        post.text = first(row, &whole).map_or(post.text.clone(), cell_text);
        decode_entities(post);
    } else if has(row, "thread_id body is_retweet")
        && ["yes", "true", "True"].contains(&&*cell_text(&row["is_reply"]))
    {
        // 4CAT knows only the first post of a thread.
        post.reply_to =
            post.reply_to.take().or(Some(cell_text(&row["thread_id"])).filter(|thread| *thread != post.id));
    }
    post.repost |= row["Engagement Type"] == "RETWEET";
}
