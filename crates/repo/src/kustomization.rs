//! What a kustomization file says. See kubernetes-sigs/kustomize, `api/types/kustomization.go`.

use std::collections::HashSet;

use plimsoll_base::Error;
use serde_json::Value;

use crate::tree::{Tree, View};
use crate::values::{self, items};
use crate::{path, url};

/// The built-in plugin behind `helmCharts`.
pub(crate) const HELM_GENERATOR: &str = "HelmChartInflationGenerator";

/// Where a kustomization, or a built-in plugin's configuration, names a file. Lists are passed through.
const FILE_KEYS: [&str; 23] = [
    "patchesStrategicMerge",
    "patches",
    "patches.path",
    "patchesJson6902.path",
    "replacements.path",
    "configurations",
    "crds",
    "openapi.path",
    "configMapGenerator.files",
    "configMapGenerator.envs",
    "configMapGenerator.env",
    "secretGenerator.files",
    "secretGenerator.envs",
    "secretGenerator.env",
    "helmCharts.valuesFile",
    "helmCharts.additionalValuesFiles",
    "helmChartInflationGenerator.values",
    "path",
    "paths",
    "files",
    "envs",
    "env",
    "targetFilePath",
];

#[derive(Clone, Debug, Default)]
pub struct Kustomization {
    pub file: String,
    pub data: Value,
}

impl Kustomization {
    pub const NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
    /// Lists of files and of folders with a kustomization.
    pub(crate) const INCLUDES: [&str; 3] = ["resources", "bases", "components"];
    /// Like those, but what they hold configures a plugin.
    pub(crate) const PLUGINS: [&str; 3] = ["generators", "transformers", "validators"];

    pub fn is_file(file: &str) -> bool {
        Self::NAMES.contains(&path::name(file))
    }

    /// The one that a folder has, if `is_file` finds any.
    pub fn file_in(folder: &str, is_file: impl Fn(&str) -> bool) -> Option<String> {
        Self::NAMES.iter().map(|name| path::join(folder, name)).find(|file| is_file(file))
    }

    pub(crate) fn parse(file: &str, text: &str) -> Option<Self> {
        Some(Self { file: file.into(), data: values::parse(text, file).ok()? })
    }

    /// Of a folder, or by its own path. `None` if there is none that parses.
    pub fn at(tree: &Tree, given: &str) -> Option<Self> {
        let own = Self::is_file(given).then(|| given.to_owned());
        let file = own.or_else(|| Self::file_in(given, |file| tree.is_file(file)))?;
        Self::parse(&file, &tree.read(&file).ok()?)
    }

    pub fn folder(&self) -> &str {
        path::parent(&self.file)
    }

    pub fn is_component(&self) -> bool {
        self.data["kind"] == "Component"
    }

    pub fn get(&self, key: &str) -> &Value {
        field(&self.data, key)
    }

    /// The paths in some of its lists. What is remote or inline is left out.
    pub fn paths(&self, keys: &[&str]) -> Vec<String> {
        let entries = keys.iter().flat_map(|key| texts_at(&self.data, key));
        let local = entries.map(|entry| entry.trim_start_matches("file://"));
        let local = local.filter(|entry| !entry.is_empty() && !is_inline(entry) && !url::is_remote(entry));
        local.map(|entry| path::join(self.folder(), entry)).collect()
    }

    /// The files and folders whose objects it takes in.
    pub(crate) fn includes(&self) -> Vec<String> {
        self.paths(&Self::INCLUDES)
    }

    /// The files that it lists as patches of objects.
    pub fn patch_files(&self) -> Vec<String> {
        self.paths(&["patchesStrategicMerge", "patches", "patches.path"])
    }

    /// Every file and folder that it names.
    pub(crate) fn named(&self) -> Vec<String> {
        let home = values::given(field(self.get("helmGlobals"), "chartHome")).unwrap_or("charts".into());
        let charts = items(self.get("helmCharts")).iter().flat_map(|chart| {
            let [name, version] = ["name", "version"].map(|key| values::text(field(chart, key)));
            let versioned = (!version.is_empty()).then(|| format!("{name}-{version}/{name}"));
            versioned.into_iter().chain([name]).map(|folder| path::join(&home, &folder))
        });
        let files = files_named_by(&self.data)
            .into_iter()
            .filter(|entry| !is_inline(entry))
            .map(str::to_owned)
            .chain(charts);
        let mut all = self.paths(&[Self::INCLUDES, Self::PLUGINS].concat());
        all.extend(files.map(|entry| path::join(self.folder(), &entry)));
        all
    }

