//! The same counts for each period of time, or for each group of the user's column.

use std::collections::BTreeMap;

use argmine_learn::Stance;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{Span, ToSpan};
use serde::Serialize;

use super::Named;
use super::tally::Counter;
use crate::Debate;
use crate::mine::Question;

const MOST_PERIODS: usize = 36;
const MOST_GROUPS: usize = 20;
const MOST_EXAMPLES: usize = 20;

#[derive(Debug, Serialize)]
pub(super) struct Slices {
    /// The unit of time, or the column.
    of: String,
    slices: Vec<Slice>,
}

#[derive(Debug, Serialize)]
struct Slice {
    name: String,
    posts: usize,
    /// For, against and neither; or where there is no claim, with and without a reason.
    parts: Vec<Named>,
    /// For each part that gives reasons, the commonest, and its posts.
    top_reasons: Vec<(&'static str, String, usize)>,
}

type Parts = Vec<(String, Vec<usize>)>;

impl Debate {
    /// The trend and the groups.
    pub(super) fn slices(
        &self,
        question: &Question,
        analysed: &[usize],
        counter: &Counter,
    ) -> [Option<Slices>; 2] {
        let mut counter = counter.clone();
        counter.examples = counter.examples.min(MOST_EXAMPLES);
        let groups = self.settings.by.as_ref().map(|column| (column.clone(), self.groups(column, analysed)));
        [self.periods(analysed), groups].map(|found| {
            let (of, parts) = found?;
            Some(Slices {
                of,
                slices: parts
                    .into_iter()
                    .map(|(name, posts)| self.slice(question, &name, &posts, &counter))
                    .collect(),
            })
        })
    }

    fn slice(&self, question: &Question, name: &str, posts: &[usize], counter: &Counter) -> Slice {
        let names = if question.claim.is_some() {
            &["for", "against", "neither"][..]
        } else {
            &["with a reason", "without a reason"]
        };
        let mut slice = Slice {
            name: counter.display(name),
            posts: posts.len(),
            parts: Vec::new(),
            top_reasons: Vec::new(),
        };
        for (part, &name) in names.iter().enumerate() {
            let own = self.select(posts, |text| match question.verdicts[text] {
                verdict if question.claim.is_some() => verdict.stance == Some(Stance::ALL[part]),
                verdict => verdict.gives_reason == (part == 0),
            });
            let mut counts = vec![0; question.reasons.len()];
            own.iter()
                .filter_map(|&post| question.verdicts[self.corpus.text_of[post]].reason.0)
                .for_each(|reason| counts[reason] += 1);
            let top = counts
                .into_iter()
                .zip(&question.reasons)
                .rev()
                .max_by_key(|&(count, _)| count)
                .filter(|&(count, _)| count > 1);
            slice.top_reasons.extend(top.map(|(count, reason)| (name, counter.display(reason), count)));
            slice.parts.push(Named { name: name.into(), tally: counter.tally(&own, posts.len()) });
        }
        slice
    }

    /// The posts of each period, by the shortest unit that gives few enough. Empty periods are kept.
    fn periods(&self, analysed: &[usize]) -> Option<(String, Parts)> {
        let dated = |&post: &usize| Some((Offset::UTC.to_datetime(self.corpus.posts[post].time?), post));
        let mut dated: Vec<_> = analysed.iter().filter_map(dated).collect();
        dated.sort_unstable();
        let (first, last) = (dated.first()?.0, dated.last()?.0);
        let (day, year) = (first.start_of_day(), first.first_of_year().start_of_day());
        let monday = day.saturating_sub(i64::from(day.weekday().to_monday_zero_offset()).days());
        let units: [(&str, DateTime, Span, &str); 6] = [
            ("hour", day.saturating_add(i64::from(first.hour()).hours()), 1.hour(), "%-d %b %H:%M"),
            ("day", day, 1.day(), "%-d %b %Y"),
            ("week", monday, 1.week(), "%-d %b %Y"),
            ("month", day.first_of_month(), 1.month(), "%b %Y"),
            ("year", year, 1.year(), "%Y"),
            ("decade", year, 10.years(), "%Y"),
        ];
        let only_days = dated.iter().all(|(time, _)| *time == time.start_of_day());
        let (unit, starts, format) =
            units.into_iter().skip(only_days.into()).find_map(|(unit, start, step, format)| {
                let starts: Vec<_> =
                    start.series(step).take_while(|&start| start <= last).take(MOST_PERIODS + 1).collect();
                (starts.len() <= MOST_PERIODS).then_some((unit, starts, format))
            })?;
        let mut parts: Parts =
            starts.iter().map(|start| (start.strftime(format).to_string(), Vec::new())).collect();
        dated
            .into_iter()
            .for_each(|(time, post)| parts[starts.partition_point(|&start| start <= time) - 1].1.push(post));
        (parts.len() > 1).then(|| (unit.into(), parts))
    }

    /// The posts of each value of `column`, in any case, the largest first. The smallest are put together.
    fn groups(&self, column: &str, analysed: &[usize]) -> Parts {
        let mut groups: BTreeMap<String, (String, Vec<usize>)> = BTreeMap::new();
        for &post in analysed {
            let value = self.corpus.posts[post]
                .column(column)
                .filter(|value| !value.is_empty())
                .unwrap_or("(blank)".into());
            groups.entry(value.to_lowercase()).or_insert((value, Vec::new())).1.push(post);
        }
        let mut groups: Parts = groups.into_values().collect();
        groups.sort_by_key(|(_, posts)| std::cmp::Reverse(posts.len()));
        if groups.len() > MOST_GROUPS {
            let others = groups.split_off(MOST_GROUPS - 1);
            groups.push((
                format!("({} others)", others.len()),
                others.into_iter().flat_map(|(_, posts)| posts).collect(),
            ));
        }
        groups
    }
}
