//! What may be a root, judged from the files alone.

use std::collections::{BTreeMap, BTreeSet};

use super::candidate::{Candidate, Deploys, environment};
use super::manifest::Manifest;
use super::survey::Survey;
use super::{tools, words};
use crate::follow::Reader;
use crate::kustomization::Kustomization;
use crate::project::{HelmSource, SourceSpec};
use crate::{path, values};

/// A link to a folder above gives endless paths.
const MAX_INCLUDES: usize = 50_000;

/// `by_cluster` parts a Terraform module that makes several.
pub(super) fn of(reader: &Reader, survey: &Survey, paths: &[String], by_cluster: bool) -> Vec<Candidate> {
    let mut candidates = clusters(reader, survey);
    let clusters: Vec<String> = candidates.iter().map(|candidate| candidate.key.clone()).collect();
    let rest = [loose(reader, survey), overlays(reader, survey, paths), charts(reader, survey, paths)];
    let is_outside = |candidate: &Candidate| {
        clusters.iter().all(|cluster| {
            path::under(cluster, &candidate.key).is_none_or(|rest| cluster.is_empty() && !rest.is_empty())
        })
    };
    let helmfiles = tools::helmfiles(reader, survey);
    let is_installed = tools::installs(reader, survey, &helmfiles);
    candidates.extend(
        rest.into_iter()
            .flatten()
            .filter(is_outside)
            .filter(|candidate| candidate.key.ends_with('*') || !is_installed(&candidate.key)),
    );
    candidates.extend(helmfiles.into_iter().chain(tools::terraform(reader, survey, by_cluster)));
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
        survey.kustomizations.values().flat_map(Kustomization::includes).collect();
    let candidate = |folder: &str| {
        let first = under(survey, folder).next().map_or(folder, |(file, _)| file);
        let environment = environment(reader, folder, [(SourceSpec::Flux(folder.into()), first.into())]);
        let mut candidate = Candidate::new(
            folder,
            Vec::new(),
            vec![environment],
            under(survey, folder).map(|(_, manifest)| manifest),
        );
        // A shared base may hold a flux-system folder too, and then no Kustomization in it names it.
        (candidate.deploys, candidate.is_cluster) = (
            Deploys::Cluster,
            bootstrapped.contains(folder) && candidate.targets.iter().any(|target| target == folder),
        );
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
        let source = if is_flux { SourceSpec::Flux } else { SourceSpec::Argocd };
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
        candidate.is_patch = files.iter().all(|(_, manifest)| manifest.is_patch);
        candidate
    };
    folders.into_iter().map(candidate).collect()
}

