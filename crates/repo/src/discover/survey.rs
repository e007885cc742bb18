//! One reading of every file, before anything is built.

use std::collections::{BTreeMap, BTreeSet};

use plimsoll_base::Unread;
use rayon::iter::Either;
use rayon::prelude::*;
use serde_json::Value;

use super::candidate::{Candidate, environment};
use super::manifest::{Manifest, inspect, skim};
use super::words::{self, Label};
use crate::follow::Reader;
use crate::kustomization::Kustomization;
use crate::project::{PROJECT_FILE, SourceSpec};
use crate::{path, programs, unbuilt, values};

#[derive(Default)]
pub(super) struct Survey {
    pub files: Vec<String>,
    /// Files with objects, and charts' templates.
    pub manifests: BTreeMap<String, Manifest>,
    /// By folder. The data of one that cannot be read is null.
    pub kustomizations: BTreeMap<String, Kustomization>,
    pub charts: BTreeMap<String, Value>,
    /// The folders whose kustomization is a template for new ones.
    pub scaffolds: BTreeSet<String>,
    pub helmfiles: BTreeSet<String>,
}

impl Survey {
    /// Of the files under `paths`, less those under `apart`.
    pub(super) fn of(reader: &Reader, paths: &[String], apart: &[String]) -> Self {
        let tree = &reader.tree;
        let listed = paths
            .iter()
            .flat_map(|path| if tree.is_file(path) { vec![path.clone()] } else { tree.files(path) });
        let files: BTreeSet<String> = listed
            .filter(|file| {
                !reader.exclude.covers(file, false)
                    && apart.iter().all(|other| path::under(other, file).is_none())
            })
            .collect();
        let mut survey = Self { files: files.into_iter().collect(), ..Self::default() };
        for file in &survey.files {
            let folder = path::parent(file);
            if path::name(file) == "Chart.yaml" {
                let about = tree.read(file).ok().and_then(|text| values::parse(&text, file).ok());
                survey.charts.insert(folder.into(), about.unwrap_or_default());
            } else if Kustomization::is_file(file) {
                let read = Kustomization::at(tree, folder)
                    .unwrap_or_else(|| Kustomization { file: file.clone(), data: Value::Null });
                let is_template = || {
                    tree.read(file).is_ok_and(|text| ["{{", "{%", "<%"].iter().any(|it| text.contains(it)))
                };
                survey.scaffolds.extend((read.data.is_null() && is_template()).then(|| folder.into()));
                // A Flux Kustomization may be in a file of this name.
                if !values::text(read.get("apiVersion")).contains("fluxcd.io") {
                    survey.kustomizations.insert(folder.into(), read);
                }
            }
        }
        let is_candidate = |file: &&String| {
            (path::is_manifest(file) || path::has_extension(file, &["gotmpl"]) || paths.contains(file))
                && path::name(file) != PROJECT_FILE
        };
        let read = |file: &String| match tree.read(file) {
            Ok(text) if unbuilt::is_helmfile_text(file, &text) => Some(Either::Right(file.clone())),
            Ok(_) if path::has_extension(file, &["gotmpl"]) => None,
            Ok(text) if survey.chart_of(file).is_some() => Some(Either::Left((file.clone(), skim(&text)))),
            Ok(text) => Some(Either::Left((file.clone(), inspect(&text)?))),
            Err(_) => Some(Either::Left((file.clone(), Manifest { matters: true, ..Manifest::default() }))),
        };
        (survey.manifests, survey.helmfiles) =
            survey.files.par_iter().filter(is_candidate).filter_map(read).partition_map(|it| it);
        survey
    }

