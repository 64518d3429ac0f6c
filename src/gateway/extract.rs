//! Reads the parts of a request. Unlike axum's own extractors, these refuse with a [`Problem`].

use std::time::Duration;

use axum::{
    body::Bytes,
    extract::{FromRequest, FromRequestParts, Request},
    http::{StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Number, Value};
use utoipa::IntoParams;

use super::{
    limits::{BODY_TIMEOUT, MAX_BODY_BYTES, MAX_WAIT},
    problem::Problem,
};

/// A body or an answer in JSON. A body is read whatever its `Content-Type` says, and an empty one
/// is an empty object.
pub(super) struct Json<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Json<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Self, Problem> {
        parse_object(&read_body(request).await?).map(Self)
    }
}

impl<T: Serialize> IntoResponse for Json<T> {
    fn into_response(self) -> Response {
        axum::Json(self.0).into_response()
    }
}

/// In a request's extensions, it replaces the most bytes that the body can have.
#[derive(Clone, Copy)]
pub(super) struct BodyLimit(pub usize);

async fn read_body(request: Request) -> Result<Bytes, Problem> {
    let limit = request.extensions().get::<BodyLimit>();
    let limit = limit.map_or(MAX_BODY_BYTES, |limit| limit.0);
    let too_large = || {
        let detail = format!("a body can have at most {limit} bytes");
        Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", detail)
    };
    let length = request.headers().get(header::CONTENT_LENGTH);
    let length = length.and_then(|it| it.to_str().ok()?.parse::<u64>().ok());
    if length.is_some_and(|length| length > limit as u64) {
        return Err(too_large());
    }
    let body = axum::body::to_bytes(request.into_body(), limit);
    match tokio::time::timeout(BODY_TIMEOUT, body).await {
        Ok(Ok(bytes)) => Ok(bytes),
        // The other cause is a broken connection, to which no answer gets through.
        Ok(Err(_)) => Err(too_large()),
        Err(_) => {
            let detail = format!("the body did not arrive within {BODY_TIMEOUT:?}");
            Err(Problem::new(
                StatusCode::REQUEST_TIMEOUT,
                "too_slow",
                detail,
            ))
        }
    }
}

pub(super) fn parse_object<T: DeserializeOwned>(body: &[u8]) -> Result<T, Problem> {
    let malformed = |detail| Problem::new(StatusCode::BAD_REQUEST, "malformed", detail);
    // Windows tools put a byte order mark first.
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    let body = if body.is_empty() { b"{}" } else { body };
    // serde would also take a list of the fields' values.
    if !body.trim_ascii_start().starts_with(b"{") {
        return Err(malformed("the body must be a JSON object, in UTF-8".into()));
    }
    if let Ok(parsed) = serde_json::from_slice(body) {
        return Ok(parsed);
    }
    // Some engines, such as Godot, write every number with a fraction.
    let mut json = serde_json::from_slice(body).map_err(|error| malformed(error.to_string()))?;
    let rewritten = drop_zero_fractions(&mut json).then(|| json.to_string());
    // axum names the field that is wrong, which costs too much to do for every body.
    let parsed = axum::Json::from_bytes(rewritten.as_ref().map_or(body, String::as_bytes));
    (parsed.map(|json| json.0)).map_err(|error| Problem::invalid(cause(&error)))
}

/// Turns numbers such as `2.0` into `2`, and tells whether there were any.
fn drop_zero_fractions(json: &mut Value) -> bool {
    let visit = |found, inner| found | drop_zero_fractions(inner);
    match json {
        Value::Array(items) => items.iter_mut().fold(false, visit),
        Value::Object(fields) => fields.values_mut().fold(false, visit),
        Value::Number(number) if number.is_f64() => {
            let whole = number.as_f64().filter(|it| it.fract() == 0.0);
            let whole = whole.and_then(|it| Number::from_i128(it as i128));
            whole.map(|whole| *number = whole).is_some()
        }
        _ => false,
    }
}

/// The innermost words of one of axum's errors that still name the place of the mistake.
fn cause(error: &dyn std::error::Error) -> String {
    error.source().unwrap_or(error).to_string()
}

/// The parameters in a route's path.
pub(super) struct Path<T>(pub T);

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for Path<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        let path = axum::extract::Path::from_request_parts(parts, state).await;
        path.map(|path| Self(path.0)).map_err(Problem::invalid)
    }
}

/// The parameters after the `?`.
pub(super) struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        let query = axum::extract::Query::try_from_uri(&parts.uri);
        query.map(|query| Self(query.0)).map_err(Problem::invalid)
    }
}

/// How long a request may be held. Take it as an extractor, and name it in the route's `params`.
#[derive(Clone, Copy, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Wait {
    /// Hold the answer for up to this many seconds, until there is something to act on.
    #[param(minimum = 0, maximum = 120, nullable = false)]
    wait: Option<f64>,
}

impl Wait {
    /// `None` if the caller wants an answer at once.
    pub fn duration(self) -> Option<Duration> {
        self.as_given().filter(|it| !it.is_zero())
    }

    pub fn as_given(self) -> Option<Duration> {
        self.wait.map(Duration::from_secs_f64)
    }
}

impl<S: Send + Sync> FromRequestParts<S> for Wait {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        let Query(wait) = Query::<Self>::from_request_parts(parts, state).await?;
        let longest = MAX_WAIT.as_secs_f64();
        match (0.0..=longest).contains(&wait.wait.unwrap_or_default()) {
            true => Ok(wait),
            false => Err(Problem::invalid(format!(
                "`wait` must be seconds, from 0 to {longest}"
            ))),
        }
    }
}
