//! Which roots are no cluster's, and which a Project has missed.

use std::collections::BTreeSet;

use plimsoll_base::{Feed, Unread};

use super::candidate::{Candidate, Deploys};
use super::survey::Survey;
use super::words::{self, Label};
use super::{Deployed, candidates, tools};
use crate::follow::{Followed, Reader};
use crate::path;
use crate::project::{EnvironmentSpec, PROJECT_FILE, SourceSpec};

/// One root, with one set of values.
#[expect(clippy::struct_excessive_bools, reason = "each is known apart from the others")]
pub(super) struct Root {
    pub spec: EnvironmentSpec,
    /// From the Project's folder.
    pub folder: String,
    /// What a person would call it, from there too.
    pub paths: Vec<String>,
    pub label: Option<Label>,
    pub deploys: Deploys,
    needs_flux: bool,
    may_be_empty: bool,
    is_one_off: bool,
    is_patch: bool,
    is_dependency: bool,
}

impl Root {
    pub(super) fn all_of(reader: &Reader, candidate: &Candidate) -> Vec<Self> {
        let from_home = |path: &str| path::join("", &path::relative(&reader.folder, path));
        let root = |spec: &EnvironmentSpec| {
            let by_file =
                |file: &String| (from_home(path::parent(file)), words::variant(file).map(str::to_owned));
            let (folder, own) = match spec.sources.first() {
                Some(SourceSpec::Helm(source)) if !source.values.is_empty() => {
                    by_file(&source.values[source.values.len() - 1])
                }
                Some(SourceSpec::Terraform(source))
                    if source.cluster.is_some() && source.var_files.is_empty() =>
                {
                    (from_home(&source.dir), spec.name.rsplit(':').next().map(str::to_owned))
                }
                Some(SourceSpec::Terraform(source)) if !source.var_files.is_empty() => {
                    by_file(&path::join(&source.dir, &source.var_files[0]))
                }
                Some(SourceSpec::Helmfile(source)) => {
                    match source.environment.clone().filter(|name| name != "default") {
                        Some(name) => (from_home(path::parent(&source.file)), Some(name)),
                        None if reader.tree.is_file(&source.file) => by_file(&source.file),
                        None => (from_home(&source.file), None),
                    }
                }
                _ => (path::join("", &spec.name), None),
            };
            let is_idle_default = candidate.environments.len() > 1 && spec.name.ends_with(":default");
            // A name that is only the Project's folder says nothing.
            let has_files = matches!(spec.sources[..], [SourceSpec::Files(_), _, ..]);
            let files = spec.places.iter().map(|place| from_home(&reader.tree.path_of(&place.file)));
            let files = files.map(|file| if file.is_empty() { "the other manifests".into() } else { file });
            Self {
                paths: if has_files || spec.name == "." { files.collect() } else { vec![spec.name.clone()] },
                spec: spec.clone(),
                label: Label::of(&folder, own.as_deref()),
                folder,
                deploys: candidate.deploys,
                needs_flux: candidate.needs_flux,
                is_one_off: candidate.is_one_off,
                is_patch: candidate.is_patch,
                is_dependency: candidate.is_dependency,
                may_be_empty: candidate.is_empty || is_idle_default,
            }
        };
        candidate.environments.iter().map(root).collect()
    }

    pub(super) fn is_terraform(&self) -> bool {
        matches!(self.spec.sources[..], [SourceSpec::Terraform(_)])
    }

    fn is_helmfile(&self) -> bool {
        matches!(self.spec.sources[..], [SourceSpec::Helmfile(_)])
    }

    /// The paths that stand for it, and why it is no cluster's.
    pub(super) fn spare(&self, around: &Around) -> Option<(Vec<String>, &'static str)> {
        if let Some((folder, what)) = words::spare(&self.folder) {
            return Some((vec![folder.into()], what));
        }
        let is_part = self.deploys < Deploys::Anything && !self.is_terraform() && !self.is_helmfile();
        let is_chart =
            matches!(&self.spec.sources[..], [SourceSpec::Helm(source)] if source.values.is_empty());
        let is_below = |target: &String| path::under(target, &self.folder).is_some();
        let why = match self.label {
            _ if self.is_patch => "it has only patches",
            _ if self.deploys == Deploys::Cluster => return None,
            _ if is_part && around.unread_targets.iter().any(is_below) => {
                "something that is not read may deploy it"
            }
            None if self.may_be_empty => "it has no pods and no nodes",
            None if self.is_one_off => "it has only Jobs and Pods, which are run by hand",
            _ if is_part && around.has_flux && (self.needs_flux || self.label.is_none()) => {
                "no Flux cluster deploys it"
            }
            None if is_chart && self.is_dependency => "another chart depends on it",
            None if is_part && is_chart && around.installs_charts => "nothing installs this chart",
            _ => return None,
        };
        Some((self.paths.clone(), why))
    }

    /// It has no pods and no nodes, so it alone is no environment.
    pub(super) fn is_empty(&self) -> bool {
        self.may_be_empty && self.deploys != Deploys::Cluster
    }
}

/// What the roots that deploy others mean for the rest.
pub(super) struct Around {
    has_flux: bool,
    installs_charts: bool,
    /// From the Project's folder.
    unread_targets: Vec<String>,
}

