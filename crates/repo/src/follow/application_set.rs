use super::objects::Object;
use super::scope::Step;
use crate::problem::Problem;
use serde_json::Value;
pub(super) fn follow(_: &mut Step<'_>, _: &Object) -> Result<(), Problem> {
    Err(Problem::unread("Plimsoll does not follow this kind", crate::blind::NOT_FOLLOWED))
}
pub(super) fn registered_clusters(_: &Step<'_>, _: &Object) -> Vec<Value> {
    Vec::new()
}
