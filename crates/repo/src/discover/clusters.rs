//! Joins the roots that deploy to one cluster, and names each cluster. What cannot be told is kept apart.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::candidate::Deploys;
use super::roots::{Around, Root};
use super::words::{self, Label};
use crate::builds::BuiltEnvironment;
use crate::documents::{self, Header};
use crate::follow::{Reader, follow, split, unique};
use crate::path;
use crate::project::SourceSpec;

const WORKLOADS: [&str; 6] =
    ["Application", "CronJob", "DaemonSet", "Deployment", "HelmRelease", "StatefulSet"];

pub(crate) struct Clusters {
    /// Each name with its sources.
    pub environments: Vec<(String, Vec<SourceSpec>)>,
    /// Paths from the Project's folder, each with the reason.
    pub left_out: BTreeMap<String, &'static str>,
    /// Whether some environment may be only a part of a cluster.
    pub has_doubt: bool,
}

struct Cluster {
    roots: Vec<Root>,
    /// What it holds that no cluster holds twice.
    claims: BTreeSet<Header>,
}

impl Cluster {
    fn label(&self) -> Option<&Label> {
        // What Terraform calls it counts only if that has a stage, or if there is nothing else.
        let is_telling = |root: &&Root| {
            !root.is_terraform()
                || self.roots[0].is_terraform()
                || root.label.as_ref().is_some_and(|it| it.stage().is_some())
        };
        let spellings = self.roots.iter().filter(is_telling).filter_map(|root| root.label.as_ref());
        spellings
            .clone()
            .min_by_key(|label| std::cmp::Reverse(spellings.clone().filter(|it| it.0 == label.0).count()))
    }

    fn stage(&self) -> Option<&'static str> {
        self.label()?.stage()
    }
}

pub(super) fn join(reader: &Reader, mut roots: Vec<Root>, around: &Around) -> Clusters {
    let mut left_out = BTreeMap::new();
    // In a repository of examples, the examples are the point.
    if roots.iter().any(|root| root.spare(around).is_none() && !root.is_empty()) {
        roots.retain(|root| {
            root.spare(around)
                .map(|(paths, why)| left_out.extend(paths.into_iter().map(|path| (path, why))))
                .is_none()
        });
    }
    name_overlays(reader, &mut roots);
    roots.sort_by(|a, b| (b.deploys, &a.spec.name).cmp(&(a.deploys, &b.spec.name)));
    let (mut clusters, mut by_label) = (Vec::new(), BTreeMap::<_, Vec<Root>>::new());
    for root in roots {
        match root.label.as_ref().map(Label::key) {
            Some(key) => by_label.entry(key).or_default().push(root),
            None => clusters.push(Cluster { roots: vec![root], claims: BTreeSet::new() }),
        }
    }
    clusters.extend(by_label.into_values().flat_map(|roots| without_clashes(reader, roots)));
    if !clusters.iter().all(|cluster| cluster.roots.iter().all(Root::is_empty)) {
        let empty = clusters.extract_if(.., |cluster| cluster.roots.iter().all(Root::is_empty));
        let paths = empty.flat_map(|it| it.roots).flat_map(|root| root.paths);
        left_out.extend(paths.map(|path| (path, "it has no pods and no nodes")));
    }
    add_pools(&mut clusters);

    let is_part = |it: &Cluster| it.label().is_none() || it.roots.iter().all(Root::is_terraform);
    let has_doubt = clusters.len() > 1 && clusters.iter().any(is_part);
    let short =
        |it: &Cluster| it.label().map_or(words::short_name(&it.roots[0].folder), |label| &label.0).to_owned();
    let wanted: Vec<String> = clusters.iter().map(short).collect();
    let (mut taken, mut environments) = (BTreeSet::new(), Vec::new());
    for (cluster, name) in clusters.into_iter().zip(&wanted) {
        let is_shared = wanted.iter().filter(|other| *other == name).count() > 1;
        let name = unique(&mut taken, if is_shared { &cluster.roots[0].spec.name } else { name }, "-");
        environments.push((name, cluster.roots.into_iter().flat_map(|root| root.spec.sources).collect()));
    }
    environments.sort_by(|(a, _), (b, _)| a.cmp(b));
    Clusters { environments, left_out, has_doubt }
}

