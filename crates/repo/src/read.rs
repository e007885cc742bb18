//! The crate's entry point: from a request to its environments.

use std::collections::BTreeSet;

use plimsoll_base::text::{did_you_mean, first_few};
use plimsoll_base::{Error, Feed, Unread};
use rayon::prelude::*;

use crate::build::Builder;
use crate::builds::{Builds, BuiltEnvironment};
use crate::discover::{Found, Roots, discover, helmfile_environments, unlisted};
use crate::exclude::Exclude;
use crate::feed::Needed;
use crate::follow::{Followed, Reader, follow, split};
use crate::path::{self, Star};
use crate::problem::{Problem, fit_to_print};
use crate::project::{
    EnvironmentSpec, HelmfileSource, PROJECT_FILE, ProjectFile, SourceSpec, TerraformSource, project_file,
};
use crate::terraform_files::AskTerraform;
use crate::tree::Tree;

#[derive(Clone, Default)]
pub struct BuildRequest {
    /// Paths in the tree. One that is a Project file, or a folder with one, is read as that says.
    /// Otherwise their environments are discovered.
    pub paths: Vec<String>,
    /// Folders to build with kustomize, each as an environment of its own. What they deploy is not followed.
    pub kustomize: Vec<String>,
    /// Names, with wildcards. None means all.
    pub environments: Vec<String>,
    /// Patterns as in `.gitignore`, from the working directory.
    pub exclude: Vec<String>,
    /// A path, or a name in `environments`, may match nothing. That suits the older side of a comparison.
    pub may_be_absent: bool,
    /// Without it, a root module that is discovered has no tfvars file.
    pub terraform: Option<AskTerraform>,
    /// `None` to build them all.
    pub needed: Option<Needed>,
}

struct Plan {
    reader: Reader,
    project: ProjectFile,
    file: Option<String>,
    found: Found<Roots>,
    /// The folders in which the roots were discovered, unless a Project lists them.
    searched: Option<Vec<String>>,
}

pub fn read(tree: &Tree, request: &BuildRequest, builder: &Builder) -> Result<Builds, Error> {
    let _session = builder.session();
    finish(plan(tree, request, builder)?, request)
}

fn plan(tree: &Tree, request: &BuildRequest, builder: &Builder) -> Result<Plan, Error> {
    let file = match &request.paths[..] {
        [path] => project_file(tree, path),
        _ => None,
    };
    let home = tree.path_of(".");
    let mut project = match &file {
        Some(file) => ProjectFile::read(tree, file)?,
        None => ProjectFile { folder: home.clone(), ..ProjectFile::default() },
    };
    let mut exclude = Exclude::default();
    exclude.add(&project.folder, &project.spec.exclude)?;
    exclude.add(&home, &request.exclude)?;
    for path in request.paths.iter().chain(&request.kustomize) {
        if path::is_outside(path) {
            let message = format!("{} is outside the repository at {}", tree.shown(path), tree.shown(""));
            return Err(Error::new(message, "build one repository at a time"));
        }
        if !tree.exists(path) && !request.may_be_absent {
            return Err(Error::new(format!("{} does not exist", tree.shown(path)), "check the path"));
        }
    }
    let listed = std::mem::take(&mut project.spec.environments);
    let paths = if file.is_some() { vec![project.folder.clone()] } else { request.paths.clone() };
    let searched = listed.is_empty().then_some(paths);
    if searched.is_some() {
        // Rules are not an environment.
        let rules = project.spec.rules.iter().map(|rule| format!("/{}", path::join(&project.folder, rule)));
        exclude.add("", rules)?;
    }
    let mut reader = Reader::new(tree, builder, &project, exclude);
    reader.terraform = request.terraform;
    let mut found =
        searched.as_ref().map(|paths| discover(&reader, paths, &request.environments)).unwrap_or_default();
    project.spec.rules.extend(found.rules.iter().map(|file| path::relative(&project.folder, file)));
    found.environments.extend(listed.into_iter().map(|spec| (anchored(spec, &project.folder), None)));
    for folder in request.kustomize.iter().filter(|folder| tree.is_folder(folder) || !request.may_be_absent) {
        let file = reader.view().kustomization_in(folder).unwrap_or_else(|| folder.clone());
        let (sources, places) = (vec![SourceSpec::Kustomize(folder.clone())], vec![tree.place(&file, 1)]);
        let spec = EnvironmentSpec {
            name: tree.shown(folder),
            sources,
            places,
            is_shallow: true,
            ..EnvironmentSpec::default()
        };
        found.environments.push((spec, None));
    }
    if found.environments.is_empty() && !found.unread.is_empty() {
        found.environments.push((EnvironmentSpec { name: ".".into(), ..EnvironmentSpec::default() }, None));
    }
    Ok(Plan { reader, project, file, found, searched })
}

