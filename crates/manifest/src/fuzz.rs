//! What must hold for any text that is read as manifests. `tools/fuzz.sh` looks for exceptions.

use plimsoll_core::{Code, Finding, checks};
use plimsoll_yaml::edit::{self, Edit, Patch};
use plimsoll_yaml::{self as yaml, Document};

use crate::context::{Context, FileInfo, Home};
use crate::read::objects;

/// It changes a value, adds one and removes one.
const RULE: &str = "{apiVersion: plimsoll.dev/v1, kind: ClusterSizeRule, metadata: {name: all}, spec: {containers: \
    [{set: {limits: {cpu: none}}, default: {requests: {cpu: 50m}}, max: {limits: {memory: 100Mi}}}]}}";

/// The text is read rightly, an edit of it keeps its documents and line ends, and a second edit changes nothing.
pub fn manifests(text: &str) {
    #[cfg(fuzzing)]
    yaml::fuzz::trees(text);
    let Some(edits) = render(text).filter(|edits| !edits.is_empty()) else { return };
    assert!(edits.is_sorted_by(|a, b| a.range.end <= b.range.start), "{edits:?}");
    assert!(edits.iter().all(|edit| text.get(edit.range.clone()).is_some()), "{edits:?}");
    let edited = edit::apply(text, &edits);
    assert_eq!(documents(&edited).map(|all| all.len()), documents(text).map(|all| all.len()), "{edited}");
    assert!(text.contains('\r') || !edited.contains('\r'), "{edited}");
    assert_eq!(render(&edited), Some(Vec::new()), "a second run changes\n{edited}");
}

fn documents(text: &str) -> Option<Vec<Document<'_>>> {
    let parsed = yaml::split(text, 0).into_iter().map(|chunk| yaml::parse(chunk).ok());
    parsed.collect::<Option<Vec<_>>>().map(|chunks| chunks.into_iter().flatten().collect())
}

/// `None` if the text cannot be read or edited.
fn render(text: &str) -> Option<Vec<Edit>> {
    let (rule, documents) = (yaml::parse(yaml::split(RULE, 1)[0]).ok()?, documents(text)?);
    let (mut context, mut findings, mut edits) = (Context::default(), Vec::new(), Vec::new());
    for object in rule.iter().chain(&documents).flat_map(|document| objects(document, "default")) {
        findings.extend(context.add(&object, Home::Everywhere));
    }
    context.finish(None);
    findings.iter().all(|finding| finding.code != Code::InvalidRule).then_some(())?;
    for document in &documents {
        let mut patch = Patch::default();
        for object in objects(document, "default") {
            let found = context.discover(&object, FileInfo::default());
            findings.extend(found.findings);
            for site in &found.sites {
                let workload_context = context.for_workload(&site.workload, None, &mut findings);
                let sizing = workload_context.size(&site.workload);
                findings.extend(checks::check(&site.workload, &workload_context, &sizing));
                findings.extend(site.write(&workload_context, &sizing, &mut patch));
            }
        }
        if !patch.is_empty() {
            edits.extend(edit::edits(document, &patch).ok()?);
        }
    }
    let is_placed =
        |finding: &&Finding| finding.place.span.source != 0 || text.get(finding.place.span.range()).is_some();
    assert_eq!(findings.iter().filter(is_placed).count(), findings.len(), "{findings:?}");
    // `--write` refuses these edits, and says so.
    findings.iter().all(|finding| finding.code != Code::AddonKeepsDefault).then_some(edits)
}

#[test]
fn they_hold_for_the_examples() {
    let cart = include_str!("../../../examples/shop/manifests/cart.yaml");
    assert!(render(cart).is_some_and(|edits| !edits.is_empty()));
    for text in [cart, include_str!("../../../examples/eks-addons/cluster.yaml"), "{\"a\": [1, \"\\n\"]}"] {
        manifests(text);
    }
}
