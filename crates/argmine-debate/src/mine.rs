//! The whole job: roles, claims, stances and reasons.

use std::collections::HashSet;
use std::path::Path;

use argmine_learn::{Classifier, Embedder, Error, Prediction, Query, Result, Role, Runtime, Stance};
use argmine_posts::{Post, Totals};
use serde_json::{Value, json};

use crate::claims::Hashtag;
use crate::corpus::{Corpus, Status};
use crate::judge::Judge;
use crate::reasons::{Grouper, Match};
use crate::screen::{self, Screen};
use crate::shares::Corrected;
use crate::telling::{self, TellingWord};
use crate::{Settings, built_in, claims};

/// Without a claim from the user, this many claim-hashtags are taken at most...
const FOUND_CLAIMS: usize = 3;
/// ...each in three or more distinct texts, and in at least one post of this many.
const RAREST_CLAIM: usize = 200;
/// The models also pick posts that give no clear reason, so a post must be well inside a group to count in it.
pub(crate) const MIN_SCORE: f32 = 0.3;
/// A post whose side is less likely than this stays ungrouped, so that groups do not fill with the other side.
const SURE_OF_SIDE: f32 = 0.6;
/// The surest texts of a side are grouped all the same, so that a side the model doubts is still heard.
const ALWAYS_GROUPED: usize = 40;

/// What one distinct text says on one question.
#[derive(Clone, Copy, Default)]
pub(crate) struct Verdict {
    /// None for a text that is set apart, or where there is no claim.
    pub stance: Option<Stance>,
    pub scores: [f32; 3],
    /// Whether a [`Screen`] gave the stance, and the model never read the text.
    pub screened: bool,
    pub gives_reason: bool,
    pub reason: Match,
}

/// A claim, or with no claim the whole collection.
#[derive(Default)]
pub(crate) struct Question {
    pub claim: Option<String>,
    pub hashtag: Option<String>,
    /// The hashtag of the other side.
    pub opposed_by: Option<String>,
    /// One for each distinct text.
    pub verdicts: Vec<Verdict>,
    /// The reasons of both sides.
    pub reasons: Vec<String>,
    /// Those of them that the user worded.
    pub own_reasons: HashSet<String>,
    /// The shares, once there is an audit sample.
    pub corrected: Option<Corrected>,
    /// For and against.
    pub telling_words: [Vec<TellingWord>; 2],
}

/// Posts, and all that the models found in them.
pub struct Debate {
    pub(crate) corpus: Corpus,
    pub(crate) totals: Totals,
    pub(crate) settings: Settings,
    /// For each distinct text, its role and that role's probability.
    pub(crate) roles: Vec<Option<(Role, f32)>>,
    /// For each distinct text, whether any model cut it.
    pub(crate) cut: Vec<bool>,
    pub(crate) questions: Vec<Question>,
    /// The name and scores of each model that was used.
    pub(crate) models: Value,
}

impl Debate {
    /// What it was mined for, and with which models.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Mines `posts`. The models' answers are kept in `work`, so another run there does only what is new.
    pub fn mine(
        posts: Vec<Post>,
        totals: Totals,
        settings: Settings,
        work: &Path,
        runtime: &Runtime,
    ) -> Result<Self> {
        let (corpus, questions) = Self::ask(posts, &settings, runtime)?;
        Self::answer(corpus, questions, totals, settings, work, runtime)
    }

    /// Sorts the posts, and settles the claims.
    pub(crate) fn ask(
        posts: Vec<Post>,
        settings: &Settings,
        runtime: &Runtime,
    ) -> Result<(Corpus, Vec<Question>)> {
        settings.check(&posts)?;
        let questions = questions(&posts, settings);
        Ok((Corpus::new(posts, &questions, settings, runtime.normalise), questions))
    }

