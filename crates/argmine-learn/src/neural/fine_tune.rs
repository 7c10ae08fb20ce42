//! Training a head, and perhaps the encoders under it, by cross-entropy.

use argmine_encoder::{Batch, Dropout, Head, Matrix, Module, Tokens};

use super::cross_entropy::{CrossEntropy, score};
use super::start::start;
use super::trainer::{NEW_WEIGHTS, Plan};
use super::{Network, Opened};
use crate::work::Work;
use crate::{
    Dataset, Description, Progress, Recipe, Result, Runtime, Stance, Tuning, digest, labels, seeded,
};

/// The most tokens whose states are kept at once. A larger batch's gradient is summed over parts.
const PART_TOKENS: usize = 1280;
const POSTS_AT_ONCE: usize = 256;

/// Trains a network, and adds what is particular to it to the `description`.
pub(crate) fn fine_tune(
    recipe: &Recipe,
    [train, held_out]: [&Dataset; 2],
    description: &mut Description,
    work: Work,
    runtime: &Runtime,
) -> Result<Network> {
    let learns_stance = train.has_claims() && Stance::sides(&train.labels).is_some();
    let stance =
        Some("built-in:stance").filter(|&name| learns_stance && runtime.find_built_in(name).is_some());
    let recipe = Recipe { base: recipe.base.clone().or(stance.map(String::from)), ..recipe.clone() };
    let (plan, opened) = start(&recipe, train.examples.len(), &digest(&(train, held_out)), work, runtime)?;
    let hidden = recipe.hidden.clone().unwrap_or(vec![opened.embedder.encoder.config.width]);
    let head = starting_head(&opened, &train.labels, &hidden, recipe.seed)?;
    let mut network = Network { head, embedder: opened.embedder, locals: opened.locals };
    let Description { normalising, base, revision, recipe: filled, max_tokens, .. } =
        network.embedder.description.clone();
    let (pooling, global_local) = (Some(network.embedder.pooling.clone()), recipe.global_local);
    *description = Description {
        normalising,
        base,
        revision,
        recipe: filled,
        max_tokens,
        pooling,
        hidden,
        global_local,
        ..description.clone()
    };

    let [tokens, held_tokens] = [train, held_out].map(|data| network.embedder.tokenize(&data.queries()));
    let lesson = Lesson { loss: CrossEntropy::new(train, &plan.recipe), tokens, held_out, held_tokens };
    if recipe.tuning == Some(Tuning::Frozen) {
        return lesson.teach_head(&mut network, &plan, false).map(|()| network);
    }
    // A checkpoint of the second phase holds the head too.
    if recipe.head_epochs > 0 && !plan.checkpoints.exist() {
        let (epochs, learning_rate) = (Some(recipe.head_epochs), Some(recipe.head_learning_rate));
        let first_phase =
            Recipe { tuning: Some(Tuning::Frozen), epochs, learning_rate, ..plan.recipe.clone() };
        network.set_precision(runtime.inference());
        lesson.teach_head(&mut network, &Plan::new(first_phase, &plan.name, work, runtime), true)?;
        network.set_precision(runtime.training());
    }
    plan.run(
        &mut network,
        |epoch| plan.shuffled(train.examples.len(), epoch),
        |network, posts, seed| lesson.learn(network, posts, seed),
        |network| score(held_out, || network.logits_of(&lesson.held_tokens)),
    )?;
    let adapters: Vec<_> = network.encoders_mut().map(|encoder| encoder.merge_low_rank()).collect();
    // Three encoders' corrections are no adapter over one base.
    network.embedder.adapter = <[_; 1]>::try_from(adapters).map_or(Vec::new(), |[adapter]| adapter);
    Ok(network)
}

