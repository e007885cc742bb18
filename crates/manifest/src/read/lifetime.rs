//! Tells the objects whose pods run all the time from hooks, tests and templates.

use plimsoll_core::Lifetime;

use super::Object;

/// The annotations that mark a hook and that have it deleted once it succeeds, with that policy's name.
const MARKS: [[&str; 3]; 2] = [
    ["argocd.argoproj.io/hook", "argocd.argoproj.io/hook-delete-policy", "HookSucceeded"],
    ["helm.sh/hook", "helm.sh/hook-delete-policy", "hook-succeeded"],
];
/// The hooks that an install, an upgrade or a sync runs.
const IN_ROLLOUT: [&str; 7] =
    ["pre-install", "post-install", "pre-upgrade", "post-upgrade", "PreSync", "Sync", "PostSync"];

pub(crate) fn lifetime(object: &Object) -> Lifetime {
    if object.is("", "PodTemplate") {
        return Lifetime::OnRequest;
    }
    let Some(annotations) = object.node.at("metadata.annotations") else { return Lifetime::Steady };
    let list = |key| Some(annotations.get(key)?.text()?.split(',').map(str::trim));
    let Some((mut hooks, [_, policy, on_success])) =
        MARKS.into_iter().find_map(|mark| Some((list(mark[0])?, mark)))
    else {
        return Lifetime::Steady;
    };
    // Nothing ends a hook that is a Deployment or the like, unless it is deleted.
    let ends = ["Job", "Pod", "Workflow"].contains(&object.id.kind.as_str())
        || list(policy).is_some_and(|mut policies| policies.any(|policy| policy == on_success));
    match hooks.any(|hook| IN_ROLLOUT.contains(&hook)) {
        false => Lifetime::OnRequest,
        true if ends => Lifetime::Hook,
        true => Lifetime::Steady,
    }
}
