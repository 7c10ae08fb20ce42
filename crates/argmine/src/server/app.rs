//! The web app's files, and the requests that it makes. Those are its own, and may change with it.

use std::sync::Arc;

use argmine_debate::project::{Edit, Project, Queue, Search, Source};
use argmine_learn::Stance;
use argmine_posts::{Options, Posts, Spreadsheet};
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Query, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::{MethodRouter, get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::api::MOST_EXPLAINED_BYTES;
use super::batcher::{Answer, Question, Task};
use super::{Body, Refusal, Reply, Server};

const MOST_IMPORT_BYTES: usize = 32 << 20;

macro_rules! files {
    ($($name:literal),*) => { [$((concat!("/", $name), include_str!(concat!("../../app/", $name)))),*] };
}

type Shared = State<Arc<Server>>;

#[derive(Deserialize)]
struct Desk {
    claim: usize,
    queue: Queue,
    annotator: String,
}

#[derive(Deserialize)]
struct Decision {
    #[serde(flatten)]
    desk: Desk,
    post: usize,
    /// As it was shown.
    text: String,
    label: Stance,
}

#[derive(Deserialize)]
struct Choice {
    #[serde(default)]
    claim: usize,
    #[serde(default)]
    post: usize,
    #[serde(default)]
    model: usize,
}

pub(super) fn routes() -> Router<Arc<Server>> {
    let mut routes = Router::new();
    for (path, content) in files!(
        "index.html",
        "app.css",
        "app.js",
        "page.js",
        "explore.js",
        "reasons.js",
        "label.js",
        "shares.js"
    ) {
        let kind = ["html", "css"].into_iter().find(|kind| path.ends_with(kind)).unwrap_or("javascript");
        routes = routes.route(
            path.trim_end_matches("index.html"),
            get(async move || ([(header::CONTENT_TYPE, format!("text/{kind}; charset=utf-8"))], content)),
        );
    }
    routes
        .route("/project/state", action(|server, project, _: Value| state(server, project)))
        .route("/project/search", action(|_, project, search: Search| Ok(project.search(&search)?)))
        .route(
            "/project/reasons",
            action(|_, project, choice: Choice| Ok(json!(project.reasons(choice.claim)?))),
        )
        .route("/project/next", action(|server, project, desk: Desk| next(server, project, &desk, None)))
        .route("/project/label", action(label))
        .route("/project/undo", action(undo))
        .route("/project/edit", action(edit))
        .route("/project/undo-edit", action(undo_edit))
        .route("/project/retrain", action(retrain))
        .route("/project/use-model", action(use_model))
        .route(
            "/project/report",
            action(|_, project, _: Value| Ok(json!(project.correct().map(|()| project.debate.report())?))),
        )
        .route("/project/explain", post(explain))
        .route(
            "/project/labels.csv",
            get(export).post(import).layer(DefaultBodyLimit::max(MOST_IMPORT_BYTES)),
        )
}

/// Does `work` with the project, off the thread that answers requests.
async fn with_project<T: Send + 'static>(
    server: Arc<Server>,
    work: impl FnOnce(&Arc<Server>, &mut Project) -> Reply<T> + Send + 'static,
) -> Reply<T> {
    let done = tokio::task::spawn_blocking(move || work(&server, &mut *server.project()?)).await;
    done.map_err(failed)?
}

fn action<T: DeserializeOwned + Send + 'static>(
    work: fn(&Arc<Server>, &mut Project, T) -> Reply<Value>,
) -> MethodRouter<Arc<Server>> {
    post(async move |State(server): Shared, Body(body): Body<T>| {
        with_project(server, move |server, project| work(server, project, body)).await.map(Json)
    })
}

fn failed(cause: impl ToString) -> Refusal {
    Refusal(StatusCode::INTERNAL_SERVER_ERROR, cause.to_string())
}

fn state(server: &Server, project: &mut Project) -> Reply<Value> {
    project.correct()?;
    Ok(json!({
           "claims": project.statuses()?,
    "warnings": project.warnings()?,
           "models": project.models()?,
           "model": project.model()?.map_or(0, |model| model.number),
           "job": *server.jobs.status(),
       }))
}

/// The post to label: the one `given`, or else the queue's next. No model's answer is ever sent with it.
fn next(server: &Server, project: &Project, desk: &Desk, given: Option<usize>) -> Reply<Value> {
    let post =
        given.or(project.next(desk.claim, desk.queue, Some(&desk.annotator), server.strategy, 1)?.pop());
    Ok(
        json!({ "post": post.map(|post| project.plain(post)).transpose()?, "progress": project.status(desk.claim)? }),
    )
}