/// With paths from the tree's root. One that leaves it stays so, to fail as its own source.
fn anchored(mut spec: EnvironmentSpec, folder: &str) -> EnvironmentSpec {
    let anchor = |path: &mut String| {
        if !path.starts_with('/') {
            *path = path::join(folder, path);
        }
    };
    spec.sources.iter_mut().flat_map(SourceSpec::paths).chain(&mut spec.rules).for_each(anchor);
    spec
}

fn finish(plan: Plan, request: &BuildRequest) -> Result<Builds, Error> {
    let Plan { reader, project, file, found, searched } = plan;
    let Found { environments: roots, mut unread, mut notes, .. } = found;
    let wanted: Vec<String> =
        request.environments.iter().map(|text| by_source(text, &project, &roots)).collect();
    let patterns = wanted.iter().map(|pattern| Pattern::new(pattern)).collect::<Result<Vec<_>, _>>()?;
    let all: Vec<String> = roots.iter().map(|(spec, _)| spec.name.clone()).collect();
    let is_wanted = |name: &str| patterns.is_empty() || patterns.iter().any(|pattern| pattern.may_pick(name));
    let helmfile =
        |source: &SourceSpec| if let SourceSpec::Helmfile(it) = source { Some(it.clone()) } else { None };
    let helmfiles: Vec<_> = roots.iter().flat_map(|(spec, _)| &spec.sources).filter_map(helmfile).collect();
    let (mut roots, others): (Roots, Roots) = roots.into_iter().partition(|(spec, _)| is_wanted(&spec.name));
    let unbuilt = leave_unbuilt(&reader, &project, file.as_ref(), request, &mut roots);
    let others = others.iter().chain(roots.iter().filter(|(spec, _)| unbuilt.contains(&spec.name)));
    let folder = |source: &SourceSpec| {
        if let SourceSpec::Terraform(source) = source { Some(source.dir.clone()) } else { None }
    };
    let other_terraform = others.flat_map(|(spec, _)| &spec.sources).filter_map(folder).collect();
    let followed: Vec<(EnvironmentSpec, Followed)> = roots
        .into_par_iter()
        .with_max_len(1)
        .map(|(spec, done)| {
            let followed = done.unwrap_or_else(|| follow(&reader, &spec));
            (spec, followed)
        })
        .collect();

    // Several Projects under other names may share a folder, each with a part of it.
    let is_folders_own = file.as_deref().is_some_and(|file| path::name(file) == PROJECT_FILE);
    if searched.is_none() && patterns.is_empty() && is_folders_own {
        let rules = followed.iter().flat_map(|(spec, _)| rules(&project, spec));
        unread = unlisted(&reader, &rules.collect::<Vec<_>>(), &followed);
    }
    let (mut environments, mut pins, mut used) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    let mut names = all.clone();
    for (spec, followed) in followed {
        if unbuilt.contains(&spec.name) {
            used.extend(patterns.iter().filter(|it| it.may_pick(&spec.name)).map(|it| it.text));
            environments.push(BuiltEnvironment {
                name: spec.name,
                left_out: followed.left_out,
                ..BuiltEnvironment::default()
            });
            continue;
        }
        if let Some(wanted) = &spec.destination {
            followed
                .check_destination(wanted)
                .map_err(|error| Error::new(format!("the environment {}: {error}", spec.name), error.help))?;
        }
        let mut shape = shape(&reader, &project, &spec);
        shape.left_out = other_helmfile_environments(&reader, &spec, &helmfiles);
        for mut environment in split(&followed, &shape, spec.destination.as_deref()) {
            let picks = patterns
                .iter()
                .filter(|pattern| pattern.picks(&spec.name) || pattern.picks(&environment.name));
            let picks: Vec<&str> = picks.map(|pattern| pattern.text).collect();
            names.push(environment.name.clone());
            environment.unread.extend(closed(&reader, searched.as_deref(), &followed));
            if patterns.is_empty() || !picks.is_empty() {
                environments.push(environment);
            }
            used.extend(picks);
        }
        pins.extend(followed.pins);
        notes.extend(followed.notes);
    }
    if let Some(unused) =
        patterns.iter().find(|pattern| !used.contains(pattern.text) && !request.may_be_absent)
    {
        names.sort();
        names.dedup();
        return Err(no_such_environment(unused.text, &names));
    }
    // They are in no environment, and to repeat them in each would say no more.
    environments.iter_mut().take(1).for_each(|first| first.unread.append(&mut unread));
    if !pins.is_empty() {
        let pins = first_few(pins.iter().map(|(label, pin)| format!("{label} (`{pin}`)")).collect(), 3);
        notes.push(format!("these name a Git revision, but were read from the working tree: {pins}"));
    }
    notes.extend(reader.builder.notes());
    let mut seen = BTreeSet::new();
    notes.retain(|note| seen.insert(note.clone()));
    Ok(Builds {
        environments,
        other_terraform,
        project_file: file,
        unbuilt,
        listed: searched.is_none().then_some(all),
        machine: project.spec.machine,
        region: project.spec.region,
        allow: project.allow,
        recommend: project.recommend,
        deny: project.deny,
        notes,
    })
}

