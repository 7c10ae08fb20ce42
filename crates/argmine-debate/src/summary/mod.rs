//! The debate in numbers: what `summary.json` holds and the report shows.

mod slices;
mod tally;

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use argmine_learn::{Role, Stance};
use argmine_posts::filters::Filter;
use serde::Serialize;
use serde_json::Value;

use self::slices::Slices;
use self::tally::{Counter, Tally};
use crate::Debate;
use crate::corpus::Status;
use crate::mine::{Question, Verdict};
use crate::shares::Corrected;
use crate::telling::TellingWord;

pub(crate) const FORMAT: u32 = 2;
const CAMPAIGNS_SHOWN: usize = 10;

/// Every count of a debate, each with examples. The manual's page on outputs describes the fields.
#[derive(Debug, Serialize)]
pub struct Summary {
    format: u32,
    argmine: &'static str,
    normalised: bool,
    posts: Accounts,
    roles: Vec<Named>,
    claims: Vec<Claim>,
    /// Where there is no claim: the reasons in the whole collection.
    #[serde(flatten)]
    collection: Option<Collection>,
    campaigns: Campaigns,
    models: Value,
}

#[derive(Debug, Serialize)]
struct Accounts {
    read: usize,
    analysed: Tally,
    empty: Tally,
    not_english: Tally,
    cut: Tally,
    reposts: Tally,
    /// Analysed posts that the claim-hashtag paper would have filtered out, by the first cause.
    flagged: Vec<Named>,
    first_day: Option<String>,
    last_day: Option<String>,
    undated: usize,
    /// Records that gave no post, by cause.
    not_read: BTreeMap<String, u64>,
    notes: Vec<String>,
}

#[derive(Debug, Serialize)]
struct Named {
    name: Value,
    #[serde(flatten)]
    tally: Tally,
}

#[derive(Debug, Serialize)]
struct Claim {
    claim: String,
    hashtag: Option<String>,
    opposed_by: Option<String>,
    r#for: Side,
    against: Side,
    neither: Tally,
    /// Those of `neither` that the model did not read.
    screened: Tally,
    /// None without an audit sample.
    corrected: Option<Corrected>,
    trend: Option<Slices>,
    by: Option<Slices>,
}

#[derive(Debug, Serialize)]
struct Collection {
    #[serde(flatten)]
    reasons: Reasons,
    trend: Option<Slices>,
    by: Option<Slices>,
}

#[derive(Debug, Serialize)]
struct Side {
    #[serde(flatten)]
    tally: Tally,
    #[serde(flatten)]
    reasons: Reasons,
    telling_words: Vec<TellingWord>,
}

/// The shares here are of the side's posts.
#[derive(Debug, Serialize)]
struct Reasons {
    with_reason: Tally,
    without_reason: Tally,
    reasons: Vec<Reason>,
    ungrouped: Tally,
}

#[derive(Debug, Serialize)]
struct Reason {
    reason: String,
    /// Whether the user worded it. Otherwise it is a sentence from a post.
    own_words: bool,
    #[serde(flatten)]
    tally: Tally,
}

#[derive(Debug, Serialize)]
struct Campaigns {
    count: usize,
    posts: usize,
    largest: Vec<Tally>,
}

