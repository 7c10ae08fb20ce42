//! Which column of a table, or key of a plain JSON record, holds which field of a post.
//!
//! The names cover Brandwatch, Meltwater, Polis, 4CAT, Zeeschuimer, minet and twarc-csv, and are compared
//! as [`simple_name`] spells them.

use serde_json::{Map, Value};

use crate::simple_name;

/// Names of the text, in ranks. Two columns of the best rank are too close to choose between.
const TEXT: [&str; 3] = [
    "fulltext hitsentence rawcontent commentbody textoriginal",
    "text tweet body content message tweettext posttext commenttext messagetext tweetcontent postcontent",
    "comment post argument sentence statement response caption selftext snippet keypoint",
];
const ID: &str = "idstr id tweetid postid commentid resourceid statusid messageid argid documentid uri";
const AUTHOR: &str = "authorusername userscreenname screenname username author handle influencer authorname user authorid userid";
const TIME: &str = "createdat createdutc timestamp timestamputc unixtimestamp datetime date time created createddate \
    publishedat published postedat posted localtime";
const REPLY: &str = "replyto referencedtweetsrepliedtoid inreplytostatusidstr inreplytostatusid inreplytotweetid inreplytoid inreplyto replytostatusid totweetid parentid";
const LANGUAGE: &str = "language lang";
const REPOST: &str =
    "repost isretweet isrepost referencedtweetsretweetedid retweetedid retweetedstatusid retweet";

/// For each field, the columns that may hold it, the best first.
#[derive(Default)]
pub(super) struct Columns {
    /// All the columns, in order.
    pub names: Vec<String>,
    pub text: Vec<String>,
    pub id: Vec<String>,
    pub author: Vec<String>,
    pub time: Vec<String>,
    pub reply_to: Vec<String>,
    pub language: Vec<String>,
    pub repost: Vec<String>,
    /// The title, in a table of Reddit's posts.
    pub reddit_title: Option<Vec<String>>,
}

impl Columns {
    pub fn of(record: &Map<String, Value>) -> Self {
        let simple: Vec<_> = record.keys().map(|name| (simple_name(name), name)).collect();
        let all = |wanted: &str| -> Vec<String> {
            let named = |wanted| {
                simple.iter().filter(move |(simple, _)| simple == wanted).map(|&(_, name)| name.clone())
            };
            wanted.split_whitespace().flat_map(named).collect()
        };
        let best =
            |wanted| all(wanted).into_iter().filter(|name| !record[name].is_object()).take(1).collect();
        let holds_text = |name: &String| !record[name].is_object() && !record[name].is_array();
        let mut ranks = TEXT.iter().map(|rank| all(rank).into_iter().filter(holds_text).collect::<Vec<_>>());
        Self {
            names: record.keys().cloned().collect(),
            text: ranks.find(|names| !names.is_empty()).unwrap_or_default(),
            id: best(ID),
            author: best(AUTHOR),
            time: all(TIME),
            reply_to: best(REPLY),
            language: best(LANGUAGE),
            repost: best(REPOST),
            reddit_title: (!all("subreddit selftext").is_empty()).then(|| all("title")),
        }
    }
}

pub(super) fn is_same(name: &str, other: &str) -> bool {
    let simple = simple_name(name);
    if simple.is_empty() { name.trim() == other.trim() } else { simple == simple_name(other) }
}

pub(super) fn may_be_text(name: &str) -> bool {
    // A header is a name. A post such as "Text!" is not.
    let plain = name.len() < 40 && !name.contains(['!', '?', '#', '@', ',', ';', '|', '\t']);
    plain && is_among(&TEXT, name)
}

pub(super) fn is_clearly_text(name: &str) -> bool {
    is_among(&TEXT[..2], name)
}

pub(super) fn is_usual(name: &str) -> bool {
    is_clearly_text(name) || is_among(&[ID, AUTHOR, TIME, LANGUAGE, "label topic claim"], name)
}

fn is_among(lists: &[&str], name: &str) -> bool {
    let name = simple_name(name);
    lists.iter().flat_map(|list| list.split_whitespace()).any(|usual| usual == name)
}

/// The message for a column that is not among `names`.
pub(super) fn missing(field: &str, asked: Option<&str>, names: &[impl AsRef<str>]) -> String {
    if names.is_empty() || asked.is_none() && names.iter().any(|name| is_clearly_text(name.as_ref())) {
        return "no text is where a post has it; save a record for each post (in pandas, orient=\"records\"), or give a path with --text-column".into();
    }
    let shown =
        names.iter().take(60).map(|name| format!("`{}`", name.as_ref().chars().take(40).collect::<String>()));
    let names = shown.collect::<Vec<_>>().join(", ");
    match asked {
        Some(asked) => format!("there is no column `{asked}` for --{field}-column; the columns are {names}"),
        None => format!(
            "no column is named like a post's {field}; the columns are {names}; choose one with --{field}-column"
        ),
    }
}
