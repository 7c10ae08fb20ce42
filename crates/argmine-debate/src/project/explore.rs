//! Finding and showing a project's posts and reasons.

use argmine_learn::{Error, Result, Role, Stance};
use argmine_posts::mask_people;
use jiff::civil::Date;
use jiff::tz::Offset;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Project;
use crate::mine::Question;

const PAGE: usize = 50;

/// Which analysed posts are wanted. Copies of a text are listed once.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Search {
    /// The claim, by its position.
    pub claim: usize,
    /// Words that must all occur, in any case.
    pub words: String,
    /// The stance.
    pub side: Option<Stance>,
    /// The reason, by its number.
    pub reason: Option<usize>,
    /// The role.
    pub role: Option<Role>,
    /// The first day, in UTC.
    pub from: Option<Date>,
    /// The last day.
    pub until: Option<Date>,
    /// The texts to pass over.
    pub offset: usize,
}

impl Project {
    pub(super) fn question(&self, claim: usize) -> Result<&Question> {
        self.debate
            .questions
            .get(claim)
            .ok_or_else(|| Error::Invalid(format!("this folder has no claim {}", claim + 1)))
    }

    /// Whether handles, links and authors are hidden, as they are in the report.
    pub fn hides_people(&self) -> bool {
        !self.debate.settings.show_people
    }

    /// A text as the report would show it.
    pub fn shown(&self, text: &str) -> String {
        if self.hides_people() { mask_people(text) } else { text.into() }
    }

    /// A post and the one that it answers, with nothing that a model said.
    pub fn plain(&self, post: usize) -> Result<Value> {
        let own = self.post(post)?;
        let parent = own
            .reply_to
            .as_ref()
            .and_then(|id| self.debate.corpus.posts.iter().find(|other| other.id == *id));
        Ok(json!({
            "post": post,
            "text": self.shown(&own.text),
            "time": own.time,
            "author": own.author.as_ref().filter(|_| !self.hides_people()),
            "is_reply": own.reply_to.is_some(),
            "parent": parent.map(|parent| self.shown(&parent.text)),
        }))
    }

    /// One page of the posts that match, and the number of all.
    pub fn search(&self, search: &Search) -> Result<Value> {
        let (corpus, question, words) =
            (&self.debate.corpus, self.question(search.claim)?, search.words.to_lowercase());
        let text_matches = |text: usize| {
            let verdict = &question.verdicts[text];
            search.side.is_none_or(|side| verdict.stance == Some(side))
                && search.reason.is_none_or(|reason| verdict.reason.0 == Some(reason))
                && search.role.is_none_or(|role| self.debate.roles[text].is_some_and(|(own, _)| own == role))
                && (words.is_empty() || {
                    let has_all = |text: &str| words.split_whitespace().all(|word| text.contains(word));
                    has_all(&corpus.text(text).to_lowercase())
                        && has_all(&self.shown(corpus.text(text)).to_lowercase())
                })
        };
        let is_in_time = |post: usize| {
            let day = corpus.posts[post].time.map(|time| Offset::UTC.to_datetime(time).date());
            search.from.is_none_or(|from| day >= Some(from))
                && search.until.is_none_or(|until| day.is_some_and(|day| day <= until))
        };
        let (mut copies, mut firsts) = (vec![0; corpus.firsts.len()], Vec::new());
        for post in corpus
            .analysed_posts()
            .into_iter()
            .filter(|&post| is_in_time(post) && text_matches(corpus.text_of[post]))
        {
            copies[corpus.text_of[post]] += 1;
            firsts.extend((copies[corpus.text_of[post]] == 1).then_some(post));
        }
        let row = |&post: &usize| {
            let (text, mut row) = (corpus.text_of[post], self.plain(post)?);
            let verdict = &question.verdicts[text];
            row["copies"] = json!(copies[text]);
            row["role"] = json!(self.debate.roles[text].map(|(role, _)| role));
            row["stance"] = json!(verdict.stance);
            row["score"] = json!(verdict.stance.map(|stance| verdict.scores[stance as usize]));
            row["screened"] = json!(verdict.screened);
            row["reason"] = json!(verdict.reason.0.map(|reason| self.shown(&question.reasons[reason])));
            Ok(row)
        };
        let rows = firsts.iter().skip(search.offset).take(PAGE).map(row).collect::<Result<Vec<_>>>()?;
        Ok(json!({ "posts": copies.iter().sum::<usize>(), "texts": firsts.len(), "rows": rows }))
    }

    /// The reasons of a claim, the commonest first.
    pub fn reasons(&self, claim: usize) -> Result<Vec<Value>> {
        let question = self.question(claim)?;
        let mut found = vec![(0, None); question.reasons.len()];
        for verdict in self.debate.corpus.text_of.iter().map(|&text| &question.verdicts[text]) {
            verdict
                .reason
                .0
                .into_iter()
                .for_each(|reason| found[reason] = (found[reason].0 + 1, verdict.stance));
        }
        let mut found: Vec<_> = found.into_iter().enumerate().filter(|(_, (posts, _))| *posts > 0).collect();
        found.sort_by_key(|(_, (posts, _))| std::cmp::Reverse(*posts));
        Ok(found.into_iter().map(|(reason, (posts, side))| json!({ "reason": reason, "name": self.shown(&question.reasons[reason]), "side": side, "posts": posts })).collect())
    }
}
