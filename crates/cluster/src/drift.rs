//! How a running pod differs from what the rules give it, and what Kubernetes can change in place.

use std::collections::BTreeSet;

use plimsoll_core::engine::{Sizing, Surroundings, changes};
use plimsoll_core::rules::{ExistingPods, Mode};
use plimsoll_core::{Cause, Field, Pod, Quantity, Resource, Value, Workload};
use plimsoll_manifest::yaml::Node;

use crate::text;

/// One number that a rule would change.
#[derive(Clone, Debug)]
pub struct Step {
    /// An index into the pod's containers.
    pub container: usize,
    pub field: Field,
    pub target: Option<Value>,
    pub cause: Cause,
    pub is_in_place: bool,
}

/// A pod that exists.
#[derive(Clone, Debug)]
pub struct RunningPod {
    pub workload: Workload,
    /// By container, the resources whose change would restart it.
    restarts_for: Vec<Vec<Resource>>,
    is_windows: bool,
}

/// Whether the highest rule that says anything about existing pods has them resized.
pub fn is_resize_wanted(surroundings: &Surroundings) -> bool {
    let mut enforced = surroundings.rules.iter().filter(|rule| rule.spec.mode == Mode::Enforce);
    enforced.find_map(|rule| rule.spec.existing_pods) == Some(ExistingPods::Resize)
}

impl RunningPod {
    pub(crate) fn read(text: &str) -> Result<Self, String> {
        let restarts_for = |container: Node| {
            let policies = container.items_at("resizePolicy");
            let restarting =
                policies.filter(|policy| policy.text_at("restartPolicy") == Some("RestartContainer"));
            restarting.filter_map(|policy| policy.text_at("resourceName").map(Resource::new)).collect()
        };
        text::read_pod(text, |object, site| {
            let containers =
                object.node.items_at("spec.initContainers").chain(object.node.items_at("spec.containers"));
            Self {
                workload: site.workload,
                restarts_for: containers.map(restarts_for).collect(),
                is_windows: object.node.text_at("spec.os.name") == Some("windows"),
            }
        })
    }

    /// `sizing` is this pod's, in `surroundings`.
    pub fn drift(&self, surroundings: &Surroundings, sizing: &Sizing) -> Vec<Step> {
        let pod = &self.workload.pod;
        // A change without a cause comes from a LimitRange that is newer than the pod.
        let caused = changes(pod, &sizing.after).into_iter().filter_map(|change| {
            Some(Step {
                container: pod.containers.iter().position(|own| own.name == change.container.name)?,
                cause: change.cause?.clone(),
                target: change.after.cloned(),
                field: change.field,
                is_in_place: false,
            })
        });
        let mut steps: Vec<Step> = caused.collect();
        // All at once, or else as many resources as go together: alone, one of them may change the QoS class.
        let resources: BTreeSet<Resource> = steps.iter().map(|step| step.field.resource.clone()).collect();
        for only in [None].into_iter().chain(resources.iter().map(Some)) {
            let mut attempt = steps.clone();
            for step in &mut attempt {
                step.is_in_place |=
                    only.is_none_or(|only| *only == step.field.resource) && self.can_take(step);
            }
            let is_new = attempt.iter().zip(&steps).any(|(new, old)| new.is_in_place != old.is_in_place);
            if is_new && self.is_accepted(&attempt, surroundings) {
                steps = attempt;
            }
        }
        steps
    }

    /// Kubernetes removes no value in place. It accepts 0, but the kernel then keeps the old quota.
    fn can_take(&self, step: &Step) -> bool {
        let resource = &step.field.resource;
        resource.is_compute()
            && !self.is_windows
            && step.target.as_ref().and_then(Value::known).is_some_and(Quantity::is_positive)
            && self.workload.pod.containers[step.container].role.keeps_running()
            && self.restarts_for.get(step.container).is_none_or(|restarts| !restarts.contains(resource))
    }

