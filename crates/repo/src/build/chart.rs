//! A chart with all its dependencies, in memory.

use std::collections::BTreeSet;
use std::io::Read;
use std::sync::OnceLock;

use plimsoll_base::Error;
use serde_json::Value;

use super::apis;
use super::schema::{Schemas, is_self_contained, surely_accepts};
use super::scratch::{Files, digest_of};
use crate::digest::{Blob, Digest};
use crate::{documents, path, values};

/// Helm's own bound on an unpacked chart.
const MAX_UNPACKED_MIB: u64 = 100;
const MAX_NESTING: usize = 8;
/// The name, among a chart's files, of an archive that holds the rest of its folder.
const ARCHIVE: &str = ".tgz";

#[derive(Clone, Debug, Default)]
pub struct Chart {
    pub name: String,
    /// Its folder in the tree. `None` for a remote chart or an archive.
    pub folder: Option<String>,
    /// The Project's `charts` put it in place of a remote one, so editing it changes no cluster.
    pub is_local_copy: bool,
    /// The files in the tree that hold its defaults, the lowest first. Subcharts' are not listed.
    pub values_files: Vec<String>,
    /// Every file of the tree that is part of it.
    pub(crate) read: Vec<String>,
    pub(super) files: Files,
    narrowed: OnceLock<(Digest, Files)>,
    apis: OnceLock<Apis>,
    /// Set once helm has built it with its schema.
    pub(super) has_passed: OnceLock<()>,
    schema_and_defaults: OnceLock<Option<(Value, Value)>>,
}

/// Each is `GROUP/VERSION` or `GROUP/VERSION/KIND`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Apis {
    /// Those that its templates look for in the cluster.
    pub asked: BTreeSet<String>,
    /// Those of its `crds` folders, which `helm template` does not print.
    pub installed: BTreeSet<String>,
}

fn is_archive(file: &str) -> bool {
    let is_subchart = path::name(path::parent(file)) == "charts" && path::has_extension(file, &["tgz"]);
    is_subchart || path::name(file) == ARCHIVE
}

/// Whether helm reads it without being asked to by `.Files`.
pub(super) fn is_core(file: &str) -> bool {
    let names =
        ["Chart.yaml", "values.yaml", "values.schema.json", "requirements.yaml", ".helmignore", ARCHIVE];
    names.contains(&file) || ["templates/", "crds/", "charts/"].iter().any(|folder| file.starts_with(folder))
}

impl Chart {
    pub(super) fn of_files(name: &str, files: Files) -> Self {
        Self { name: name.into(), files, ..Self::default() }
    }

    pub(super) fn of_archive(name: &str, archive: Blob) -> Self {
        Self::of_files(name, [(ARCHIVE.to_owned(), archive)].into())
    }

    /// With other defaults, as Flux's `valuesFiles` give it.
    pub(crate) fn with_defaults(&self, defaults: &Value, from: Vec<String>) -> Self {
        let mut chart =
            Self { narrowed: OnceLock::new(), schema_and_defaults: OnceLock::new(), ..self.clone() };
        chart.files.insert("values.yaml".into(), Blob::new(defaults.to_string()));
        chart.read.extend(from.iter().cloned());
        chart.values_files = from;
        chart
    }

    /// The files that a build with these values can depend on. Leaving out the rest means that a change to
    /// `values-prod.yaml` does not build every other release of the chart again.
    pub(super) fn inputs(&self, values: &str) -> (Digest, &Files) {
        if values.contains(".Files") {
            return (digest_of(&self.files), &self.files);
        }
        let (digest, files) = self.narrowed.get_or_init(|| {
            let mut files = self.files.clone();
            if !files.keys().all(|file| is_core(file)) && !self.reads_files() {
                files.retain(|file, _| is_core(file));
            }
            (digest_of(&files), files)
        });
        (*digest, files)
    }

