//! A debate read back from its folder, with no model run.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use argmine_encoder::files::read_json;
use argmine_learn::{Error, Result, Role, Stance, check_format};
use argmine_posts::{Note, Post, Totals};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::corpus::{Corpus, Status};
use crate::mine::{MIN_SCORE, Question, Verdict};
use crate::{Debate, Settings, summary, telling};

type Row = Map<String, Value>;

/// Takes a field out of a row. What is left at the end are the user's own columns.
fn take<T: DeserializeOwned>(row: &mut Row, name: &str) -> serde_json::Result<T> {
    serde_json::from_value(row.shift_remove(name).unwrap_or_default())
        .map_err(|cause| serde::de::Error::custom(format!("`{name}`: {cause}")))
}

/// What was found in one post.
struct Found {
    status: Status,
    role: Option<(Role, f32)>,
    cut: bool,
    verdicts: Vec<Verdict>,
}

impl Debate {
    /// Reads the files that [`write`](Self::write) wrote to `folder`.
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join("summary.json");
        if !path.is_file() {
            return Err(Error::file(folder, "has no summary.json; give a folder that `argmine mine` wrote"));
        }
        let summary: Value = read_json(&path)?;
        check_format(&path, &summary, summary::FORMAT)?;
        let text = |value: &Value| value.as_str().map(String::from);
        let asked = |claim: &Value| Question {
            claim: text(&claim["claim"]),
            hashtag: text(&claim["hashtag"]),
            opposed_by: text(&claim["opposed_by"]),
            ..Question::default()
        };
        let mut questions: Vec<_> = summary["claims"].as_array().into_iter().flatten().map(asked).collect();
        questions.resize_with(questions.len().max(1), Question::default);
        let settings = Settings::of_folder(folder, &summary)?;
        let (posts, found) = read_rows(&folder.join("posts.jsonl"), &mut questions, summary["format"] != 1)?;
        let mut corpus = Corpus::new(posts, &questions, &settings, summary["normalised"] != false);
        let found: Vec<_> = corpus.firsts.iter().map(|&first| &found[first]).collect();
        corpus.statuses = found.iter().map(|found| found.status).collect();
        for (index, question) in questions.iter_mut().enumerate() {
            question.verdicts = found.iter().map(|found| found.verdicts[index]).collect();
            question.telling_words = telling::words(&corpus, &question.verdicts);
        }
        let notes = summary["posts"]["notes"].as_array().into_iter().flatten().filter_map(text);
        let totals = Totals {
            posts: corpus.posts.len() as u64,
            without_id: 0,
            skipped: serde_json::from_value(summary["posts"]["not_read"].clone()).unwrap_or_default(),
            notes: notes.map(|remark| Note { remark, first: String::new() }).collect(),
        };
        let (roles, cut) = found.iter().map(|found| (found.role, found.cut)).unzip();
        Ok(Self { corpus, totals, settings, roles, cut, questions, models: summary["models"].clone() })
    }
}

/// In format 1, a column `flag`, `screened` or `reason_score` is the user's own.
fn read_rows(path: &Path, questions: &mut [Question], is_current: bool) -> Result<(Vec<Post>, Vec<Found>)> {
    let mut reasons = vec![HashMap::new(); questions.len()];
    let mut read = |line: &str| -> serde_json::Result<_> {
        let row: &mut Row = &mut serde_json::from_str(line)?;
        let names: Vec<_> = row.keys().cloned().collect();
        let mut verdicts = Vec::new();
        for (position, (question, reasons)) in questions.iter_mut().zip(&mut reasons).enumerate() {
            let name =
                |name: &str| if position == 0 { name.into() } else { format!("{name}_{}", position + 1) };
            let mut verdict = Verdict {
                gives_reason: take::<Option<_>>(row, &name("gives_reason"))? == Some(true),
                ..Verdict::default()
            };
            if question.claim.is_some() {
                (_, verdict.stance) =
                    (take::<String>(row, &name("claim"))?, take::<Option<Stance>>(row, &name("stance"))?);
                for (score, stance) in
                    verdict.scores.iter_mut().zip(["score_for", "score_against", "score_neither"])
                {
                    *score = take::<Option<_>>(row, &name(stance))?.unwrap_or_default();
                }
                verdict.screened = is_current && take::<Option<_>>(row, &name("screened"))? == Some(true);
            }
            let number = |reason: String| {
                *reasons.entry((verdict.stance, reason.clone())).or_insert_with(|| {
                    question.reasons.push(reason);
                    question.reasons.len() - 1
                })
            };
            let reason = take::<Option<_>>(row, &name("reason"))?.map(number);
            let score = if is_current { take(row, &name("reason_score"))? } else { None };
            verdicts.push(Verdict { reason: (reason, score.unwrap_or(MIN_SCORE)), ..verdict });
        }
        let role = take::<Option<_>>(row, "role")?.zip(take(row, "role_score")?);
        let found = Found { status: take(row, "status")?, role, cut: take(row, "cut")?, verdicts };
        ["copy_of", "campaign"]
            .into_iter()
            .chain(is_current.then_some("flag"))
            .for_each(|name| drop(row.shift_remove(name)));
        let post = Post {
            id: take(row, "id")?,
            text: take(row, "text")?,
            author: take(row, "author")?,
            time: take(row, "time")?,
            reply_to: take(row, "reply_to")?,
            repost: take(row, "repost")?,
            language: take(row, "language")?,
            ..Post::default()
        };
        // A user's column gained a prefix where its name was taken.
        let ours: Vec<_> = names.iter().filter(|name| !row.contains_key(*name)).collect();
        let own_name = |name: String| {
            name.strip_prefix("input_")
                .filter(|bare| ours.iter().any(|own| own.eq_ignore_ascii_case(bare)))
                .map_or(name.clone(), String::from)
        };
        Ok((
            Post {
                columns: std::mem::take(row)
                    .into_iter()
                    .map(|(name, value)| (own_name(name), value))
                    .collect(),
                ..post
            },
            found,
        ))
    };
    let lines = BufReader::new(File::open(path).map_err(|cause| Error::file(path, cause))?).lines();
    let row = |(index, line): (usize, std::io::Result<String>)| {
        let damaged = |cause: &dyn std::fmt::Display| {
            Error::file(path, format!("line {} is damaged ({cause}); mine the posts again", index + 1))
        };
        read(&line.map_err(|cause| damaged(&cause))?).map_err(|cause| damaged(&cause))
    };
    lines.enumerate().map(row).collect()
}
