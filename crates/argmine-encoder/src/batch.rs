//! Sequences laid end to end, and cutting many of them into such batches.

use std::borrow::Borrow;
use std::ops::Range;

use rayon::prelude::*;

use crate::Tokens;

/// Tokens in one inference batch: enough to repay reading the weights, few enough to stay near the core.
const INFERENCE_TOKENS: usize = 512;

/// Token sequences laid end to end.
pub struct Batch {
    pub(crate) ids: Vec<u32>,
    /// 0 for the first text of a pair, 1 for the second.
    pub(crate) segments: Vec<u8>,
    /// Where each sequence starts, and then the number of tokens.
    pub(crate) offsets: Vec<usize>,
}

impl Batch {
    /// A batch of one or more sequences.
    pub fn new<'a>(sequences: impl IntoIterator<Item = &'a Tokens>) -> Self {
        let mut batch = Self { ids: Vec::new(), segments: Vec::new(), offsets: vec![0] };
        for tokens in sequences {
            batch.ids.extend(&tokens.ids);
            batch.segments.extend((0..tokens.ids.len()).map(|index| u8::from(index >= tokens.second)));
            batch.offsets.push(batch.ids.len());
        }
        batch
    }

    /// Cuts sequences of these lengths into runs of at most `budget` tokens, or of one longer sequence.
    pub fn cut(lengths: impl IntoIterator<Item = usize>, budget: usize) -> Vec<Range<usize>> {
        let (mut runs, mut tokens) = (Vec::<Range<usize>>::new(), 0);
        for (index, length) in lengths.into_iter().enumerate() {
            match runs.last_mut() {
                Some(run) if tokens + length <= budget => run.end += 1,
                _ => {
                    runs.push(index..index + 1);
                    tokens = 0;
                }
            }
            tokens += length;
        }
        runs
    }

    /// The rows of each sequence.
    pub fn spans(&self) -> impl Iterator<Item = Range<usize>> {
        self.offsets.windows(2).map(|span| span[0]..span[1])
    }

    pub(crate) fn firsts(&self) -> &[usize] {
        &self.offsets[..self.offsets.len() - 1]
    }
}

/// Runs `work`, which gives a result for each sequence of a batch, over all `sequences` on all cores.
pub fn map_batches<T: Send>(
    sequences: &[impl Borrow<Tokens> + Sync],
    work: impl Fn(&Batch) -> Vec<T> + Sync,
) -> Vec<T> {
    let runs = Batch::cut(sequences.iter().map(|tokens| tokens.borrow().ids.len()), INFERENCE_TOKENS);
    let batches =
        runs.into_par_iter().with_max_len(1).map(|run| Batch::new(sequences[run].iter().map(Borrow::borrow)));
    batches.flat_map_iter(|batch| work(&batch)).collect()
}
