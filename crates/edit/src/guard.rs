//! Outside a project, files are edited as they are written. This keeps those edits from harming what kustomize builds from them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use plimsoll_base::Error;
use plimsoll_core::rules::API_GROUP;
use plimsoll_core::{Code, Finding, ObjectRef, Pod, Side, Span};
use plimsoll_repo::kustomization::Kustomization;
use plimsoll_repo::{BuildRequest, BuildSettings, Builder, BuiltEnvironment, Tree, path, read};
use plimsoll_yaml::edit;
use serde_json::Value;

use crate::trace::kustomize::modelled;
use plimsoll_analysis::objects::{Built, built};
use plimsoll_analysis::source::{Content, Source, SourceRole, Sources};
use plimsoll_analysis::{Edited, Edits, Evaluated, Input, Options, Reported, Run, Silent};

/// A kustomization that no other includes.
struct Root {
    file: String,
    /// The edited files that it reads.
    files: Vec<String>,
    /// It only has patches, as a component that Flux adds, so they are tried on all of the input.
    is_loose: bool,
}

/// Takes out the edits that would make a build invalid, or change a pod that the rules leave out, and reports them.
/// Returns whether a build reads any of the files, so that they must be written together.
pub(crate) fn spare_builds(run: &mut Run, files: &mut [Edited], options: &Options) -> Result<bool, Error> {
    let sources = &run.input.sources;
    let on_disk = |file: &Edited| {
        let source = &sources.all[file.source];
        source.path.as_ref().filter(|_| !file.edits.is_empty() && source.content == Content::Manifests)
    };
    if !files.iter().any(|file| on_disk(file).is_some()) {
        return Ok(false);
    }
    let tree = sources.tree.clone();
    if tree.is_file(".gitmodules") {
        for file in files.iter_mut().filter(|file| sources.all[file.source].is_from_folder) {
            if on_disk(file).is_some_and(|path| !tree.is_own(&tree.path_of(path))) {
                let help = "edit it in that repository, or add --build, which patches it from this one";
                run.findings.push(refusal(sources, file, "the file is a submodule's").help(help));
            }
        }
    }
    // A kustomization reads the files in and below its own folder.
    let folders: HashSet<_> =
        files.iter().filter_map(on_disk).flat_map(|file| file.ancestors().skip(1)).collect();
    let has_one =
        |folder: &&Path| Kustomization::file_in(&tree.path_of(folder), |it| tree.is_file(it)).is_some();
    let Some(highest) = folders.into_iter().filter(has_one).min() else { return Ok(false) };
    // Outside Git, its overlays are most likely next to it.
    let tree = tree.widened([tree.path_of(highest)].into_iter());
    let top = if tree.root().parent().is_none() {
        path::parent(&tree.path_of(highest)).into()
    } else {
        String::new()
    };
    let all = tree.files(&top).into_iter().filter(|file| Kustomization::is_file(file));
    let all: Vec<_> = all.filter_map(|file| Kustomization::at(&tree, &file)).collect();
    let mut edited: BTreeMap<String, usize> = files
        .iter()
        .enumerate()
        .filter_map(|(index, file)| Some((tree.path_of(on_disk(file)?), index)))
        .collect();
    let roots = roots(&tree, &all, &edited);
    if roots.is_empty() {
        return Ok(false);
    }
    let request = BuildRequest {
        kustomize: roots.iter().map(|root| path::parent(&root.file).into()).collect(),
        ..BuildRequest::default()
    };
    let builder = Builder::new(BuildSettings { offline: true, ..BuildSettings::from_environment()? });
    let real = read(&tree, &request, &builder)?.environments;
    let unbuilt = real
        .iter()
        .zip(&roots)
        .filter(|(it, root)| it.outputs.is_empty() && !root.is_loose)
        .map(|(it, _)| it);
    if let Some((each, why)) = { unbuilt }.find_map(|it| Some((it, it.first_fault()?))) {
        let note = format!("the edits are checked against the files of {}, and not its build", each.name);
        run.notes.push(format!("{note}: {}", why.reason));
    }
    let bases = sources.all.iter().filter(|source| source.role == SourceRole::Input && !source.is_patch());
    let bases: Vec<String> = bases.filter_map(|source| Some(tree.path_of(source.path.as_ref()?))).collect();
    // Each root's manifests, or why it has stopped building.
    let texts = |tree: &Tree, builds: &[BuiltEnvironment]| {
        let text = |((root, real), build): ((&Root, &BuiltEnvironment), &BuiltEnvironment)| match build
            .outputs
            .first()
        {
            _ if root.is_loose => Ok(modelled(tree, &bases, &root.file)),
            _ if real.outputs.is_empty() => Ok(modelled(tree, &[], &root.file)),
            Some(output) => Ok(output.text.to_string()),
            None => Err(build.first_fault().map(|failure| failure.reason.clone()).unwrap_or_default()),
        };
        roots.iter().zip(&real).zip(builds).map(text).collect::<Vec<_>>()
    };
    let old = texts(&tree, &real);
    let judge = Judge { rules: rules(sources), options };
    // Taking one file's edits out can leave another's harmful.
    loop {
        let new_text =
            |index: &usize| edit::apply(sources.all[files[*index].source].text(), &files[*index].edits);
        let changed = tree.with_edits(edited.iter().map(|(file, index)| (file, new_text(index))));
        let new = texts(&changed, &read(&changed, &request, &builder)?.environments);
        let before = edited.len();
        for (((root, real), old), new) in roots.iter().zip(&real).zip(&old).zip(new) {
            for (object, harm) in judge.harms(old.as_deref().unwrap_or_default(), new) {
                // The files that name the object, or else all that the build reads.
                let names_it = |file: &&String| {
                    let text = tree.read(file).unwrap_or_default();
                    object
                        .as_ref()
                        .is_some_and(|id| built(&text).iter().any(|own| may_be_built_from(id, &own.id)))
                };
                let named: Vec<&String> = root.files.iter().filter(names_it).collect();
                for file in if named.is_empty() { root.files.iter().collect() } else { named } {
                    let Some(file) = edited.remove(file).map(|index| &mut files[index]) else { continue };
                    let help = "add --build, which writes each size where it reaches only the builds that should get it";
                    let why = format!("in the build of {}, {harm}", real.name);
                    run.findings.push(refusal(sources, file, &why).help(help));
                }
            }
        }
        if edited.len() == before {
            return Ok(true);
        }
    }
}

