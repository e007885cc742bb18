//! What may be a root, judged from the files alone.

use std::collections::{BTreeMap, BTreeSet};

use super::survey::{Manifest, Survey};
use crate::build::kustomize;
use crate::follow::{Followed, Reader};
use crate::project::{EnvironmentSpec, HelmSource, HelmfileSource, Source, TerraformSource};
use crate::{blind, path, values};

/// Words of which a Terraform module needs one to say anything about pods or nodes.
const TERRAFORM_SIGNS: [&str; 8] = [
    "node_group",
    "node_pool",
    "container_cluster",
    "kubernetes_cluster",
    "helm_release",
    "resource \"kubernetes_",
    "terraform-aws-modules/eks",
    "kubernetes-engine",
];

#[derive(Clone, Default)]
pub(super) struct Candidate {
    pub name: String,
    /// Its folder, or its first file.
    pub key: String,
    /// If another root reaches all of these, it is none.
    pub marks: Vec<String>,
    pub environments: Vec<EnvironmentSpec>,
    /// Whether it holds Kustomizations, HelmReleases or Applications.
    pub deploys: bool,
    /// Flux was bootstrapped in it, so it is a root whatever else reaches it.
    pub is_cluster: bool,
    pub targets: Vec<String>,
}

impl Candidate {
    fn new<'m>(
        key: &str,
        marks: Vec<String>,
        environments: Vec<EnvironmentSpec>,
        manifests: impl IntoIterator<Item = &'m Manifest>,
    ) -> Self {
        let name = format!("{key} {}", environments.first().map_or("", |environment| &environment.name));
        let mut candidate = Self { name, key: key.into(), marks, environments, ..Self::default() };
        for manifest in manifests {
            candidate.deploys |= manifest.has_flux || manifest.has_argo || manifest.has_releases;
            candidate.targets.extend(manifest.targets.iter().cloned());
        }
        candidate
    }

    pub(super) fn may_reach(&self, other: &Self) -> bool {
        self.targets.iter().any(|target| path::under(target, &other.key).is_some())
    }

    pub(super) fn is_among(&self, reached: &BTreeSet<String>) -> bool {
        !self.is_cluster
            && (reached.contains(&self.key)
                || (!self.marks.is_empty() && self.marks.iter().all(|mark| reached.contains(mark))))
    }

    /// Whether it lies in a folder that Flux or Argo CD deploys without it, as an app that is commented out does.
    pub(super) fn is_switched_off(&self, roots: &[(Self, Followed)]) -> bool {
        let is_deployed = |folder: &str| {
            !folder.is_empty() && roots.iter().any(|(_, followed)| followed.reached.contains(folder))
        };
        !self.is_cluster && path::ancestors(&self.key).any(is_deployed)
    }
}

/// Each source comes with the file or folder that stands for its place.
pub(super) fn environment(
    reader: &Reader,
    path: &str,
    sources: impl IntoIterator<Item = (Source, String)>,
) -> EnvironmentSpec {
    let (sources, places) =
        sources.into_iter().map(|(source, file)| (source, reader.tree.place(&file, 1))).unzip();
    EnvironmentSpec {
        name: path::relative(&reader.folder, path),
        sources,
        places,
        ..EnvironmentSpec::default()
    }
}

pub(super) fn of(reader: &Reader, survey: &Survey, paths: &[String]) -> Vec<Candidate> {
    let mut candidates = clusters(reader, survey);
    let clusters: Vec<String> = candidates.iter().map(|candidate| candidate.key.clone()).collect();
    let rest = [loose(reader, survey), overlays(reader, survey, paths), charts(reader, survey, paths)];
    let is_outside = |candidate: &Candidate| {
        clusters.iter().all(|cluster| {
            path::under(cluster, &candidate.key).is_none_or(|rest| cluster.is_empty() && !rest.is_empty())
        })
    };
    candidates.extend(rest.into_iter().flatten().filter(is_outside));
    candidates.extend(helmfiles(reader, survey).into_iter().chain(terraform(reader, survey)));
    candidates
}

fn under<'s>(survey: &'s Survey, folder: &'s str) -> impl Iterator<Item = (&'s String, &'s Manifest)> {
    let after =
        survey.manifests.range(folder.to_owned()..).take_while(move |(file, _)| file.starts_with(folder));
    after.filter(move |(file, _)| path::under(folder, file).is_some())
}

