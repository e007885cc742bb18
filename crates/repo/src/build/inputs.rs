//! Gathers everything that a kustomization reads, for a build in a copy.

use std::collections::BTreeMap;
use std::sync::Arc;

use plimsoll_base::{Place, Unread};
use serde_json::Value;

use super::chart::Chart;
use super::charts::Charts;
use super::pull::RemoteChart;
use super::scratch::Files;
use super::untrusted;
use crate::digest::{Blob, Digest};
use crate::kustomization::{
    HELM_GENERATOR, Kustomization, field, fields, files_named_by, is_inline, is_same_key,
};
use crate::problem::Problem;
use crate::tree::View;
use crate::url::RemoteBase;
use crate::values::{self, items, text};
use crate::{documents, path, url};

const MAX_DEPTH: usize = 64;
/// How the names start of the files and folders that Plimsoll adds to a build.
pub(super) const ADDED: &str = ".plimsoll-";

#[derive(Default)]
pub(super) struct Inputs {
    pub files: Files,
    /// By the folder where kustomize looks for each.
    pub charts: Vec<(String, Arc<Chart>)>,
    /// What those charts are told.
    pub kube_version: Option<String>,
    /// Paths in the tree, the lowest layer first.
    pub read: Vec<String>,
    pub kustomizations: Vec<String>,
    /// What was left out, so that the rest can build.
    pub gaps: Vec<Unread>,
    /// Those of `read` that could change what was left out.
    pub shaping: Vec<String>,
    pub remote: Option<String>,
    pub has_plugins: bool,
    /// Whether a file is outside the folder of the kustomization that names it.
    pub is_unrestricted: bool,
}

/// The files of a remote base's repository. `None` leaves it to kustomize.
pub(crate) type Repositories<'a> = &'a dyn Fn(&RemoteBase) -> Option<Result<View, Problem>>;

pub(super) struct Walk<'a> {
    pub view: &'a View,
    pub charts: &'a Charts,
    pub repositories: Repositories<'a>,
    pub keeps_remote: bool,
    pub allows_exec: bool,
    pub inputs: Inputs,
    pub open: Vec<String>,
    /// With whether something is left out of each.
    pub done: BTreeMap<(String, Option<String>), bool>,
    /// How often the walk has met something that is left out.
    pub holes: usize,
}

fn list_mut<'v>(value: &'v mut Value, key: &str) -> Option<&'v mut Vec<Value>> {
    value.as_object_mut()?.iter_mut().find(|(name, _)| is_same_key(name, key))?.1.as_array_mut()
}

