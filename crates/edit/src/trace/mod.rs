//! From a place in a build to the line that a person edits: a manifest, a patch, a values key or a variable.
//!
//! A kustomize build is traced by reading its files. A Helm release takes one more build, which is cached like any other.

pub(crate) mod deployed;
mod hcl;
pub(crate) mod helm;
mod history;
pub(crate) mod kustomize;
pub(crate) mod marks;
mod origin;
mod replacements;
mod selector;
pub(crate) mod site;
pub(crate) mod tracer;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use deployed::{Deployed, OutputId};
use origin::Aim;
use plimsoll_core::{Finding, Fix, Span};
use plimsoll_repo::OutputKind;
use rayon::prelude::*;
use tracer::Tracer;

use plimsoll_analysis::Input;
use plimsoll_analysis::Run;

/// Points each finding at the repository's files. Finding keys must be taken before, as they come from the builds.
pub fn findings(run: &mut Run) {
    let names: HashMap<String, usize> =
        run.environments.iter().map(|each| each.name.clone()).zip(0..).collect();
    let environment = |finding: &Finding| names.get(finding.environment.as_deref()?).copied();
    let spans = run.findings.iter().flat_map(|finding| {
        let labels = [&finding.place].into_iter().chain(&finding.related);
        labels.filter_map(|label| Some((environment(finding)?, label.span)))
    });
    let traced = trace(&mut run.input, spans.collect(), Aim::Edit);
    let sources = &run.input.sources;
    let text = |span: Span| sources.of(span).and_then(|source| source.text().get(span.range()));
    for finding in &mut run.findings {
        let Some(environment) = environment(finding) else { continue };
        let built = finding.place.span;
        for label in [&mut finding.place].into_iter().chain(&mut finding.related) {
            label.span = traced.get(&(environment, label.span)).copied().unwrap_or(label.span);
        }
        let place = finding.place.span;
        finding.related.retain(|label| label.span != place);
        if sources.of(built).is_some_and(|source| source.declared().is_some()) {
            let bare = |span| text(span).map(|text| text.trim_matches(['"', '\'']));
            finding.replacement.take_if(|_| place == built || bare(place) != bare(built));
            finding.fix.take_if(|fix| matches!(fix, Fix::Splice { .. }));
        }
    }
    if !traced.is_empty() {
        drop_echoes(run);
    }
}

/// Values are checked where they are written too, which says less than the finding about the pod that they make.
fn drop_echoes(run: &mut Run) {
    let sources = &run.input.sources;
    let is_about_values = |finding: &Finding| {
        finding
            .object
            .as_ref()
            .is_none_or(|id| ["HelmRelease", "Application", ""].contains(&id.kind.as_str()))
    };
    let key = |finding: &Finding| {
        let span = finding.place.span;
        (
            finding.environment.clone(),
            finding.code,
            sources.of(span).map(|source| source.name.as_str()),
            span.start,
        )
    };
    let in_files = run.findings.iter().filter(|finding| sources.in_file(finding.place.span).is_some());
    let about_pods: HashSet<_> = in_files.filter(|finding| !is_about_values(finding)).map(key).collect();
    run.findings.retain(|finding| !(is_about_values(finding) && about_pods.contains(&key(finding))));
}

/// Points each workload of a kustomize build at its manifest. That takes no build.
pub fn workloads(run: &mut Run) {
    let mut all = Vec::new();
    for (environment, (input, evaluation)) in
        run.input.environments.iter().zip(&mut run.environments).enumerate()
    {
        let outputs = input.deployed.iter().flat_map(|deployed| &deployed.outputs);
        let ids: HashSet<&String> = outputs
            .filter(|output| !matches!(output.made, OutputKind::Helm(_)))
            .map(|output| &output.id)
            .collect();
        let is_traced = |span: Span| {
            run.input
                .sources
                .of(span)
                .and_then(|source| source.output())
                .is_some_and(|output| ids.contains(&output.id))
        };
        let spans = evaluation.workloads.iter_mut().map(|evaluated| &mut evaluated.workload.span);
        all.extend(spans.filter(|span| is_traced(**span)).map(|span| (environment, span)));
    }
    replace(&mut run.input, all, Aim::Edit);
}

/// The same for the origin of each size, also in a Helm release.
pub fn origins(run: &mut Run) {
    let mut all = Vec::new();
    for (environment, evaluation) in run.environments.iter_mut().enumerate() {
        for pod in evaluation.workloads.iter_mut().map(|evaluated| &mut evaluated.workload.pod) {
            let blocks = pod.containers.iter_mut().map(|container| &mut container.sizes);
            let blocks = blocks.chain(pod.pod_resources.as_mut().map(|block| &mut block.value));
            let values =
                blocks.flat_map(|sizes| sizes.requests.values_mut().chain(sizes.limits.values_mut()));
            all.extend(values.filter_map(|value| Some((environment, value.origin.span_mut()?))));
        }
    }
    replace(&mut run.input, all, Aim::Value);
}

fn replace(input: &mut Input, all: Vec<(usize, &mut Span)>, aim: Aim) {
    let traced = trace(input, all.iter().map(|(environment, span)| (*environment, **span)).collect(), aim);
    for (environment, span) in all {
        *span = traced.get(&(environment, *span)).copied().unwrap_or(*span);
    }
}

/// For each span in an environment's build that can be traced, its span in a file. Those files join the sources.
fn trace(input: &mut Input, spans: BTreeSet<(usize, Span)>, aim: Aim) -> HashMap<(usize, Span), Span> {
    let is_built = |span: &Span| input.sources.of(*span).is_some_and(|source| source.declared().is_some());
    let spans: Vec<_> = spans.into_iter().filter(|(_, span)| is_built(span)).collect();
    let Some(deployed) = (!spans.is_empty()).then(|| Deployed::of(input)).flatten() else {
        return HashMap::new();
    };
    let tracer = Tracer::new(&deployed);
    let mut by_output: BTreeMap<OutputId, Vec<Span>> = BTreeMap::new();
    for (environment, span) in spans {
        if let Some(at) = deployed.output_of(environment, span.source) {
            by_output.entry(at).or_default().push(span);
        }
    }
    let found: Vec<_> =
        by_output.into_par_iter().map(|(at, spans)| (at, tracer.origins(at, &spans, aim))).collect();
    let (mut files, mut traced) = (HashMap::new(), HashMap::new());
    for (at, origins) in found {
        for (span, file, range) in origins {
            let source = *files.entry(file).or_insert_with_key(|file| input.sources.add_from_tree(file));
            traced.insert((at.environment, span), Span::new(source, range));
        }
    }
    traced
}
