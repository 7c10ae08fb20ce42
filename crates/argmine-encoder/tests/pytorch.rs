//! Tiny models of every family against what PyTorch computed with them (`golden/make.py`).

use std::path::{Path, PathBuf};

use argmine_encoder::checkpoint::Checkpoint;
use argmine_encoder::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::SeedableRng;
use serde::Deserialize;

const FAMILIES: [&str; 5] = ["bert", "distilbert", "roberta", "xlm-roberta", "bertweet"];

#[derive(Deserialize)]
struct Case {
    text: String,
    second: Option<String>,
    ids: Vec<u32>,
    logits: Vec<f32>,
    mean: Vec<f32>,
}

#[derive(Deserialize)]
struct Expected {
    cases: Vec<Case>,
    losses: Vec<f32>,
}

struct Model {
    encoder: Encoder,
    head: Head,
    pooling: Pooling,
    tokens: Vec<Tokens>,
    expected: Expected,
}

fn folder(family: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden").join(family)
}

impl Model {
    fn read(family: &str, precision: Precision) -> Self {
        let (folder, pooling) = (folder(family), Pooling::default());
        let (config, checkpoint) = (Config::read(&folder).unwrap(), Checkpoint::in_folder(&folder).unwrap());
        let tokenizer = Tokenizer::read(&folder, &config).unwrap();
        let expected: Expected = files::read_json(&folder.join("expected.json")).unwrap();
        let tokens =
            expected.cases.iter().map(|case| tokenizer.encode(&case.text, case.second.as_deref())).collect();
        let head = Head::read(&checkpoint, config.family, &[16, 16, 3]).unwrap();
        Self {
            encoder: Encoder::read(&checkpoint, config, precision).unwrap(),
            head,
            pooling,
            tokens,
            expected,
        }
    }

    fn logits(&self, tokens: &[Tokens]) -> Vec<f32> {
        self.head.logits(self.encoder.embed(&Batch::new(tokens), &self.pooling)).to_vec()
    }

    /// The mean cross-entropy, whose gradient is added to the weights'.
    fn backward(&mut self) -> f32 {
        let batch = Batch::new(&self.tokens);
        let (vectors, tape) = self.encoder.embed_for_training(&batch, &self.pooling, 1);
        let (mut logits, head_tape) =
            self.head.logits_for_training(vectors, Dropout::new(self.encoder.config.dropout, 2));
        let (count, mut loss) = (self.tokens.len() as f32, 0.0);
        for (case, row) in logits.chunks_mut(3).enumerate() {
            let total: f32 = row.iter().map(|logit| logit.exp()).sum();
            loss += (total.ln() - row[case % 3]) / count;
            row.iter_mut().for_each(|logit| *logit = logit.exp() / total / count);
            row[case % 3] -= 1.0 / count;
        }
        let d_vectors = self.head.backward(head_tape, logits);
        self.encoder.backward(tape, &batch, &self.pooling, &d_vectors);
        loss
    }
}

impl Module for Model {
    fn tensors(&self) -> Vec<&Tensor> {
        [self.encoder.tensors(), self.head.tensors()].concat()
    }

    fn tensors_mut(&mut self) -> Vec<&mut Tensor> {
        self.encoder.tensors_mut().into_iter().chain(self.head.tensors_mut()).collect()
    }

    fn refresh(&mut self) {
        self.encoder.refresh();
        self.head.refresh();
    }
}

fn largest_gap(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp).unwrap()
}

#[test]
fn tokens_logits_and_embeddings() {
    for family in FAMILIES {
        let model = Model::read(family, Precision::F32);
        let means = model.encoder.embed(&Batch::new(&model.tokens), &TokenPooling::Mean.into());
        let logits = model.logits(&model.tokens);
        for (index, case) in model.expected.cases.iter().enumerate() {
            assert_eq!(model.tokens[index].ids, case.ids, "{family}: {}", case.text);
            assert!(largest_gap(&logits[3 * index..][..3], &case.logits) < 1e-5, "{family}: {}", case.text);
            assert!(largest_gap(means.row(index), &case.mean) < 1e-5, "{family}: {}", case.text);
        }
        assert!(model.tokens[5].cut && !model.tokens[4].cut);
    }
}

#[test]
fn batched_equals_single_in_every_precision() {
    let exact = Model::read("roberta", Precision::F32);
    for (precision, error) in [(Precision::F32, 1e-6), (Precision::Bf16, 0.02), (Precision::Int8, 0.05)] {
        let model = Model::read("roberta", precision);
        let single: Vec<f32> = model.tokens.chunks(1).flat_map(|one| model.logits(one)).collect();
        assert!(largest_gap(&single, &model.logits(&model.tokens)) < 1e-5, "{precision:?}");
        assert!(largest_gap(&single, &exact.logits(&exact.tokens)) < error, "{precision:?}");
    }
}

