//! Training an encoder alone, so that posts of one label get similar vectors.
//!
//! Each batch is encoded once, and the loss is over all its pairs.

use std::collections::BTreeMap;

use argmine_encoder::{Batch, Encoder, Matrix, TokenPooling, dot};
use rand::seq::SliceRandom;

use super::Embedder;
use super::start::start;
use super::trainer::FIRST_EPOCH;
use crate::calibrate::softmax;
use crate::work::Work;
use crate::{Dataset, Error, Query, Recipe, Result, Runtime, digest, seeded};

const TEMPERATURE: f32 = 0.1;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Contrast {
    /// Supervised contrastive loss (Khosla et al., 2020), each batch from one topic. Posts of one topic share
    /// most of their words, so telling them apart teaches what differs: with reasons as the labels, the reason.
    WithinTopics,
    /// WRAP's loss (Hadsell et al., 2006) on cosine distance, across topics.
    Pairs { margin: f32 },
}

pub(crate) fn contrast(
    recipe: &Recipe,
    contrast: Contrast,
    data: &Dataset,
    work: Work,
    runtime: &Runtime,
) -> Result<Embedder> {
    if recipe.batch_size.is_some_and(|size| !(3..=256).contains(&size))
        || data.counts().iter().all(|&count| count < 2)
    {
        return Err(Error::Invalid(
            "contrastive training needs posts that share a label, in batches of 3 to 256".into(),
        ));
    }
    let recipe =
        Recipe { pooling: recipe.pooling.clone().or(Some(TokenPooling::Mean.into())), ..recipe.clone() };
    let (plan, opened) =
        start(&recipe, data.examples.len(), &digest(&(data, format!("{contrast:?}"))), work, runtime)?;
    let mut embedder = opened.embedder;
    let tokens = embedder.tokenize(&data.texts().into_iter().map(Query::from).collect::<Vec<_>>());
    let mut groups: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (post, example) in data.examples.iter().enumerate() {
        groups
            .entry(example.topic.as_ref().filter(|_| matches!(contrast, Contrast::WithinTopics)))
            .or_default()
            .push(post);
    }
    let batches = |epoch| {
        let (mut random, mut batches) = (seeded(recipe.seed, FIRST_EPOCH + epoch as u64), Vec::new());
        for mut posts in groups.values().cloned() {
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
            contrast.loss(&vectors, &posts.iter().map(|&post| data.examples[post].label).collect::<Vec<_>>());
        encoder.backward(tape, &batch, &pooling, &gradient);
        loss
    };
    plan.run(&mut embedder.encoder, batches, learn, |_| None)?;
    Ok(embedder.finished(data, runtime))
}

impl Contrast {
    /// The loss, and its gradient. One post's cosines are held at a time.
    fn loss(self, vectors: &Matrix, labels: &[usize]) -> (f32, Matrix) {
        let posts = 0..labels.len();
        let lengths: Vec<_> =
            posts.clone().map(|post| dot(vectors.row(post), vectors.row(post)).sqrt().max(1e-12)).collect();
        let partners: Vec<_> =
            labels.iter().map(|own| labels.iter().filter(|&label| label == own).count() - 1).collect();
        let (mut loss, mut gradient) = (0.0, Matrix::zeros(labels.len(), vectors.cols()));
        for anchor in posts.clone() {
            let others: Vec<_> = posts.clone().filter(|&post| post != anchor).collect();
            let cosine = |&other: &usize| {
                dot(vectors.row(anchor), vectors.row(other)) / (lengths[anchor] * lengths[other])
            };
            let pairs: Vec<_> =
                others.iter().map(|other| (cosine(other), labels[*other] == labels[anchor])).collect();
            let terms = match self {
                Self::WithinTopics => picking(&pairs, &partners),
                Self::Pairs { margin } => distancing(&pairs, &partners, margin),
            };
            for ((&other, (cosine, _)), (term, slope)) in others.iter().zip(pairs).zip(terms) {
                loss += term;
                for (moved, fixed) in [(anchor, other), (other, anchor)] {
                    for ((gradient, own), theirs) in
                        gradient.row_mut(moved).iter_mut().zip(vectors.row(moved)).zip(vectors.row(fixed))
                    {
                        *gradient += slope * (theirs / lengths[fixed] - cosine * own / lengths[moved])
                            / lengths[moved];
                    }
                }
            }
        }
        (loss, gradient)
    }
}

/// For one post's `pairs`, each a cosine and whether the labels match: their parts of the loss, and the slopes
/// of the loss by their cosines. Each post that has a partner picks among the others.
fn picking(pairs: &[(f32, bool)], partners: &[usize]) -> Vec<(f32, f32)> {
    let own = pairs.iter().filter(|pair| pair.1).count() as f32;
    if own == 0.0 {
        return Vec::new();
    }
    let anchors = partners.iter().filter(|&&count| count > 0).count() as f32;
    let picks = softmax(&pairs.iter().map(|pair| pair.0 / TEMPERATURE).collect::<Vec<_>>());
    let term = |(&(_, similar), pick): (&(f32, bool), f32)| {
        let target = f32::from(similar) / own;
        (-target * pick.ln() / anchors, (pick - target) / (TEMPERATURE * anchors))
    };
    pairs.iter().zip(picks).map(term).collect()
}

/// The same for WRAP: similar pairs are drawn together, the others pushed to the `margin`, and each kind
/// makes half of the loss.
fn distancing(pairs: &[(f32, bool)], partners: &[usize], margin: f32) -> Vec<(f32, f32)> {
    let similar_pairs: usize = partners.iter().sum();
    let counts = [partners.len() * pairs.len() - similar_pairs, similar_pairs];
    let term = |&(cosine, similar): &(f32, bool)| {
        let (distance, weight) = (1.0 - cosine, 0.5 / counts[usize::from(similar)] as f32);
        let excess = if similar { distance } else { (distance - margin).min(0.0) };
        (weight * 0.5 * excess * excess, -weight * excess)
    };
    pairs.iter().map(term).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gradient_is_the_slope_of_the_loss() {
        let vectors =
            Matrix::from_slice(&(0..20).map(|at| (at as f32 * 1.7).sin() + 0.4).collect::<Vec<_>>(), 4);
        let labels = [0, 1, 0, 1, 2];
        let loss = |vectors: &Matrix, labels| Contrast::WithinTopics.loss(vectors, labels);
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

    /// PyTorch went through the pairs one by one, as a Siamese network does.
    #[test]
    fn all_pairs_at_once_equal_one_pair_at_a_time() {
        let golden: serde_json::Value =
            serde_json::from_str(include_str!("../../tests/golden/pairs.json")).unwrap();
        let numbers = |key: &str| serde_json::from_value::<Vec<f32>>(golden[key].clone()).unwrap();
        let labels: Vec<_> = numbers("labels").into_iter().map(|label| label as usize).collect();
        let (loss, gradient) =
            Contrast::Pairs { margin: 0.5 }.loss(&Matrix::from_slice(&numbers("vectors"), 6), &labels);
        assert!((loss - numbers("loss")[0]).abs() < 1e-6);
        assert!(gradient.iter().zip(numbers("gradient")).all(|(ours, theirs)| (ours - theirs).abs() < 1e-7));
    }
}