/// The main counts, a line each.
impl Display for Summary {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        let [analysed, foreign, empty, cut] =
            [&self.posts.analysed, &self.posts.not_english, &self.posts.empty, &self.posts.cut]
                .map(|tally| tally.posts);
        writeln!(
            formatter,
            "Analysed: {analysed}, of which cut to a model's limit: {cut}. Not in English: {foreign}. Empty: {empty}."
        )?;
        self.claims.iter().try_for_each(|Claim { claim, r#for, against, neither, screened, corrected, .. }| {
            let [pro, con, neither] = [&r#for.tally, &against.tally, neither].map(|tally| tally.posts);
            writeln!(formatter, "\"{claim}\" For: {pro}. Against: {con}. Neither: {neither}.")?;
            if screened.posts > 0 {
                writeln!(formatter, "Counted as neither by their words alone: {}. With --no-screen the model reads them too.", screened.posts)?;
            }
            let Some(Corrected { labels, r#for: pro, against: con, .. }) = corrected else { return Ok(()) };
            writeln!(formatter, "Corrected by {labels} audit labels: {pro} for, {con} against.")
        })
    }
}

impl Debate {
    /// The counts, each with at most `examples` of its posts.
    pub fn summary(&self, examples: usize) -> Summary {
        let counter = Counter::new(self, examples);
        let (corpus, all): (_, Vec<_>) = (&self.corpus, (0..self.corpus.posts.len()).collect());
        let of_status = |status| self.select(&all, |text| corpus.statuses[text] == status);
        let analysed = of_status(Status::Analysed);
        let of_read = |posts: &[usize]| counter.tally(posts, all.len());
        let times = || corpus.posts.iter().filter_map(|post| post.time);
        let day = |time: jiff::Timestamp| time.strftime("%Y-%m-%d").to_string();
        let flagged = |filter: Filter| {
            let posts: Vec<_> =
                analysed.iter().copied().filter(|&post| corpus.flags[post] == Some(filter)).collect();
            Named { name: serde_json::json!(filter), tally: of_read(&posts) }
        };
        let posts = Accounts {
            read: all.len(),
            analysed: of_read(&analysed),
            empty: of_read(&of_status(Status::Empty)),
            not_english: of_read(&of_status(Status::NotEnglish)),
            cut: of_read(&self.select(&analysed, |text| self.cut[text])),
            reposts: of_read(
                &analysed.iter().copied().filter(|&post| corpus.posts[post].repost).collect::<Vec<_>>(),
            ),
            flagged: Filter::ALL.map(flagged).into(),
            first_day: times().min().map(day),
            last_day: times().max().map(day),
            undated: analysed.iter().filter(|&&post| corpus.posts[post].time.is_none()).count(),
            not_read: self.totals.skipped.clone(),
            notes: self.totals.notes.iter().map(|note| note.remark.clone()).collect(),
        };
        let role = |role: Role| {
            let posts = self.select(&analysed, |text| self.roles[text].is_some_and(|(own, _)| own == role));
            Named { name: serde_json::json!(role), tally: counter.tally(&posts, analysed.len()) }
        };
        let claims = self.questions.iter().filter_map(|question| self.claim(question, &analysed, &counter));
        let collection = self.questions.iter().find(|question| question.claim.is_none()).map(|question| {
            let [trend, by] = self.slices(question, &analysed, &counter);
            Collection { reasons: self.reasons(question, &analysed, &counter), trend, by }
        });
        let campaigns = &corpus.campaigns;
        Summary {
            format: FORMAT,
            argmine: env!("CARGO_PKG_VERSION"),
            normalised: corpus.normalised,
            posts,
            roles: Role::ALL.map(role).into(),
            claims: claims.collect(),
            collection,
            campaigns: Campaigns {
                count: campaigns.len(),
                posts: campaigns.iter().map(Vec::len).sum(),
                largest: campaigns.iter().take(CAMPAIGNS_SHOWN).map(|posts| of_read(posts)).collect(),
            },
            models: self.models.clone(),
        }
    }

    /// Those of `posts` whose distinct text is `wanted`.
    fn select(&self, posts: &[usize], wanted: impl Fn(usize) -> bool) -> Vec<usize> {
        posts.iter().copied().filter(|&post| wanted(self.corpus.text_of[post])).collect()
    }

    fn claim(&self, question: &Question, analysed: &[usize], counter: &Counter) -> Option<Claim> {
        let claim = question.claim.clone()?;
        let taking = |stance| self.select(analysed, |text| question.verdicts[text].stance == Some(stance));
        let side = |stance: Stance, posts: Vec<usize>| Side {
            telling_words: question.telling_words[stance as usize].clone(),
            tally: counter.tally(&posts, analysed.len()),
            reasons: self.reasons(question, &posts, counter),
        };
        let [r#for, against] = [Stance::For, Stance::Against].map(|stance| side(stance, taking(stance)));
        let (neither, [trend, by]) = (
            counter.tally(&taking(Stance::Neither), analysed.len()),
            self.slices(question, analysed, counter),
        );
        Some(Claim {
            claim,
            hashtag: question.hashtag.clone(),
            opposed_by: question.opposed_by.clone(),
            r#for,
            against,
            neither,
            screened: counter
                .tally(&self.select(analysed, |text| question.verdicts[text].screened), analysed.len()),
            corrected: question.corrected.clone(),
            trend,
            by,
        })
    }

    fn reasons(&self, question: &Question, side: &[usize], counter: &Counter) -> Reasons {
        let select =
            |wanted: &dyn Fn(&Verdict) -> bool| self.select(side, |text| wanted(&question.verdicts[text]));
        let tally = |wanted: &dyn Fn(&Verdict) -> bool| counter.tally(&select(wanted), side.len());
        let reason = |(reason, name): (usize, &String)| {
            let posts = select(&|verdict| verdict.reason.0 == Some(reason));
            let typicality = |text: usize| question.verdicts[text].reason.1;
            (!posts.is_empty()).then(|| Reason {
                reason: counter.display(name),
                own_words: question.own_reasons.contains(name),
                tally: counter.ranked(&posts, side.len(), typicality),
            })
        };
        let mut reasons: Vec<_> = question.reasons.iter().enumerate().filter_map(reason).collect();
        reasons.sort_by_key(|reason| std::cmp::Reverse(reason.tally.posts));
        Reasons {
            with_reason: tally(&|verdict| verdict.gives_reason),
            without_reason: tally(&|verdict| !verdict.gives_reason),
            reasons,
            ungrouped: tally(&|verdict| verdict.gives_reason && verdict.reason.0.is_none()),
        }
    }
}
