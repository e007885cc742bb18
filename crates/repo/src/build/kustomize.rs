//! `kustomize build`, or `kubectl kustomize` where only that is installed.

use std::collections::{BTreeMap, HashSet};
use std::env;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use plimsoll_base::{Error, Unread, UnreadKind};
use serde_json::{Value, json};

use super::builder::{Builder, Job, Keep};
use super::cache::Shelf;
use super::chart;
use super::charts::Charts;
use super::inputs::{ADDED, Inputs, Repositories, Walk};
use super::schema::Schemas;
use super::scratch::{Files, digest_of, stage, write};
use super::untrusted::HELM_FOR_OWN_CHARTS;
use crate::digest::{Blob, Digest};
use crate::kustomization::Kustomization;
use crate::problem::Problem;
use crate::secrets::Secrets;
use crate::tree::{Listing, View};
use crate::{documents, path, url, values};

pub(crate) fn append(kustomization: &mut Value, key: &str, more: impl IntoIterator<Item = Value>) {
    let list: Vec<Value> = values::items(&kustomization[key]).iter().cloned().chain(more).collect();
    if !list.is_empty() {
        kustomization[key] = list.into();
    }
}

/// Flux and Argo CD have the same two keys for these.
pub(crate) fn add_components(kustomization: &mut Value, spec: &Value, view: &View, folder: &str) {
    let is_there = |entry: &Value| view.is_folder(&path::join(folder, &values::text(entry)));
    let is_wanted = |entry: &&Value| spec["ignoreMissingComponents"] != true || is_there(entry);
    append(kustomization, "components", values::items(&spec["components"]).iter().filter(is_wanted).cloned());
}

#[derive(Default)]
pub(crate) struct Built {
    pub text: Arc<str>,
    /// Paths in the tree, the lowest layer first. They are known as far as they were read, even if it fails.
    pub files: Vec<String>,
    pub kustomizations: Vec<String>,
    pub gaps: Vec<Unread>,
}

/// Builds a folder, with `kustomization` in place of its own.
pub(crate) fn build(
    builder: &Builder,
    (charts, repositories): (&Charts, Repositories),
    view: &View,
    folder: &str,
    kustomization: &Value,
    kube_version: Option<&str>,
    built: &mut Built,
) -> Result<(), Problem> {
    let folder = &view.resolved(folder);
    let mut attempt = |keeps_remote| {
        let allows_exec = builder.settings().allow_exec;
        let (inputs, open, done) = (Inputs::default(), Vec::new(), BTreeMap::new());
        let mut walk =
            Walk { view, charts, repositories, keeps_remote, allows_exec, inputs, open, done, holes: 0 };
        let walked = walk.folder(folder, Some(kustomization.clone()), None);
        let mut inputs = walk.inputs;
        let mut seen = HashSet::new();
        built.files =
            std::mem::take(&mut inputs.read).into_iter().filter(|file| seen.insert(file.clone())).collect();
        built.kustomizations = std::mem::take(&mut inputs.kustomizations);
        walked?;
        if inputs.has_plugins {
            add_neighbours(view, &mut inputs)?;
        }
        inputs.kube_version = kube_version.map(str::to_owned);
        let text = run(builder, &inputs, folder, &view.shown(folder));
        if inputs.remote.is_some() && builder.settings().offline && text.is_err() {
            return Ok(false);
        }
        built.text = match (text, inputs.gaps.first()) {
            // A patch may be meant for the part that is missing.
            (Err(_), Some(gap)) => {
                let error = Error::new(format!("it needs {}, and {}", gap.what, gap.reason), &gap.help);
                let is_failed = gap.kind == UnreadKind::BuildFailed;
                return Err(if is_failed { error.into() } else { Problem::Unread(error) });
            }
            (text, _) => text?,
        };
        let files: Vec<String> = inputs.shaping.iter().map(|file| view.tree.shown(file)).collect();
        built.gaps = inputs.gaps;
        built.gaps.iter_mut().for_each(|gap| gap.feed.files.clone_from(&files));
        Ok(true)
    };
    // Offline, a build with remote parts may be in the cache. If it is not, the rest is built without them.
    if !attempt(true)? {
        attempt(false)?;
    }
    Ok(())
}