    /// Whether a template or a default says `Files`. The path may come from any value, so it may read every file.
    pub(crate) fn reads_files(&self) -> bool {
        let mut core = self.files.clone();
        core.retain(|file, _| is_core(file));
        let is_template = |file: &str| {
            path::name(file) == "values.yaml" || file.split('/').any(|folder| folder == "templates")
        };
        // In a comment, "Files" is only a word.
        let asks = |blob: &Blob| [".Files", "\"Files\""].iter().any(|sign| blob.text().contains(sign));
        unpacked(&core).map_or(true, |files| files.iter().any(|(file, blob)| is_template(file) && asks(blob)))
    }

    pub(crate) fn apis(&self) -> &Apis {
        self.apis.get_or_init(|| {
            let mut found = Apis::default();
            for (file, blob) in unpacked(&self.files).unwrap_or_default() {
                let (text, is_in) = (blob.text(), |name| file.split('/').any(|folder| folder == name));
                if is_in("templates") {
                    let questions = text
                        .lines()
                        .filter(|line| line.contains("APIVersions") || line.contains("apiVersions"));
                    found.asked.extend(questions.flat_map(apis::named_in).map(str::to_owned));
                } else if is_in("crds") && path::is_manifest(&file) {
                    documents::each_object(&apis::without_schemas(&text), |_, crd, _| {
                        apis::shown_by(crd, &mut found.installed)
                    });
                }
            }
            found
        })
    }

    /// One of its files, also from inside an archive.
    pub(crate) fn file(&self, name: &str) -> Option<Blob> {
        self.files.get(name).cloned().or_else(|| unpacked(&self.files).ok()?.remove(name))
    }

    /// Its default values, with each subchart's under the key that it has in them.
    pub fn defaults(&self) -> Value {
        unpacked(&self.files).map_or_else(|_| values::empty(), |files| defaults(&files, ""))
    }

    /// Whether the cluster gets it from this repository, so that an edit to it counts.
    pub fn is_own(&self) -> bool {
        !self.is_local_copy && self.folder.as_deref().is_some_and(|folder| !path::is_outside(folder))
    }

    /// The text of each template, with the keys that lead to its chart's values: none, or a subchart's.
    pub fn templates(&self) -> Vec<(Vec<String>, String)> {
        let files = unpacked(&self.files).unwrap_or_default();
        let (mut open, mut templates) = (vec![(Vec::new(), "")], Vec::new());
        while let Some((keys, folder)) = open.pop() {
            let home = path::join(folder, "templates");
            let own = files.iter().filter(|(file, _)| path::under(&home, file).is_some());
            templates.extend(own.map(|(_, blob)| (keys.clone(), blob.text().into_owned())));
            for (key, subchart) in subcharts(&files, folder) {
                open.push((keys.iter().cloned().chain(key).collect(), subchart));
            }
        }
        templates
    }

    /// Whether helm need not check these values. With subcharts it must, as it adds values of theirs.
    pub(super) fn surely_takes(&self, given: &Value) -> bool {
        let read = || {
            let files = unpacked(&self.files).ok().filter(|files| subchart_folders(files, "").is_empty())?;
            Some((self.schema()?, defaults(&files, "")))
        };
        let known = self.has_passed.get().and_then(|()| self.schema_and_defaults.get_or_init(read).as_ref());
        known.is_some_and(|(schema, defaults)| {
            let mut all = defaults.clone();
            values::merge(&mut all, given);
            surely_accepts(schema, &all)
        })
    }

    /// Its `values.schema.json`.
    pub fn schema(&self) -> Option<Value> {
        serde_json::from_slice(&self.file("values.schema.json")?.bytes).ok()
    }
}

pub(super) fn parsed(files: &Files, folder: &str, name: &str) -> Value {
    let blob = files.get(&path::join(folder, name));
    blob.and_then(|blob| values::parse(&blob.text(), name).ok()).unwrap_or_else(values::empty)
}

