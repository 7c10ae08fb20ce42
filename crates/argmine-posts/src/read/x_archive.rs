//! The files of an X account's archive that complete its tweets.

use std::collections::HashMap;

use serde_json::Value;

use super::path::{get, has};
use super::time;
use crate::{Post, cell_text};

/// What an X archive keeps in files beside its tweets.
#[derive(Default)]
pub(super) struct Archive {
    author: Option<String>,
    /// The whole texts of long posts, by the second at which they were posted.
    long_posts: HashMap<i64, String>,
}

impl Archive {
    /// Keeps the record if it is of one of those files.
    pub fn absorb(&mut self, record: &Value) -> bool {
        if let Some(name) = get(record, "account.username").filter(|_| has(record, "account.accountId")) {
            self.author = Some(cell_text(name));
        } else if let Some(note) = record.get("noteTweet") {
            let time = time::parse(&cell_text(&note["createdAt"]), None).settle(None);
            self.long_posts.extend(time.map(|time| (time.as_second(), cell_text(&note["core"]["text"]))));
        } else {
            return false;
        }
        true
    }

    pub fn complete(&self, post: &mut Post) {
        if post.author.is_some() {
            return;
        }
        post.author.clone_from(&self.author);
        let second = post.time.map_or(0, |time| time.as_second());
        // The two files may differ by a second, so the opening word must agree too.
        let opening = post.text.split_whitespace().find(|word| !word.starts_with('@')).unwrap_or("…");
        let mut near = [0, -1, 1].into_iter().filter_map(|shift| self.long_posts.get(&(second + shift)));
        if let Some(whole) = near.find(|whole| whole.contains(opening)) {
            post.text.clone_from(whole);
        }
    }
}
