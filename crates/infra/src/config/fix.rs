//! Turns findings' fixes into edits, and proves them by reading the edited files again.

use std::collections::{BTreeMap, HashSet};

use plimsoll_capacity::Capacity;
use plimsoll_core::{Code, Finding, Fix, Span};
use plimsoll_yaml::edit::{self, Edit};

use super::Input;

fn splices(finding: &Finding) -> &[(Span, String)] {
    if let Some(Fix::Splice { edits, .. }) = &finding.fix { edits } else { &[] }
}

/// Takes away the fixes that would be wrong for another instance of a block, or could be made only in part.
pub(super) fn withdraw_unsafe(findings: &mut [Finding], inputs: &[Input], shared_blocks: &HashSet<Span>) {
    let writable: HashSet<u32> =
        inputs.iter().filter(|input| input.is_writable).map(|input| input.source).collect();
    for finding in findings {
        if finding.code == Code::PoolSizeWillReset && shared_blocks.contains(&finding.place.span) {
            finding.fix = None;
            finding.notes.push(
                "the block also makes other pools, and `ignore_changes` would freeze their sizes too".into(),
            );
            finding.help = Some("apply with `plimsoll tofu apply`, which decides for each pool".into());
        } else if !splices(finding).iter().all(|(span, _)| writable.contains(&span.source)) {
            finding.fix = None;
        }
    }
}

/// The edits for every fix among `findings`, by source. They are all refused if any finding would outlive its fix.
pub fn edits(
    inputs: &[Input],
    declared: &[Capacity],
    findings: &[Finding],
) -> Result<BTreeMap<u32, Vec<Edit>>, Box<Finding>> {
    let fixed: Vec<&Finding> = findings.iter().filter(|finding| !splices(finding).is_empty()).collect();
    let mut all: Vec<_> = fixed.iter().flat_map(|finding| splices(finding)).collect();
    all.sort();
    all.dedup();
    let mut by_source: BTreeMap<u32, Vec<Edit>> = BTreeMap::new();
    for (span, text) in all {
        by_source.entry(span.source).or_default().push(Edit::replace(span.range(), text));
    }
    let Some(first) = fixed.first() else { return Ok(by_source) };

    let texts: Vec<_> = inputs
        .iter()
        .map(|input| by_source.get(&input.source).map(|edits| edit::apply(input.text, edits)))
        .collect();
    let edited: Vec<Input> = inputs
        .iter()
        .zip(&texts)
        .map(|(input, text)| Input { text: text.as_deref().unwrap_or(input.text), ..*input })
        .collect();
    let after = super::read(&edited, declared);
    let is_broken = after.errors.iter().any(|error| by_source.contains_key(&error.place.span.source));
    let outlives = |old: &&&Finding| {
        after.findings.iter().any(|new| {
            new.fix.is_some() && new.message == old.message && new.place.span.source == old.place.span.source
        })
    };
    match fixed.iter().find(outlives).or(is_broken.then_some(first)) {
        None => Ok(by_source),
        Some(finding) => {
            let message = "cannot make this fix: the edited text would not mean what was intended";
            Err(Box::new(
                Finding::new(Code::CannotEdit, finding.place.span, message).help("make the change by hand"),
            ))
        }
    }
}
