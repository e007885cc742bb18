//! Finds the object and the field that each finding points at.

use plimsoll_core::Finding;
use plimsoll_manifest::read::{Object, objects};
use plimsoll_yaml as yaml;
use rayon::prelude::*;

use crate::input::Sources;

/// What `take` makes of each, or `None` for a finding that is in no manifest. `findings` are in order of their places.
pub(crate) fn places<T: Send>(
    sources: &Sources,
    findings: &[Finding],
    take: impl Fn(&Object, String) -> T + Sync,
) -> Vec<Option<T>> {
    let in_file = |findings: &[Finding]| {
        let chunks = sources.of(findings[0].place.span).map(crate::input::Source::chunks).unwrap_or_default();
        let chunk_of = |finding: &Finding| {
            chunks.partition_point(|chunk| chunk.offset <= finding.place.span.range().start).checked_sub(1)
        };
        let in_chunk = |findings: &[Finding]| {
            let documents = chunk_of(&findings[0]).and_then(|index| yaml::parse(chunks[index]).ok());
            let objects: Vec<_> =
                documents.iter().flatten().flat_map(|document| objects(document, "")).collect();
            let place = |finding: &Finding| {
                objects.iter().find_map(|object| Some(take(object, object.field_at(finding.place.span)?)))
            };
            findings.iter().map(place).collect::<Vec<_>>()
        };
        findings.par_chunk_by(|a, b| chunk_of(a) == chunk_of(b)).flat_map_iter(in_chunk).collect::<Vec<_>>()
    };
    findings.par_chunk_by(|a, b| a.place.span.source == b.place.span.source).flat_map_iter(in_file).collect()
}