/// A plugin may read any file next to a kustomization.
fn add_neighbours(view: &View, inputs: &mut Inputs) -> Result<(), Error> {
    let files = inputs.files.keys().filter(|file| Kustomization::is_file(file));
    let neighbours: Vec<String> =
        files.flat_map(|file| view.list(path::parent(file), Listing::All)).collect();
    for file in neighbours {
        let blob = view.blob(&file)?;
        inputs.files.entry(file).or_insert(blob);
    }
    Ok(())
}

fn run(builder: &Builder, inputs: &Inputs, folder: &str, subject: &str) -> Result<Arc<str>, Problem> {
    let program = builder.program(&["kustomize", "kubectl"])?;
    let is_offline = builder.settings().offline;
    let name = if program.name == "kubectl" { "kubectl kustomize" } else { "kustomize build" };
    let mut flags: Vec<String> = name.split(' ').skip(1).map(str::to_owned).collect();
    let mut parts = vec![program.identity.clone(), digest_of(&inputs.files).hex()];
    flags.extend(inputs.is_unrestricted.then(|| "--load-restrictor=LoadRestrictionsNone".into()));
    if inputs.has_plugins {
        flags.extend(["--enable-alpha-plugins".into(), "--enable-exec".into()]);
    }
    let helm = (!inputs.charts.is_empty()).then(|| builder.program(&["helm"])).transpose()?;
    if let Some(helm) = &helm {
        parts.push(helm.identity.clone());
        flags.extend(inputs.kube_version.iter().map(|version| format!("--helm-kube-version={version}")));
        parts.extend(
            inputs.charts.iter().map(|(home, chart)| format!("{home} {}", digest_of(&chart.files).hex())),
        );
    }
    parts.push(folder.into());
    let keep = match inputs.remote {
        _ if inputs.has_plugins => Keep::ThisRun,
        Some(_) => Keep::Briefly,
        None => Keep::Always,
    };
    let key = Digest::of_parts(parts.iter().chain(&flags));
    let text = builder.remember(Shelf::Builds, key, keep, || {
        if inputs.remote.is_some() && is_offline {
            return Err(Problem::unread("it is remote, and not in the cache", "run once without --offline"));
        }
        let files = with_charts(inputs)?;
        let scratch = stage(&files)?;
        let mut command = Command::new(&program.file);
        command.args(&flags).env("GIT_TERMINAL_PROMPT", "0");
        // A remote base could name a repository on this machine as a base of its own.
        if inputs.remote.is_none() || env::var_os("GIT_ALLOW_PROTOCOL").is_none() {
            command
                .env("GIT_ALLOW_PROTOCOL", if inputs.remote.is_some() { "http:https:ssh" } else { "none" });
        }
        if let Some(helm) = &helm {
            enable_helm(&mut command, &helm.file, scratch.path(), inputs.remote.is_some())?;
        }
        command.arg(scratch.path().join(folder));
        let (host, help) =
            (inputs.remote.as_deref().map(url::host), "fix the kustomization or the files that it names");
        let hide = |problem: Problem| problem.map_message(|message| secrets_in(&files).hidden_in(message));
        let key = (keep == Keep::Always).then_some(key);
        builder
            .run_keyed(Job { name, subject, command, input: &[], scratch: scratch.path(), host, help }, key)
            .map_err(hide)
    })?;
    Ok(String::from_utf8_lossy(&text).into())
}

fn with_charts(inputs: &Inputs) -> Result<Files, Error> {
    let mut files = inputs.files.clone();
    for (home, _) in &inputs.charts {
        // A kustomization may name one as a file, and helm must not get it unchecked in that way.
        files.retain(|file, _| path::under(home, file).is_none() || !chart::may_hold_schema(file));
    }
    for (home, chart) in &inputs.charts {
        for (file, blob) in chart::for_helm(&chart.files, Schemas::Checked)? {
            let file = path::join(home, &file);
            let is_checked = Kustomization::is_file(&file) || path::name(&file).starts_with(ADDED);
            if !(is_checked && files.contains_key(&file)) {
                files.insert(file, blob);
            }
        }
    }
    Ok(files)
}

