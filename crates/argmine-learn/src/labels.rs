//! The two label sets that argmine gives a meaning to: stances and roles.

use argmine_posts::simple_name;
use serde::{Deserialize, Serialize};

/// Where a post stands on a claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stance {
    /// It supports the claim.
    For,
    /// It opposes the claim.
    Against,
    /// It takes no side, or is about something else.
    Neither,
}

impl Stance {
    /// All three, in the order of their values.
    pub const ALL: [Self; 3] = [Self::For, Self::Against, Self::Neither];

    /// `for`, `against` or `neither`.
    pub fn name(self) -> &'static str {
        ["for", "against", "neither"][self as usize]
    }

    /// The stance that a label means, in the usual words of stance and inference data.
    pub fn of(label: &str) -> Option<Self> {
        match &*simple_name(label) {
            "for" | "favor" | "favour" | "infavor" | "support" | "supports" | "pro" | "agree"
            | "entailment" => Some(Self::For),
            "against" | "oppose" | "opposes" | "con" | "anti" | "disagree" | "contradiction" => {
                Some(Self::Against)
            }
            "neither" | "none" | "neutral" | "unrelated" => Some(Self::Neither),
            _ => None,
        }
    }

    /// The positions of "for" and "against", if every label is a stance and those two occur once each.
    pub fn sides(labels: &[String]) -> Option<[usize; 2]> {
        let stances: Vec<_> = labels.iter().map(|label| Self::of(label)).collect::<Option<_>>()?;
        let only = |side| {
            let first = stances.iter().position(|&stance| stance == side);
            first.filter(|_| first == stances.iter().rposition(|&stance| stance == side))
        };
        Some([only(Self::For)?, only(Self::Against)?])
    }
}

/// What a post does, by the two questions of WRAP.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// A view, with grounds.
    Reason,
    /// A view alone.
    Statement,
    /// Information alone.
    Notification,
    /// Neither.
    None,
}

impl Role {
    /// All four, in the order of their values.
    pub const ALL: [Self; 4] = [Self::Reason, Self::Statement, Self::Notification, Self::None];

    /// The role of each label, if the labels are the four roles.
    pub fn of_all(labels: &[String]) -> Option<Vec<Self>> {
        let role = |label: &String| {
            Self::ALL.into_iter().find(|role| format!("{role:?}").eq_ignore_ascii_case(label))
        };
        labels.iter().map(role).collect::<Option<Vec<_>>>().filter(|roles| roles.len() == 4)
    }

    /// Whether the author wants the reader to believe something.
    pub fn has_inference(self) -> bool {
        matches!(self, Self::Reason | Self::Statement)
    }

    /// Whether the author wants the reader to know something.
    pub fn has_information(self) -> bool {
        matches!(self, Self::Reason | Self::Notification)
    }
}

/// What two spellings of one label share. Signs are kept, so that `1` and `-1` differ.
pub(crate) fn key(label: &str) -> String {
    let label = label.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    label.strip_suffix(".0").filter(|whole| whole.parse::<i64>().is_ok()).map_or(label.clone(), String::from)
}

/// The position among `labels` of the one that is `label`, or else that means the same stance.
pub(crate) fn position(labels: &[String], label: &str) -> Option<usize> {
    let same_stance =
        || Stance::sides(labels).and(labels.iter().position(|known| Stance::of(known) == Stance::of(label)));
    labels.iter().position(|known| key(known) == key(label)).or_else(same_stance)
}
