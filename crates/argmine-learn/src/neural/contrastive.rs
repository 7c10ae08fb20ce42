//! Supervised contrastive training (Khosla et al., 2020), each batch from one topic.
//!
//! Posts of one topic share most of their words, so telling them apart teaches the encoder what differs:
//! with reasons as the labels, the reason.

use std::collections::BTreeMap;
use std::path::Path;

use argmine_encoder::{Batch, Encoder, Matrix, Module, TokenPooling};
use rand::seq::SliceRandom;

use super::Embedder;
use super::trainer::{FIRST_EPOCH, Plan};
use crate::calibrate::softmax;
use crate::{Dataset, Description, Error, Query, Recipe, Result, Runtime, digest, seeded};

const TEMPERATURE: f32 = 0.1;

pub(crate) fn contrast(recipe: &Recipe, data: &Dataset, work: &Path, runtime: &Runtime) -> Result<Embedder> {
    if recipe.batch_size.is_some_and(|size| !(3..=256).contains(&size))
        || data.counts().iter().all(|&count| count < 2)
    {
        return Err(Error::Invalid(
            "the `embedding` recipe needs posts that share a label, in batches of 3 to 256".into(),
        ));
    }
    let recipe =
        Recipe { pooling: recipe.pooling.clone().or(Some(TokenPooling::Mean.into())), ..recipe.clone() };
    let (plan, opened) = Plan::start(&recipe, data.examples.len(), &digest(data), work, runtime)?;
    let mut embedder = opened.embedder;
    let tokens = embedder
        .tokenize(&data.examples.iter().map(|example| Query::from(&*example.text)).collect::<Vec<_>>());
    let mut topics: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    data.examples
        .iter()
        .enumerate()
        .for_each(|(post, example)| topics.entry(&example.topic).or_default().push(post));
    let batches = |epoch| {
        let (mut random, mut batches) = (seeded(recipe.seed, FIRST_EPOCH + epoch as u64), Vec::new());
        for mut posts in topics.values().cloned() {
            posts.shuffle(&mut random);
            batches.extend(
                posts.chunks(posts.len().div_ceil(posts.len().div_ceil(plan.batch_size))).map(Vec::from),
            );
        }
        batches.shuffle(&mut random);
        batches
    };
    let pooling = embedder.pooling.clone();
    let learn = |encoder: &mut Encoder, posts: &[usize], seed| {
        let batch = Batch::new(posts.iter().map(|&post| &tokens[post]));
        let (vectors, tape) = encoder.embed_for_training(&batch, &pooling, seed);
        let (loss, gradient) =
            loss(&vectors, &posts.iter().map(|&post| data.examples[post].label).collect::<Vec<_>>());
        encoder.backward(tape, &batch, &pooling, &gradient);
        loss
    };
    plan.run(&mut embedder.encoder, batches, learn, |_| None)?;
    embedder.adapter = embedder.encoder.merge_low_rank();
    embedder.encoder.set_trainable(false);
    embedder.encoder.set_precision(runtime.inference());
    let Description { normalising, base, revision, recipe, .. } = embedder.description;
    let (training_posts, data_hash) = (tokens.len(), Some(digest(data)));
    embedder.description = Description {
        normalising,
        base,
        revision,
        recipe,
        training_posts,
        data_hash,
        pooling: Some(pooling),
        ..Description::default()
    };
    embedder.fingerprint = digest(&embedder.description);
    Ok(embedder)
}

/// The loss, and its gradient. Each post that has a partner picks among the others by cosine similarity.
fn loss(vectors: &Matrix, labels: &[usize]) -> (f32, Matrix) {
    let dot = |one: &[f32], other: &[f32]| one.iter().zip(other).map(|(one, other)| one * other).sum::<f32>();
    let posts = 0..labels.len();
    let lengths: Vec<_> =
        posts.clone().map(|post| dot(vectors.row(post), vectors.row(post)).sqrt().max(1e-12)).collect();
    let partners = |post: usize| labels.iter().filter(|&&label| label == labels[post]).count() - 1;
    let anchors: Vec<_> = posts.clone().filter(|&post| partners(post) > 0).collect();
    let (mut loss, mut gradient) = (0.0, Matrix::zeros(labels.len(), vectors.cols()));
    for &anchor in &anchors {
        let others: Vec<_> = posts.clone().filter(|&post| post != anchor).collect();
        let cosine = |&other: &usize| {
            dot(vectors.row(anchor), vectors.row(other)) / (lengths[anchor] * lengths[other])
        };
        let cosines: Vec<_> = others.iter().map(cosine).collect();
        let picks = softmax(&cosines.iter().map(|cosine| cosine / TEMPERATURE).collect::<Vec<_>>());
        for ((&other, cosine), pick) in others.iter().zip(cosines).zip(picks) {
            let target =
                if labels[other] == labels[anchor] { (partners(anchor) as f32).recip() } else { 0.0 };
            loss -= target * pick.ln() / anchors.len() as f32;
            let slope = (pick - target) / (TEMPERATURE * anchors.len() as f32);
            for (moved, fixed) in [(anchor, other), (other, anchor)] {
                for ((gradient, own), theirs) in
                    gradient.row_mut(moved).iter_mut().zip(vectors.row(moved)).zip(vectors.row(fixed))
                {
                    *gradient +=
                        slope * (theirs / lengths[fixed] - cosine * own / lengths[moved]) / lengths[moved];
                }
            }
        }
    }
    (loss, gradient)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gradient_is_the_slope_of_the_loss() {
        let vectors =
            Matrix::from_slice(&(0..20).map(|at| (at as f32 * 1.7).sin() + 0.4).collect::<Vec<_>>(), 4);
        let labels = [0, 1, 0, 1, 2];
        let gradient = loss(&vectors, &labels).1;
        for at in 0..vectors.len() {
            let [up, down] = [1e-2, -1e-2].map(|shift| {
                let mut moved = vectors.clone();
                moved[at] += shift;
                loss(&moved, &labels).0
            });
            assert!(((up - down) / 2e-2 - gradient[at]).abs() < 2e-3, "element {at}");
        }
    }
}