    fn is_accepted(&self, steps: &[Step], surroundings: &Surroundings) -> bool {
        let (admission, pod) = (&surroundings.admission, &self.workload.pod);
        let mut resized: Pod = pod.clone();
        for step in steps.iter().filter(|step| step.is_in_place) {
            resized.containers[step.container].sizes.put(
                step.field.side,
                &step.field.resource,
                step.target.clone(),
            );
        }
        // LimitRanges give their defaults to a resize too, which would bring back a limit that a rule removed.
        resized.qos() == pod.qos()
            && admission.defaulted(resized.clone()).has_same_sizes(&resized)
            && admission.refusals(&self.workload, &resized).is_empty()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::operator::testing::{limit_range, pod, rule, snapshot};

    /// Each drifted field, with whether it can change in place.
    fn drift(spec: &Value, set: &Value, more: &[Value]) -> Vec<(String, bool)> {
        let snapshot = snapshot(&[&[rule("r", &json!({"containers": [{"set": set}]}))], more].concat());
        let running = RunningPod::read(&pod(spec).to_string()).unwrap();
        let surroundings = snapshot.surroundings(&running.workload);
        let steps = running.drift(&surroundings, &surroundings.size(&running.workload));
        steps.iter().map(|step| (step.field.to_string(), step.is_in_place)).collect()
    }

    fn app(resources: &Value) -> Value {
        json!({"containers": [{"name": "app", "image": "app", "resources": resources}]})
    }

    #[test]
    fn only_what_kubernetes_allows_is_in_place() {
        let burstable = app(&json!({"requests": {"cpu": "100m"}, "limits": {"cpu": "1"}}));
        let both = json!({"cpu": "1", "memory": "1Gi"});
        let guaranteed = app(&json!({"requests": both, "limits": both}));
        let raise = json!({"requests": {"cpu": "200m"}});
        let mut restarting = burstable.clone();
        restarting["containers"][0]["resizePolicy"] =
            json!([{"resourceName": "cpu", "restartPolicy": "RestartContainer"}]);
        let mut windows = burstable.clone();
        windows["os"] = json!({"name": "windows"});
        let cases: [(_, _, &[_]); 10] = [
            (&burstable, raise.clone(), &[("requests.cpu", true)]),
            (
                &burstable,
                json!({"requests": {"cpu": "200m"}, "limits": {"cpu": "none"}}),
                &[("requests.cpu", true), ("limits.cpu", false)],
            ),
            (
                &burstable,
                json!({"requests": {"cpu": "2"}, "limits": {"cpu": "none"}}),
                &[("requests.cpu", false), ("limits.cpu", false)],
            ),
            (&burstable, json!({"requests": {"cpu": "0"}}), &[("requests.cpu", false)]),
            (
                &burstable,
                json!({"requests": {"ephemeral-storage": "1Gi"}}),
                &[("requests.ephemeral-storage", false)],
            ),
            (&restarting, raise.clone(), &[("requests.cpu", false)]),
            (&windows, raise.clone(), &[("requests.cpu", false)]),
            (&app(&json!({})), raise.clone(), &[("requests.cpu", false)]),
            (&guaranteed, raise, &[("requests.cpu", false)]),
            (
                &guaranteed,
                json!({"requests": {"cpu": "200m", "memory": "2Gi"}, "limits": {"memory": "2Gi"}}),
                &[("requests.cpu", false), ("requests.memory", true), ("limits.memory", true)],
            ),
        ];
        for (spec, set, expected) in cases {
            let expected: Vec<_> =
                expected.iter().map(|(field, is_in_place)| (field.to_string(), *is_in_place)).collect();
            assert_eq!(drift(spec, &set, &[]), expected, "{set} on {spec}");
        }
    }

    #[test]
    fn a_resize_never_lets_a_limit_range_refill_a_removed_limit() {
        let running = app(&json!({"requests": {"cpu": "100m"}}));
        let range = [limit_range(&json!({"default": {"cpu": "500m"}}))];
        assert_eq!(drift(&running, &json!({"limits": {"cpu": "none"}}), &range), []);
        let set = json!({"requests": {"cpu": "200m"}, "limits": {"cpu": "none"}});
        assert_eq!(drift(&running, &set, &range), [("requests.cpu".into(), false)]);
    }
}
