//! The models inside the program. `models/rebuild.sh`, at the project's root, makes them and their scores.

use argmine_learn::{BuiltIn, Runtime};
use serde_json::Value;

/// The name of the built-in model of roles.
pub const ROLES: &str = "built-in:roles";
/// The name of the built-in model of stance.
pub const STANCE: &str = "built-in:stance";
/// The name of the built-in embedding model of reasons.
pub const REASONS: &str = "built-in:reasons";

macro_rules! built_in {
    ($name:literal) => {
        BuiltIn {
            name: $name,
            description: include_str!(concat!("../models/", $name, "/argmine.json")),
            adapter: include_bytes!(concat!("../models/", $name, "/adapter.safetensors")),
        }
    };
}

static MODELS: [BuiltIn; 4] =
    [built_in!("roles"), built_in!("stance"), built_in!("reasons"), built_in!("informative")];

/// The default settings for running models, with the built-in ones at hand.
pub fn runtime() -> Runtime {
    Runtime { built_in: &MODELS, ..Runtime::default() }
}

/// What a built-in model scored on topics that it was not trained on.
pub(crate) fn scores(name: &str) -> Vec<Value> {
    let all: Vec<Value> =
        serde_json::from_str(include_str!("../models/scores.json")).expect("the file is a list");
    all.into_iter().filter(|score| score["model"] == name).collect()
}
