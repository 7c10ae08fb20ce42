//! Who may ask. Without a token the server is on loopback, and the danger is another site's page in the user's
//! own browser: by a plain request, which bears its origin, or by pointing its own name at this machine.

use std::sync::Arc;

use argmine_debate::llm::is_loopback;
use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderName, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::{Refusal, Reply, Server};

const HEADERS: [(HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];

pub(super) async fn check(State(server): State<Arc<Server>>, request: Request, next: Next) -> Response {
    let mut response = match admit(&request, server.token.as_deref()) {
        Ok(()) => next.run(request).await,
        Err(refusal) => refusal.into_response(),
    };
    response.headers_mut().extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

fn admit(request: &Request, token: Option<&str>) -> Reply<()> {
    let header = |name: &str| request.headers().get(name).map(|value| value.to_str().unwrap_or("?"));
    let forbidden = |cause: &str| Err(Refusal(StatusCode::FORBIDDEN, cause.into()));
    let host = header("host").unwrap_or_default();
    if token.is_none()
        && !host
            .parse::<Authority>()
            .is_ok_and(|host| !host.as_str().contains('@') && is_loopback(host.host()))
    {
        return forbidden("the Host must be localhost or a loopback address");
    }
    // The page itself, its files, the health check and the API's description hold nothing of the user's.
    let is_public = request.method() == Method::GET
        && !["/v1/", "/project/"].iter().any(|part| request.uri().path().starts_with(part));
    let is_foreign = header("origin")
        .is_some_and(|origin| ["http", "https"].iter().all(|scheme| origin != format!("{scheme}://{host}")));
    if is_foreign
        || !is_public && header("sec-fetch-site").is_some_and(|site| !["same-origin", "none"].contains(&site))
    {
        return forbidden("requests from another origin are refused");
    }
    // Comparing hashes takes no longer for a nearly right token.
    let given = header("authorization")
        .and_then(|value| value.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    match token.filter(|_| !is_public) {
        Some(token)
            if given
                .is_none_or(|(_, given)| argmine_learn::digest(&given) != argmine_learn::digest(&token)) =>
        {
            Err(Refusal(
                StatusCode::UNAUTHORIZED,
                "send the token as `Authorization: Bearer …`, or open the app as /#token=…".into(),
            ))
        }
        _ => Ok(()),
    }
}
