//! The web app over a mined folder, and the HTTP API over the models.

mod api;
mod app;
mod batcher;
mod guard;
mod jobs;

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use anyhow::Context;
use argmine_debate::project::{Project, Strategy};
use argmine_learn::Runtime;
use axum::extract::{DefaultBodyLimit, FromRequest, Request};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router, middleware};
use serde::de::DeserializeOwned;
use serde_json::json;

pub use self::api::Served;
use self::batcher::Batcher;
use self::jobs::Jobs;
use crate::cli::say;

const MOST_BODY_BYTES: usize = 1 << 20;

/// All that requests share.
pub struct Server {
    project: Option<Mutex<Project>>,
    served: Served,
    /// The folder's present models of roles, stance and reasons, so that the API never waits for the project.
    models: Mutex<[String; 3]>,
    strategy: Strategy,
    token: Option<String>,
    batcher: Batcher,
    jobs: Jobs,
}

/// A refusal, which is sent as `{"error": …}`.
#[derive(Clone, Debug)]
struct Refusal(StatusCode, String);

type Reply<T = Json<serde_json::Value>> = Result<T, Refusal>;

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let mut response = (self.0, Json(json!({ "error": self.1 }))).into_response();
        match self.0 {
            StatusCode::TOO_MANY_REQUESTS => response.headers_mut().insert(header::RETRY_AFTER, 1.into()),
            StatusCode::UNAUTHORIZED => response
                .headers_mut()
                .insert(header::WWW_AUTHENTICATE, header::HeaderValue::from_static("Bearer")),
            _ => None,
        };
        response
    }
}

impl From<argmine_learn::Error> for Refusal {
    fn from(error: argmine_learn::Error) -> Self {
        let is_ours = matches!(error, argmine_learn::Error::Model(_));
        Self(
            if is_ours { StatusCode::INTERNAL_SERVER_ERROR } else { StatusCode::BAD_REQUEST },
            error.to_string(),
        )
    }
}

/// A request's JSON, whatever its content type.
struct Body<T>(T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Body<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, state: &S) -> Reply<Self> {
        let bytes =
            axum::body::Bytes::from_request(request, state).await.map_err(|cause| match cause.status() {
                StatusCode::PAYLOAD_TOO_LARGE => {
                    Refusal(cause.status(), format!("the body is over the limit of {MOST_BODY_BYTES} bytes"))
                }
                status => Refusal(status, cause.body_text()),
            })?;
        serde_json::from_slice(&bytes).map(Self).map_err(|cause| {
            Refusal(StatusCode::BAD_REQUEST, format!("the body is not the JSON expected: {cause}"))
        })
    }
}

impl Server {
    pub fn new(
        project: Option<Project>,
        served: Served,
        strategy: Strategy,
        token: Option<String>,
        runtime: Runtime,
    ) -> anyhow::Result<Self> {
        let models = project.as_ref().map_or(Ok(api::BUILT_IN.map(String::from)), api::models_of)?;
        let batcher = Batcher::start(&served, runtime)?;
        Ok(Self {
            project: project.map(Mutex::new),
            served,
            models: Mutex::new(models),
            strategy,
            token,
            batcher,
            jobs: Jobs::default(),
        })
    }

    /// Serves until the process ends.
    pub fn listen(self, address: SocketAddr) -> anyhow::Result<()> {
        let listener = std::net::TcpListener::bind(address)
            .with_context(|| format!("cannot listen on {address}; choose another --port"))?;
        listener.set_nonblocking(true)?;
        let (address, server) = (listener.local_addr()?, Arc::new(self));
        let routes = Router::new().merge(api::routes()).merge(app::routes());
        let routes = (routes.fallback(async || {
            Refusal(StatusCode::NOT_FOUND, "there is nothing here; see /openapi.json".into())
        }))
        .layer(DefaultBodyLimit::max(MOST_BODY_BYTES))
        .layer(middleware::from_fn_with_state(server.clone(), guard::check))
        .with_state(server.clone());
        let token = if server.token.is_some() { "#token=YOUR_TOKEN" } else { "" };
        say(match server.project {
            Some(_) => format!(
                "Open http://{address}/{token} in a browser. Ctrl-C stops the server; every label is saved as it is given."
            ),
            None => format!("Serving http://{address}/v1/classify. The API is described at /openapi.json."),
        });
        server.keep_published();
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_all().max_blocking_threads(8).build()?;
        Ok(runtime
            .block_on(async { axum::serve(tokio::net::TcpListener::from_std(listener)?, routes).await })?)
    }
}