/// The folders that `flux bootstrap` wrote to, and those laid out like them.
fn clusters(reader: &Reader, survey: &Survey) -> Vec<Candidate> {
    let is_bootstrap = |file: &&String| {
        path::name(path::parent(file)) == "flux-system"
            && ["gotk-sync.yaml", "gotk-components.yaml"].contains(&path::name(file))
    };
    let bootstrapped: BTreeSet<&str> =
        survey.files.iter().filter(is_bootstrap).map(|file| path::parent(path::parent(file))).collect();
    let has_kustomizations = survey
        .manifests
        .iter()
        .filter(|(file, manifest)| manifest.has_flux && survey.chart_of(file).is_none());
    let by_layout = has_kustomizations.map(|(file, _)| path::parent(file)).filter(|folder| {
        let is_own_kind =
            !survey.kustomizations.contains_key(*folder) && path::name(path::parent(folder)) == "clusters";
        is_own_kind && !path::ancestors(folder).any(|above| bootstrapped.contains(above))
    });
    let folders: BTreeSet<&str> = by_layout.chain(bootstrapped.iter().copied()).collect();
    let included: BTreeSet<String> =
        survey.kustomizations.iter().flat_map(|(folder, own)| kustomize::includes(own, folder)).collect();
    let candidate = |folder: &str| {
        let first = under(survey, folder).next().map_or(folder, |(file, _)| file);
        let environment = environment(reader, folder, [(Source::Flux(folder.into()), first.into())]);
        let mut candidate = Candidate::new(
            folder,
            Vec::new(),
            vec![environment],
            under(survey, folder).map(|(_, manifest)| manifest),
        );
        // A shared base may hold a flux-system folder too, and then no Kustomization in it names it.
        (candidate.deploys, candidate.is_cluster) =
            (true, bootstrapped.contains(folder) && candidate.targets.iter().any(|target| target == folder));
        candidate
    };
    folders.into_iter().filter(|folder| !included.contains(*folder)).map(candidate).collect()
}

/// Applications and Flux Kustomizations that no kustomization lists. Those in one folder share a root.
fn loose(reader: &Reader, survey: &Survey) -> Vec<Candidate> {
    let named = survey.named_by_kustomizations();
    let mut folders: BTreeMap<&str, Vec<(&String, &Manifest)>> = BTreeMap::new();
    let unlisted =
        survey.manifests.iter().filter(|(file, _)| survey.chart_of(file).is_none() && !named.contains(*file));
    for (file, manifest) in
        unlisted.filter(|(_, manifest)| manifest.has_flux || manifest.has_argo || manifest.has_releases)
    {
        folders.entry(path::parent(file)).or_default().push((file, manifest));
    }
    // Releases alone are among the manifests that nothing deploys, where they meet their sources.
    folders.retain(|_, files| files.iter().any(|(_, manifest)| manifest.has_flux || manifest.has_argo));
    let candidate = |(folder, files): (&str, Vec<(&String, &Manifest)>)| {
        let is_flux = files.iter().any(|(_, manifest)| manifest.has_flux);
        let source = if is_flux { Source::Flux } else { Source::Argocd };
        let is_inside = |file: &&String| path::under(folder, file).is_some();
        let is_flat =
            survey.files.iter().filter(is_inside).filter(|file| path::is_manifest(file)).all(|file| {
                path::parent(file) == folder
                    && survey.is_loose(file)
                    && (!is_flux || survey.manifests.contains_key(file))
            });
        let is_all_seen =
            || {
                reader.tree.files(folder).iter().all(|file| {
                    survey.files.binary_search(file).is_ok() || reader.exclude.covers(file, false)
                })
            };
        let sources: Vec<_> = if is_flat && !folder.is_empty() && is_all_seen() {
            vec![(source(folder.into()), files[0].0.clone())]
        } else {
            // Flux's sources and variables are usually beside the Kustomizations that use them.
            let beside = under(survey, folder).filter(|(file, manifest)| {
                is_flux && path::parent(file) == folder && !manifest.matters && survey.is_loose(file)
            });
            files
                .iter()
                .copied()
                .chain(beside)
                .map(|(file, _)| (source(file.clone()), file.clone()))
                .collect()
        };
        let name = if folder.is_empty() && files.len() == 1 { files[0].0 } else { folder };
        let marks = files.iter().map(|(file, _)| (*file).clone()).collect();
        let mut candidate = Candidate::new(
            files[0].0,
            marks,
            vec![environment(reader, name, sources)],
            files.iter().map(|(_, manifest)| *manifest),
        );
        // The folder is reached only if all its files are, so its key must not be one of them.
        candidate.key = path::join(folder, "*");
        candidate
    };
    folders.into_iter().map(candidate).collect()
}