    /// Runs the models on the `corpus`.
    pub(crate) fn answer(
        corpus: Corpus,
        mut questions: Vec<Question>,
        totals: Totals,
        settings: Settings,
        work: &Path,
        runtime: &Runtime,
    ) -> Result<Self> {
        if !corpus.statuses.contains(&Status::Analysed) {
            let advice = "the built-in models read English only; with other models, give --all-languages";
            return Err(Error::Invalid(format!("no post has text in English; {advice}")));
        }
        let roles = Judge::of_roles(&settings.role_model, work, runtime)?;
        let stance = questions
            .iter()
            .any(|question| question.claim.is_some())
            .then(|| Judge::of_stance(&settings.stance_model, work, runtime))
            .transpose()?;
        let embedder = Embedder::load(&settings.reason_model, None, runtime)?;
        let models = json!({
            "stance": stance.as_ref().map(|stance| about(&settings.stance_model, Some(&stance.model), runtime)),
            "roles": about(&settings.role_model, Some(&roles.model), runtime),
            "reasons": about(&settings.reason_model, None, runtime),
        });
        let texts = corpus.firsts.len();
        let mut debate = Self {
            corpus,
            totals,
            settings,
            roles: vec![None; texts],
            cut: vec![false; texts],
            questions: Vec::new(),
            models,
        };
        debate.find_roles(&roles)?;
        let mut grouper = Grouper::new(&embedder, MIN_SCORE, work, runtime)?;
        for question in &mut questions {
            question.verdicts = vec![Verdict::default(); texts];
            debate.find_stances(question, stance.as_ref(), runtime)?;
            question.telling_words = telling::words(&debate.corpus, &question.verdicts);
            debate.find_reasons(question, &roles, stance.as_ref(), &mut grouper)?;
        }
        Ok(Self { questions, ..debate })
    }

    fn find_roles(&mut self, judge: &Judge<Role>) -> Result<()> {
        let analysed = self.corpus.analysed();
        for (&text, prediction) in
            analysed.iter().zip(judge.predict("Roles", &self.corpus.texts(&analysed), None)?)
        {
            self.roles[text] =
                Some((judge.meanings[prediction.label()], prediction.scores[prediction.label()]));
            self.cut[text] |= prediction.cut;
        }
        Ok(())
    }

    fn find_stances(
        &mut self,
        question: &mut Question,
        judge: Option<&Judge<Stance>>,
        runtime: &Runtime,
    ) -> Result<()> {
        let (Some(judge), Some(claim)) = (judge, &question.claim) else { return Ok(()) };
        let (corpus, verdicts) = (&self.corpus, &mut question.verdicts);
        let mut ask = |task: &str, texts: &[usize], verdicts: &mut [Verdict]| -> Result<Vec<_>> {
            let answer = |(&text, prediction): (&usize, Prediction)| {
                let (stance, scores) = (judge.meanings[prediction.label()], judge.scores(&prediction));
                verdicts[text] = Verdict { stance: Some(stance), scores, ..Verdict::default() };
                self.cut[text] |= prediction.cut;
                (stance, scores)
            };
            Ok(texts
                .iter()
                .zip(judge.predict(task, &corpus.texts(texts), Some(claim))?)
                .map(answer)
                .collect())
        };
        let mut texts = corpus.analysed();
        if self.settings.screen
            && !judge.model.is_baseline()
            && let Some([sample, rest]) = screen::draw(corpus)
            && let known = judge.knows(&corpus.texts(&rest), claim)?
            && known.contains(&false)
            && let answers = ask("Stance, in a sample", &sample, verdicts)?
            && let Some(screen) = Screen::learn(&corpus.texts(&sample), &answers, runtime)?
        {
            let screened = Verdict {
                stance: Some(Stance::Neither),
                scores: screen.scores,
                screened: true,
                ..Verdict::default()
            };
            // Known texts are screened too, so that the others keep their turns among the screen's models.
            for ((&text, known), dismissed) in
                rest.iter().zip(known).zip(screen.dismisses(&corpus.texts(&rest)))
            {
                if dismissed && !known {
                    verdicts[text] = screened;
                }
            }
        }
        texts.retain(|&text| verdicts[text].stance.is_none());
        ask("Stance", &texts, verdicts).map(drop)
    }

