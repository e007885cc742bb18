//! `size-has-no-effect`: sizes in the user's own values, patches and variables that reach no container.

mod fix;
mod patches;
mod setting;
mod values;
mod variables;

use std::collections::{BTreeMap, HashMap, HashSet};

pub use fix::moves;
use plimsoll_analysis::objects::documents;
use plimsoll_analysis::{Input, InputMode, Loader, Options, Run};
use plimsoll_core::{Code, Finding, Span};
use plimsoll_manifest::read::objects;
use plimsoll_repo::feed::Hold;
use plimsoll_repo::{Builds, OutputKind, Tree};
use rayon::prelude::*;
use setting::{Fault, Setting};

use crate::scope;
use crate::trace::deployed::{Deployed, OutputId};
use crate::trace::site::EditSite;
use crate::trace::tracer::Tracer;

/// Adds the findings to a run.
pub fn check(run: &mut Run, options: &Options) {
    let is_allowed =
        [&options.allow, &run.input.allow].iter().any(|all| all.contains(&Code::SizeHasNoEffect));
    let is_wanted = run.input.mode != InputMode::Files && !is_allowed;
    let Some(deployed) = is_wanted.then(|| Deployed::of(&run.input)).flatten() else { return };
    let tracer = Tracer::new(&deployed);
    let (mut lists, mut files) = (vec![Vec::new(); run.environments.len()], HashMap::new());
    for (at, site, fault) in faults(&run.input, &tracer) {
        let span = match site.map(|site| (range(tracer.tree, &site), site.spot.file)) {
            Some((None, _)) => continue,
            Some((Some(range), file)) => Span::new(
                *files.entry(file).or_insert_with_key(|it| run.input.sources.add_from_tree(it)),
                range,
            ),
            None => run.input.sources.span_at(&tracer.output(at).place),
        };
        let finding = Finding::new(Code::SizeHasNoEffect, span, fault.message).help(fault.help);
        let fix =
            (!fault.moves.is_empty()).then(|| "`check --fix` moves it, if that changes nothing else".into());
        lists[at.environment].push(fault.notes.into_iter().chain(fix).fold(finding, Finding::note));
    }
    for list in &mut lists {
        list.sort_by_key(|finding| finding.place.span);
        list.dedup_by(|a, b| a.is_at(b));
    }
    run.add_findings(lists, &options.allow);
}

/// What is set in vain, and is of no use to any other source.
fn faults(input: &Input, tracer: &Tracer) -> Vec<(OutputId, Option<EditSite>, Fault)> {
    let outputs: Vec<OutputId> = tracer.all().collect();
    let gather = |is_thorough: bool| -> Vec<(OutputId, Setting)> {
        let each = outputs.par_iter().with_max_len(1).flat_map_iter(|at| {
            let (values, patches) = (values::of(tracer, *at, is_thorough), patches::of(tracer, *at));
            values.into_iter().chain(patches).chain(variables::of(tracer, *at)).map(|setting| (*at, setting))
        });
        each.collect()
    };
    // Finding the place of every size that works is needed only once one does not.
    if gather(false).iter().all(|(_, setting)| setting.fault.is_none()) {
        return Vec::new();
    }
    let all = gather(true);
    // What a chart of Applications does with a size is for the charts of those to say.
    let parents: HashSet<_> =
        outputs.iter().filter_map(|at| Some((at.environment, tracer.output(*at).parent.as_ref()?))).collect();
    let passes_on = |at: OutputId| {
        let output = tracer.output(at);
        matches!(output.made, OutputKind::Helm(_))
            && parents.contains(&(at.environment, &output.id))
            && !output.text.contains("containers:")
    };
    let passing: HashSet<OutputId> = outputs.iter().copied().filter(|at| passes_on(*at)).collect();
    let mut users: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (_, setting) in all.iter().filter(|(at, setting)| setting.fault.is_none() && !passing.contains(at)) {
        if let Some(site) = &setting.site {
            users.entry(&site.spot).or_default().push(setting.chart.as_ref());
        }
    }
    let held = held(input, tracer.builds);
    let is_of_use = |setting: &Setting| {
        let Some(site) = &setting.site else { return false };
        // The same chart in another version is no excuse, as that is how an upgrade loses a size.
        let is_other_version = |chart: Option<&(String, _)>| {
            chart.zip(setting.chart.as_ref()).is_some_and(|(other, own)| other.0 == own.0 && other.1 != own.1)
        };
        users.get(&site.spot).is_some_and(|charts| !charts.iter().copied().all(is_other_version))
            || setting.is_shared
                && (held.contains_key(&site.spot.file) || tracer.unread_behind(site).is_some())
    };
    let faults = all.iter().filter(|(_, setting)| setting.fault.is_some() && !is_of_use(setting));
    faults.filter_map(|(at, setting)| Some((*at, setting.site.clone(), setting.fault.clone()?))).collect()
}

/// With `--env`, the Project's other environments count as outside it.
fn held(input: &Input, builds: &Builds) -> HashMap<String, Hold> {
    if input.loader.as_ref().is_some_and(Loader::is_narrowed) {
        return scope::held(input, &Builds { project_file: None, ..builds.clone() });
    }
    scope::held(input, builds)
}

/// `None` if its object allows the finding, or if it is only there to be an anchor.
fn range(tree: &Tree, site: &EditSite) -> Option<std::ops::Range<usize>> {
    let text = tree.read(&site.spot.file).ok()?;
    let documents = documents(&text);
    let range = site.range(&documents)?;
    let Some(document) = documents.get(site.spot.document) else { return Some(range) };
    let is_anchored = document.anchored().any(|own| own.start <= range.start && range.start < own.end);
    let is_allowed = objects(document, "").into_iter().any(|object| object.allows(Code::SizeHasNoEffect));
    (!is_anchored && !is_allowed).then_some(range)
}