fn overlays(reader: &Reader, survey: &Survey, paths: &[String]) -> Vec<Candidate> {
    let lists = [Kustomization::INCLUDES, Kustomization::PLUGINS].concat();
    let included: BTreeSet<String> =
        survey.kustomizations.values().flat_map(|own| own.paths(&lists)).collect();
    let is_root = |(folder, own): &(&String, &Kustomization)| {
        let is_template = survey.chart_of(folder).is_some_and(|chart| {
            path::under(chart, folder).is_some_and(|rest| rest.starts_with("templates"))
        });
        let is_template = is_template || survey.scaffolds.contains(*folder);
        (!included.contains(*folder) || (paths.contains(folder) && paths.len() > 1))
            && !own.is_component()
            && !is_template
    };
    let (mut candidates, mut visited) = (Vec::new(), BTreeSet::new());
    let (roots, others): (Vec<_>, Vec<_>) = survey.kustomizations.iter().partition(is_root);
    // Those that include each other have no root, and one must be built to say so.
    let cyclic = others
        .into_iter()
        .filter(|(folder, _)| includes_itself(survey, folder))
        .map(|(folder, own)| (folder, own, true));
    for (folder, own, is_cyclic) in roots.into_iter().map(|(folder, own)| (folder, own, false)).chain(cyclic)
    {
        if is_cyclic && visited.contains(folder) {
            continue;
        }
        let (mut open, mut seen, mut manifests) = (vec![folder.clone()], BTreeSet::new(), Vec::new());
        let mut has_pods = false;
        while let Some(next) = open.pop() {
            if seen.insert(next.clone()) && !path::is_outside(&next) && seen.len() <= MAX_INCLUDES {
                manifests.extend(survey.manifests.get(&next));
                let own = survey
                    .kustomizations
                    .get(&next)
                    .cloned()
                    .or_else(|| Kustomization::at(&reader.tree, &next));
                open.extend(own.iter().flat_map(Kustomization::includes));
                // What is remote, missing or generated may hold anything.
                has_pods |= match &own {
                    Some(own) => {
                        let entries =
                            Kustomization::INCLUDES.iter().map(|key| values::items(own.get(key)).len());
                        let is_generated =
                            ["helmCharts", "generators"].iter().any(|key| !own.get(key).is_null());
                        own.data.is_null() || is_generated || own.includes().len() < entries.sum()
                    }
                    None => survey.manifests.get(&next).is_none_or(|manifest| manifest.has_pods),
                };
            }
        }
        visited.append(&mut seen);
        let file = own.file.clone();
        let environment =
            environment(reader, folder, [(SourceSpec::Kustomize(folder.clone()), file.clone())]);
        let mut candidate = Candidate::new(folder, vec![file], vec![environment], manifests);
        candidate.is_empty = !has_pods;
        let has = |keys: &[&str]| keys.iter().any(|key| !values::items(own.get(key)).is_empty());
        candidate.is_patch =
            !has_pods && !has(&Kustomization::INCLUDES) && has(&["patches", "patchesStrategicMerge"]);
        // It may build a chart of this repository, which then is no root.
        if !own.get("helmCharts").is_null() || !own.get("generators").is_null() {
            candidate.deploys = candidate.deploys.max(Deploys::Charts);
        }
        candidates.push(candidate);
    }
    candidates
}

fn includes_itself(survey: &Survey, folder: &str) -> bool {
    let (mut open, mut seen) = (vec![folder.to_owned()], BTreeSet::new());
    while let Some(next) = open.pop() {
        let included = survey.kustomizations.get(&next).map(Kustomization::includes).unwrap_or_default();
        open.extend(included.into_iter().filter(|path| seen.insert(path.clone())));
    }
    seen.contains(folder)
}