impl Around {
    pub(super) fn of<'f>(
        reader: &Reader,
        survey: &Survey,
        all: &[Candidate],
        followed: impl Iterator<Item = &'f Followed>,
    ) -> Self {
        let is_real =
            |candidate: &&Candidate| words::spare(&path::relative(&reader.folder, &candidate.key)).is_none();
        let real = || all.iter().filter(is_real).filter(|it| !it.is_patch);
        let is_helmfile = |spec: &EnvironmentSpec| matches!(spec.sources[..], [SourceSpec::Helmfile(_)]);
        let files =
            followed.filter(|each| !each.is_complete()).flat_map(|each| each.own.iter().chain(&each.reached));
        let targets =
            files.filter_map(|file| survey.manifests.get(file)).flat_map(|manifest| &manifest.targets);
        let targets: BTreeSet<&String> = targets.collect();
        Self {
            has_flux: real().any(|candidate| candidate.deploys == Deploys::Cluster),
            installs_charts: real()
                .any(|it| it.deploys >= Deploys::Anything || it.environments.iter().any(is_helmfile)),
            unread_targets: targets
                .into_iter()
                .map(|target| path::join("", &path::relative(&reader.folder, target)))
                .collect(),
        }
    }
}

/// What `init` would add to a Project now, and the programs that print manifests. Nothing is built for it.
pub(crate) fn unlisted(
    reader: &Reader,
    rules: &[String],
    listed: &[(EnvironmentSpec, Followed)],
) -> Vec<Unread> {
    let (tree, paths) = (&reader.tree, [reader.folder.clone()]);
    let is_project =
        |file: &String| path::name(file) == PROJECT_FILE && crate::project_file(tree, file).is_some();
    let others =
        tree.files(&reader.folder).into_iter().filter(is_project).map(|file| path::parent(&file).to_owned());
    let apart: Vec<String> = others
        .filter(|folder| *folder != reader.folder)
        .chain(reader.checkouts())
        .chain(rules.to_vec())
        .collect();
    let survey = Survey::of(reader, &paths, &apart);
    let mut candidates = candidates::of(reader, &survey, &paths, false);
    let around = Around::of(reader, &survey, &candidates, listed.iter().map(|(_, followed)| followed));
    let (mut deployed, mut own) = (Deployed::default(), BTreeSet::new());
    for (spec, followed) in listed {
        deployed.add(followed, spec.sources.iter().any(|source| matches!(source, SourceSpec::Flux(_))));
        own.extend(followed.own.iter().cloned());
    }
    // To list a chart once is not to list its other values.
    let is_chart =
        |candidate: &Candidate| candidate.marks.iter().any(|mark| path::name(mark) == "Chart.yaml");
    let mut charts: Vec<Candidate> = candidates.extract_if(.., |candidate| is_chart(candidate)).collect();
    charts.retain(|chart| !chart.is_among(&deployed.followed));
    deployed.strike_off(&mut candidates);
    candidates.append(&mut charts);
    let rest = survey.rest(&deployed.reached, &deployed.flux, &mut Vec::new());
    candidates.extend(survey.by_cluster(reader, &paths, rest));

    let sources: Vec<&SourceSpec> = listed.iter().flat_map(|(spec, _)| &spec.sources).collect();
    let is_listed = |source: &SourceSpec| {
        match source {
        SourceSpec::Helm(found) => {
            let is_reached = |path: &String| deployed.reached.contains(path);
            found.values.last().is_none_or(is_reached) && is_reached(&path::join(&found.chart, "Chart.yaml"))
                || found.values.last().into_iter().chain([&found.chart]).all(is_reached)
        }
        SourceSpec::Helmfile(found) => sources.iter().any(|listed| {
            matches!(listed, SourceSpec::Helmfile(it) if it.file == found.file && (it.environment == found.environment || found.environment.is_none()))
        }),
        SourceSpec::Terraform(found) => sources.iter().any(|listed| {
            let has = |it: &crate::TerraformSource, file: &String| it.var_files.iter().any(|own| path::join("", own) == *file);
            matches!(listed, SourceSpec::Terraform(it) if it.dir == found.dir && found.var_files.iter().all(|file| has(it, file)))
        }),
        SourceSpec::Flux(path) | SourceSpec::Argocd(path) | SourceSpec::Kustomize(path) | SourceSpec::Files(path) => own.contains(path),
        SourceSpec::Command(_) => true,
    }
    };
    let mut roots: Vec<Root> =
        candidates.iter().flat_map(|candidate| Root::all_of(reader, candidate)).collect();
    let is_missed = |root: &Root| {
        !root.is_empty() && root.spare(&around).is_none() && !root.spec.sources.iter().all(is_listed)
    };
    roots.retain(is_missed);
    // Only a reading shows that a module has nothing in it, and that takes too long to do for all.
    if roots.iter().any(Root::is_terraform) {
        roots.retain(|root| !root.is_terraform());
        let read = tools::terraform(reader, &survey, true);
        roots.extend(read.iter().flat_map(|candidate| Root::all_of(reader, candidate)).filter(is_missed));
    }
    let unread = |mut root: Root| {
        let roots =
            root.spec.sources.iter_mut().flat_map(SourceSpec::paths).map(|path| tree.shown(path)).collect();
        let (place, help) = (
            root.spec.places.swap_remove(0),
            "add it to an environment's `sources` in plimsoll.yaml, or to `exclude`",
        );
        let what = tree.shown(&path::join(&reader.folder, &root.spec.name));
        Unread::new(place, what, "no environment of the Project has it", help)
            .fed_by(Feed { roots, ..Feed::default() })
    };
    let has_command = sources.iter().any(|source| matches!(source, SourceSpec::Command(_)));
    let programs = (!has_command).then(|| survey.programs(reader, &deployed.followed));
    roots.into_iter().map(unread).chain(programs.into_iter().flatten()).collect()
}