    /// The outermost chart whose templates, values or subcharts include a file.
    pub(super) fn chart_of<'f>(&self, file: &'f str) -> Option<&'f str> {
        // A chart at the root shares its folder with everything else.
        let owns = |folder: &&str| {
            let is_part = || {
                ["templates/", "charts/", "crds/", "ci/", "tests/"].iter().any(|part| file.starts_with(part))
                    || !file.contains('/')
            };
            self.charts.contains_key(*folder) && (!folder.is_empty() || is_part())
        };
        path::ancestors(file).filter(owns).last()
    }

    /// Whether a file is in no chart, and beside no kustomization.
    pub(super) fn is_loose(&self, file: &str) -> bool {
        self.chart_of(file).is_none() && !self.kustomizations.contains_key(path::parent(file))
    }

    /// The files of rules, profiles and capacities that no kustomization lists, and whether each holds a capacity.
    pub(super) fn loose_context(&self) -> Vec<(&String, bool)> {
        let named = self.named_by_kustomizations();
        let loose =
            self.manifests.iter().filter(|(file, _)| !named.contains(*file) && self.chart_of(file).is_none());
        loose
            .filter_map(|(file, manifest)| {
                Some((file, manifest.own_kinds.as_ref()?.iter().any(|kind| kind == "ClusterCapacity")))
            })
            .collect()
    }

    /// The manifests that nothing deploys. Those that lie among deployed ones go to `idle`, as do HelmReleases in
    /// the folders of `flux`.
    pub(super) fn rest(
        &self,
        reached: &BTreeSet<String>,
        flux: &BTreeSet<String>,
        idle: &mut Vec<String>,
    ) -> BTreeSet<&str> {
        let named = self.named_by_kustomizations();
        let mut rest = BTreeSet::new();
        for (file, manifest) in &self.manifests {
            let is_used = reached.contains(file) || named.contains(file) || Kustomization::is_file(file);
            if is_used || self.chart_of(file).is_some() {
                continue;
            }
            let is_claimed = |folder: &str| {
                reached.contains(folder)
                    || self.kustomizations.contains_key(folder)
                    || (manifest.has_releases && flux.contains(folder))
            };
            if path::ancestors(file)
                .any(|folder| is_claimed(folder) && (!folder.is_empty() || !file.contains('/')))
            {
                idle.extend(manifest.matters.then(|| file.clone()));
            } else {
                rest.insert(file.as_str());
            }
        }
        rest
    }

    /// A root for each cluster that the files' folders name, and one for the others.
    pub(super) fn by_cluster(
        &self,
        reader: &Reader,
        paths: &[String],
        files: BTreeSet<&str>,
    ) -> Vec<Candidate> {
        let mut groups: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
        for file in files.into_iter().filter(|file| !self.manifests[*file].is_for_tool) {
            let is_named = |folder: &&str| {
                let own = path::relative(&reader.folder, folder);
                words::spare(&path::join(&own, "*")).is_some() || Label::of(&own, None).is_some()
            };
            let label =
                |folder: &str| Label::of(&path::relative(&reader.folder, folder), None).map(|it| it.0);
            let is_alike = |folder: &&str| is_named(folder) && label(folder) == label(path::parent(file));
            let home = path::ancestors(file).take_while(is_alike).last();
            groups.entry(home.unwrap_or_default().into()).or_default().insert(file);
        }
        let root = |(home, files): (String, BTreeSet<&str>)| {
            let within = if home.is_empty() { paths.to_vec() } else { vec![home.clone()] };
            let mut root = self.as_one(reader, &within, &files)?;
            root.is_empty = !files.iter().any(|file| self.manifests[*file].has_pods);
            root.is_one_off =
                !root.is_empty && !files.iter().any(|file| self.manifests[*file].has_lasting_pods);
            let mut with_pods = files.iter().map(|file| &self.manifests[*file]).filter(|it| it.has_pods);
            root.is_patch = !root.is_empty && with_pods.all(|it| it.is_patch);
            Some(root)
        };
        groups.into_iter().filter_map(root).collect()
    }

    /// Says so if Jsonnet or its like prints manifests, unless Flux or Argo CD reaches it and has said so.
    pub(super) fn programs(&self, reader: &Reader, followed: &BTreeSet<String>) -> Vec<Unread> {
        let is_own = |file: &&String| {
            words::spare(&path::relative(&reader.folder, file)).is_none()
                && !path::ancestors(file).any(|folder| !folder.is_empty() && followed.contains(folder))
        };
        programs::unread(&reader.tree, self.files.iter().filter(is_own))
    }

    /// Some manifests as one root, if any of them matters.
    pub(super) fn as_one(
        &self,
        reader: &Reader,
        paths: &[String],
        rest: &BTreeSet<&str>,
    ) -> Option<Candidate> {
        rest.iter().any(|file| self.manifests[*file].matters).then_some(())?;
        // Whole folders keep the Project short, and take in files that are added later.
        let is_other = |file: &&String| {
            !rest.contains(file.as_str())
                && (self.manifests.get(*file).is_some_and(|it| !it.is_for_tool)
                    || !self.is_loose(file)
                    || self.helmfiles.contains(*file))
        };
        let mixed: BTreeSet<&str> =
            self.files.iter().filter(is_other).flat_map(|file| path::ancestors(file)).collect();
        let is_whole = |folder: &&str| {
            !mixed.contains(folder) && paths.iter().any(|path| path::under(path, folder).is_some())
        };
        let sources: BTreeSet<&str> = rest
            .iter()
            .map(|file| path::ancestors(file).take_while(is_whole).last().unwrap_or(file))
            .collect();
        let name = match (sources.first(), paths) {
            (Some(only), _) if sources.len() == 1 => only,
            (_, [path]) => path.as_str(),
            _ => "",
        };
        let sources =
            sources.iter().map(|source| (SourceSpec::Files((*source).into()), (*source).to_owned()));
        Some(Candidate::new("", Vec::new(), vec![environment(reader, name, sources)], []))
    }

    /// Every path that a kustomization's text names.
    pub(super) fn named_by_kustomizations(&self) -> BTreeSet<String> {
        self.kustomizations.values().flat_map(Kustomization::named).collect()
    }
}
