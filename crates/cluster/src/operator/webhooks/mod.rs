//! The admission webhooks. Each is a plain function from a request to a decision.

#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod managed_fields;
mod patch;
mod pods;
mod rules;
mod templates;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::{Body, Bytes, HttpBody};
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use base64::prelude::{BASE64_STANDARD, Engine};
use compact_str::CompactString;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tracing::{debug, warn};

use super::OperatorState;
use crate::text;

/// A review holds an object and its earlier state, and the API server takes 3 MiB for each.
const MAX_BODY: usize = 8 << 20;
const BODY_TIMEOUT: Duration = Duration::from_secs(2);
/// The API server may cut a longer one.
const MAX_WARNING: usize = 256;

pub(super) struct Webhook {
    pub name: &'static str,
    pub path: &'static str,
    judge: fn(&OperatorState, &str) -> Judged,
}

/// A request's identity and its decision. An error says why there is none, and the request is then allowed as it is.
type Judged = Result<(Identity, Decision), String>;

pub(super) const PODS: Webhook = Webhook {
    name: "pods",
    path: "/mutate/pods",
    judge: |shared, body| judge(shared, &managed_fields::emptied(body), pods::decide),
};
pub(super) const TEMPLATES: Webhook = Webhook {
    name: "zero-limits",
    path: "/mutate/workloads",
    judge: |shared, body| judge(shared, body, templates::decide),
};
pub(super) const RULES: Webhook = Webhook {
    name: "rules",
    path: "/validate/rules",
    judge: |shared, body| judge(shared, body, rules::decide),
};

/// The body is read once, straight into the type that its webhook wants.
fn judge<O: DeserializeOwned>(
    shared: &OperatorState,
    body: &str,
    decide: fn(&OperatorState, &Request<O>, &mut O) -> Result<Decision, String>,
) -> Judged {
    let Review::<Request<O>> { mut request } =
        serde_json::from_str(body).map_err(|error| error.to_string())?;
    let mut object = request.object.take().ok_or("the request has no object")?;
    let decision = decide(shared, &request, &mut object)?;
    Ok((Identity { uid: request.uid, namespace: request.namespace }, decision))
}

#[derive(Deserialize)]
struct Review<R> {
    request: R,
}

#[derive(Deserialize)]
struct Identity {
    uid: CompactString,
    #[serde(default)]
    namespace: CompactString,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request<O> {
    uid: CompactString,
    #[serde(default)]
    kind: RequestKind,
    #[serde(default)]
    namespace: CompactString,
    #[serde(default)]
    operation: CompactString,
    object: Option<O>,
    /// Null on creation.
    #[serde(default)]
    old_object: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RequestKind {
    group: CompactString,
    kind: CompactString,
}

impl<O> Request<O> {
    fn kind_among(&self, kinds: &[crate::kinds::Kind]) -> Option<crate::kinds::Kind> {
        kinds.iter().copied().find(|kind| self.kind.group == kind.group && self.kind.kind == kind.name)
    }
}

#[derive(Debug, Default)]
struct Decision {
    patch: Vec<patch::Operation>,
    refusal: Option<String>,
    warnings: Vec<String>,
    /// A rule in Audit or Require mode would have changed something.
    is_audited: bool,
}

impl Decision {
    fn outcome(&self) -> &'static str {
        match self {
            Self { refusal: Some(_), .. } => "refused",
            Self { patch, .. } if !patch.is_empty() => "patched",
            Self { is_audited: true, .. } => "audited",
            _ => "unchanged",
        }
    }

    fn review(&self, uid: &str) -> String {
        let line = |warning| {
            text::clipped(&format!("plimsoll: {warning}").replace(char::is_control, " "), MAX_WARNING)
        };
        let patch = (!self.patch.is_empty()).then(|| text::json(&self.patch));
        let verdict = Verdict {
            uid,
            allowed: self.refusal.is_none(),
            patch_type: patch.as_ref().map(|_| "JSONPatch"),
            patch: patch.map(|patch| BASE64_STANDARD.encode(patch)),
            status: self.refusal.as_ref().map(|message| json!({"code": 400, "message": message})),
            warnings: self.warnings.iter().map(line).collect(),
        };
        let response = text::json(&verdict);
        [r#"{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":"#, &response, "}"]
            .concat()
    }
}

/// An AdmissionReview's `response`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Verdict<'a> {
    uid: &'a str,
    allowed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch_type: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

pub(super) fn routes() -> Router<Arc<OperatorState>> {
    [&PODS, &TEMPLATES, &RULES].into_iter().fold(Router::new(), |router, webhook| {
        router.route(
            webhook.path,
            post(move |State(shared): State<Arc<OperatorState>>, body| webhook.serve(shared, body)),
        )
    })
}

pub(super) type Refused = (StatusCode, String);

/// A whole body, if it is small enough and arrives in time.
pub(super) async fn receive(body: Body, most: usize, patience: Duration) -> Result<Bytes, Refused> {
    let too_large =
        || (StatusCode::PAYLOAD_TOO_LARGE, format!("a request may have {} MiB at most\n", most >> 20));
    if body.size_hint().lower() > most as u64 {
        return Err(too_large());
    }
    let received = tokio::time::timeout(patience, axum::body::to_bytes(body, most)).await;
    received
        .map_err(|_| (StatusCode::REQUEST_TIMEOUT, "the body took too long\n".into()))?
        .map_err(|_| too_large())
}

impl Webhook {
    async fn serve(&self, shared: Arc<OperatorState>, body: Body) -> Response {
        let body = receive(body, MAX_BODY, BODY_TIMEOUT).await;
        let started = Instant::now();
        let answer = body.and_then(|body| self.answer(&shared, &body));
        shared.metrics.reviewed(
            self.name,
            answer.as_ref().map_or("malformed", |(outcome, _)| outcome),
            started.elapsed(),
        );
        answer.map(|(_, review)| ([(CONTENT_TYPE, "application/json")], review)).into_response()
    }

    /// The outcome, and the review to send back.
    fn answer(&self, shared: &OperatorState, body: &[u8]) -> Result<(&'static str, String), Refused> {
        let malformed = |error: String| {
            (
                StatusCode::BAD_REQUEST,
                format!("not an AdmissionReview: {}\n", text::clipped(&error, MAX_WARNING)),
            )
        };
        let (webhook, body) =
            (self.name, str::from_utf8(body).map_err(|error| malformed(error.to_string()))?);
        Ok(match (self.judge)(shared, body) {
            Ok((Identity { uid, namespace }, decision)) => {
                debug!(webhook, %uid, %namespace, outcome = decision.outcome(), "reviewed");
                (decision.outcome(), decision.review(&uid))
            }
            Err(error) => {
                let Review { request: Identity { uid, namespace } } =
                    serde_json::from_str(body).map_err(|error| malformed(error.to_string()))?;
                let error = text::clipped(&error, MAX_WARNING);
                warn!(webhook, %uid, %namespace, error, "allowed without a review");
                ("skipped", Decision::default().review(&uid))
            }
        })
    }
}
