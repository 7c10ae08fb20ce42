//! A mined folder as a piece of work: its labels, the edits to its reasons, and the models taught in it.

mod adapt;
mod audit;
mod edits;
mod explore;
mod import;
mod queues;
mod status;
mod store;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use argmine_learn::{Error, Output, Result, Runtime, Stance};
use argmine_posts::{Post, Totals, claim};

pub use self::adapt::{Adapted, Job, Lesson, Mined, Tested};
use self::audit::Audit;
pub use self::edits::{Change, Edit};
pub use self::explore::Search;
pub use self::import::Imported;
pub use self::queues::Strategy;
pub use self::status::Status;
pub use self::store::{Label, Queue, Source, Store};
use crate::answers::Intake;
use crate::cache::{Key, key};
use crate::{Debate, Settings, Summary};

const NO_CLAIM: &str = "this folder has no claim to label posts by; mine it with --claim";

/// A folder that this process has taken, and its debate.
pub struct Project {
    /// The debate, with the edits and the corrections.
    pub debate: Debate,
    /// The labels.
    pub store: Store,
    folder: PathBuf,
    output: Output,
    runtime: Runtime,
    audit: Audit,
    /// The first analysed post with each text as written.
    by_text: HashMap<Key, usize>,
    /// The edits that found nothing to change when the folder was last mined.
    idle_edits: usize,
}

/// Whether two wordings are one claim, as they are to the model.
fn same_claim(one: &str, other: &str) -> bool {
    let tidy = |claim: &str| (claim::affirm(claim).0.to_lowercase(), claim::affirm(claim).1);
    one == other || tidy(one) == tidy(other)
}

impl Project {
    /// Mines the posts that `read` gives into `folder`, and takes up whatever was added there before. `read`
    /// shows the posts to the [`Intake`] as they come. Nothing is written until [`publish`](Self::publish).
    ///
    /// A model that was taught here on the same claims stays in use, unless the `settings` `name_a_model` other
    /// than the one that it was taught from.
    pub fn mine<E: From<Error>>(
        folder: &Path,
        read: impl FnOnce(&mut Intake) -> std::result::Result<(Vec<Post>, Totals), E>,
        mut settings: Settings,
        name_a_model: bool,
        runtime: &Runtime,
    ) -> std::result::Result<Self, E> {
        let output = Output::claim(folder, "mine", &Debate::FILES)?;
        let (store, (posts, totals)) =
            (Store::open(folder, false)?, read(&mut Intake::new(&settings, output.work(), runtime))?);
        let (corpus, questions) = Debate::ask(posts, &settings, runtime)?;
        let is_first =
            |model: &Adapted| !name_a_model || model.first == Settings::portable(&settings.stance_model);
        let taught = adapt::chosen(&store, &questions, folder)?.filter(is_first);
        taught.iter().for_each(|model| settings.stance_model.clone_from(&model.first));
        let job = Job {
            corpus,
            questions,
            totals,
            settings,
            folder: folder.into(),
            work: output.work(),
            runtime: runtime.clone(),
        };
        let Mined { debate, model, .. } = job.mine(taught)?;
        let mut project = Self::new(debate, store, folder, output, runtime);
        project.take_up(model.as_ref())?;
        Ok(project)
    }

    /// Opens a folder that was mined, ready for labels.
    pub fn open(folder: &Path, runtime: &Runtime) -> Result<Self> {
        if !folder.join(".argmine/files.json").is_file() {
            let advice = "give a folder that `argmine mine` wrote, with its hidden `.argmine`; or mine into a new folder, and copy labels.sqlite and models there";
            return Err(Error::file(folder, format!("is not a whole mined folder; {advice}")));
        }
        let output = Output::claim(folder, "mine", &Debate::FILES)?;
        let (debate, store) = (Debate::open(folder)?, Store::open(folder, true)?);
        let runtime = Runtime { normalise: debate.corpus.normalised, ..runtime.clone() };
        let mut project = Self::new(debate, store, folder, output, &runtime);
        project.mark_own_words()?;
        project.correct()?;
        Ok(project)
    }

    fn new(debate: Debate, store: Store, folder: &Path, output: Output, runtime: &Runtime) -> Self {
        let analysed = debate.corpus.analysed_posts();
        let by_text =
            analysed.iter().rev().map(|&post| (key(&debate.corpus.posts[post].text), post)).collect();
        Self {
            audit: Audit::new(&debate.corpus),
            by_text,
            idle_edits: 0,
            debate,
            store,
            folder: folder.into(),
            output,
            runtime: runtime.clone(),
        }
    }

    /// Brings a freshly mined debate up to date.
    fn take_up(&mut self, model: Option<&Adapted>) -> Result<()> {
        if let Some(model) = model {
            self.debate.models["stance"]["taught_here"] = model.number.into();
            self.debate.models["stance"]["tested"] = serde_json::json!(model.tested);
        }
        self.apply_edits()?;
        self.correct()
    }

