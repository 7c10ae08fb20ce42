//! What a user should know about their labels before training on them.

use std::collections::HashMap;

use argmine_posts::Form;

use crate::{Dataset, split};

const RARE: usize = 10;

/// Sentences about blank and rare labels, copies whose labels conflict, and overlap with `validation`.
pub fn audit(train: &Dataset, validation: Option<&Dataset>) -> Vec<String> {
    let mut findings = Vec::new();
    for data in [train].into_iter().chain(validation) {
        if let Some(first) = data.blanks.first().map(|(_, post)| &post.place) {
            findings.push(format!(
                "Left out for a blank text, or a blank or skipped label: {} of the posts. The first: {first}.",
                data.blanks.len()
            ));
        }
    }
    let rare = train.labels.iter().zip(train.counts()).filter(|&(_, count)| count < RARE);
    let rare: Vec<_> = rare.map(|(label, count)| format!("`{label}` ({count})")).collect();
    if !rare.is_empty() {
        let more = if rare.len() > 8 { format!(" and {} more", rare.len() - 8) } else { String::new() };
        findings.push(format!(
            "Rare labels, with fewer than {RARE} posts: {}{more}.",
            rare[..rare.len().min(8)].join(", ")
        ));
    }
    let mut firsts = HashMap::new();
    let conflicts = train.examples.iter().filter_map(|example| {
        let first =
            *firsts.entry((Form::Social.apply(&example.text, None).text, &example.claim)).or_insert(example);
        (first.label != example.label).then_some((first, example))
    });
    if let conflicts @ [(one, other), ..] = &conflicts.collect::<Vec<_>>()[..] {
        let count = conflicts.len();
        findings.push(format!(
            "Copies with conflicting labels: {count}. The first: {} and {}.",
            one.place, other.place
        ));
    }
    if let Some(validation) = validation {
        let overlap = train.examples.len() - split::apart_from(train, validation).len();
        if overlap > 0 {
            findings.push(format!("Overlap with the validation set: {overlap} of the training posts are near-copies of its posts, and are left out."));
        }
    }
    findings
}