/// The base's own head if it knows every label, and otherwise a new last layer over any that fit.
fn starting_head(base: &Opened, labels: &[String], hidden: &[usize], seed: u64) -> Result<Head> {
    let known = &base.embedder.description;
    let positions =
        labels.iter().map(|label| labels::position(&known.labels, label)).collect::<Option<Vec<_>>>();
    let mut head = match positions.filter(|_| known.hidden == hidden).zip(base.read_head()?) {
        Some((positions, mut head)) => {
            head.select_labels(&positions);
            head
        }
        None => {
            let sizes = [&[base.width()], hidden, &[labels.len()]].concat();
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

struct Lesson<'a> {
    loss: CrossEntropy<'a>,
    tokens: Vec<Tokens>,
    held_out: &'a Dataset,
    held_tokens: Vec<Tokens>,
}

impl Lesson<'_> {
    /// Trains the head alone, on vectors that are computed once. Before a second phase they are `dropped_out`:
    /// dropout moves RoBERTa's vectors further than posts differ, and a head that had not met it would start
    /// that phase worse than a new one.
    fn teach_head(&self, network: &mut Network, plan: &Plan, dropped_out: bool) -> Result<()> {
        let mut progress =
            Progress::new("Computing vectors", 0, self.tokens.len() + self.held_tokens.len(), plan.runtime);
        let [vectors, held] =
            [(&self.tokens, dropped_out), (&self.held_tokens, false)].map(|(tokens, dropped_out)| {
                let parts = tokens.chunks(POSTS_AT_ONCE).zip(0..).map(|(tokens, part)| {
                    network.vectors(tokens, dropped_out.then_some(plan.recipe.seed ^ part << 32))
                });
                let values = parts
                    .inspect(|part| progress.advance(part.rows(), String::new()))
                    .flat_map(|part| part.to_vec());
                Matrix::from_slice(
                    &values.collect::<Vec<_>>(),
                    network.embedder.width() * network.encoders().count(),
                )
            });
        drop(progress);
        let rate = network.embedder.encoder.config.dropout;
        let learn = |head: &mut Head, posts: &[usize], seed| {
            self.loss
                .through(
                    head,
                    vectors.gather(posts),
                    posts,
                    self.loss.total_weight(posts),
                    Dropout::new(rate, seed),
                )
                .0
        };
        let score = |head: &Head| score(self.held_out, || head.logits(held.clone()).to_rows());
        plan.run(&mut network.head, |epoch| plan.shuffled(self.tokens.len(), epoch), learn, score)
    }

    /// Adds the gradient of one batch, and returns its loss.
    fn learn(&self, network: &mut Network, posts: &[usize], seed: u64) -> f32 {
        let tokens: Vec<_> = posts.iter().map(|&post| self.tokens[post].clone()).collect();
        let (views, pooling) = (network.views(&tokens), network.embedder.pooling.clone());
        let lengths =
            || (0..posts.len()).map(|post| views.iter().map(|view| view[post].ids.len()).sum::<usize>());
        // Parts of even size, so that none is too small to keep the cores busy.
        let total: usize = lengths().sum();
        let budget = total.div_ceil(total.div_ceil(PART_TOKENS)) + lengths().max().unwrap_or(0);
        let (mut loss, total_weight) = (0.0, self.loss.total_weight(posts));
        for (part, seed) in
            Batch::cut(lengths(), budget).into_iter().zip((0..).map(|part| seed.wrapping_add(part << 40)))
        {
            let batches: Vec<_> = views.iter().map(|view| Batch::new(&view[part.clone()])).collect();
            let (vectors, tapes): (Vec<_>, Vec<_>) = (network.encoders().zip(&batches).zip(0u64..))
                .map(|((encoder, batch), view)| {
                    encoder.embed_for_training(batch, &pooling, seed ^ view << 56)
                })
                .unzip();
            let dropout = Dropout::new(network.embedder.encoder.config.dropout, seed.rotate_left(17));
            let (part_loss, gradient) = self.loss.through(
                &mut network.head,
                Matrix::side_by_side(&vectors),
                &posts[part],
                total_weight,
                dropout,
            );
            for ((encoder, (batch, tape)), gradient) in
                network.encoders_mut().zip(batches.iter().zip(tapes)).zip(gradient.apart(views.len()))
            {
                encoder.backward(tape, batch, &pooling, &gradient);
            }
            loss += part_loss;
        }
        loss
    }
}