/// An overlay may add a prefix and a suffix.
fn may_be_built_from(built: &ObjectRef, written: &ObjectRef) -> bool {
    built.kind == written.kind && built.name.contains(written.name.as_str())
}

/// Takes a file's edits out.
fn refusal(sources: &Sources, file: &mut Edited, why: &str) -> Finding {
    let first = std::mem::take(&mut file.edits).first().map(|edit| edit.range.clone()).unwrap_or_default();
    let span = Span::new(sources.all[file.source].id, first);
    Finding::new(Code::CannotEdit, span, format!("cannot change the sizes: {why}"))
}

fn roots(tree: &Tree, all: &[Kustomization], edited: &BTreeMap<String, usize>) -> Vec<Root> {
    let read: HashMap<&String, HashSet<String>> =
        all.iter().map(|each| (&each.file, each.files(tree))).collect();
    let included: HashSet<&String> =
        read.iter().flat_map(|(own, files)| files.iter().filter(move |file| file != own)).collect();
    let roots = all.iter().filter(|each| !included.contains(&each.file)).map(|each| {
        let is_loose = ["resources", "bases", "helmCharts"].iter().all(|key| each.get(key).is_null());
        let files = edited.keys().filter(|edited| is_loose || read[&each.file].contains(*edited));
        Root { file: each.file.clone(), files: files.cloned().collect(), is_loose }
    });
    roots.filter(|root| !root.files.is_empty()).collect()
}

