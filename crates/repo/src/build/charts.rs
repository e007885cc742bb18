//! Finds a chart and its dependencies: in the tree, among the Project's local copies, or in a repository.

use std::collections::BTreeMap;
use std::sync::Arc;

use plimsoll_base::Error;
use serde_json::Value;

use super::builder::Builder;
use super::chart::{self, Chart};
use super::helmignore::HelmIgnore;
use super::pull::{Puller, RemoteChart};
use super::scratch::Files;
use crate::digest::Blob;
use crate::memo::Memo;
use crate::problem::Problem;
use crate::tree::{Listing, Tree, View};
use crate::{path, values};

const MAX_DEPTH: usize = 8;

pub(crate) struct Charts {
    tree: Tree,
    puller: Puller,
    /// From a chart's name to its path in the tree.
    pub local_copies: BTreeMap<String, String>,
    local: Memo<String, Result<Arc<Chart>, Problem>>,
    remote: Memo<RemoteChart, Result<Arc<Chart>, Problem>>,
}

impl Charts {
    pub(crate) fn new(tree: &Tree, builder: &Builder, local_copies: BTreeMap<String, String>) -> Self {
        let (local, remote) = Default::default();
        Self { tree: tree.clone(), puller: Puller::new(builder), local_copies, local, remote }
    }

    pub(crate) fn local(&self, view: &View, folder: &str) -> Result<Arc<Chart>, Problem> {
        self.local.get(view.real(folder), || self.load(view, folder, &[]).map(Arc::new))
    }

    pub(crate) fn remote(&self, chart: &RemoteChart) -> Result<Arc<Chart>, Problem> {
        self.remote.get(chart.clone(), || self.fetch(chart, &[]).map(Arc::new))
    }

    pub(crate) fn has_local_copy(&self, name: &str) -> bool {
        self.local_copies.contains_key(path::name(name))
    }

    fn fetch(&self, remote: &RemoteChart, users: &[String]) -> Result<Chart, Problem> {
        let name = path::name(&remote.name);
        // A wrapper often has the name of the chart that it wraps, and cannot stand for that one.
        let Some(folder) = self.local_copies.get(name).filter(|folder| !users.contains(folder)) else {
            return Ok(Chart::of_archive(name, self.puller.pull(remote)?));
        };
        // A chart in another checkout may have its `file://` dependencies anywhere in that checkout.
        let is_checkout =
            |above: &&str| path::is_outside(above) && self.tree.root().join(above).join(".git").exists();
        let outside = || path::ancestors(folder).find(is_checkout).unwrap_or(path::parent(folder));
        let root = if path::is_outside(folder) { outside() } else { "" };
        let (view, folder) = (View::of_folder(&self.tree, root), path::under(root, folder).unwrap_or(folder));
        let mut chart = self.load(&view, folder, users)?;
        chart.is_local_copy = true;
        Ok(chart)
    }

    /// `users` are the folders of the charts that lead to it, as paths in the tree.
    fn load(&self, view: &View, folder: &str, users: &[String]) -> Result<Chart, Problem> {
        if users.len() > MAX_DEPTH {
            return Err(Problem::failed(
                format!("the dependencies of {} form a cycle", view.shown(folder)),
                "remove one of them from its Chart.yaml",
            ));
        }
        if path::has_extension(folder, &["tgz"]) && view.is_file(folder) {
            let stem = path::name(folder).trim_end_matches(".tgz");
            let mut chart = Chart::of_archive(split_version(stem).0, view.blob(folder)?);
            chart.read.push(view.real(folder));
            return Ok(chart);
        }
        let about = view.values(&path::join(folder, "Chart.yaml"))?;
        let mut chart = Chart::of_files(about["name"].as_str().unwrap_or(path::name(folder)), Files::new());
        let ignore = view.blob(&path::join(folder, ".helmignore")).map(|blob| blob.text().into_owned());
        let ignore = HelmIgnore::parse(&ignore.unwrap_or_default());
        for file in view.list(folder, Listing::All) {
            let name = path::under(folder, &file).unwrap_or(&file);
            // Helm reads `.helmignore` even if that names itself.
            if name != ".helmignore" && ignore.covers(name, || view.is_folder(&file)) {
                continue;
            }
            // A link to nothing, such as an editor's lock or a licence of a chart that was copied, is no part of it.
            if view.is_file(&file)
                || view.is_folder(&file)
                || (chart::is_core(name) && !path::name(name).starts_with('.'))
            {
                chart.files.insert(name.into(), view.blob(&file)?);
                chart.read.push(view.real(&file));
            }
        }
        chart.folder = Some(view.real(folder));
        if chart.files.contains_key("values.yaml") {
            chart.values_files.push(view.real(&path::join(folder, "values.yaml")));
        }
        self.add_dependencies(&mut chart, view, folder, &[users, &[view.real(folder)]].concat())?;
        Ok(chart)
    }