#[test]
fn every_gradient() {
    for (precision, error) in [(Precision::F32, 1e-4), (Precision::Bf16, 0.15)] {
        for family in FAMILIES {
            let mut model = Model::read(family, precision);
            model.set_trainable(true);
            model.backward();
            let expected = Checkpoint::open(&folder(family).join("gradients.safetensors")).unwrap();
            for part in model.tensors().into_iter().flat_map(|tensor| tensor.parts(&tensor.gradient)) {
                let expected = expected.read(&part.name, &part.shape).unwrap();
                let size = largest_gap(&expected, &vec![0.0; expected.len()]);
                // A key's bias shifts every score alike, so its true gradient is zero.
                let bound = if size < 1e-7 { 1e-7 } else { error * size };
                assert!(largest_gap(part.values, &expected) <= bound, "{family} {precision:?} {}", part.name);
            }
        }
    }
}

#[test]
fn ten_optimiser_steps() {
    for family in FAMILIES {
        let mut model = Model::read(family, Precision::F32);
        model.set_trainable(true);
        let mut optimiser = Optimiser::new(&model, 0.1, 0.5);
        let losses = [(); 10].map(|()| {
            let loss = model.backward();
            optimiser.step(&mut model, 3e-3);
            loss
        });
        assert!(largest_gap(&losses, &model.expected.losses) < 1e-4, "{family}: {losses:?}");
    }
}

/// PyTorch's masks cannot be reproduced, so these paths are checked against the loss's own slope.
#[test]
fn gradients_with_dropout_low_rank_and_pooled_layers() {
    for (tokens, combine) in [(TokenPooling::Cls, Combine::Join), (TokenPooling::Mean, Combine::Average)] {
        let (mut model, mut random) = (Model::read("bert", Precision::F32), Random::seed_from_u64(0));
        (model.encoder.config.dropout, model.encoder.config.attention_dropout) = (0.1, 0.2);
        model.pooling = Pooling { tokens, layers: vec![1, -1], combine };
        model.head = Head::random(Family::Bert, &[model.pooling.width(16), 9, 7, 3], &mut random);
        model.encoder.add_low_rank(3, &mut random);
        let mut optimiser = Optimiser::new(&model, 0.0, 1.0);
        model.backward();
        optimiser.step(&mut model, 0.1);
        model.set_trainable(true);
        model.backward();
        let gradients: Vec<_> = model.tensors().iter().map(|tensor| tensor.gradient.clone()).collect();
        for (index, gradient) in gradients.iter().enumerate() {
            let length = gradient.iter().map(|slope| slope * slope).sum::<f32>().sqrt();
            let mut loss_after = |step: f32| {
                let tensor = &mut model.tensors_mut()[index];
                tensor
                    .values
                    .iter_mut()
                    .zip(gradient)
                    .for_each(|(value, slope)| *value += step * slope / length);
                model.refresh();
                model.backward()
            };
            let slope = (loss_after(0.01) - loss_after(-0.02)) / 0.02;
            loss_after(0.01);
            assert!(
                (slope - length).abs() < 0.02 * length + 3e-5,
                "{:?}: {slope} {length}",
                model.tensors()[index].names
            );
        }
        let before = model.logits(&model.tokens);
        assert_eq!(model.encoder.merge_low_rank().len(), 16);
        assert!(largest_gap(&before, &model.logits(&model.tokens)) < 1e-5);
    }
}

#[test]
fn a_pickle_that_calls_a_program_is_only_data() {
    let marker = tempfile::tempdir().unwrap().path().join("ran");
    let command = format!("touch {}", marker.display());
    let pickle =
        [b"\x80\x02cos\nsystem\nU", &[command.len() as u8][..], command.as_bytes(), b"\x85R."].concat();
    let error = Checkpoint::from_bytes("pytorch_model.bin", pickle.repeat(5)).err().unwrap();
    assert!(error.to_string().contains("not a dictionary of tensors") && !marker.exists());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_damaged_checkpoint_is_refused_or_read_in_its_shape(
        file in prop::sample::select(vec!["bert/model.safetensors", "distilbert/pytorch_model.bin", "bertweet/pytorch_model.bin"]),
        edits in prop::collection::vec((0..5000usize, any::<u8>()), 0..4),
        lost in prop_oneof![Just(0), 1..30_000usize],
    ) {
        let mut bytes = std::fs::read(folder(file)).unwrap();
        edits.into_iter().for_each(|(at, byte)| bytes[at] = byte);
        bytes.truncate(bytes.len().saturating_sub(lost));
        match Checkpoint::from_bytes(file, bytes).and_then(|checkpoint| checkpoint.read("embeddings.LayerNorm.bias", &[16])) {
            Ok(values) => prop_assert_eq!(values.len(), 16),
            Err(error) => prop_assert!(error.to_string().starts_with(file)),
        }
    }

    #[test]
    fn bpe_pieces_cover_the_text(text in "[a-z @#😢é中\n]{0,80}") {
        let folder = folder("bertweet");
        let tokenizer = Tokenizer::read(&folder, &Config::read(&folder).unwrap()).unwrap();
        let covered: String = tokenizer.pieces(&text).into_iter().map(|piece| &text[piece.span]).collect();
        prop_assert_eq!(covered, text.split_whitespace().collect::<String>());
        prop_assert!(tokenizer.encode(&text, Some(&text)).ids.len() <= 64);
    }
}