fn why_refused(pod: &Pod) -> String {
    let mut sizes = pod
        .containers
        .iter()
        .flat_map(|it| it.sizes.resources().into_iter().map(move |own| (&it.sizes, own)));
    let inverted = sizes.find_map(|(sizes, resource)| {
        let [request, limit] = Side::BOTH.map(|side| sizes.get(side, resource)?.known());
        let (request, limit) = request.zip(limit).filter(|(request, limit)| request > limit)?;
        Some(format!("would request {request} {resource} above a limit of {limit}"))
    });
    inverted.unwrap_or("would be refused".into())
}

/// The input's objects of Plimsoll's own kinds.
fn rules(sources: &Sources) -> Vec<Built> {
    let chunks =
        sources.all.iter().filter(|source| source.text().contains(API_GROUP)).flat_map(Source::chunks);
    let objects = chunks.filter(|chunk| chunk.text.contains(API_GROUP)).flat_map(|chunk| built(chunk.text));
    objects.filter(|object| object.id.api_group == API_GROUP).collect()
}

struct Judge<'a> {
    rules: Vec<Built>,
    options: &'a Options,
}

impl Judge<'_> {
    fn harms(&self, old: &str, new: Result<String, String>) -> Vec<(Option<ObjectRef>, String)> {
        let [old, new] = match new {
            Ok(new) if new == old => return Vec::new(),
            Ok(new) => [old, &new].map(|text| self.workloads(text)),
            Err(failure) => return vec![(None, failure)],
        };
        let harm = |(old, new): (&Evaluated, &Evaluated)| {
            let (object, sizing) = (&old.workload.object, old.sizing());
            let mut containers = sizing
                .before
                .containers
                .iter()
                .zip(&sizing.after.containers)
                .zip(&new.sizing().before.containers);
            let is_unasked =
                containers.any(|((old, asked), new)| old.sizes == asked.sizes && old.sizes != new.sizes);
            let harm = match () {
                () if new.is_refused.before && !old.is_refused.before => why_refused(new.sizing().before),
                () if is_unasked && self.options.edits == Edits::Rules => {
                    "would change, although the rules leave it out".into()
                }
                () => return None,
            };
            Some((Some(object.clone()), format!("{object} {harm}")))
        };
        old.iter().zip(&new).filter_map(harm).collect()
    }

    /// A rule that the build has too counts as it is built. An overlay may rename a workload, so a rule's `workloads` do not count.
    fn workloads(&self, build: &str) -> Vec<Evaluated> {
        let objects = built(build);
        let is_built = |rule: &Built| objects.iter().any(|own| may_be_built_from(&own.id, &rule.id));
        let mut seen = HashSet::new();
        let rules = self.rules.iter().filter(|rule| !is_built(rule) && seen.insert(&rule.id));
        let as_json = |object: &Built| {
            let mut data = object.data.clone();
            if let Some(Value::Object(criteria)) =
                data.pointer_mut("/spec/match").filter(|_| object.id.api_group == API_GROUP)
            {
                criteria.shift_remove("workloads");
            }
            format!("{data}\n")
        };
        let text: String =
            objects.iter().chain(rules).filter(|object| object.data.is_object()).map(as_json).collect();
        let mut sources = Sources::default();
        sources.push(Source::new(String::new(), SourceRole::Input, text));
        let options = Options {
            report: Reported::CausedByRules,
            edits: Edits::RulesDryRun,
            keeps_workloads: true,
            addon: None,
            ..self.options.clone()
        };
        let run = plimsoll_analysis::evaluate(Input::plain(sources), &options, &Silent);
        run.into_iter().flat_map(|run| run.environments).flat_map(|each| each.workloads).collect()
    }
}
