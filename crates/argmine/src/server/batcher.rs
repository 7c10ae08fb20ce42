//! The one thread that runs models for requests. Those that wait meanwhile go through a model together.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};

use argmine_learn::explain::{Explanation, SAMPLES};
use argmine_learn::{Classifier, Embedder, Prediction, Query, Runtime};
use axum::http::StatusCode;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use super::{Refusal, Reply, Served};

/// The most work that may wait, in texts. An explanation counts for many, and so does a long text.
const MOST_WAITING: usize = 4096;
const EXPLANATION_COST: usize = 128;
const BYTES_A_TEXT: usize = 2000;
/// Requests are joined until a batch has this many texts.
const BATCH: usize = 64;
const MOST_MODELS: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Task {
    Classify,
    Embed,
    Explain,
}

/// A model's answer for one text.
pub(super) enum Answer {
    Prediction(Prediction),
    Vector(Vec<f32>),
    Explanation(Explanation),
}

/// The model's labels, and an answer for each text.
pub(super) type Answers = (Arc<[String]>, Vec<Answer>);

pub(super) struct Question {
    pub task: Task,
    pub model: String,
    pub texts: Vec<String>,
    pub claim: Option<String>,
}

struct Waiting {
    question: Question,
    reply: oneshot::Sender<Reply<Answers>>,
    _room: OwnedSemaphorePermit,
}

pub(super) struct Batcher {
    queue: mpsc::Sender<Waiting>,
    room: Arc<Semaphore>,
}

struct Models {
    /// The one used last is last.
    classifiers: Vec<(String, Classifier)>,
    embedders: HashMap<String, Embedder>,
    runtime: Runtime,
}

impl Batcher {
    /// Models that the user named are loaded now, and the others when first asked for.
    pub fn start(served: &Served, runtime: Runtime) -> anyhow::Result<Self> {
        let mut models = Models { classifiers: Vec::new(), embedders: HashMap::new(), runtime };
        served.classifier.iter().try_for_each(|name| models.classifier(name).map(drop))?;
        served.embedder.iter().try_for_each(|name| models.embedder(name).map(drop))?;
        let (queue, waiting) = mpsc::channel();
        std::thread::spawn(move || models.serve(&waiting));
        Ok(Self { queue, room: Arc::new(Semaphore::new(MOST_WAITING)) })
    }

    pub async fn ask(&self, question: Question) -> Reply<Answers> {
        let each = if question.task == Task::Explain { EXPLANATION_COST } else { 1 };
        let cost: usize = question.texts.iter().map(|text| each + text.len() / BYTES_A_TEXT).sum();
        let full = |_| {
            Refusal(
                StatusCode::TOO_MANY_REQUESTS,
                format!("the queue of {MOST_WAITING} texts is full; try again shortly"),
            )
        };
        let _room = self.room.clone().try_acquire_many_owned(cost.max(1) as u32).map_err(full)?;
        let (reply, answer) = oneshot::channel();
        self.queue.send(Waiting { question, reply, _room }).ok();
        answer.await.unwrap_or_else(|_| {
            Err(Refusal(StatusCode::INTERNAL_SERVER_ERROR, "the models have stopped".into()))
        })
    }
}

impl Models {
    fn classifier(&mut self, name: &str) -> argmine_learn::Result<&Classifier> {
        let entry = match self.classifiers.iter().position(|(known, _)| known == name) {
            Some(position) => self.classifiers.remove(position),
            None => (name.into(), Classifier::load(name, &self.runtime)?),
        };
        self.classifiers.drain(..self.classifiers.len().saturating_sub(MOST_MODELS - 1));
        Ok(&self.classifiers.push_mut(entry).1)
    }

    fn embedder(&mut self, name: &str) -> argmine_learn::Result<&Embedder> {
        if !self.embedders.contains_key(name) {
            self.embedders.insert(name.into(), Embedder::load(name, None, &self.runtime)?);
        }
        Ok(&self.embedders[name])
    }

    fn serve(&mut self, queue: &Receiver<Waiting>) {
        while let Ok(first) = queue.recv() {
            let (mut texts, mut waiting) = (first.question.texts.len(), vec![first]);
            while texts < BATCH
                && let Ok(next) = queue.try_recv()
            {
                texts += waiting.push_mut(next).question.texts.len();
            }
            // Nobody reads the answer to a client that has gone.
            waiting.retain(|waiting| !waiting.reply.is_closed());
            while let Some(Waiting { question, .. }) = waiting.first() {
                let kind =
                    |question: &Question| (question.task, question.model.clone(), question.claim.is_some());
                let wanted = kind(question);
                let alike: Vec<_> =
                    waiting.extract_if(.., |waiting| kind(&waiting.question) == wanted).collect();
                let mut answers = self.answer(&alike).map(|(labels, answers)| (labels, answers.into_iter()));
                for Waiting { question, reply, .. } in alike {
                    let own = answers.as_mut().map(|(labels, answers)| {
                        (labels.clone(), answers.take(question.texts.len()).collect())
                    });
                    reply.send(own.map_err(|refusal| refusal.clone())).ok();
                }
            }
        }
    }

    /// Answers questions of one kind.
    fn answer(&mut self, alike: &[Waiting]) -> Reply<Answers> {
        let questions = alike.iter().map(|waiting| &waiting.question);
        let queries: Vec<_> = questions
            .flat_map(|question| {
                question.texts.iter().map(|text| Query { text, claim: question.claim.as_deref() })
            })
            .collect();
        let Question { task, model, claim, .. } = &alike[0].question;
        if *task == Task::Embed {
            let vectors =
                self.embedder(model)?.embed(&queries.iter().map(|query| query.text).collect::<Vec<_>>());
            return Ok((
                Arc::default(),
                vectors.into_iter().map(|(vector, _)| Answer::Vector(vector)).collect(),
            ));
        }
        let model = self.classifier(model)?;
        let unfit = if claim.is_some() {
            "this model reads posts alone; leave out `claim`"
        } else {
            "this model judges a post by a claim; give `claim`"
        };
        model.check_claim(claim.is_some()).map_err(|_| Refusal(StatusCode::BAD_REQUEST, unfit.into()))?;
        let answers = match task {
            Task::Explain => {
                queries.into_iter().map(|query| Answer::Explanation(model.explain(query, SAMPLES))).collect()
            }
            _ => model.predict(&queries).into_iter().map(Answer::Prediction).collect(),
        };
        Ok((model.labels().into(), answers))
    }
}
