//! Kim's (2014) convolutional network: filters over three, four and five fixed word vectors, the greatest
//! response of each, and one linear layer.

use std::path::Path;

use argmine_encoder::checkpoint::{self, Checkpoint, Number};
use argmine_encoder::{Dropout, Family, Head, Linear, Matrix, Module, Precision, Tensor};
use argmine_posts::Form;
use rayon::prelude::*;

use super::Opened;
use super::cross_entropy::{CrossEntropy, score};
use super::trainer::{NEW_WEIGHTS, Plan};
use super::word_vectors::WordVectors;
use crate::work::Work;
use crate::{Dataset, Description, Error, Query, Recipe, Result, Runtime, digest, seeded};

const WINDOWS: [usize; 3] = [3, 4, 5];
const LONGEST_WINDOW: usize = 5;
const FILTERS: usize = 100;
const POSTS_AT_ONCE: usize = 16;

pub(crate) struct Cnn {
    vectors: WordVectors,
    convolutions: Vec<Linear>,
    pub head: Head,
}

/// For each post and filter, the greatest response after ReLU; and the start of its window, if it is above zero.
type Responses = (Matrix, Vec<Option<usize>>);

impl Cnn {
    pub const FILE: &str = "cnn.safetensors";

    fn random(vectors: WordVectors, labels: usize, seed: u64) -> Self {
        let mut random = seeded(seed, NEW_WEIGHTS);
        let convolution = |window| {
            Linear::random(
                &format!("window{window}"),
                [FILTERS, window * vectors.width],
                Precision::F32,
                &mut random,
            )
        };
        let convolutions = WINDOWS.map(convolution).into();
        let mut cnn = Self {
            vectors,
            convolutions,
            head: Head::random(Family::Bert, &[WINDOWS.len() * FILTERS, labels], &mut random),
        };
        cnn.set_trainable(true);
        cnn
    }

    pub fn fit(
        recipe: &Recipe,
        [train, held_out]: [&Dataset; 2],
        description: &mut Description,
        work: Work,
        runtime: &Runtime,
    ) -> Result<Self> {
        let mut recipe = Recipe {
            epochs: recipe.epochs.or(Some(15)),
            learning_rate: recipe.learning_rate.or(Some(1e-3)),
            batch_size: recipe.batch_size.or(Some(50)),
            dropout: recipe.dropout.or(Some(0.5)),
            ..recipe.clone()
        };
        let vectors = match &recipe.vectors {
            Some(path) => WordVectors::from_file(path)?,
            None => {
                let opened = Opened::base_of(&recipe, Precision::Int8, runtime)?;
                (recipe.base, description.base, description.revision) =
                    (Some(opened.name.clone()), Some(opened.name), opened.revision);
                WordVectors::of_encoder(opened.embedder)
            }
        };
        let stamp = recipe.vectors.as_ref().and_then(|path| path.metadata().ok()?.modified().ok());
        recipe.vectors = recipe.vectors.as_ref().and_then(|path| path.file_name()).map(Into::into);
        description.recipe = recipe.to_json();
        let mut cnn = Self::random(vectors, train.labels.len(), recipe.seed);
        let [posts, held] =
            [train, held_out].map(|data| cnn.vectors.rows(&data.queries(), description.normalising));
        if 2 * posts.iter().filter(|post| post.0.is_empty()).count() > posts.len() {
            return Err(Error::Invalid(
                "most posts have no word that is among the vectors; are those of the posts' language?".into(),
            ));
        }
        let (loss, rate) = (CrossEntropy::new(train, &recipe), recipe.dropout.unwrap_or_default());
        let plan = Plan::new(recipe, &(digest(&(train, held_out, &description)), stamp), work, runtime);
        let learn = |cnn: &mut Self, batch: &[usize], seed| {
            let rows: Vec<_> = batch.iter().map(|&post| &posts[post].0[..]).collect();
            let (responses, starts) = cnn.respond(&rows);
            let (loss, gradient) = loss.through(
                &mut cnn.head,
                responses,
                batch,
                loss.total_weight(batch),
                Dropout::new(rate, seed),
            );
            cnn.backward(&rows, &starts, &gradient);
            loss
        };
        plan.run(
            &mut cnn,
            |epoch| plan.shuffled(posts.len(), epoch),
            learn,
            |cnn| score(held_out, || cnn.logits_of(&held)),
        )?;
        Ok(cnn)
    }

    pub fn read(folder: &Path, labels: usize) -> Result<Self> {
        let (vectors, weights) = (WordVectors::read(folder)?, Checkpoint::open(&folder.join(Self::FILE))?);
        let convolution = |window| {
            Linear::read(
                &weights,
                &[format!("window{window}")],
                [FILTERS, window * vectors.width],
                Precision::F32,
            )
        };
        let convolutions = WINDOWS.map(convolution).into_iter().collect::<argmine_encoder::Result<_>>()?;
        Ok(Self {
            vectors,
            convolutions,
            head: Head::read(&weights, Family::Bert, &[WINDOWS.len() * FILTERS, labels])?,
        })
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        checkpoint::write(&folder.join(Self::FILE), &self.named(), Number::F32, &[])?;
        self.vectors.save(folder)
    }