fn charts(reader: &Reader, survey: &Survey, paths: &[String]) -> Vec<Candidate> {
    let is_spare = |folder: &str| words::spare(&path::relative(&reader.folder, folder)).is_some();
    let (mut by_path, mut by_name) = (BTreeSet::new(), BTreeSet::new());
    for (folder, about) in &survey.charts {
        for dependency in values::items(&about["dependencies"]) {
            let repository = values::text(&dependency["repository"]);
            let local = repository.strip_prefix("file://").map(|rest| path::join(folder, rest));
            // An example or a test is not how the chart that it shows is deployed.
            by_path.extend(local.filter(|local| !is_spare(folder) || is_spare(local)));
            by_name.extend((!is_spare(folder)).then(|| values::text(&dependency["name"])));
        }
    }
    let is_root = |(folder, about): &(&String, &serde_json::Value)| {
        let is_part = by_path.contains(*folder)
            || (!folder.is_empty() && survey.chart_of(folder).is_some())
            || reader.is_local_copy(folder);
        about["type"] != "library" && (!is_part || paths.contains(folder))
    };
    let candidate = |(folder, about): (&String, &serde_json::Value)| {
        let is_dependency = by_name.contains(&values::text(&about["name"]))
            && values::items(&about["dependencies"]).iter().all(|own| own["name"] != about["name"]);
        let (about_chart, about) = (about, path::join(folder, "Chart.yaml"));
        let release = |name: &str, values: Vec<String>| {
            let source =
                SourceSpec::Helm(HelmSource { chart: folder.clone(), values, ..HelmSource::default() });
            environment(reader, name, [(source, about.clone())])
        };
        // Values beside a chart's folder are its own if no other chart is there.
        let above = path::parent(folder);
        let is_alone = survey
            .charts
            .keys()
            .all(|other| path::under(above, other).is_none() || path::under(folder, other).is_some());
        let values_in = |home: &str| {
            let is_values = |file: &&String| {
                let is_other = survey.manifests.contains_key(*file) && survey.chart_of(file).is_none()
                    || survey.helmfiles.contains(*file);
                words::is_values_in(home, file)
                    && !is_other
                    && !survey.kustomizations.contains_key(path::parent(file))
                    || path::parent(file) == folder
                        && path::name(file).starts_with("values-")
                        && !words::is_shared_by(&about, file)
                        && path::has_extension(file, &["yaml", "yml"])
            };
            let near = survey.files[survey.files.partition_point(|file| file.as_str() < home)..].iter();
            near.take_while(|file| file.starts_with(home)).filter(is_values).collect::<BTreeSet<_>>()
        };
        let mut files = values_in(folder);
        files.extend(
            is_alone
                .then(|| values_in(above))
                .into_iter()
                .flatten()
                .filter(|file| path::under(folder, file).is_none()),
        );
        if files.is_empty() {
            files = values_by_content(reader, survey, folder, about_chart);
        }
        let shared_by = |file: &str| {
            let is_shared = |other: &&String| {
                words::is_shared_by(file, other) && survey.manifests.get(*other).is_none_or(|it| !it.matters)
            };
            survey.files.iter().filter(is_shared).cloned().collect::<Vec<_>>().into_iter()
        };
        let with_shared = |file: &String| release(file, shared_by(file).chain([file.clone()]).collect());
        let mut environments: Vec<_> = files.into_iter().map(with_shared).collect();
        if environments.is_empty() {
            environments.push(release(folder, shared_by(&about).collect()));
        }
        let manifests = under(survey, folder).map(|(_, manifest)| manifest);
        Candidate { is_dependency, ..Candidate::new(folder, vec![about.clone()], environments, manifests) }
    };
    survey.charts.iter().filter(is_root).map(candidate).collect()
}

/// The files in a folder such as `config`, next to a chart, most of whose keys are the chart's.
fn values_by_content<'s>(
    reader: &Reader,
    survey: &'s Survey,
    chart: &str,
    about: &serde_json::Value,
) -> BTreeSet<&'s String> {
    let keys_of = |file: &str| {
        let parsed =
            reader.tree.read(file).ok().and_then(|text| values::parse(&text, file).ok()).unwrap_or_default();
        values::entries(&parsed).map(|(key, _)| key.clone()).collect::<BTreeSet<_>>()
    };
    let mut near: Vec<&String> =
        survey.files.iter().filter(|file| words::may_be_values_for(chart, file)).collect();
    near.retain(|file| !survey.manifests.contains_key(*file) && !survey.helmfiles.contains(*file));
    let mut known =
        if near.is_empty() { BTreeSet::new() } else { keys_of(&path::join(chart, "values.yaml")) };
    known.extend(values::items(&about["dependencies"]).iter().map(|it| values::text(&it["name"])));
    let is_for_chart = |file: &&String| {
        let keys = keys_of(file);
        let shared = keys.intersection(&known).count();
        shared > 1 && 2 * shared > keys.len()
    };
    // Between two charts of the same keys, the content cannot decide.
    let has_twin = || {
        let mut others =
            survey.charts.keys().filter(|it| *it != chart && path::parent(it) == path::parent(chart));
        others.any(|other| {
            2 * keys_of(&path::join(other, "values.yaml")).intersection(&known).count() > known.len()
        })
    };
    near.retain(is_for_chart);
    if near.is_empty() || has_twin() { BTreeSet::new() } else { near.into_iter().collect() }
}