impl Walk<'_> {
    /// `changed` stands in for the folder's own kustomization. `plugins_of` is the folder whose plugins these
    /// files configure, if they do.
    pub(super) fn folder(
        &mut self,
        folder: &str,
        changed: Option<Value>,
        plugins_of: Option<&str>,
    ) -> Result<(), Problem> {
        if self.open.iter().any(|open| open == folder) || self.open.len() > MAX_DEPTH {
            let chain: Vec<_> =
                self.open.iter().map(String::as_str).chain([folder]).map(|at| self.view.shown(at)).collect();
            let message = format!("kustomizations include each other: {}", chain.join(" → "));
            return Err(Problem::failed(message, "remove one of them from `resources`"));
        }
        let (visit, holes) = ((folder.to_owned(), plugins_of.map(str::to_owned)), self.holes);
        if let Some(has_holes) = self.done.get(&visit) {
            self.holes += usize::from(*has_holes);
            return Ok(());
        }
        let own = self.view.kustomization_in(folder);
        let written = self.view.kustomization(folder);
        let written = if own.is_none() && changed.is_some() { Value::Null } else { written? };
        let file = own.clone().unwrap_or_else(|| path::join(folder, "kustomization.yaml"));
        let mut kustomization = changed.unwrap_or(written);
        untrusted::check_kustomization(&mut kustomization)
            .map_err(|problem| problem.map_message(|why| format!("{}: {why}", self.view.shown(&file))))?;
        if plugins_of.is_some() && !self.allows_exec && untrusted::rewrites(&kustomization) {
            return Err(Problem::needs_exec("plugins whose configuration is itself patched"));
        }
        self.open.push(folder.into());
        for key in Kustomization::INCLUDES.into_iter().chain(Kustomization::PLUGINS) {
            let Some(list) = list_mut(&mut kustomization, key) else { continue };
            let plugins_of = if Kustomization::PLUGINS.contains(&key) { Some(folder) } else { plugins_of };
            for entry in std::mem::take(list) {
                let entry = self.unlinked(folder, text(&entry));
                let (holes, shaping) = (self.holes, self.inputs.shaping.len());
                if !entry.is_empty() {
                    list.extend(self.include(&file, &entry, plugins_of)?.map(Value::from));
                }
                // A resource that is whole changes none of its neighbours.
                if self.holes == holes && plugins_of.is_none() && key != "components" {
                    self.inputs.shaping.truncate(shaping);
                }
            }
        }
        self.helm_charts(&file, &mut kustomization)?;
        self.named_files(&file, folder, &kustomization)?;
        self.open.pop();
        self.done.insert(visit, self.holes > holes);
        if let Some(own) = &own {
            self.inputs.shaping.push(self.view.real(own));
            self.inputs.read.push(self.view.real(own));
            self.inputs.kustomizations.push(self.view.real(own));
        }
        // Kustomize gets what was checked, and not a text that it might read in another way.
        self.inputs.files.insert(file, Blob::new(with_header(kustomization).to_string()));
        Ok(())
    }

    /// The scratch copy has no links, and `..` in a linked folder starts from where that really is.
    fn unlinked(&self, folder: &str, entry: String) -> String {
        match path::join_inside(folder, &entry) {
            Ok(target) if self.view.is_folder(&target) && self.view.resolved(&target) != target => {
                path::relative(folder, &self.view.resolved(&target))
            }
            _ => entry,
        }
    }

    fn place(&self, file: &str, entry: &str) -> Place {
        let text = self.view.blob(file).map(|blob| blob.text().into_owned()).unwrap_or_default();
        self.view.tree.place(&self.view.real(file), values::line_at(&text, text.find(entry).unwrap_or(0)))
    }

    fn leave_out(&mut self, file: &str, entry: &str, what: String, problem: Problem) {
        self.holes += 1;
        self.inputs.gaps.push(problem.at(self.place(file, entry), what));
    }

    /// What stands for the entry in its list, unless it is left out.
    fn include(
        &mut self,
        file: &str,
        entry: &str,
        plugins_of: Option<&str>,
    ) -> Result<Option<String>, Problem> {
        let folder = path::parent(file);
        // Kustomize also tries a URL or an inline text as a path.
        let target = path::join_inside(folder, entry.trim_start_matches("file://"))?;
        if let Some(root) = plugins_of.filter(|_| is_inline(entry)) {
            return self.plugins(file, entry, root, entry);
        }
        if url::is_remote(entry) && !entry.starts_with("file://") {
            untrusted::check_remote(entry)?;
            let base = RemoteBase::parse(entry).filter(|_| plugins_of.is_none());
            let problem = match base.and_then(|base| self.remote_base(&base)) {
                Some(Ok(home)) => return Ok(Some(path::relative(folder, &home))),
                Some(Err(problem)) => problem,
                None if self.keeps_remote => {
                    self.inputs.remote = Some(entry.into());
                    return Ok(Some(entry.into()));
                }
                None => offline(),
            };
            self.leave_out(file, entry, format!("the remote resource {entry}"), problem);
            return Ok(None);
        }
        if self.view.is_folder(&target) {
            self.folder(&target, None, plugins_of)?;
            return Ok(Some(entry.into()));
        }
        let blob = self.file(file, folder, entry)?;
        plugins_of.map_or(Ok(Some(entry.into())), |root| self.plugins(file, entry, root, &blob.text()))
    }

    /// Gathers it as any base, into a folder of its own, and gives its path there. `None` leaves it to kustomize.
    fn remote_base(&mut self, base: &RemoteBase) -> Option<Result<String, Problem>> {
        let view = match (self.repositories)(base)? {
            Ok(view) => view,
            Err(problem) => return Some(Err(problem)),
        };
        let (inputs, done, open) =
            (Inputs::default(), BTreeMap::new(), self.open.iter().map(|it| format!("/{it}")));
        let mut walk = Walk { view: &view, inputs, open: open.collect(), done, holes: 0, ..*self };
        let folder = view.resolved(&path::join_inside("", &base.folder).ok()?);
        let walked = walk.folder(&folder, None, None);
        // Only kustomize fetches submodules, and the files that a plugin reads.
        if walk.inputs.has_plugins || walked.is_err() && view.is_file(".gitmodules") {
            return None;
        }
        let home = format!("{ADDED}{}", &Digest::of_parts([&base.address, &base.revision]).hex()[..12]);
        let (theirs, ours) = (walk.inputs, &mut self.inputs);
        ours.read.extend(theirs.read);
        if let Err(problem) = walked {
            return Some(Err(problem));
        }
        ours.files.extend(theirs.files.into_iter().map(|(file, blob)| (path::join(&home, &file), blob)));
        ours.charts.extend(theirs.charts.into_iter().map(|(at, chart)| (path::join(&home, &at), chart)));
        ours.gaps.extend(theirs.gaps);
        ours.remote = ours.remote.take().or(theirs.remote);
        ours.is_unrestricted |= theirs.is_unrestricted;
        self.holes += walk.holes;
        Some(Ok(path::join(&home, &folder)))
    }

    /// What stands for an entry whose text configures plugins, if they may run.
    fn plugins(
        &mut self,
        file: &str,
        entry: &str,
        root: &str,
        text: &str,
    ) -> Result<Option<String>, Problem> {
        let mut configurations = Vec::new();
        documents::each_object(text, |_, object, _| configurations.push(object.to_json()));
        let (mut checked, mut has_charts) = (String::new(), false);
        for mut configuration in configurations {
            let kind = values::text(&configuration["kind"]);
            if configuration["apiVersion"] == "builtin" && kind == HELM_GENERATOR {
                has_charts = true;
                untrusted::check_generator(&mut configuration)?;
                let home = values::given(field(&configuration, "chartHome"));
                if !self.chart(file, root, home.as_deref(), &configuration)? {
                    continue;
                }
                self.named_files(file, root, &serde_json::json!({"helmCharts": [configuration]}))?;
            } else if configuration["apiVersion"] == "builtin" {
                self.named_files(file, root, &configuration)?;
            } else if kind.eq_ignore_ascii_case("ksops") {
                // It only decrypts Secrets.
                return Ok(None);
            } else if self.allows_exec {
                self.inputs.has_plugins = true;
            } else {
                let what = format!("the kustomize plugin {kind}");
                self.leave_out(file, entry, what, Problem::needs_exec("a program"));
                return Ok(None);
            }
            checked.push_str(&format!("---\n{configuration}\n"));
        }
        if !has_charts || checked.is_empty() {
            return Ok((!has_charts).then(|| entry.into()));
        }
        // Kustomize gets what was checked, and not a text that it might read in another way.
        let name = format!("{ADDED}{}.yaml", &Digest::of(checked.as_bytes()).hex()[..12]);
        self.inputs.files.insert(path::join(path::parent(file), &name), Blob::new(checked));
        Ok(Some(name))
    }

    fn file(&mut self, named_in: &str, folder: &str, entry: &str) -> Result<Blob, Problem> {
        let target = path::join_inside(folder, entry)?;
        if !self.view.is_file(&target) && !self.view.is_folder(&target) {
            let message = format!("{} names `{entry}`, which does not exist", self.place(named_in, entry));
            return Err(Problem::failed(message, "correct the path, or remove the entry"));
        }
        let blob = self.view.blob(&target)?;
        self.inputs.is_unrestricted |= path::under(folder, &target).is_none();
        self.inputs.read.push(self.view.real(&target));
        self.inputs.shaping.push(self.view.real(&target));
        self.inputs.files.entry(target).or_insert_with(|| blob.clone());
        Ok(blob)
    }

    fn named_files(&mut self, file: &str, folder: &str, settings: &Value) -> Result<(), Problem> {
        for entry in files_named_by(settings) {
            // Kustomize also tries a URL or an inline text as a path.
            let target = path::join_inside(folder, entry)?;
            if is_inline(entry) {
                continue;
            }
            if !entry.contains("://") {
                // A values file may be one of a remote chart's own.
                let is_in_chart =
                    self.inputs.charts.iter().any(|(home, _)| path::under(home, &target).is_some());
                if !is_in_chart || self.view.is_file(&target) {
                    self.file(file, folder, entry)?;
                }
            } else if self.keeps_remote {
                self.inputs.remote = Some(entry.into());
            } else {
                return Err(offline().map_message(|_| format!("it needs {entry}, and the run is offline")));
            }
        }
        Ok(())
    }

    fn helm_charts(&mut self, file: &str, kustomization: &mut Value) -> Result<(), Problem> {
        if !items(field(kustomization, "helmChartInflationGenerator")).is_empty() {
            let help = "convert it to `helmCharts` with `kustomize edit fix`";
            return Err(Problem::unread("it uses `helmChartInflationGenerator`", help));
        }
        let home = values::given(field(field(kustomization, "helmGlobals"), "chartHome"));
        let Some(list) = list_mut(kustomization, "helmCharts") else { return Ok(()) };
        for entry in std::mem::take(list) {
            if self.chart(file, path::parent(file), home.as_deref(), &entry)? {
                list.push(entry);
            }
        }
        Ok(())
    }

    /// Puts a chart where the kustomization in `root` looks first, so that kustomize downloads none by itself.
    /// False if it is left out.
    fn chart(&mut self, file: &str, root: &str, home: Option<&str>, entry: &Value) -> Result<bool, Problem> {
        let [name, repo, version] = ["name", "repo", "version"].map(|key| text(field(entry, key)));
        let is_versioned = !repo.is_empty() && !version.is_empty();
        let folder = path::join_inside(
            &path::join_inside(root, home.unwrap_or("charts"))?,
            &if is_versioned { format!("{name}-{version}/{name}") } else { name.clone() },
        )?;
        let found = if repo.is_empty() || self.view.is_file(&path::join(&folder, "Chart.yaml")) {
            self.charts.local(self.view, &folder)
        } else {
            self.charts.remote(&RemoteChart::new(&repo, &name, &version))
        };
        match &found {
            Ok(chart) => {
                self.inputs.is_unrestricted |= path::under(root, &folder).is_none();
                self.inputs.read.extend(chart.read.iter().cloned());
                self.inputs.charts.push((folder, Arc::clone(chart)));
            }
            Err(problem) => {
                // Its values feed it all the same.
                let settings = serde_json::json!({"helmCharts": [entry]});
                let values = files_named_by(&settings).into_iter().map(|it| path::join(root, it));
                self.inputs.shaping.extend(values.map(|it| self.view.real(&it)));
                self.leave_out(file, &format!("name: {name}"), format!("the chart {name}"), problem.clone());
            }
        }
        Ok(found.is_ok())
    }
}

fn offline() -> Problem {
    Problem::unread(
        "it is remote, and not in the cache",
        "run once without --offline, or copy it into the repository",
    )
}

/// Kustomize refuses a kustomization that is empty, which one may be after its remote parts are left out.
fn with_header(mut kustomization: Value) -> Value {
    if fields(&kustomization, "resources").next().is_none()
        && let Some(entries) = kustomization.as_object_mut()
    {
        entries.insert("resources".into(), Value::Array(Vec::new()));
    }
    kustomization
}