pub(super) fn subchart_folders<'f>(files: &'f Files, folder: &str) -> Vec<&'f str> {
    let home = path::join(folder, "charts");
    let folders = files.keys().filter_map(|file| file.strip_suffix("/Chart.yaml"));
    folders.filter(|folder| path::parent(folder) == home).collect()
}

/// Each subchart's folder, once for each key that holds its values. A library has no key: it reads its user's.
fn subcharts<'f>(files: &'f Files, folder: &str) -> Vec<(Option<String>, &'f str)> {
    let declared = ["Chart.yaml", "requirements.yaml"].map(|name| parsed(files, folder, name));
    let mut found = Vec::new();
    for subchart in subchart_folders(files, folder) {
        let about = parsed(files, subchart, "Chart.yaml");
        let name = values::given(&about["name"]).filter(|_| about["type"] != "library");
        let dependencies = declared.iter().flat_map(|file| values::items(&file["dependencies"]));
        let uses = dependencies.filter(|dependency| name.is_some() && dependency["name"] == about["name"]);
        let keys: Vec<_> =
            uses.map(|dependency| values::given(&dependency["alias"]).or(name.clone())).collect();
        found.extend(if keys.is_empty() { vec![name] } else { keys }.into_iter().map(|key| (key, subchart)));
    }
    found
}

fn defaults(files: &Files, folder: &str) -> Value {
    let keyed = subcharts(files, folder)
        .into_iter()
        .filter_map(|(key, subchart)| Some((key?, defaults(files, subchart))));
    let mut all = Value::Object(keyed.collect());
    values::merge(&mut all, &parsed(files, folder, "values.yaml"));
    all
}

/// The files with each archive replaced by what it holds.
fn unpacked(files: &Files) -> Result<Files, Error> {
    let (mut files, mut budget) = (files.clone(), MAX_UNPACKED_MIB << 20);
    for _ in 0..MAX_NESTING {
        let archives: Vec<_> = files.extract_if(.., |file, _| is_archive(file)).collect();
        if archives.is_empty() {
            return Ok(files);
        }
        for (file, blob) in archives {
            unpack(&blob, file.trim_end_matches(ARCHIVE), &mut files, &mut budget).map_err(|error| {
                let message = format!("a chart's archive cannot be unpacked: {error}");
                Error::new(message, "package or download the chart again")
            })?;
        }
    }
    Err(Error::new(format!("charts nest deeper than {MAX_NESTING} levels"), "flatten the dependencies"))
}

fn unpack(archive: &Blob, folder: &str, files: &mut Files, budget: &mut u64) -> std::io::Result<()> {
    let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(&archive.bytes[..]));
    for entry in archive.entries()? {
        let mut entry = entry?;
        let too_large = || std::io::Error::other(format!("it holds more than {MAX_UNPACKED_MIB} MiB"));
        *budget = budget.checked_sub(entry.size().max(512)).ok_or_else(too_large)?;
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let Some((_, name)) = name.split_once('/').filter(|_| entry.header().entry_type().is_file()) else {
            continue;
        };
        let name = path::join_inside("", name)
            .map_err(|_| std::io::Error::other("a path in it leaves the chart"))?;
        // Packaging has applied it already, and helm would apply it again to a folder.
        if name != ".helmignore" {
            let mut bytes = Vec::new();
            entry.read_to_end(&mut bytes)?;
            files.entry(path::join(folder, &name)).or_insert_with(|| Blob::new(bytes));
        }
    }
    Ok(())
}

pub(super) fn may_hold_schema(file: &str) -> bool {
    path::name(file) == "values.schema.json" || is_archive(file)
}

/// The files to give helm. It opens any file or URL that a schema refers to, so such a schema is left out.
pub(super) fn for_helm(files: &Files, schemas: Schemas) -> Result<Files, Error> {
    let mut files = unpacked(files)?;
    files.retain(|file, blob| {
        !may_hold_schema(file)
            || (schemas == Schemas::Checked
                && serde_json::from_slice(&blob.bytes).is_ok_and(|schema| is_self_contained(&schema)))
    });
    Ok(files)
}
