//! WRAP's augmentation (A-TACO): a copy of a post that keeps its role, and loses its names and its topic.

mod draft;
mod topics;

use std::path::Path;

use argmine_encoder::{MaskFiller, Tagger, hub};
use serde::{Deserialize, Serialize};

use self::draft::Draft;
pub use self::topics::TopicWords;
use crate::work::Work;
use crate::{Error, Progress, Result, Runtime, digest, seeded};

const FILL_MODEL: &str = "FacebookAI/roberta-base";
/// The likeliest tokens of a gap that are considered.
const CANDIDATES: usize = 40;
const POSTS_AT_ONCE: usize = 128;

/// How posts are augmented.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Augmentation {
    /// The insertions, swaps and deletions for each word.
    pub rate: f32,
    /// The token classifier that finds entities.
    pub entity_model: String,
    /// The encoder whose masked-language head fills the gaps. By default the recipe's base if it has one, and
    /// else roberta-base.
    pub fill_model: Option<String>,
    /// The topic words. With none, they are found from the posts' topics.
    pub topic_words: Vec<String>,
}

impl Default for Augmentation {
    fn default() -> Self {
        Self {
            rate: 0.1,
            entity_model: "dslim/bert-base-NER".into(),
            fill_model: None,
            topic_words: Vec::new(),
        }
    }
}

impl Augmentation {
    pub(crate) fn check(&self) -> Result<()> {
        (0.0..=1.0)
            .contains(&self.rate)
            .then_some(())
            .ok_or_else(|| Error::Invalid("the rate of augmentation must be from 0 to 1".into()))
    }

    /// The same, with `base` to fill the gaps if none is chosen and it can.
    pub(crate) fn for_base(&self, base: Option<&str>, runtime: &Runtime) -> Result<Self> {
        let base = base.filter(|base| self.fill_model.is_none() && runtime.find_built_in(base).is_none());
        match base {
            Some(base) if MaskFiller::is_in(&hub::fetch(base)?.folder)? => {
                Ok(Self { fill_model: Some(base.into()), ..self.clone() })
            }
            _ => Ok(self.clone()),
        }
    }

    /// The topic words for `posts`, each a text and its topic.
    pub fn topic_words(&self, posts: &[(&str, Option<&str>)]) -> TopicWords {
        if self.topic_words.is_empty() {
            TopicWords::found(posts)
        } else {
            TopicWords::given(&self.topic_words)
        }
    }

    /// One copy of each text. It depends only on that text, the topic words and the `seed`. The models' answers
    /// are kept in `work`.
    pub fn apply(
        &self,
        texts: &[&str],
        topic_words: &TopicWords,
        seed: u64,
        work: &Path,
        runtime: &Runtime,
    ) -> Result<Vec<String>> {
        self.check()?;
        let (work, precision) = (Work(work), runtime.inference());
        let [tagger, filler] =
            [&*self.entity_model, self.fill_model.as_deref().unwrap_or(FILL_MODEL)].map(hub::fetch);
        let (tagger, filler) = (tagger?.folder, filler?.folder);
        let entities = work.remembered(&("entities", &tagger, format!("{precision:?}")), texts, |texts| {
            let tagger = Tagger::read(&tagger, precision)?;
            Ok(in_chunks("Finding entities", texts, runtime, |texts| {
                tagger.entities(&texts.iter().map(|text| **text).collect::<Vec<_>>())
            }))
        })?;
        let (drafts, mut randoms): (Vec<_>, Vec<_>) = (texts.iter().zip(&entities))
            .map(|(text, entities)| {
                let mut random =
                    seeded(seed, u64::from_str_radix(&digest(text)[..16], 16).expect("it is hexadecimal"));
                let mut draft = Draft::masked(text, entities, topic_words);
                draft.vary(self.rate, &mut random);
                (draft, random)
            })
            .unzip();
        let gapped: Vec<_> = drafts.iter().map(Draft::stretches).collect();
        let candidates =
            work.remembered(&("fills", &filler, format!("{precision:?}")), &gapped, |gapped| {
                let filler = MaskFiller::read(&filler, precision)?;
                Ok(in_chunks("Filling gaps", gapped, runtime, |gapped| {
                    filler.candidates(
                        &gapped.iter().map(|stretches| &stretches[..]).collect::<Vec<_>>(),
                        CANDIDATES,
                    )
                }))
            })?;
        let filled = drafts.iter().zip(&candidates).zip(&mut randoms);
        Ok(filled
            .map(|((draft, candidates), random)| draft.filled(candidates, topic_words, random))
            .collect())
    }
}

fn in_chunks<Q, A>(
    task: &str,
    questions: &[Q],
    runtime: &Runtime,
    answer: impl Fn(&[Q]) -> Vec<A>,
) -> Vec<A> {
    let mut progress = Progress::new(task, 0, questions.len(), runtime);
    let answers = questions
        .chunks(POSTS_AT_ONCE)
        .map(answer)
        .inspect(|answers| progress.advance(answers.len(), String::new()));
    answers.flatten().collect()
}
