//! Which environments a run can leave unbuilt: those whose files are known without a build, and are not the ones at issue.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use plimsoll_base::Feed;
use plimsoll_yaml::Node;
use rayon::prelude::*;

use super::names::{Named, Names, is_definition, may_deploy};
use crate::documents::{self, Deployer};
use crate::follow::{Followed, Reader};
use crate::kustomization::Kustomization;
use crate::memo::Memo;
use crate::project::{EnvironmentSpec, SourceSpec};
use crate::terraform_files::Syntax;
use crate::tree::Tree;
use crate::{path, url, values};

/// How a patch or a replacement points a deployer at another path.
const PATH_FIELDS: [&str; 6] =
    ["/spec/path", "spec.path", "/spec/source", "spec.source", "/spec/chart", "spec.chart"];

/// What a build may read, besides manifests and Terraform's own files.
const OTHER_ENDINGS: [&str; 6] = ["hcl", "tpl", "tftpl", "gotmpl", "env", "tgz"];

/// The environments that must be built.
#[derive(Clone, Default)]
pub struct Needed {
    pub names: BTreeSet<String>,
    /// Also those that are fed by a file which differs in this tree.
    pub other: Option<Tree>,
    /// Files and folders that feed every environment.
    pub shared: Vec<String>,
}

/// All that may feed a root, or one step on the way to that.
#[derive(Default)]
pub(crate) struct Reach {
    /// Files and folders.
    paths: Vec<String>,
    /// Flux, Argo CD or Terraform reads some, so they were found by the words in their files.
    is_by_words: bool,
    /// Only a build tells which.
    is_computed: bool,
}

impl Reach {
    /// Stands for a root that is not built. No edit touches its files.
    pub(crate) fn followed(self, tree: &Tree, name: &str) -> Followed {
        let feed =
            Feed { files: self.paths.iter().map(|path| tree.shown(path)).collect(), ..Feed::default() };
        let mut followed = Followed::default();
        followed.left_out.push((format!("environment {name}"), feed));
        followed.own.extend(self.paths);
        if self.is_by_words {
            followed.reached.clone_from(&followed.own);
        }
        followed
    }
}

impl Needed {
    /// For each root, what feeds it if it need not be built. `project` has the Project's file and its rules.
    pub(crate) fn unbuilt(
        &self,
        reader: &Reader,
        project: &[String],
        roots: &[&EnvironmentSpec],
    ) -> Vec<Option<Reach>> {
        if roots.iter().all(|root| self.names.contains(&root.name)) {
            return roots.iter().map(|_| None).collect();
        }
        let (tree, steps, differing) = (&reader.tree, Memo::default(), Memo::default());
        let differs = |file: &String| {
            let other = self.other.as_ref();
            other.is_some_and(|other| differing.get(file.clone(), || !tree.is_same(other, file)))
        };
        let with_files = |paths: &[String]| -> Vec<String> {
            paths.iter().flat_map(|path| tree.files(path).into_iter().chain([path.clone()])).collect()
        };
        let shared = with_files(&[&self.shared, project].concat());
        let all: Vec<Reach> = roots.par_iter().map(|root| reach(reader, root, &steps)).collect();
        let rules: Vec<Vec<String>> = roots.iter().map(|root| with_files(&root.rules)).collect();
        // A changed file that feeds nothing may be read in a way that was not foreseen.
        let has_stray = self.other.is_some() && all.iter().any(|it| !it.is_computed) && {
            let known = all.iter().flat_map(|it| &it.paths).chain(rules.iter().flatten());
            let known: HashSet<&String> = known.chain(&shared).collect();
            let may_be_read = |file: &str| {
                (path::is_manifest(file)
                    || Syntax::of(file).is_some()
                    || path::has_extension(file, &OTHER_ENDINGS))
                    && ![".github/", ".gitlab"].iter().any(|start| file.starts_with(start))
            };
            tree.files("").par_iter().any(|file| may_be_read(file) && !known.contains(file) && differs(file))
        };
        let is_needed = |root: &EnvironmentSpec, reach: &Reach, rules: &[String]| {
            self.names.contains(&root.name)
                || reach.is_computed
                || has_stray
                || shared.iter().chain(rules).chain(&reach.paths).any(differs)
        };
        let each = all.into_par_iter().zip(roots).zip(rules);
        each.map(|((reach, root), rules)| (!is_needed(root, &reach, &rules)).then_some(reach)).collect()
    }
}

