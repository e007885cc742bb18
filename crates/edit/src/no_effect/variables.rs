//! Sizes among a Flux Kustomization's own variables that nothing in its build names.

use plimsoll_analysis::objects::text;
use plimsoll_analysis::size_keys::size_keys;
use plimsoll_core::text::did_you_mean;
use plimsoll_repo::{ObjectField, OutputKind};

use super::setting::{Fault, Setting};
use crate::trace::deployed::OutputId;
use crate::trace::tracer::Tracer;

pub(super) fn of(tracer: &Tracer, at: OutputId) -> Vec<Setting> {
    let output = tracer.output(at);
    let OutputKind::Kustomize(overlay) = &output.made else { return Vec::new() };
    let Some(own) = overlay.patches.as_ref().filter(|field| field.kind == "Kustomization") else {
        return Vec::new();
    };
    let field =
        ObjectField { keys: ["spec", "postBuild", "substitute"].map(Into::into).into(), ..own.clone() };
    let is_partial = tracer.builds.environments[at.environment].incomplete().any(|id| *id == output.id);
    let given = tracer.value_of(at, &field).unwrap_or_default();
    let settings = size_keys(&given).into_iter().filter_map(|size| {
        let site = tracer.in_field(at, &field, &size.path.0).into_iter().find(|site| site.held.is_some())?;
        // What is passed on from another variable may be a Secret's.
        let written = site.held.as_ref().and_then(text).filter(|written| *written == size.value)?;
        let unset = overlay.variables.iter().filter(|it| it.field.is_none()).map(|it| it.name.as_str());
        let fault = Fault {
            message: format!(
                "the variable {} is {written}, and nothing in {} names it",
                size.name, output.label
            ),
            help: did_you_mean(&size.name, unset).unwrap_or_else(|| {
                format!("write `${{{}}}` where the size belongs, or remove it", size.name)
            }),
            ..Fault::default()
        };
        let is_vain = !is_partial && overlay.variables.iter().all(|variable| variable.name != size.name);
        Some(Setting { site: Some(site), chart: None, is_shared: true, fault: is_vain.then_some(fault) })
    });
    settings.collect()
}
