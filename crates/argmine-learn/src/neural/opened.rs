//! Opening an encoder by name: a built-in adapter, one of argmine's folders, or anyone's model.

use std::path::{Path, PathBuf};

use argmine_encoder::checkpoint::{self, Checkpoint};
use argmine_encoder::files::read_text;
use argmine_encoder::{Config, Encoder, Pooling, Precision, Tokenizer, hub};
use argmine_posts::Form;

use super::Embedder;
use super::network::LOCAL_FILES;
use crate::{Description, Error, Recipe, Result, Runtime, digest};

/// The encoder for a recipe that names none.
const SMALL_ENCODER: &str = "sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41";

/// An encoder, and the file in which its head is if it has one.
pub(crate) struct Opened {
    pub embedder: Embedder,
    pub head: Checkpoint,
    /// A global-local model's encoders of the two halves.
    pub locals: Vec<Encoder>,
    /// What a model trained from this one records as its base: never a path on this machine.
    pub name: String,
    pub revision: Option<String>,
    /// The adapter in the model's folder, if LoRA made it.
    pub adapter: Option<PathBuf>,
}

impl Opened {
    pub fn new(model: &str, precision: Precision, runtime: &Runtime) -> Result<Self> {
        let built_in = runtime.find_built_in(model);
        let described =
            built_in.map(|model| Description::parse(Path::new(model.name), model.description)).transpose()?;
        let snapshot = match &described {
            Some(Description { base: Some(base), revision: Some(revision), .. }) => {
                hub::fetch(&format!("{base}@{revision}"))?
            }
            _ => hub::fetch(model)?,
        };
        let folder = &snapshot.folder;
        if folder.join(".argmine/work").exists() && !folder.join(hub::DESCRIPTION).exists() {
            return Err(Error::file(
                folder,
                "holds no finished model; to resume its training, run the same command again",
            ));
        }
        let (config, mut weights) = (Config::read(folder)?, Checkpoint::in_folder(folder)?);
        let (tokenizer, encoder) = rayon::join(
            || Tokenizer::read(folder, &config),
            || Encoder::read(&weights, config.clone(), precision),
        );
        let (mut tokenizer, mut encoder) = (tokenizer?, encoder?);
        let mut description = match described {
            Some(description) => description,
            None if folder.join(hub::DESCRIPTION).exists() => Self::description_in(folder)?,
            None => Description {
                labels: config.labels.clone(),
                normalising: if tokenizer.is_bertweet() || model.to_lowercase().contains("bertweet") {
                    Form::Bertweet
                } else {
                    Form::Social
                },
                hidden: vec![config.width],
                ..Description::default()
            },
        };
        if description.pooling.as_ref().is_some_and(|pooling| !pooling.fits(config.layers)) {
            return Err(Error::file(folder, "argmine.json pools a layer that the encoder does not have"));
        }
        tokenizer.max_tokens =
            description.max_tokens.map_or(tokenizer.max_tokens, |most| most.clamp(8, tokenizer.max_tokens));
        let local = |file| Encoder::read(&Checkpoint::open(&folder.join(file))?, config.clone(), precision);
        let locals = LOCAL_FILES.into_iter().filter(|_| description.global_local).map(local);
        let locals = locals.collect::<argmine_encoder::Result<_>>()?;
        if !runtime.normalise {
            description.normalising = Form::Raw;
        }
        if let Some(model) = built_in {
            weights = Checkpoint::from_bytes("adapter.safetensors", model.adapter)?;
            encoder.merge_adapter(&weights)?;
        }
        let stamps = checkpoint::FILES
            .map(|file| folder.join(file).metadata().ok().map(|about| (about.len(), about.modified().ok())));
        let fingerprint = digest(&(
            env!("CARGO_PKG_VERSION"),
            &description,
            &snapshot.revision,
            stamps,
            format!("{precision:?}"),
        ));
        let name = match (built_in, &snapshot.revision) {
            (Some(model), _) => format!("built-in:{}", model.name),
            (None, Some(_)) => model.split('@').next().unwrap_or(model).into(),
            (None, None) => folder.file_name().unwrap_or_default().to_string_lossy().into(),
        };
        let pooling = description.pooling.clone().unwrap_or_else(Pooling::default);
        let embedder =
            Embedder { description, fingerprint, tokenizer, encoder, pooling, adapter: Vec::new() };
        let adapter = Some(folder.join("adapter.safetensors"))
            .filter(|path| path.is_file() && embedder.description.base.is_some());
        Ok(Self { embedder, head: weights, locals, name, adapter, revision: snapshot.revision })
    }

    /// The encoder that a recipe starts from.
    pub fn base_of(recipe: &Recipe, precision: Precision, runtime: &Runtime) -> Result<Self> {
        Self::new(recipe.base.as_deref().unwrap_or(SMALL_ENCODER), precision, runtime)
    }

    pub fn description_in(folder: &Path) -> Result<Description> {
        let path = folder.join(hub::DESCRIPTION);
        Description::parse(&path, &read_text(&path)?)
    }
}