    /// Writes the report, the summary and the rows.
    pub fn publish(&mut self) -> Result<Summary> {
        self.correct()?;
        let summary = self.debate.write(&self.output.staging())?;
        self.output.publish().map(|()| summary)
    }

    /// The claims, in order.
    pub fn claims(&self) -> Vec<&str> {
        self.debate.questions.iter().filter_map(|question| question.claim.as_deref()).collect()
    }

    /// The position of the claim that is `named` by its wording or its number from 1. With one claim it needs no name.
    pub fn find_claim(&self, named: Option<&str>) -> Result<usize> {
        let claims = self.claims();
        let found = match named {
            Some(named) => (0..claims.len())
                .find(|&claim| same_claim(claims[claim], named) || named == (claim + 1).to_string()),
            None => (claims.len() == 1).then_some(0),
        };
        let list = (1..)
            .zip(&claims)
            .map(|(number, claim)| format!("{number}, \"{claim}\""))
            .collect::<Vec<_>>()
            .join("; ");
        found.ok_or_else(|| match claims.is_empty() {
            true => Error::Invalid(NO_CLAIM.into()),
            false => {
                Error::Invalid(format!("choose one of this folder's claims by its wording or number: {list}"))
            }
        })
    }

    fn claim(&self, claim: usize) -> Result<&str> {
        self.question(claim)?.claim.as_deref().ok_or_else(|| Error::Invalid(NO_CLAIM.into()))
    }

    /// A post as it was read, by its position.
    pub fn post(&self, post: usize) -> Result<&Post> {
        self.debate
            .corpus
            .posts
            .get(post)
            .ok_or_else(|| Error::Invalid(format!("this folder has no post {post}")))
    }

    /// The labels on a claim, each with its distinct text if the folder still has that.
    fn labels_on(&self, claim: usize) -> Result<Vec<(Option<usize>, Label)>> {
        let (claim, mut known) = (self.claim(claim)?, HashMap::new());
        let labels = self.store.labels()?.into_iter();
        let labels = labels.filter(|label| {
            *known.entry(label.claim.clone()).or_insert_with(|| same_claim(&label.claim, claim))
        });
        Ok(labels
            .map(|label| {
                (self.by_text.get(&key(&label.text)).map(|&post| self.debate.corpus.text_of[post]), label)
            })
            .collect())
    }

    /// The wording under which a claim's labels are kept: that of its first label.
    fn stored_wording(&self, claim: usize) -> Result<String> {
        Ok(self
            .labels_on(claim)?
            .into_iter()
            .next()
            .map_or(self.claim(claim)?.into(), |(_, label)| label.claim))
    }

    /// Whether a label of a distinct text, or of a text from elsewhere, may be taught.
    fn teaches(&self, text: Option<usize>, label: &Label) -> bool {
        label.queue == Queue::Teach && text.is_none_or(|text| !self.is_audited(text))
    }

    /// Records a label. The post's place decides its queue.
    pub fn label(
        &mut self,
        claim: usize,
        post: usize,
        label: Stance,
        annotator: &str,
        source: Source,
    ) -> Result<()> {
        let (Post { id, text, .. }, claim, annotator) =
            (self.post(post)?.clone(), self.stored_wording(claim)?, annotator_name(annotator)?);
        let queue = if source == Source::Person { self.queue_of(post) } else { Queue::Teach };
        if !self.store.is_kept() {
            self.store = Store::open(&self.folder, true)?;
        }
        self.store.add(&[Label { id, text, claim, label, annotator, queue, source, time: now() }])
    }

    /// Takes back an annotator's latest label in a queue, and gives its post.
    pub fn undo(&self, claim: usize, queue: Queue, annotator: &str) -> Result<Option<usize>> {
        let undone = self.store.undo(&self.stored_wording(claim)?, queue, annotator.trim())?;
        Ok(undone.and_then(|label| self.by_text.get(&key(&label.text)).copied()))
    }
}

fn annotator_name(name: &str) -> Result<String> {
    let name = Some(name.trim()).filter(|name| (1..=200).contains(&name.len()));
    name.map(String::from)
        .ok_or_else(|| Error::Invalid("an annotator needs a name of up to 200 bytes".into()))
}

fn now() -> String {
    jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
}

/// The share of the `labels` for each stance: all for one that most give, and an even split among a tie.
fn consensus<'a>(labels: impl IntoIterator<Item = &'a Label>) -> [f64; 3] {
    let mut votes = [0; 3];
    labels.into_iter().for_each(|label| votes[label.label as usize] += 1);
    let leads = votes.map(|own| f64::from(votes.iter().all(|&other| other <= own)));
    leads.map(|lead| lead / leads.iter().sum::<f64>())
}
