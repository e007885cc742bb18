//! What one step of following may use, and what it gives.

use std::collections::BTreeSet;
use std::sync::Arc;

use plimsoll_base::{Error, Feed, Place, Unread};
use serde_json::Value;

use super::objects::{Applied, Cluster, Key, Object, Objects};
use super::reader::Reader;
use crate::build::{Chart, Release, Switches, fetch, kustomize};
use crate::builds::{Output, OutputKind, Overlay};
use crate::feed::{Names, is_variant};
use crate::kustomization::Kustomization;
use crate::problem::Problem;
use crate::project::EnvironmentSpec;
use crate::secrets::Secrets;
use crate::tree::View;
use crate::values::{self, Layer, LayerSource, ObjectField};
use crate::{documents, path};

/// The following of one source or object.
pub(super) struct Step<'a> {
    pub reader: &'a Reader,
    pub environment: &'a EnvironmentSpec,
    pub objects: &'a Objects,
    pub taken: Taken,
}

#[derive(Default)]
pub(super) struct Taken {
    pub id: String,
    pub label: String,
    pub place: Place,
    pub parent: Option<String>,
    pub chain: Vec<String>,
    pub cluster: Cluster,
    pub outputs: Vec<Output>,
    /// Each with the id of the output that it is missing from.
    pub gaps: Vec<(String, Unread)>,
    /// The files and folders that it deploys, or would if it built.
    pub reached: Vec<String>,
    /// What it looked for and did not find, with the namespace.
    pub missed: Vec<(Key, String)>,
    /// The APIs that its chart asked for, and that the cluster was not yet seen to serve.
    pub missed_apis: Vec<String>,
    /// Those that its outputs show the cluster to serve.
    pub apis: BTreeSet<String>,
    pub applied: Applied,
    /// A revision that it asks for.
    pub pin: Option<String>,
    pub secrets: Secrets,
    /// The object that is followed, and those that it refers to.
    pub objects: Vec<Object>,
    /// What is known to feed the output that is being made. Its paths are those of the tree.
    pub feed: Feed,
    /// The source that it last asked for is surely another repository.
    pub is_elsewhere: bool,
}

