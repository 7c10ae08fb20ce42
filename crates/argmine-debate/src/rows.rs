//! A row for every post read.

use argmine_learn::{Stance, number};
use serde_json::{Map, Value, json};

use crate::Debate;

impl Debate {
    /// Each post with what was found in it. The fields of a second claim end in `_2`, and so on.
    pub fn rows(&self) -> impl Iterator<Item = Map<String, Value>> {
        let mut campaign_of = vec![None; self.corpus.posts.len()];
        for (campaign, posts) in self.corpus.campaigns.iter().enumerate() {
            posts.iter().for_each(|&post| campaign_of[post] = Some(campaign + 1));
        }
        self.corpus.posts.iter().enumerate().map(move |(index, post)| {
            let text = self.corpus.text_of[index];
            let first = Some(self.corpus.firsts[text]).filter(|&first| first != index && self.roles[text].is_some());
            let mut row = post.record();
            let mut add = |suffix: &str, fields: Value| {
                row.extend(fields.as_object().into_iter().flatten().map(|(name, value)| (format!("{name}{suffix}"), value.clone())));
            };
            add("", json!({
                "status": self.corpus.statuses[text],
                "role": self.roles[text].map(|(role, _)| role),
                "role_score": self.roles[text].map(|(_, score)| number(score)),
            }));
            for (position, question) in self.questions.iter().enumerate() {
                let verdict = &question.verdicts[text];
                let suffix = if position == 0 { String::new() } else { format!("_{}", position + 1) };
                if question.claim.is_some() {
                    let score = |stance: Stance| verdict.stance.map(|_| number(verdict.scores[stance as usize]));
                    add(&suffix, json!({
                        "claim": question.claim,
                        "stance": verdict.stance,
                        "score_for": score(Stance::For),
                        "score_against": score(Stance::Against),
                        "score_neither": score(Stance::Neither),
                        "screened": verdict.stance.map(|_| verdict.screened),
                    }));
                }
                add(&suffix, json!({
                    "gives_reason": self.roles[text].map(|_| verdict.gives_reason),
                    "reason": verdict.reason.0.map(|reason| &question.reasons[reason]),
                    "reason_score": verdict.reason.0.map(|_| number(verdict.reason.1)),
                }));
            }
            add("", json!({ "copy_of": first.map(|first| &self.corpus.posts[first].id), "campaign": campaign_of[index], "cut": self.cut[text], "flag": self.corpus.flags[index] }));
            post.carry_columns(&mut row);
            row
        })
    }
}