    /// Every file that its build reads, itself included, with links followed.
    pub fn files(&self, tree: &Tree) -> HashSet<String> {
        let (mut open, mut files) = (self.named(), HashSet::from([tree.target(&self.file)]));
        while let Some(next) = open.pop() {
            let own = tree.is_folder(&next).then(|| Self::at(tree, &next)).flatten();
            if files.insert(tree.target(own.as_ref().map_or(&next, |own| &own.file))) {
                open.extend(own.iter().flat_map(Self::named));
            }
        }
        files
    }

    /// The name by which its own patches know an object of its build. They run before it renames anything.
    pub fn name_for_patches<'a>(&self, built: &'a str) -> &'a str {
        let [prefix, suffix] =
            ["namePrefix", "nameSuffix"].map(|key| self.get(key).as_str().unwrap_or_default());
        built.strip_prefix(prefix).and_then(|name| name.strip_suffix(suffix)).unwrap_or(built)
    }
}

impl View {
    pub(crate) fn kustomization_in(&self, folder: &str) -> Option<String> {
        Kustomization::file_in(folder, |file| self.is_file(file))
    }

    /// A folder's, to be changed as Flux and Argo CD do.
    pub(crate) fn kustomization(&self, folder: &str) -> Result<Value, Error> {
        let Some(file) = self.kustomization_in(folder) else {
            if !self.is_folder(folder) && !self.is_file(folder) {
                return Err(self.missing(folder));
            }
            let message = format!("{} has no kustomization.yaml", self.shown(folder));
            return Err(Error::new(message, "name a folder that has one"));
        };
        self.values(&file)
    }
}

/// The files, URLs and inline texts in a kustomization or in a built-in plugin's configuration, as they are written.
pub(crate) fn files_named_by(settings: &Value) -> Vec<&str> {
    let entries = FILE_KEYS.into_iter().flat_map(|keys| {
        let own = texts_at(settings, keys).into_iter().filter(|entry| !entry.is_empty());
        // A generator's file may be written `KEY=PATH`.
        own.map(|entry| entry.split_once('=').filter(|_| keys.ends_with("files")).map_or(entry, |(_, it)| it))
    });
    entries.collect()
}

fn texts_at<'v>(value: &'v Value, keys: &str) -> Vec<&'v str> {
    match value {
        Value::Array(_) => items(value).iter().flat_map(|item| texts_at(item, keys)).collect(),
        Value::String(text) if keys.is_empty() => vec![text],
        Value::Object(_) if !keys.is_empty() => {
            let (key, rest) = keys.split_once('.').unwrap_or((keys, ""));
            fields(value, key).flat_map(|inner| texts_at(inner, rest)).collect()
        }
        _ => Vec::new(),
    }
}

/// Go's JSON decoder matches keys in any letter case, and takes `ſ` for `s` and the Kelvin sign for `k`.
pub(crate) fn is_same_key(a: &str, b: &str) -> bool {
    let folded = |key| str::chars(key).flat_map(char::to_lowercase).flat_map(char::to_uppercase);
    folded(a).eq(folded(b))
}

/// With each spelling of the key.
pub(crate) fn fields<'v>(value: &'v Value, key: &str) -> impl Iterator<Item = &'v Value> {
    values::entries(value).filter(move |(name, _)| is_same_key(name, key)).map(|(_, value)| value)
}

pub(crate) fn field<'v>(value: &'v Value, key: &str) -> &'v Value {
    fields(value, key).next().unwrap_or(&Value::Null)
}

/// Whether an entry of a list is YAML, and no path.
pub fn is_inline(entry: &str) -> bool {
    entry.contains('\n') || entry.trim_start().starts_with('{')
}
