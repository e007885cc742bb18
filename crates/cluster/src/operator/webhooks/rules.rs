//! Refuses a rule or a profile that `check` would refuse, in the same words.

use kube::api::DynamicObject;

use super::{Decision, Request};
use crate::kinds::OWN;
use crate::operator::OperatorState;
use crate::text;

pub(super) fn decide(
    _: &OperatorState,
    request: &Request<DynamicObject>,
    object: &mut DynamicObject,
) -> Result<Decision, String> {
    let kind = request.kind_among(&OWN).ok_or("it is none of Plimsoll's kinds")?;
    // One that got in while the webhook was down can still lose a finalizer.
    if request.operation == "UPDATE" && request.old_object["spec"] == object.data["spec"] {
        return Ok(Decision::default());
    }
    let verdict = text::vet(&text::of(&text::manifest(kind, object)));
    let refusal = (!verdict.errors.is_empty()).then(|| verdict.errors.join("\n"));
    Ok(Decision { refusal, warnings: verdict.warnings, ..Decision::default() })
}
