//! The webhook configurations: what the API server is asked to send, and where.

use std::str::FromStr;

use axum::http::Uri;
use base64::prelude::{BASE64_STANDARD, Engine};
use kube::api::ObjectMeta;
use plimsoll_core::rules::NAMESPACE_NAME_LABEL;
use plimsoll_live::kinds::{CONTROLLERS, Kind, OWN, POD};
use plimsoll_live::pod::MIRROR_ANNOTATION;
use serde_json::{Value, json};

use super::OperatorOptions;
use super::webhooks::{PODS, RULES, TEMPLATES, Webhook};

const TIMEOUT_SECONDS: u8 = 2;
/// The label of the leader's dry-run pod, and the annotation that a review gives it.
pub(crate) const PROBE: &str = "plimsoll.dev/probe";
pub(crate) const PROBE_WEBHOOK: &str = "probe.plimsoll.dev";

const fn configuration(name: &'static str, plural: &'static str) -> Kind {
    Kind { group: "admissionregistration.k8s.io", version: "v1", name, plural, is_namespaced: false }
}

pub(crate) const MUTATING: Kind =
    configuration("MutatingWebhookConfiguration", "mutatingwebhookconfigurations");
pub(crate) const VALIDATING: Kind =
    configuration("ValidatingWebhookConfiguration", "validatingwebhookconfigurations");

/// The server spells every zero `0` by the time that this runs.
const HOLDS_ZERO_LIMIT: &str = "\
[has(object.spec.jobTemplate) ? object.spec.jobTemplate.spec.template.spec : object.spec.template.spec].exists(pod, \
(has(pod.initContainers) ? pod.initContainers + pod.containers : pod.containers).exists(c, \
has(c.resources) && has(c.resources.limits) && c.resources.limits.exists(name, c.resources.limits[name] == '0')))";

/// Where the API server reaches an operator that runs outside the cluster.
#[derive(Clone, Debug)]
pub struct WebhookUrl {
    base: String,
    host: String,
}

impl FromStr for WebhookUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const SHAPE: &str = "write https://HOST:PORT, as the API server calls webhooks only over HTTPS";
        let uri: Uri = text.parse().map_err(|_| SHAPE)?;
        let is_plain = uri.scheme_str() == Some("https") && !text.contains(['?', '#', '@']);
        let host = uri.host().filter(|host| is_plain && !host.is_empty()).ok_or(SHAPE)?;
        Ok(Self { base: text.trim_end_matches('/').into(), host: host.trim_matches(['[', ']']).into() })
    }
}

/// The name that the API server expects in the certificate.
pub(crate) fn host(options: &OperatorOptions) -> String {
    options
        .webhook_url
        .as_ref()
        .map_or_else(|| format!("{}.{}.svc", options.name, options.namespace), |url| url.host.clone())
}

/// The marks by which Helm knows an object of its release. They never change, so it shares them with no conflict.
pub(crate) fn helm_marks(metadata: &ObjectMeta) -> Option<Value> {
    let annotation = |key| Some((key, metadata.annotations.as_ref()?.get(key)?.as_str()));
    let release = [annotation("meta.helm.sh/release-name")?, annotation("meta.helm.sh/release-namespace")?];
    Some(
        json!({"labels": {"app.kubernetes.io/managed-by": "Helm"}, "annotations": Value::from_iter(release)}),
    )
}

/// The configuration of this kind, trusting the CAs in `bundle`.
pub(crate) fn desired(
    kind: Kind,
    options: &OperatorOptions,
    bundle: &str,
    helm_marks: Option<&Value>,
) -> Value {
    let entry = |webhook: &Webhook, operations: &[&str], kinds: &[Kind]| {
        let mut client = match &options.webhook_url {
            Some(url) => json!({"url": format!("{}{}", url.base, webhook.path)}),
            None => {
                json!({"service": {"namespace": options.namespace, "name": options.name, "path": webhook.path}})
            }
        };
        client["caBundle"] = BASE64_STANDARD.encode(bundle).into();
        let rule = |kind: &Kind| json!({"operations": operations, "apiGroups": [kind.group], "apiVersions": [kind.version], "resources": [kind.plural]});
        json!({
            "name": format!("{}.plimsoll.dev", webhook.name),
            "clientConfig": client,
            "rules": kinds.iter().map(rule).collect::<Vec<_>>(),
            "admissionReviewVersions": ["v1"],
            "objectSelector": {},
            "sideEffects": "None",
            "failurePolicy": "Ignore",
            "timeoutSeconds": TIMEOUT_SECONDS,
        })
    };
    let mutating = |mut entry: Value, condition: &str, expression: &str| {
        let excluded: Vec<&str> = options.exclusions().collect();
        entry["namespaceSelector"] = json!({"matchExpressions": [{"key": NAMESPACE_NAME_LABEL, "operator": "NotIn", "values": excluded}]});
        entry["matchConditions"] = json!([{"name": condition, "expression": expression}]);
        entry["reinvocationPolicy"] = "IfNeeded".into();
        entry
    };
    let webhooks = if kind == MUTATING {
        let is_no_mirror = format!(
            "!has(object.metadata.annotations) || !('{MIRROR_ANNOTATION}' in object.metadata.annotations)"
        );
        let mut probe = entry(&PODS, &["CREATE"], &[POD]);
        probe["name"] = PROBE_WEBHOOK.into();
        probe["namespaceSelector"] = json!({"matchLabels": {NAMESPACE_NAME_LABEL: options.namespace}});
        probe["objectSelector"] = json!({"matchLabels": {PROBE: "true"}});
        probe["failurePolicy"] = "Fail".into();
        vec![
            mutating(entry(&PODS, &["CREATE"], &[POD]), "no-mirror-pod", &is_no_mirror),
            mutating(
                entry(&TEMPLATES, &["CREATE", "UPDATE"], &CONTROLLERS),
                "holds-zero-limit",
                HOLDS_ZERO_LIMIT,
            ),
            probe,
        ]
    } else {
        vec![entry(&RULES, &["CREATE", "UPDATE"], &OWN)]
    };
    let mut metadata = helm_marks.cloned().unwrap_or_default();
    metadata["name"] = options.name.as_str().into();
    // Without it, AKS adds exclusions of its own to every webhook.
    metadata["annotations"]["admissions.enforcer/disabled"] = "true".into();
    json!({"apiVersion": kind.api_version(), "kind": kind.name, "metadata": metadata, "webhooks": webhooks})
}

/// The CAs that a configuration trusts.
pub(crate) fn bundle_in(configuration: &Value) -> Option<String> {
    let encoded = configuration["webhooks"][0]["clientConfig"]["caBundle"].as_str()?;
    String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()
}

/// Whether `actual` has all that `desired` has. The server adds defaults.
pub(crate) fn covers(actual: &Value, desired: &Value) -> bool {
    match (actual, desired) {
        // An empty selector selects everything, and any other does not.
        (Value::Object(actual), Value::Object(desired)) if desired.is_empty() => actual.is_empty(),
        (_, Value::Object(desired)) => desired.iter().all(|(key, value)| covers(&actual[key], value)),
        (Value::Array(actual), Value::Array(desired)) => {
            actual.len() == desired.len()
                && desired.iter().all(|wanted| actual.iter().any(|item| covers(item, wanted)))
        }
        _ => actual == desired,
    }
}
