//! Training a head, and perhaps the encoder under it, by cross-entropy.

use std::path::Path;

use argmine_encoder::{Batch, Dropout, Head, Matrix, Module, Tokens};
use rand::seq::SliceRandom;

use super::trainer::{FIRST_EPOCH, NEW_WEIGHTS, Plan};
use super::{Network, Opened};
use crate::calibrate::softmax;
use crate::classifier::Model;
use crate::evaluate::Confusion;
use crate::{
    Classifier, Dataset, Description, Recipe, Result, Runtime, Stance, Tuning, digest, labels, seeded,
};

/// The most tokens whose states are kept at once. A larger batch's gradient is summed over parts.
const PART_TOKENS: usize = 1280;
/// Fewer held-out posts than this would choose an epoch by chance, so the last is kept.
const FEWEST_TO_CHOOSE: usize = 100;

pub(crate) fn fine_tune(
    recipe: &Recipe,
    train: &Dataset,
    held_out: &Dataset,
    description: Description,
    work: &Path,
    runtime: &Runtime,
) -> Result<Classifier> {
    let learns_stance = train.has_claims() && Stance::sides(&train.labels).is_some();
    let stance =
        Some("built-in:stance").filter(|&name| learns_stance && runtime.find_built_in(name).is_some());
    let recipe = Recipe { base: recipe.base.clone().or(stance.map(String::from)), ..recipe.clone() };
    let (plan, mut opened) =
        Plan::start(&recipe, train.examples.len(), &digest(&(train, held_out)), work, runtime)?;
    let hidden = recipe.hidden.clone().unwrap_or(vec![opened.embedder.encoder.config.width]);
    let mut network = Network {
        head: starting_head(&mut opened, &train.labels, &hidden, recipe.seed)?,
        embedder: opened.embedder,
    };
    let Description { normalising, base, revision, recipe: filled, .. } =
        network.embedder.description.clone();
    let pooling = Some(network.embedder.pooling.clone());
    let description =
        Description { normalising, base, revision, recipe: filled, pooling, hidden, ..description };

    let [tokens, held_tokens] = [train, held_out].map(|data| network.embedder.tokenize(&data.queries()));
    let loss = CrossEntropy {
        truths: train.truths(),
        weights: label_weights(train, plan.recipe.class_weights == Some(true)),
    };
    let batches = |epoch| {
        let mut order: Vec<_> = (0..tokens.len()).collect();
        order.shuffle(&mut seeded(recipe.seed, FIRST_EPOCH + epoch as u64));
        order.chunks(plan.batch_size).map(Vec::from).collect()
    };
    let chooses = held_tokens.len() >= FEWEST_TO_CHOOSE;
    let score = |logits: Vec<Vec<f32>>| {
        Confusion::of_scores(&logits, &held_out.truths(), train.labels.len()).macro_f1()
    };
    let dropout = network.embedder.encoder.config.dropout;
    if plan.tuning == Tuning::Frozen {
        let width = network.embedder.width();
        let [vectors, held] = [&tokens, &held_tokens]
            .map(|tokens| Matrix::from_slice(&network.embedder.vectors(tokens).concat(), width));
        let learn = |head: &mut Head, posts: &[usize], seed| {
            loss.through(
                head,
                vectors.gather(posts),
                posts,
                loss.total_weight(posts),
                Dropout::new(dropout, seed),
            )
            .0
        };
        let logits =
            |head: &Head| head.logits(held.clone()).chunks(train.labels.len()).map(Vec::from).collect();
        plan.run(&mut network.head, batches, learn, |head| chooses.then(|| score(logits(head))))?;
    } else {
        let learn = |network: &mut Network, posts: &[usize], seed| loss.learn(network, &tokens, posts, seed);
        plan.run(&mut network, batches, learn, |network| {
            chooses.then(|| score(network.logits_of(&held_tokens)))
        })?;
        network.embedder.adapter = network.embedder.encoder.merge_low_rank();
    }
    Ok(Classifier { description, fingerprint: String::new(), model: Model::Network(Box::new(network)) })
}