impl<'a> Step<'a> {
    pub(super) fn find(
        &mut self,
        from: &Object,
        kind: &str,
        namespace: &str,
        name: &str,
    ) -> Option<&'a Object> {
        let key = (from.holder.cluster.clone(), kind.to_owned(), name.to_owned());
        let found = self.objects.find(&key, namespace);
        match found {
            Some(found) => self.taken.objects.push(found.clone()),
            None => self.taken.missed.push((key, namespace.into())),
        }
        found
    }

    /// Notes that no object of a kind holds `text` yet. A later wave may bring one.
    pub(super) fn miss(&mut self, from: &Object, kind: &str, text: &str) {
        self.taken.missed.push(((from.holder.cluster.clone(), kind.into(), String::new()), text.into()));
    }

    /// With a `revision`, it is a Git source, which is fetched unless it is at hand.
    pub(super) fn repository(&mut self, address: &str, revision: Option<&str>) -> Result<View, Problem> {
        self.taken.is_elsewhere = Names::new(&self.reader.tree).is_elsewhere(address);
        match (self.reader.repository(address), revision) {
            (Err(Problem::Unread(_)), Some(revision)) if fetch::is_fetchable(address) => {
                self.reader.fetched_source(address, revision)
            }
            (at_hand, _) => at_hand.inspect(|_| self.pin(revision.unwrap_or_default())),
        }
    }

    /// For a path in a source that was not found, which may well be this repository under another address.
    pub(super) fn may_reach(&mut self, given: &str) {
        let given = path::join("", given);
        if !self.taken.is_elsewhere && !given.is_empty() && !path::is_outside(&given) {
            self.taken.feed.roots.push(given);
        }
    }

    /// For an object that is not followed, or not wholly: it is fed by whatever it names.
    pub(super) fn reach_named(&mut self, object: &Object) {
        let named = Names::new(&self.reader.tree).in_text("", &object.content());
        self.taken.feed.roots.extend(named);
    }

    /// Takes what is known to feed the output that is being made.
    pub(super) fn feed(&mut self) -> Feed {
        let mut feed = std::mem::take(&mut self.taken.feed);
        for path in feed.roots.iter_mut().chain(&mut feed.files) {
            *path = self.reader.tree.shown(path);
        }
        feed.objects.extend(self.taken.objects.iter().map(Object::content));
        feed
    }

    pub(super) fn field(&self, object: &Object, keys: &[&str]) -> ObjectField {
        object.field(self.reader.place(object), keys)
    }

    /// The whole output is missing.
    pub(super) fn gap(&mut self, problem: Problem) {
        let feed = self.feed();
        self.part_gap(self.taken.label.clone(), problem, feed);
    }

    pub(super) fn part_gap(&mut self, what: String, problem: Problem, feed: Feed) {
        self.add_gap(problem.at(self.taken.place.clone(), what).fed_by(feed));
    }

    /// A file is missing from an output.
    pub(super) fn file_gap(&mut self, file: &str, problem: Problem) {
        let shown = self.reader.tree.shown(file);
        self.part_gap(shown.clone(), problem, Feed { roots: vec![shown], ..Feed::default() });
    }

    pub(super) fn add_gap(&mut self, gap: Unread) {
        self.taken.gaps.push((self.taken.id.clone(), gap));
    }

    /// Records that a folder is deployed. False if the user excludes it.
    pub(super) fn reach(&mut self, view: &View, folder: &str) -> bool {
        let real = view.real(folder);
        let is_wanted = !self.reader.exclude.covers(&real, !view.is_file(folder));
        self.taken.feed.roots.push(real.clone());
        self.taken.reached.push(real);
        is_wanted
    }

    /// Notes a revision that is not the one at hand.
    fn pin(&mut self, revision: &str) {
        let name = revision.trim_start_matches("refs/heads/");
        if !["", "HEAD", "main", "master"].contains(&name) && self.reader.tree.branch() != Some(name) {
            self.taken.pin = Some(revision.into());
        }
    }

    /// A path that is missing here may well be in the revision that is asked for.
    pub(super) fn missing(&self, view: &View, path: &str) -> Problem {
        let error = view.missing(path);
        let Some(pin) = &self.taken.pin else { return error.into() };
        let reason = format!("it is deployed from the revision `{pin}`, and in this one {}", error.message);
        Problem::unread(reason, "run Plimsoll on a checkout of that revision")
    }

    pub(super) fn emit(&mut self, text: Arc<str>, files: Vec<String>, made: OutputKind) {
        let text = self.taken.secrets.hidden_as_sizes(text);
        self.taken.outputs.push(self.output(text, files, made));
        self.taken.feed = Feed::default();
    }

    fn output(&self, text: Arc<str>, files: Vec<String>, made: OutputKind) -> Output {
        let Taken { id, label, place, parent, .. } = &self.taken;
        let (id, label, place, parent) = (id.clone(), label.clone(), place.clone(), parent.clone());
        Output { id, label, text, place, files, parent, made, is_followed: !self.environment.is_shallow }
    }

    pub(super) fn emit_file(
        &mut self,
        file: &str,
        namespace: Option<&str>,
        is_from_folder: bool,
    ) -> Result<(), Problem> {
        let tree = &self.reader.tree;
        self.taken.reached.push(file.into());
        let written = tree.text(file)?;
        let text = documents::with_namespace(Arc::clone(&written), namespace);
        let made = OutputKind::File {
            path: file.into(),
            is_as_written: Arc::ptr_eq(&text, &written),
            is_from_folder,
        };
        let output = self.output(text, vec![file.into()], made);
        let owner = if output.parent.is_some() { &output.id } else { "file" };
        self.taken.outputs.push(Output { id: format!("{owner} {file}"), label: tree.shown(file), ..output });
        Ok(())
    }

    /// Builds a folder with `kustomization` in place of its own.
    pub(super) fn kustomize(
        &mut self,
        view: &View,
        folder: &str,
        kustomization: &Value,
    ) -> Result<(kustomize::Built, Overlay), Problem> {
        let mut built = kustomize::Built::default();
        let result = kustomize::build(
            &self.reader.builder,
            (&self.reader.charts, &|base| self.reader.remote_base(base)),
            view,
            folder,
            kustomization,
            self.kube_version().as_deref(),
            &mut built,
        );
        self.taken.reached.extend(built.files.iter().cloned());
        // A deployer may have added components, or made the kustomization itself.
        let own =
            Kustomization { file: path::join(folder, Kustomization::NAMES[0]), data: kustomization.clone() };
        self.taken.feed.roots.extend(own.includes().iter().map(|it| view.real(it)));
        result?;
        for mut gap in built.gaps.drain(..) {
            gap.feed.objects.extend(self.taken.objects.iter().map(Object::content));
            self.add_gap(gap);
        }
        let overlay = Overlay {
            folder: view.real(folder),
            kustomization: view.kustomization_in(folder).map(|file| view.real(&file)),
            kustomizations: std::mem::take(&mut built.kustomizations),
            ..Overlay::default()
        };
        Ok((built, overlay))
    }

    pub(super) fn values_file(&mut self, view: &View, file: &str) -> Result<Layer, Error> {
        self.taken.reached.push(view.real(file));
        self.taken.feed.roots.push(view.real(file));
        Ok(Layer { source: LayerSource::File(view.real(file)), values: view.values(file)? })
    }

    /// The Project's, or else the live server's.
    pub(super) fn kube_version(&self) -> Option<String> {
        let of_server = || self.reader.builder.settings().kube_version.map(|version| format!("{version}.0"));
        self.environment.kube_version.clone().or_else(of_server)
    }

    /// The values are read even without a chart, as they feed the release all the same.
    pub(super) fn release(
        &mut self,
        name: String,
        namespace: Option<String>,
        chart: Result<Arc<Chart>, Problem>,
        layers: Result<Vec<Layer>, Problem>,
    ) -> Result<Release, Problem> {
        if let Ok(layers) = &layers {
            let open = layers.iter().filter(|layer| !layer.is_secret());
            let mut values = values::merged(&open.cloned().collect::<Vec<_>>());
            values::retain(&mut values, &|text| self.taken.secrets.hidden_in(text) == text);
            self.taken.feed.values = Some(values.to_string());
        }
        let (chart, layers) = (chart?, layers?);
        let switches = Switches {
            kube_version: self.kube_version(),
            api_versions: self.environment.api_versions.clone(),
            secrets: self.taken.secrets.clone(),
            ..Switches::default()
        };
        Ok(Release { name, namespace, chart, layers, switches, ..Release::default() })
    }

    pub(super) fn install(&mut self, mut release: Release) -> Result<(), Problem> {
        let given: Vec<&String> = release.layers.iter().filter_map(Layer::file).collect();
        // A release reads only its own values.
        let is_variant = |file: &&String| {
            let is_beside = release.chart.folder.as_deref() == Some(path::parent(file));
            is_beside && is_variant(file) && !release.chart.values_files.contains(file)
        };
        let own = release.chart.read.iter().filter(|file| !is_variant(file) && !given.contains(file));
        let files: Vec<String> = own.chain(given.iter().copied()).cloned().collect();
        self.taken.reached.extend(files.iter().cloned());
        self.taken.feed.files.extend(files.iter().cloned());
        let apis = release.chart.apis();
        for api in &apis.asked {
            if self.objects.serves(&self.taken.cluster, api) || apis.installed.contains(api) {
                release.switches.api_versions.push(api.clone());
            } else {
                self.taken.missed_apis.push(api.clone());
            }
        }
        self.taken.apis.extend(apis.installed.iter().cloned());
        let text = release.render_with_apis(&self.reader.builder)?;
        self.emit(text, files, OutputKind::Helm(Arc::new(release)));
        Ok(())
    }
}