fn reach(reader: &Reader, root: &EnvironmentSpec, steps: &Memo<String, Arc<Reach>>) -> Reach {
    let (mut all, mut open) = (Reach::default(), reader.checkouts().collect::<Vec<_>>());
    open.retain(|folder| !path::is_outside(folder));
    for source in &root.sources {
        match source {
            SourceSpec::Helmfile(_) | SourceSpec::Command(_) => all.is_computed = true,
            SourceSpec::Terraform(source) => {
                all.is_by_words = true;
                open.extend(source.var_files.iter().map(|file| path::join(&source.dir, file)));
            }
            // These take every file, also beside a kustomization or a chart.
            SourceSpec::Files(folder) | SourceSpec::Argocd(folder) => open.extend(reader.tree.files(folder)),
            SourceSpec::Flux(_) | SourceSpec::Kustomize(_) | SourceSpec::Helm(_) => {}
        }
        for path in source.clone().paths() {
            // It may be in another repository.
            all.is_computed |= !reader.tree.exists(path);
            open.push(path::join("", path));
        }
    }
    let mut seen = HashSet::new();
    while let Some(next) = open.pop().filter(|_| !all.is_computed) {
        if seen.insert(next.clone()) {
            let step = steps.get(next.clone(), || Arc::new(step(&reader.tree, &next)));
            open.extend_from_slice(&step.paths);
            all.is_by_words |= step.is_by_words;
            all.is_computed |= step.is_computed;
        }
    }
    Reach { paths: seen.into_iter().collect(), ..all }
}

/// What one file or folder leads to.
fn step(tree: &Tree, from: &str) -> Reach {
    let Named { paths, text, kustomization } = Names::wary(tree).next(from);
    let mut step = Reach { paths, ..Reach::default() };
    // The paths in a linked kustomization start at its real folder.
    step.paths.push(tree.target(from));
    if tree.is_folder(from) {
        // Flux and Argo CD read these unasked.
        step.paths.extend(path::ancestors(from).map(|above| path::join(above, ".sourceignore")));
        let own = tree.names(from).into_iter().filter(|(name, _)| name.starts_with(".argocd-source"));
        step.paths.extend(own.map(|(name, _)| path::join(from, &name)));
    }
    let is_template = from.contains("templates/");
    if !path::is_manifest(from) && !Kustomization::is_file(from) && !is_template {
        return step;
    }
    if let Some(own) = &kustomization {
        // A plugin may read any file, and a remote base may be this repository.
        let entries = |keys: [&'static str; 3]| keys.into_iter().flat_map(|key| values::items(own.get(key)));
        step.is_computed = entries(Kustomization::PLUGINS).next().is_some()
            || entries(Kustomization::INCLUDES).any(|entry| url::is_remote(&values::text(entry)));
    }
    // A file of that name may hold Flux's objects too. One that holds only kustomize's need not be parsed again.
    let has_no_objects = kustomization.is_some_and(|own| {
        values::text(&own.data["apiVersion"]).starts_with("kustomize.config.k8s.io/")
            && !text.contains("\n---")
    });
    let objects = if has_no_objects { "" } else { &text };
    let is_valid = documents::each_object(objects, |header, object, _| match header.deployer() {
        Some(deployer) => {
            step.is_by_words = true;
            step.is_computed |= !has_plain_paths(tree, deployer, object);
        }
        None => step.is_computed |= ["FluxInstance", "ArtifactGenerator"].contains(&&*header.kind),
    });
    for document in text.split("\n---").filter(|it| !is_definition(it)) {
        let may_deploy = may_deploy(document);
        step.is_by_words |= may_deploy;
        step.is_computed |= may_deploy && (!is_valid || is_template)
            || PATH_FIELDS.iter().any(|field| document.contains(field));
    }
    step
}

/// Whether each path that it deploys is written out, and is a folder of this repository.
fn has_plain_paths(tree: &Tree, deployer: Deployer, object: Node<'_>) -> bool {
    let is_folder = |given: &str| {
        let folder = path::join("", given.trim_start_matches('/'));
        !folder.is_empty() && tree.is_folder(&folder)
    };
    match deployer {
        Deployer::Kustomization => object.text_at("spec.path").is_some_and(is_folder),
        Deployer::HelmRelease => !object.text_at("spec.chart.spec.chart").is_some_and(|it| it.contains('$')),
        Deployer::Application => {
            let mut sources = object.at("spec.source").into_iter().chain(object.items_at("spec.sources"));
            sources.all(|source| source.text_at("path").is_none_or(is_folder))
        }
        Deployer::Pools => true,
        Deployer::ApplicationSet | Deployer::ResourceSet | Deployer::Other => false,
    }
}