/// The base's own head if it knows every label, and otherwise a new last layer over any that fit.
fn starting_head(base: &mut Opened, labels: &[String], hidden: &[usize], seed: u64) -> Result<Head> {
    let known = &base.embedder.description;
    let positions =
        labels.iter().map(|label| labels::position(&known.labels, label)).collect::<Option<Vec<_>>>();
    let mut head = match positions.filter(|_| known.hidden == hidden).zip(base.read_head()?) {
        Some((positions, mut head)) => {
            head.select_labels(&positions);
            head
        }
        None => {
            let sizes = [&[base.embedder.width()], hidden, &[labels.len()]].concat();
            let mut head =
                Head::random(base.embedder.encoder.config.family, &sizes, &mut seeded(seed, NEW_WEIGHTS));
            for tensor in head.tensors_mut().into_iter().rev().skip(2) {
                if base.head.shape(&tensor.names[0]) == Some(&tensor.shape) {
                    tensor.values = base.head.read(&tensor.names[0], &tensor.shape)?;
                }
            }
            head
        }
    };
    head.set_trainable(true);
    head.refresh();
    Ok(head)
}

fn label_weights(data: &Dataset, balanced: bool) -> Vec<f32> {
    data.counts()
        .into_iter()
        .map(|count| if balanced { (count.max(1) as f32).recip() } else { 1.0 })
        .collect()
}

/// The weighted mean of each post's surprise at its label, as PyTorch defines it.
struct CrossEntropy {
    truths: Vec<usize>,
    weights: Vec<f32>,
}

impl CrossEntropy {
    fn total_weight(&self, posts: &[usize]) -> f32 {
        posts.iter().map(|&post| self.weights[self.truths[post]]).sum()
    }

    /// Adds to the head's gradient. Returns these posts' part of the loss, and the gradient of their vectors.
    fn through(
        &self,
        head: &mut Head,
        vectors: Matrix,
        posts: &[usize],
        total_weight: f32,
        dropout: Dropout,
    ) -> (f32, Matrix) {
        let (mut logits, tape) = head.logits_for_training(vectors, dropout);
        let mut loss = 0.0;
        for (row, &post) in posts.iter().enumerate() {
            let (truth, mut scores) = (self.truths[post], softmax(logits.row(row)));
            let weight = self.weights[truth] / total_weight;
            loss -= weight * (scores[truth] + f32::MIN_POSITIVE).ln();
            scores[truth] -= 1.0;
            logits
                .row_mut(row)
                .iter_mut()
                .zip(scores)
                .for_each(|(gradient, score)| *gradient = weight * score);
        }
        (loss, head.backward(tape, logits))
    }

    fn learn(&self, network: &mut Network, tokens: &[Tokens], posts: &[usize], seed: u64) -> f32 {
        let Network { embedder, head } = network;
        let lengths = || posts.iter().map(|&post| tokens[post].ids.len());
        // Parts of even size, so that none is too small to keep the cores busy.
        let total: usize = lengths().sum();
        let budget = total.div_ceil(total.div_ceil(PART_TOKENS)) + lengths().max().unwrap_or(0);
        let (mut loss, total_weight) = (0.0, self.total_weight(posts));
        for (part, seed) in
            Batch::cut(lengths(), budget).into_iter().zip((0..).map(|part| seed.wrapping_add(part << 40)))
        {
            let batch = Batch::new(posts[part.clone()].iter().map(|&post| &tokens[post]));
            let (vectors, tape) = embedder.encoder.embed_for_training(&batch, &embedder.pooling, seed);
            let dropout = Dropout::new(embedder.encoder.config.dropout, seed.rotate_left(17));
            let (part_loss, gradient) = self.through(head, vectors, &posts[part], total_weight, dropout);
            embedder.encoder.backward(tape, &batch, &embedder.pooling, &gradient);
            loss += part_loss;
        }
        loss
    }
}
