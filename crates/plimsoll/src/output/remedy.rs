//! The rule that would mend a finding, as YAML to paste.

use plimsoll_core::rules::API_VERSION;
use plimsoll_core::{Finding, Side};
use plimsoll_manifest::edit::scalar;

pub(super) fn rule(finding: &Finding) -> Option<String> {
    let (remedy, object) = finding.remedy.as_ref().zip(finding.object.as_ref())?;
    let sides = Side::BOTH.into_iter().filter_map(|side| {
        let values = remedy.values.iter().filter(|(field, _)| field.side == side);
        let values: Vec<_> = values
            .map(|(field, value)| format!("{}: {}", scalar(field.resource.as_str()), scalar(value)))
            .collect();
        (!values.is_empty()).then(|| format!("{}: {{{}}}", side.key(), values.join(", ")))
    });
    let sizes = sides.collect::<Vec<_>>().join(", ");
    let names = if remedy.container.is_empty() {
        String::new()
    } else {
        format!("names: [{}]\n      ", scalar(&remedy.container))
    };
    // A name that ends in a dash is a `generateName`.
    let workload = format!("{}{}", object.name, if object.name.ends_with('-') { "*" } else { "" });

    let words = format!("{} {} {}", object.name, remedy.container, remedy.values.first()?.0).to_lowercase();
    let words: Vec<_> =
        words.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    Some(format!(
        "apiVersion: {API_VERSION}\n\
         kind: SizeRule\n\
         metadata: {{name: {}, namespace: {}}}\n\
         spec:\n  \
           match: {{workloads: [{{kind: {}, name: {}}}]}}\n  \
           containers:\n    \
             - {names}{}: {{{sizes}}}",
        words.join("-"),
        scalar(&object.namespace),
        scalar(&object.kind),
        scalar(&workload),
        remedy.verb,
    ))
}