/// Returns the names of the roots that the request does not need. Each gets a stand-in for its builds.
fn leave_unbuilt(
    reader: &Reader,
    project: &ProjectFile,
    file: Option<&String>,
    request: &BuildRequest,
    roots: &mut Roots,
) -> BTreeSet<String> {
    let Some(needed) = request.needed.as_ref().filter(|_| roots.len() > 1) else { return BTreeSet::new() };
    let rules = project.spec.rules.iter().map(|rule| path::join(&project.folder, rule));
    let specs: Vec<_> = roots.iter().map(|(spec, _)| spec).collect();
    let reaches = needed.unbuilt(reader, &rules.chain(file.cloned()).collect::<Vec<_>>(), &specs);
    let open = roots.iter_mut().zip(reaches).filter(|((_, done), _)| done.is_none());
    open.filter_map(|((spec, done), reach)| {
        *done = Some(reach?.followed(&reader.tree, &spec.name));
        Some(spec.name.clone())
    })
    .collect()
}

/// A name in `--env` may be a path that one environment lists as a source, which is how `--build` names it.
fn by_source(text: &str, project: &ProjectFile, roots: &Roots) -> String {
    let path = path::join(&project.folder, text);
    let lists_it = |spec: &&EnvironmentSpec| {
        spec.sources.clone().iter_mut().flat_map(SourceSpec::paths).any(|own| *own == path)
    };
    let names: Vec<String> =
        roots.iter().map(|(spec, _)| spec).filter(lists_it).map(|spec| spec.name.clone()).collect();
    match &names[..] {
        [only] if roots.iter().all(|(spec, _)| spec.name != text) => only.clone(),
        _ => text.into(),
    }
}

/// The folders that may hold part of an environment, and that cannot be looked into.
fn closed(reader: &Reader, searched: Option<&[String]>, followed: &Followed) -> BTreeSet<Unread> {
    let tree = &reader.tree;
    let is_listed = |path: &&String| tree.is_folder(path) && reader.view().kustomization_in(path).is_none();
    let deployed = followed
        .own
        .iter()
        .chain(&followed.reached)
        .filter(|path| !path::is_manifest(path))
        .filter(is_listed);
    let closed = searched.into_iter().flatten().chain(deployed).flat_map(|folder| tree.closed(folder));
    let is_misnamed = |path: &str| path.contains(char::REPLACEMENT_CHARACTER) && !path::is_manifest(path);
    let wanted = closed.filter(|(path, _)| !reader.exclude.covers(path, true) && !is_misnamed(path));
    wanted.map(|(path, error)| tree.unread(&path, &error)).collect()
}

fn rules(project: &ProjectFile, spec: &EnvironmentSpec) -> Vec<String> {
    let shared = project.spec.rules.iter().map(|rule| path::join(&project.folder, rule));
    shared.chain(spec.rules.iter().cloned()).collect()
}