/// A folder that stands next to a `base` in several places, as in `web/paris` and `db/paris`, names a cluster.
fn name_overlays(reader: &Reader, roots: &mut [Root]) {
    let is_overlay = |root: &&mut Root| match &root.spec.sources[..] {
        [SourceSpec::Kustomize(folder)] => {
            root.label.is_none() && reader.tree.is_folder(&path::join(path::parent(folder), "base"))
        }
        _ => false,
    };
    let mut by_name: BTreeMap<String, Vec<&mut Root>> = BTreeMap::new();
    for root in roots.iter_mut().filter(is_overlay) {
        by_name.entry(path::name(&root.folder).into()).or_default().push(root);
    }
    for (name, alike) in by_name.into_iter().filter(|(_, alike)| alike.len() > 1) {
        for root in alike {
            root.label = Some(Label(name.clone()));
        }
    }
}

/// Roots with one label are one cluster, unless they hold the same thing. Then each goes with its nearest neighbours.
fn without_clashes(reader: &Reader, roots: Vec<Root>) -> Vec<Cluster> {
    let has_several = roots.len() > 1;
    let all: Vec<_> = roots
        .par_iter()
        .map(|root| if has_several { claims(reader, root) } else { BTreeSet::new() })
        .collect();
    let mut clusters: Vec<Cluster> = Vec::new();
    for (root, mut claims) in roots.into_iter().zip(all) {
        let nearness = |cluster: &&mut Cluster| {
            let shared = |other: &Root| {
                other.folder.split('/').zip(root.folder.split('/')).take_while(|(a, b)| a == b).count()
            };
            cluster.roots.iter().map(shared).max()
        };
        match clusters
            .iter_mut()
            .rev()
            .filter(|cluster| cluster.claims.is_disjoint(&claims))
            .max_by_key(nearness)
        {
            Some(cluster) => {
                cluster.claims.append(&mut claims);
                cluster.roots.push(root);
            }
            None => clusters.push(Cluster { roots: vec![root], claims }),
        }
    }
    clusters
}

fn claims(reader: &Reader, root: &Root) -> BTreeSet<Header> {
    let claim = |kind: &str, name: &str| Header { kind: kind.into(), name: name.into(), ..Header::default() };
    let mut claims: BTreeSet<Header> = match &root.spec.sources[..] {
        _ if root.deploys == Deploys::Cluster => [claim("Flux", "")].into(),
        [SourceSpec::Terraform(source)] => return [claim("Terraform", &source.dir)].into(),
        [SourceSpec::Helmfile(source)] => return [claim("helmfile", &source.file)].into(),
        [SourceSpec::Helm(source)] => [claim("chart", &source.chart)].into(),
        _ => BTreeSet::new(),
    };
    let parts = split(&follow(reader, &root.spec), &BuiltEnvironment::default(), None);
    for output in parts.iter().flat_map(|part| &part.outputs) {
        documents::each_object(&output.text, |header, _, _| {
            claims.extend(WORKLOADS.contains(&header.kind.as_str()).then_some(header));
        });
    }
    claims
}

/// Terraform that is still alone makes the pools of the only cluster that it can be for.
fn add_pools(clusters: &mut Vec<Cluster>) {
    let is_terraform = |cluster: &Cluster| cluster.roots.iter().all(Root::is_terraform);
    let mut alone: Vec<Cluster> = clusters.extract_if(.., |cluster| is_terraform(cluster)).collect();
    let (stages, is_pair) =
        (alone.iter().map(Cluster::stage).collect::<Vec<_>>(), alone.len() == 1 && clusters.len() == 1);
    alone.retain_mut(|pools| {
        let stage = pools.stage();
        let is_sole = stages.iter().filter(|other| **other == stage).count() == 1;
        let may_be_for = |cluster: &&mut Cluster| match (stage, cluster.stage()) {
            (Some(ours), Some(theirs)) => ours == theirs && is_sole,
            _ => is_pair,
        };
        match &mut clusters.iter_mut().filter(may_be_for).collect::<Vec<_>>()[..] {
            [only] if !only.roots.iter().any(Root::is_terraform) => only.roots.append(&mut pools.roots),
            _ => {}
        }
        !pools.roots.is_empty()
    });
    clusters.append(&mut alone);
}