fn overlays(reader: &Reader, survey: &Survey, paths: &[String]) -> Vec<Candidate> {
    let view = reader.view();
    let plugins = |own: &serde_json::Value| {
        ["generators", "transformers"].map(|key| values::items(&own[key]).to_vec()).concat()
    };
    let mut included = BTreeSet::new();
    for (folder, own) in &survey.kustomizations {
        included.extend(kustomize::includes(own, folder));
        included.extend(plugins(own).iter().map(|entry| path::join(folder, &values::text(entry))));
    }
    let is_root = |(folder, own): &(&String, &serde_json::Value)| {
        let is_template = survey.chart_of(folder).is_some_and(|chart| {
            path::under(chart, folder).is_some_and(|rest| rest.starts_with("templates"))
        });
        (!included.contains(*folder) || (paths.contains(folder) && paths.len() > 1))
            && own["kind"] != "Component"
            && !is_template
    };
    let mut roots: Vec<&String> =
        survey.kustomizations.iter().filter(is_root).map(|(folder, _)| folder).collect();
    let mut candidates = Vec::new();
    let mut visited = BTreeSet::new();
    while let Some(folder) = roots.pop() {
        let (mut open, mut seen, mut manifests) = (vec![folder.clone()], BTreeSet::new(), Vec::new());
        while let Some(next) = open.pop() {
            if seen.insert(next.clone()) {
                manifests.extend(survey.manifests.get(&next));
                let own =
                    survey.kustomizations.get(&next).cloned().or_else(|| kustomize::read(&view, &next).ok());
                open.extend(own.iter().flat_map(|own| kustomize::includes(own, &next)));
            }
        }
        visited.append(&mut seen);
        let file = kustomize::kustomization_in(&view, folder).unwrap_or_default();
        let environment = environment(reader, folder, [(Source::Kustomize(folder.clone()), file.clone())]);
        let mut candidate = Candidate::new(folder, vec![file], vec![environment], manifests);
        // It may build a chart of this repository, which then is no root.
        candidate.deploys |= !survey.kustomizations[folder]["helmCharts"].is_null();
        candidates.push(candidate);
        // Those that include each other have no root, and one must be built to say so.
        if roots.is_empty() {
            let is_in_cycle = |(folder, own): &(&String, &serde_json::Value)| {
                !visited.contains(*folder)
                    && included.contains(*folder)
                    && own["kind"] != "Component"
                    && includes_itself(survey, folder)
            };
            roots.extend(survey.kustomizations.iter().find(is_in_cycle).map(|(folder, _)| folder));
        }
    }
    if candidates.is_empty()
        && let Some(folder) = survey.kustomizations.keys().find(|folder| includes_itself(survey, folder))
    {
        let file = kustomize::kustomization_in(&view, folder).unwrap_or_default();
        candidates.push(Candidate::new(
            folder,
            Vec::new(),
            vec![environment(reader, folder, [(Source::Kustomize(folder.clone()), file)])],
            [],
        ));
    }
    candidates
}

fn includes_itself(survey: &Survey, folder: &str) -> bool {
    let (mut open, mut seen) = (vec![folder.to_owned()], BTreeSet::new());
    while let Some(next) = open.pop() {
        let included =
            survey.kustomizations.get(&next).map(|own| kustomize::includes(own, &next)).unwrap_or_default();
        open.extend(included.into_iter().filter(|path| seen.insert(path.clone())));
    }
    seen.contains(folder)
}

fn charts(reader: &Reader, survey: &Survey, paths: &[String]) -> Vec<Candidate> {
    let mut dependencies = BTreeSet::new();
    for (folder, about) in &survey.charts {
        let repositories = values::items(&about["dependencies"])
            .iter()
            .map(|dependency| values::text(&dependency["repository"]));
        dependencies.extend(
            repositories
                .filter_map(|repository| Some(path::join(folder, repository.strip_prefix("file://")?))),
        );
    }
    let is_root = |(folder, about): &(&String, &serde_json::Value)| {
        let is_part = dependencies.contains(*folder)
            || (!folder.is_empty() && survey.chart_of(folder).is_some())
            || reader.is_stand_in(folder);
        about["type"] != "library" && (!is_part || paths.contains(folder))
    };
    let candidate = |(folder, _): (&String, _)| {
        let about = path::join(folder, "Chart.yaml");
        let release = |name: &str, values: Vec<String>| {
            let source = Source::Helm(HelmSource { chart: folder.clone(), values, ..HelmSource::default() });
            environment(reader, name, [(source, about.clone())])
        };
        let is_variant = |file: &&String| {
            path::parent(file) == folder
                && path::name(file).starts_with("values-")
                && path::has_extension(file, &["yaml", "yml"])
        };
        let mut environments: Vec<_> =
            survey.files.iter().filter(is_variant).map(|file| release(file, vec![file.clone()])).collect();
        if environments.is_empty() {
            environments.push(release(folder, Vec::new()));
        }
        Candidate::new(
            folder,
            vec![about.clone()],
            environments,
            under(survey, folder).map(|(_, manifest)| manifest),
        )
    };
    survey.charts.iter().filter(is_root).map(candidate).collect()
}