    /// What `helm dependency build` would add.
    fn add_dependencies(
        &self,
        chart: &mut Chart,
        view: &View,
        folder: &str,
        users: &[String],
    ) -> Result<(), Problem> {
        let is_old = chart.files.contains_key("requirements.yaml");
        let (list, lock) =
            if is_old { ("requirements.yaml", "requirements.lock") } else { ("Chart.yaml", "Chart.lock") };
        let (mut declared, locked) =
            (chart::parsed(&chart.files, "", list), chart::parsed(&chart.files, "", lock));
        let subcharts = chart::subchart_folders(&chart.files, "");
        let unpacked: Vec<Value> =
            subcharts.iter().map(|at| chart::parsed(&chart.files, at, "Chart.yaml")["name"].take()).collect();
        let mut added = BTreeMap::new();
        let mut is_changed = false;
        for dependency in declared.get_mut("dependencies").and_then(Value::as_array_mut).into_iter().flatten()
        {
            let [name, repository, range] =
                ["name", "repository", "version"].map(|key| values::text(&dependency[key]));
            let pins = values::items(&locked["dependencies"]).iter().filter(|pin| pin["name"] == *name);
            let version = pins
                .map(|pin| values::text(&pin["version"]))
                .find(|pin| allows(&range, pin))
                .unwrap_or(range);
            let local = repository.strip_prefix("file://");
            if repository.is_empty()
                || unpacked.contains(&dependency["name"])
                || keeps_archive(chart, view, folder, &name, &version, local.is_some())
            {
                continue;
            }
            let found = match local {
                Some(relative) => self.load(view, &path::join_inside(folder, relative)?, users),
                None => self.fetch(&RemoteChart::new(&repository, &name, &version), users),
            }?;
            // Helm ignores an alias unless the version matches, and a local copy's may not.
            if found.is_local_copy && dependency["alias"].is_string() {
                dependency["version"] = ">=0.0.0-0".into();
                is_changed = true;
            }
            let distinct = if found.folder.is_some() { String::new() } else { version };
            added.insert((name, distinct), found);
        }
        for (index, found) in added.into_values().enumerate() {
            let home = format!("charts/{}-{index}", path::name(&found.name));
            chart.files.extend(found.files.into_iter().map(|(file, blob)| (format!("{home}/{file}"), blob)));
            chart.read.extend(found.read);
        }
        if is_changed {
            chart.files.insert(list.into(), Blob::new(declared.to_string()));
        }
        Ok(())
    }
}

/// Whether the chart holds a dependency's archive. One that Git ignores never reaches the deployer, so it is
/// dropped unless it is what the deployer would download.
fn keeps_archive(
    chart: &mut Chart,
    view: &View,
    folder: &str,
    name: &str,
    range: &str,
    is_local: bool,
) -> bool {
    let version_of = |file: &str| {
        let (found, version) = split_version(file.strip_prefix("charts/")?.strip_suffix(".tgz")?);
        (found == name).then(|| version.to_owned())
    };
    let is_committed =
        |file: &str| view.list(folder, Listing::NotIgnored).contains(&path::join(folder, file));
    chart.files.retain(|file, _| {
        version_of(file).is_none_or(|version| (!is_local && allows(range, &version)) || is_committed(file))
    });
    chart.files.keys().any(|file| version_of(file).is_some())
}

/// "redis-ha-1.2.3-rc1" is "redis-ha" and "1.2.3-rc1".
fn split_version(stem: &str) -> (&str, &str) {
    let mut splits = stem.match_indices('-').map(|(at, _)| (&stem[..at], &stem[at + 1..]));
    splits.find(|(_, version)| super::pull::is_exact(version)).unwrap_or((stem, ""))
}

/// Whether a version is in a range as Helm writes them, where a bare version is exact.
pub(super) fn allows(range: &str, version: &str) -> bool {
    let (range, version) = (range.trim().trim_start_matches('v'), version.trim_start_matches('v'));
    if range.is_empty() || super::pull::is_exact(range) {
        return range.is_empty() || range == version;
    }
    let Ok(version) = semver::Version::parse(version) else { return false };
    range.split("||").any(|choice| {
        let choice = choice.trim().replace(',', " ").replace(" <", ", <").replace(" >", ", >");
        let is_bare = choice.starts_with(|c: char| c.is_ascii_digit()) && !choice.contains(['x', 'X', '*']);
        let choice = if is_bare { format!("={choice}") } else { choice };
        semver::VersionReq::parse(&choice).is_ok_and(|range| range.matches(&version))
    })
}

impl Chart {
    /// A values file inside it.
    pub(crate) fn values_in(&self, name: &str) -> Result<Value, Error> {
        let blob = self.file(&path::join("", name));
        let blob = blob.ok_or_else(|| {
            Error::new(format!("the chart {} has no `{name}`", self.name), "check the path")
        })?;
        values::parse(&blob.text(), name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_versions_as_helm_does() {
        assert_eq!(split_version("redis-ha-1.2.3-rc1"), ("redis-ha", "1.2.3-rc1"));
        for range in ["1.2.3", "v1.2.3", "1.x.x", "~1.2.0", ">=1.0.0 <2.0.0", "1.2", "^0.1 || ^1", "*"] {
            assert!(allows(range, "1.2.3"), "{range}");
        }
        for range in ["1.2.2", "1.1", "2.x", "<1.2.3"] {
            assert!(!allows(range, "1.2.3"), "{range}");
        }
    }
}
