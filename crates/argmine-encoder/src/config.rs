//! A model's `config.json`, in the terms of every family.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::files::read_json;
use crate::{Activation, Error, Result};

/// How a family names its weights, numbers its positions and builds its classifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// BERT and the MiniLM models built like it.
    Bert,
    /// DistilBERT.
    DistilBert,
    /// RoBERTa, XLM-R, CamemBERT and BERTweet.
    Roberta,
}

impl Family {
    /// What comes before the encoder's weight names in a checkpoint with a head.
    pub fn prefix(self) -> &'static str {
        match self {
            Self::Bert => "bert.",
            Self::DistilBert => "distilbert.",
            Self::Roberta => "roberta.",
        }
    }
}

/// The shape of an encoder.
#[derive(Clone, Debug)]
pub struct Config {
    /// The family.
    pub family: Family,
    /// The size of a token's state.
    pub width: usize,
    /// The number of layers.
    pub layers: usize,
    /// The names of a classifier's outputs, in order.
    pub labels: Vec<String>,
    /// Whether a classifier's outputs are separate yes-or-no scores rather than one distribution.
    pub independent_labels: bool,
    /// Dropout on states in training.
    pub dropout: f32,
    /// Dropout on attention weights in training.
    pub attention_dropout: f32,
    /// The number of tokens that have an embedding.
    pub vocabulary: usize,
    pub(crate) heads: usize,
    pub(crate) inner: usize,
    pub(crate) positions: usize,
    pub(crate) segments: usize,
    pub(crate) pad: u32,
    pub(crate) epsilon: f32,
    pub(crate) activation: Activation,
    json: Map<String, Value>,
}

#[derive(Deserialize)]
struct Fields {
    #[serde(alias = "dim")]
    hidden_size: usize,
    #[serde(alias = "n_layers")]
    num_hidden_layers: usize,
    #[serde(alias = "n_heads")]
    num_attention_heads: usize,
    #[serde(alias = "hidden_dim")]
    intermediate_size: usize,
    vocab_size: usize,
    max_position_embeddings: usize,
    type_vocab_size: Option<usize>,
    pad_token_id: Option<u32>,
    layer_norm_eps: Option<f32>,
    #[serde(alias = "activation")]
    hidden_act: Option<String>,
    hidden_dropout_prob: Option<f32>,
    dropout: Option<f32>,
    attention_probs_dropout_prob: Option<f32>,
    attention_dropout: Option<f32>,
    position_embedding_type: Option<String>,
    problem_type: Option<String>,
    id2label: Option<BTreeMap<usize, String>>,
}

impl Config {
    /// Reads the `config.json` in `folder`.
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join("config.json");
        if !path.exists() {
            return Err(Error::file(folder, "is not a model folder: it has no config.json"));
        }
        Self::parse(read_json(&path)?).map_err(|cause| Error::file(&path, cause))
    }

    fn parse(json: Map<String, Value>) -> std::result::Result<Self, String> {
        let family = match json.get("model_type").and_then(Value::as_str).unwrap_or("bert") {
            "bert" => Family::Bert,
            "distilbert" => Family::DistilBert,
            "roberta" | "xlm-roberta" | "camembert" => Family::Roberta,
            other => {
                return Err(format!(
                    "the model type is `{other}`; argmine runs bert, distilbert, roberta and xlm-roberta"
                ));
            }
        };
        let fields: Fields =
            serde_json::from_value(json.clone().into()).map_err(|cause| cause.to_string())?;
        if let Some(kind) = fields.position_embedding_type.filter(|kind| kind != "absolute") {
            return Err(format!("position_embedding_type is `{kind}`; argmine runs only `absolute`"));
        }
        let labels = fields.id2label.map_or_else(
            || vec!["LABEL_0".into(), "LABEL_1".into()],
            |labels| labels.into_values().collect(),
        );
        let config = Self {
            family,
            width: fields.hidden_size,
            layers: fields.num_hidden_layers,
            independent_labels: labels.len() == 1
                || fields.problem_type.as_deref() == Some("multi_label_classification"),
            labels,
            dropout: fields.hidden_dropout_prob.or(fields.dropout).unwrap_or(0.1),
            attention_dropout: fields
                .attention_probs_dropout_prob
                .or(fields.attention_dropout)
                .unwrap_or(0.1),
            heads: fields.num_attention_heads,
            inner: fields.intermediate_size,
            vocabulary: fields.vocab_size,
            positions: fields.max_position_embeddings,
            segments: if family == Family::DistilBert { 0 } else { fields.type_vocab_size.unwrap_or(2) },
            pad: fields.pad_token_id.unwrap_or(1),
            epsilon: fields.layer_norm_eps.unwrap_or(1e-12),
            activation: match fields.hidden_act.as_deref().unwrap_or("gelu") {
                "gelu" => Activation::Gelu,
                "gelu_new" | "gelu_fast" | "gelu_pytorch_tanh" => Activation::GeluTanh,
                "relu" => Activation::Relu,
                other => {
                    return Err(format!("the activation is `{other}`; argmine runs gelu, gelu_new and relu"));
                }
            },
            json,
        };
        let sizes =
            [config.width, config.layers, config.heads, config.inner, config.vocabulary, config.labels.len()];
        if sizes.contains(&0) || !config.width.is_multiple_of(config.heads) || config.max_tokens() < 8 {
            return Err("its sizes do not describe an encoder".into());
        }
        Ok(config)
    }

    /// The position of a sequence's first token.
    pub(crate) fn first_position(&self) -> usize {
        if self.family == Family::Roberta { self.pad as usize + 1 } else { 0 }
    }

    /// Whether the model's head labels each token, not the sequence.
    pub fn is_for_tokens(&self) -> bool {
        self.json
            .get("architectures")
            .is_some_and(|names| names.to_string().contains("ForTokenClassification"))
    }

    /// The most tokens in a sequence, special ones included.
    pub fn max_tokens(&self) -> usize {
        self.positions.saturating_sub(self.first_position())
    }

    /// The configuration as transformers reads it: of a classifier with `labels`, or else of a bare encoder.
    pub fn to_json(&self, labels: Option<&[String]>) -> Map<String, Value> {
        let mut json = self.json.clone();
        for stale in [
            "_name_or_path",
            "_num_labels",
            "id2label",
            "label2id",
            "problem_type",
            "finetuning_task",
            "torch_dtype",
            "dtype",
        ] {
            json.shift_remove(stale);
        }
        let model = match json.entry("model_type").or_insert("bert".into()).as_str() {
            Some("distilbert") => "DistilBert",
            Some("roberta") => "Roberta",
            Some("xlm-roberta") => "XLMRoberta",
            Some("camembert") => "Camembert",
            _ => "Bert",
        };
        let task = if labels.is_some() { "ForSequenceClassification" } else { "Model" };
        json.insert("architectures".into(), vec![format!("{model}{task}")].into());
        json.insert("argmine".into(), true.into());
        if let Some(labels) = labels {
            let numbered = labels.iter().cloned().enumerate();
            json.insert(
                "id2label".into(),
                numbered.clone().map(|(id, label)| (id.to_string(), label)).collect(),
            );
            json.insert("label2id".into(), numbered.map(|(id, label)| (label, id)).collect());
        }
        json
    }
}