fn enable_helm(command: &mut Command, helm: &Path, scratch: &Path, has_remote: bool) -> Result<(), Error> {
    let mut helm = helm.to_owned();
    if has_remote {
        write(scratch, ".plimsoll-helm", HELM_FOR_OWN_CHARTS.as_bytes(), true)?;
        command.env("PLIMSOLL_HELM", &helm).env("PLIMSOLL_SCRATCH", scratch.file_name().unwrap_or_default());
        helm = scratch.join(".plimsoll-helm");
    }
    command.args(["--enable-helm", &format!("--helm-command={}", helm.display())]);
    command.env("HELM_PLUGINS", "/dev/null");
    Ok(())
}

/// Kustomize's errors quote whole objects and patches.
fn secrets_in(files: &Files) -> Secrets {
    let mut secrets = Secrets::default();
    for (file, blob) in files {
        secrets.add_manifests(&blob.text());
        let is_kustomization = Kustomization::is_file(file);
        let own =
            is_kustomization.then(|| values::parse(&blob.text(), file).ok()).flatten().unwrap_or_default();
        let content = |name: &str| files.get(&path::join(path::parent(file), name)).map(Blob::text);
        for patch in ["patches", "patchesJson6902", "patchesStrategicMerge"]
            .map(|key| values::items(&own[key]))
            .concat()
        {
            let inline = values::text(if patch.is_string() { &patch } else { &patch["patch"] });
            let text = content(&values::text(&patch["path"])).unwrap_or(inline.into());
            secrets.add_manifests(&text);
            if patch["target"]["kind"] == "Secret" || text.contains("/stringData") || text.contains("/data") {
                secrets.add_lines(&text);
            }
        }
        for generator in values::items(&own["secretGenerator"]) {
            let listed = |key| values::items(&generator[key]).iter().map(values::text);
            let named = listed("envs").chain(values::given(&generator["env"]));
            let pairs = listed("literals").chain(named.filter_map(|name| Some(content(&name)?.into_owned())));
            for line in pairs.collect::<Vec<_>>().iter().flat_map(|text| text.lines()) {
                secrets.add_text(
                    line.split_once('=').map_or(line, |(_, value)| value).trim_matches(['"', '\'']),
                );
            }
        }
    }
    secrets
}

/// Applies a kustomization that names no file to some manifests.
pub(super) fn post_render(
    builder: &Builder,
    text: &Arc<str>,
    renderer: &Value,
    subject: &str,
) -> Result<Arc<str>, Problem> {
    let mut is_empty = true;
    if documents::each_object(text, |_, _, _| is_empty = false) && is_empty {
        return Ok(Arc::clone(text));
    }
    let mut kustomization = json!({"resources": ["release.yaml"]});
    values::merge(&mut kustomization, renderer);
    let files =
        [("release.yaml", Blob::new(&**text)), ("kustomization.yaml", Blob::new(kustomization.to_string()))];
    let inputs =
        Inputs { files: files.map(|(file, blob)| (file.to_owned(), blob)).into(), ..Inputs::default() };
    run(builder, &inputs, "", subject)
}

/// Patches as Flux and Argo CD take them, which is inline only.
pub(crate) fn inline_patches(spec: &Value) -> Vec<Value> {
    let patch = |entry: &Value| {
        let text = entry["patch"].as_str().map_or_else(|| entry["patch"].to_string(), str::to_owned);
        let mut patch = json!({"patch": text});
        for key in ["target", "options"].into_iter().filter(|key| !entry[key].is_null()) {
            patch[key] = entry[key].clone();
        }
        patch
    };
    let merges =
        values::items(&spec["patchesStrategicMerge"]).iter().map(|merge| json!({"patch": merge.to_string()}));
    let [patches, operations] =
        ["patches", "patchesJson6902"].map(|key| values::items(&spec[key]).iter().map(patch));
    patches.chain(merges).chain(operations).collect()
}