    fn find_reasons(
        &self,
        question: &mut Question,
        roles: &Judge<Role>,
        stance: Option<&Judge<Stance>>,
        grouper: &mut Grouper,
    ) -> Result<()> {
        let sides =
            if question.claim.is_some() { &[Some(Stance::For), Some(Stance::Against)][..] } else { &[None] };
        for &side in sides {
            let mut texts = self.corpus.analysed();
            // With no claim, it is the role that says whether a post takes a side.
            let has_view = |text: usize| {
                side.is_some() || self.roles[text].is_some_and(|(role, _)| role == Role::Reason)
            };
            texts.retain(|&text| question.verdicts[text].stance == side && has_view(text));
            let mut gives_reason = roles.gives_reason(&self.corpus.texts(&texts))?.into_iter();
            texts.retain(|_| gives_reason.next() == Some(true));
            texts.iter().for_each(|&text| question.verdicts[text].gives_reason = true);
            if let Some(side) = side {
                let sureness = |&text: &usize| question.verdicts[text].scores[side as usize];
                texts.sort_by(|one, other| sureness(other).total_cmp(&sureness(one)));
                texts.truncate(
                    texts.partition_point(|text| sureness(text) >= SURE_OF_SIDE).max(ALWAYS_GROUPED),
                );
            }
            // A name should be on its side even when it is read alone.
            let fitness = |sentences: &[&str]| match stance.zip(side) {
                Some((judge, side)) => {
                    let queries: Vec<_> = sentences
                        .iter()
                        .map(|&text| Query { text, claim: question.claim.as_deref() })
                        .collect();
                    judge
                        .model
                        .predict(&queries)
                        .iter()
                        .map(|prediction| judge.scores(prediction)[side as usize])
                        .collect()
                }
                None => vec![0.0; sentences.len()],
            };
            let families: Vec<_> = texts.iter().map(|&text| self.corpus.families[text]).collect();
            let found = grouper.group(&self.corpus.texts(&texts), &families, fitness)?;
            for (text, (reason, score)) in texts.into_iter().zip(found.matches) {
                question.verdicts[text].reason =
                    (reason.map(|reason| question.reasons.len() + reason), score);
            }
            question.reasons.extend(found.names);
        }
        Ok(())
    }
}

fn questions(posts: &[Post], settings: &Settings) -> Vec<Question> {
    let asking = |tag: &Hashtag| Question {
        claim: tag.claim.clone(),
        hashtag: Some(tag.hashtag.clone()),
        opposed_by: tag.opposite.clone(),
        ..Question::default()
    };
    let mut seen = HashSet::new();
    let given =
        settings.claims.iter().map(|claim| claim.trim()).filter(|claim| seen.insert(*claim)).map(|claim| {
            claims::named(claim)
                .as_ref()
                .map_or(Question { claim: Some(claim.into()), ..Question::default() }, asking)
        });
    let mut questions: Vec<_> = given.collect();
    if questions.is_empty() {
        let mut chosen: Vec<Hashtag> = Vec::new();
        let is_common = |tag: &Hashtag| tag.distinct_texts >= 3 && tag.posts * RAREST_CLAIM >= posts.len();
        for tag in claims::discover(posts).into_iter().filter(|tag| tag.is_claim && is_common(tag)) {
            // #WearAMask and #WearADamnMask are one claim, and #NoMasks is its other side.
            if chosen.len() < FOUND_CLAIMS && !chosen.iter().any(|earlier| earlier.shares_question(&tag)) {
                chosen.push(tag);
            }
        }
        questions.extend(chosen.iter().map(asking));
    }
    if questions.is_empty() {
        questions.push(Question::default());
    }
    questions
}

/// What the report says about a model. A folder is named without its path.
fn about(name: &str, classifier: Option<&Classifier>, runtime: &Runtime) -> Value {
    match runtime.find_built_in(name) {
        Some(model) => {
            json!({ "name": model.name, "built_in": true, "unseen_topics": built_in::scores(model.name) })
        }
        None => json!({
            "name": Path::new(name).file_name().filter(|_| Path::new(name).exists()).map_or(name.into(), |name| name.to_string_lossy()),
            "built_in": false,
            "held_out": classifier.map(|classifier| &classifier.description.scores),
        }),
    }
}