    pub fn logits(&self, queries: &[Query], form: Form) -> Vec<(Vec<f32>, bool)> {
        let posts = self.vectors.rows(queries, form);
        self.logits_of(&posts).into_iter().zip(posts.iter().map(|post| post.1)).collect()
    }

    fn logits_of(&self, posts: &[(Vec<u32>, bool)]) -> Vec<Vec<f32>> {
        let logits = |posts: &[(Vec<u32>, bool)]| {
            self.head
                .logits(self.respond(&posts.iter().map(|post| &post.0[..]).collect::<Vec<_>>()).0)
                .to_rows()
        };
        posts.par_chunks(POSTS_AT_ONCE).flat_map_iter(logits).collect()
    }

    /// A post's vectors end to end, with zeros after them if it is shorter than a window.
    fn laid_out(&self, rows: &[u32]) -> Vec<f32> {
        let mut values: Vec<_> = rows.iter().flat_map(|&row| self.vectors.vector(row)).copied().collect();
        values.resize(rows.len().max(LONGEST_WINDOW) * self.vectors.width, 0.0);
        values
    }

    fn respond(&self, posts: &[&[u32]]) -> Responses {
        let (posts, width): (Vec<_>, _) =
            (posts.iter().map(|rows| self.laid_out(rows)).collect(), self.vectors.width);
        let mut greatest = Matrix::zeros(posts.len(), WINDOWS.len() * FILTERS);
        let mut starts = vec![None; greatest.len()];
        for (index, (convolution, window)) in self.convolutions.iter().zip(WINDOWS).enumerate() {
            let places: Vec<_> = (0..posts.len())
                .flat_map(|post| (0..=posts[post].len() / width - window).map(move |start| (post, start)))
                .collect();
            let mut windows = Matrix::stale(places.len(), window * width);
            windows.par_chunks_mut(window * width).zip(&places).for_each(|(to, &(post, start))| {
                to.copy_from_slice(&posts[post][start * width..][..window * width]);
            });
            for (responses, &(post, start)) in
                convolution.forward(&windows, None).chunks(FILTERS).zip(&places)
            {
                for (at, &response) in ((post * WINDOWS.len() + index) * FILTERS..).zip(responses) {
                    if response > greatest[at] {
                        (greatest[at], starts[at]) = (response, Some(start));
                    }
                }
            }
        }
        (greatest, starts)
    }

    /// Only the window of a filter's greatest response has a gradient.
    fn backward(&mut self, posts: &[&[u32]], starts: &[Option<usize>], gradient: &Matrix) {
        let (posts, width): (Vec<_>, _) =
            (posts.iter().map(|rows| self.laid_out(rows)).collect(), self.vectors.width);
        for (index, (convolution, window)) in self.convolutions.iter_mut().zip(WINDOWS).enumerate() {
            let [weight, bias] = &mut convolution.tensors_mut()[..] else { unreachable!("it has a bias") };
            let filters = weight.gradient.par_chunks_mut(window * width).zip(&mut bias.gradient);
            filters.enumerate().for_each(|(filter, (d_weight, d_bias))| {
                for (post, values) in posts.iter().enumerate() {
                    let at = (post * WINDOWS.len() + index) * FILTERS + filter;
                    let (Some(start), slope) = (starts[at], gradient[at]) else { continue };
                    *d_bias += slope;
                    d_weight
                        .iter_mut()
                        .zip(&values[start * width..])
                        .for_each(|(total, value)| *total += slope * value);
                }
            });
        }
    }
}

impl Module for Cnn {
    fn tensors(&self) -> Vec<&Tensor> {
        self.convolutions.iter().flat_map(Linear::tensors).chain(self.head.tensors()).collect()
    }

    fn tensors_mut(&mut self) -> Vec<&mut Tensor> {
        self.convolutions.iter_mut().flat_map(Linear::tensors_mut).chain(self.head.tensors_mut()).collect()
    }

    fn refresh(&mut self) {
        self.convolutions.iter_mut().for_each(Linear::refresh);
        self.head.refresh();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gradient_is_the_slope_of_the_responses() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "a 0.5 -1\nb 0.25 0.75\nc -0.5 0.1\n").unwrap();
        let mut cnn = Cnn::random(WordVectors::from_file(file.path()).unwrap(), 2, 0);
        let posts: [&[u32]; 2] = [&[0, 1, 2, 2, 1, 0, 0], &[1, 2, 0]];
        let (responses, starts) = cnn.respond(&posts);
        cnn.backward(&posts, &starts, &Matrix::from_slice(&vec![1.0; responses.len()], responses.cols()));
        let is_off = |&(tensor, at): &(usize, usize)| {
            let [up, down, _] = [1e-3, -2e-3, 1e-3].map(|shift| {
                cnn.tensors_mut()[tensor].values[at] += shift;
                cnn.refresh();
                cnn.respond(&posts).0.iter().map(|&response| f64::from(response)).sum::<f64>()
            });
            (((up - down) / 2e-3) as f32 - cnn.tensors()[tensor].gradient[at]).abs() > 1e-2
        };
        // A step can cross a corner, where another window becomes the greatest.
        assert!((0..6).flat_map(|tensor| (0..50).map(move |at| (tensor, at))).filter(is_off).count() <= 3);
    }
}