/// An environment with all but its builds.
fn shape(reader: &Reader, project: &ProjectFile, spec: &EnvironmentSpec) -> BuiltEnvironment {
    let (name, rules, prometheus) = (spec.name.clone(), rules(project, spec), spec.prometheus.clone());
    let kube_version = spec.kube_version.as_deref().and_then(plimsoll_base::KubeVersion::parse);
    let mut environment =
        BuiltEnvironment { name, rules, prometheus, kube_version, ..BuiltEnvironment::default() };
    for (source, place) in spec.sources.iter().zip(&spec.places) {
        let SourceSpec::Terraform(source) = source else { continue };
        match located(reader, source) {
            Ok(source) => environment.terraform.push((source, place.clone())),
            Err(problem) => {
                let feed =
                    Feed { objects: serde_json::to_string(source).into_iter().collect(), ..Feed::default() };
                let unread = problem.at(place.clone(), format!("terraform {}", source.dir)).fed_by(feed);
                environment.unread.push(Unread { reason: fit_to_print(&unread.reason), ..unread });
            }
        }
    }
    environment
}

/// With paths in the tree.
fn located(reader: &Reader, source: &TerraformSource) -> Result<TerraformSource, Problem> {
    let view = match (&source.repo, &source.r#ref) {
        (Some(address), revision) => {
            Some(reader.other_repository(address, revision.as_deref().unwrap_or_default())?)
        }
        (None, Some(_)) => {
            return Err(Problem::failed("it has a `ref` and no `repo`", "add the URL, or remove `ref`"));
        }
        (None, None) => None,
    };
    let locate = |given: &str| match &view {
        Some(view) => Ok(view.real(&path::join_inside("", given)?)),
        None => reader.check_outside(given).map(|()| given.to_owned()),
    };
    let from_dir =
        |file: &String| if file.starts_with('/') { file.clone() } else { path::join(&source.dir, file) };
    let var_files = source.var_files.iter().map(|file| locate(&from_dir(file))).collect::<Result<_, _>>()?;
    Ok(TerraformSource { dir: locate(&source.dir)?, var_files, ..source.clone() })
}

/// Those that no environment lists may share files with this one, and nothing builds them to prove an edit.
fn other_helmfile_environments(
    reader: &Reader,
    spec: &EnvironmentSpec,
    listed: &[HelmfileSource],
) -> Vec<(String, Feed)> {
    let mut all = Vec::new();
    for source in &spec.sources {
        let SourceSpec::Helmfile(HelmfileSource { file, .. }) = source else { continue };
        for name in helmfile_environments(&reader.tree, file) {
            let is_it = |it: &HelmfileSource| it.file == *file && it.environment.as_ref() == Some(&name);
            if name != "default" && !listed.iter().any(is_it) {
                let file = reader.tree.shown(file);
                let what = format!("the environment {name} of {file}");
                all.push((what, Feed { roots: vec![file], environment: Some(name), ..Feed::default() }));
            }
        }
    }
    all
}

fn no_such_environment(pattern: &str, names: &[String]) -> Error {
    let all = first_few(names.iter().map(|name| format!("`{name}`")).collect(), 12);
    let known =
        if names.is_empty() { "there are none here".into() } else { format!("the environments are {all}") };
    let help = did_you_mean(pattern, names.iter().map(String::as_str)).unwrap_or(known);
    Error::new(format!("no environment is named `{pattern}`"), help)
}

struct Pattern<'a> {
    text: &'a str,
    whole: globset::GlobMatcher,
    /// The part before `@`, which can be tested before anything is built.
    root: globset::GlobMatcher,
}

impl<'a> Pattern<'a> {
    fn new(text: &'a str) -> Result<Self, Error> {
        // A shell completes a folder's name with these.
        let name =
            text.strip_prefix("./").filter(|name| !name.is_empty()).unwrap_or(text).trim_end_matches('/');
        let root = name.split_once('@').map_or(name, |(root, _)| root);
        Ok(Self { text, whole: path::glob(name, Star::AnyText)?, root: path::glob(root, Star::AnyText)? })
    }

    fn picks(&self, name: &str) -> bool {
        self.text == name || self.whole.is_match(name)
    }

    fn may_pick(&self, root: &str) -> bool {
        self.picks(root) || self.root.is_match(root) || self.text.starts_with('*')
    }
}