/// One environment for each that a helmfile declares. Its text may be a template, so this goes by indentation.
fn helmfiles(reader: &Reader, survey: &Survey) -> Vec<Candidate> {
    let files = survey.files.iter().filter_map(|file| match path::parent(file) {
        folder if path::name(folder) == "helmfile.d" => Some(folder),
        _ => blind::is_helmfile(file).then_some(file.as_str()),
    });
    let files: BTreeSet<&str> = files.collect();
    let text_of = |file: &str| {
        let parts = if reader.tree.is_file(file) { vec![file.to_owned()] } else { reader.tree.files(file) };
        parts
            .iter()
            .filter_map(|part| reader.tree.read(part).ok())
            .map(|text| format!("{text}\n"))
            .collect::<String>()
    };
    let nests = |above: &str| {
        files.iter().any(|file| path::parent(file) == above && text_of(file).contains("helmfiles:"))
    };
    let candidate = |file: &&str| {
        let (folder, mut text) = (path::parent(file), text_of(file));
        let bases: Vec<String> =
            children(&text, "bases").iter().map(|base| path::join(folder, base)).collect();
        text.extend(bases.iter().map(|base| text_of(base)));
        let source = |name: Option<String>| {
            Source::Helmfile(HelmfileSource { file: (*file).into(), environment: name })
        };
        let mut names = children(&text, "environments");
        names.sort();
        names.dedup();
        let named = |name: String| {
            let mut environment = environment(reader, file, [(source(Some(name.clone())), (*file).into())]);
            environment.name = format!("{}:{name}", environment.name);
            environment
        };
        let mut environments: Vec<_> = names.into_iter().map(named).collect();
        if environments.is_empty() {
            environments.push(environment(reader, file, [(source(None), (*file).into())]));
        }
        Candidate::new(file, Vec::new(), environments, [])
    };
    files.iter().filter(|file| !path::ancestors(path::parent(file)).any(nests)).map(candidate).collect()
}

/// The keys or items directly under each top-level `key`.
fn children(text: &str, key: &str) -> Vec<String> {
    let (mut found, mut is_inside, mut level) = (Vec::new(), false, None);
    for line in
        text.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with(['#', '{']))
    {
        let indent = line.len() - line.trim_start().len();
        if indent == 0 && !line.starts_with("- ") {
            (is_inside, level) = (line.strip_prefix(key).is_some_and(|rest| rest.trim() == ":"), None);
        } else if is_inside && *level.get_or_insert(indent) == indent && !line.contains("{{") {
            let name = line.trim().trim_start_matches("- ").split(':').next().unwrap_or_default();
            found.push(name.trim().trim_matches(['"', '\'']).to_owned());
        }
    }
    found
}

/// Each root module that has to do with Kubernetes, itself or through a local module.
fn terraform(reader: &Reader, survey: &Survey) -> Vec<Candidate> {
    let mut modules: BTreeMap<&str, (&String, bool, Vec<String>)> = BTreeMap::new();
    for file in survey.files.iter().filter(|file| path::has_extension(file, &["tf", "tofu"])) {
        let (text, folder) = (reader.tree.read(file).unwrap_or_default(), path::parent(file));
        let (_, matters, calls) = modules.entry(folder).or_insert((file, false, Vec::new()));
        *matters |= TERRAFORM_SIGNS.iter().any(|sign| text.contains(sign));
        let sources = text
            .lines()
            .filter(|line| line.trim_start().starts_with("source"))
            .filter_map(|line| line.split('"').nth(1));
        calls.extend(
            sources.filter(|source| source.starts_with('.')).map(|source| path::join(folder, source)),
        );
    }
    let called: BTreeSet<&str> =
        modules.values().flat_map(|(_, _, calls)| calls).map(String::as_str).collect();
    let is_root = |(folder, (_, matters, calls)): &(&&str, &(&String, bool, Vec<String>))| {
        let calls_one = calls.iter().any(|call| {
            modules.get(call.as_str()).is_none_or(|(_, matters, calls)| *matters || !calls.is_empty())
        });
        !called.contains(*folder) && (*matters || calls_one)
    };
    let candidate = |(folder, (file, _, _)): (&&str, &(&String, bool, Vec<String>))| {
        let source =
            Source::Terraform(TerraformSource { dir: (*folder).into(), ..TerraformSource::default() });
        Candidate::new(file, Vec::new(), vec![environment(reader, folder, [(source, (*file).clone())])], [])
    };
    modules.iter().filter(is_root).map(candidate).collect()
}