fn label(
    server: &Arc<Server>,
    project: &mut Project,
    Decision { desk, post, text, label }: Decision,
) -> Reply<Value> {
    if project.shown(&project.post(post)?.text) != text {
        return Err(Refusal(
            StatusCode::CONFLICT,
            "the folder was mined again, so that was not saved; reload the page".into(),
        ));
    }
    project.label(desk.claim, post, label, &desk.annotator, Source::Person)?;
    server.jobs.changed();
    next(server, project, &desk, None)
}

fn undo(server: &Arc<Server>, project: &mut Project, desk: Desk) -> Reply<Value> {
    let post = project.undo(desk.claim, desk.queue, &desk.annotator)?;
    server.jobs.changed();
    let mut next = next(server, project, &desk, post)?;
    next["undone"] = post.is_some().into();
    Ok(next)
}

fn edit(server: &Arc<Server>, project: &mut Project, edit: Edit) -> Reply<Value> {
    server.jobs.check_idle()?;
    project.edit(&edit)?;
    project.publish()?;
    Ok(json!(project.reasons(edit.claim)?))
}

fn undo_edit(server: &Arc<Server>, project: &mut Project, _: Value) -> Reply<Value> {
    server.jobs.check_idle()?;
    if !project.forget_edit()? {
        return Err(Refusal(StatusCode::BAD_REQUEST, "there is no edit to undo".into()));
    }
    let model = project.model()?;
    server.start(project, |job| job.mine(model))?;
    state(server, project)
}

fn retrain(server: &Arc<Server>, project: &mut Project, _: Value) -> Reply<Value> {
    let lesson = project.lesson()?;
    server.start(project, |job| job.retrain(lesson))?;
    state(server, project)
}

fn use_model(server: &Arc<Server>, project: &mut Project, choice: Choice) -> Reply<Value> {
    let model = project.numbered(choice.model)?;
    server.start(project, |job| job.mine(model))?;
    state(server, project)
}

/// Why a post got its stance, or where there is no claim its role.
async fn explain(State(server): Shared, Body(choice): Body<Choice>) -> Reply {
    let find = move |_: &_, project: &mut Project| {
        let claim = project.claims().get(choice.claim).map(|&claim| claim.to_owned());
        Ok((project.post(choice.post)?.text.clone(), claim, project.hides_people()))
    };
    let (mut text, claim, masked) = with_project(server.clone(), find).await?;
    text.truncate(text.floor_char_boundary(MOST_EXPLAINED_BYTES));
    let model =
        server.models.lock().expect("nothing panics with this lock")[usize::from(claim.is_some())].clone();
    let (labels, answers) =
        server.batcher.ask(Question { task: Task::Explain, model, texts: vec![text.clone()], claim }).await?;
    let [Answer::Explanation(explanation)] = &answers[..] else { unreachable!("one text was explained") };
    let label = explanation.prediction.label();
    Ok(Json(json!({ "label": labels[label], "highlights": explanation.highlights(&text, label, masked) })))
}

async fn export(State(server): Shared) -> Reply<impl IntoResponse> {
    let labels = with_project(server, |_, project| Ok(project.store.labels()?)).await?;
    let (mut sheet, mut csv) = (Spreadsheet::new().map_err(failed)?, Vec::from("\u{feff}"));
    labels
        .iter()
        .filter_map(|label| json!(label).as_object().cloned())
        .try_for_each(|row| sheet.push(&row))
        .and_then(|()| sheet.write(&mut csv))
        .map_err(failed)?;
    Ok(([(header::CONTENT_TYPE, "text/csv; charset=utf-8")], csv))
}

async fn import(State(server): Shared, Query(desk): Query<Desk>, file: Bytes) -> Reply {
    let import = move |server: &Arc<Server>, project: &mut Project| {
        let folder = tempfile::tempdir().map_err(failed)?;
        let path = folder.path().join("the file");
        std::fs::write(&path, file).map_err(failed)?;
        let rows =
            Posts::open(&[path], &Options { textless: true, strict: true, ..Options::default() }, drop)
                .collect::<Result<Vec<_>, _>>();
        let added = rows
            .map_err(Into::into)
            .and_then(|rows| project.import(&rows, Some(&(desk.claim + 1).to_string()), &desk.annotator));
        server.jobs.changed();
        let without_folder =
            |message: String| message.replace(&*folder.path().join("").to_string_lossy(), "");
        added
            .map(|added| without_folder(added.to_string()))
            .map_err(|error| Refusal(StatusCode::BAD_REQUEST, without_folder(error.to_string())))
    };
    Ok(Json(json!({ "message": with_project(server, import).await? })))
}
