//! The HTTP API, as `app/openapi.json` describes it.

use std::sync::Arc;

use argmine_debate::project::Project;
use argmine_debate::{REASONS, ROLES, STANCE};
use argmine_learn::{named_scores, number};
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};

use super::batcher::{Answer, Question, Task};
use super::{Body, Refusal, Reply, Server};

pub(super) const BUILT_IN: [&str; 3] = [ROLES, STANCE, REASONS];
const MOST_TEXTS: usize = 256;
const MOST_EXPLAINED: usize = 8;
pub(super) const MOST_EXPLAINED_BYTES: usize = 4000;
const MOST_CLAIM_BYTES: usize = 1000;

/// The models that the user named for the API.
pub struct Served {
    pub classifier: Option<String>,
    pub embedder: Option<String>,
}

pub(super) fn models_of(project: &Project) -> argmine_learn::Result<[String; 3]> {
    let settings = project.debate.settings();
    Ok([settings.role_model.clone(), project.stance_model()?, settings.reason_model.clone()])
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Texts {
    texts: Vec<String>,
    claim: Option<String>,
}

pub(super) fn routes() -> Router<Arc<Server>> {
    let answering =
        |task| post(move |State(server): State<Arc<Server>>, Body(texts)| answer(server, task, texts));
    Router::new()
        .route("/v1/classify", answering(Task::Classify))
        .route("/v1/embed", answering(Task::Embed))
        .route("/v1/explain", answering(Task::Explain))
        .route("/health", get(async || Json(json!({ "status": "ok", "version": env!("CARGO_PKG_VERSION") }))))
        .route(
            "/openapi.json",
            get(async || {
                ([(header::CONTENT_TYPE, "application/json")], include_str!("../../app/openapi.json"))
            }),
        )
}

async fn answer(server: Arc<Server>, task: Task, Texts { texts, claim }: Texts) -> Reply {
    check(task, &texts, claim.as_deref())?;
    let [roles, stance, reasons] = server.models.lock().expect("nothing panics with this lock").clone();
    let model = match task {
        Task::Embed => server.served.embedder.clone().unwrap_or(reasons),
        _ => server.served.classifier.clone().unwrap_or(if claim.is_some() { stance } else { roles }),
    };
    let written = texts.iter().filter(|text| !text.trim().is_empty()).cloned().collect();
    let (labels, answers) = server.batcher.ask(Question { task, model, texts: written, claim }).await?;
    let mut answers = answers.into_iter();
    let result = |text: &String| match (!text.trim().is_empty()).then(|| answers.next()).flatten() {
        Some(Answer::Prediction(prediction)) => {
            json!({ "label": labels[prediction.label()], "scores": named_scores(&labels, &prediction.scores), "cut": prediction.cut })
        }
        Some(Answer::Vector(vector)) => {
            json!({ "embedding": vector.into_iter().map(number).collect::<Value>() })
        }
        Some(Answer::Explanation(explanation)) => {
            explanation.to_json(text, &labels, explanation.prediction.label())
        }
        None => Value::Null,
    };
    Ok(Json(json!({ "results": texts.iter().map(result).collect::<Value>() })))
}

fn check(task: Task, texts: &[String], claim: Option<&str>) -> Reply<()> {
    let too_large = |what: &str, given: usize, most: usize| match given > most {
        true => Err(Refusal(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("there are {given} {what}, and the limit is {most}"),
        )),
        false => Ok(()),
    };
    too_large("texts", texts.len(), if task == Task::Explain { MOST_EXPLAINED } else { MOST_TEXTS })?;
    too_large("bytes in the claim", claim.map_or(0, str::len), MOST_CLAIM_BYTES)?;
    texts
        .iter()
        .filter(|_| task == Task::Explain)
        .try_for_each(|text| too_large("bytes in a text", text.len(), MOST_EXPLAINED_BYTES))?;
    match claim {
        Some(_) if task == Task::Embed => {
            Err(Refusal(StatusCode::BAD_REQUEST, "an embedding takes no claim".into()))
        }
        Some(claim) if claim.trim().is_empty() => {
            Err(Refusal(StatusCode::BAD_REQUEST, "the claim is blank".into()))
        }
        _ => Ok(()),
    }
}
