//! The sources that a Project names. Their paths are already those of the tree.

use std::collections::BTreeSet;

use plimsoll_base::Feed;

use super::scope::Step;
use super::{helmfile, kustomization};
use crate::build::{RemoteChart, exec};
use crate::builds::OutputKind;
use crate::feed::Names;
use crate::kustomization::Kustomization;
use crate::problem::Problem;
use crate::project::{HelmSource, PROJECT_FILE, SourceSpec};
use crate::values::{Layer, LayerSource};
use crate::{path, unbuilt};

pub(super) fn read(step: &mut Step<'_>, source: &SourceSpec) -> Result<(), Problem> {
    let (tree, view) = (&step.reader.tree, step.reader.view());
    let (kind, given) = match source {
        SourceSpec::Flux(path) => ("flux", path),
        SourceSpec::Argocd(path) => ("argocd", path),
        SourceSpec::Kustomize(path) => ("kustomize", path),
        SourceSpec::Files(path) => ("files", path),
        SourceSpec::Helmfile(source) => ("helmfile", &source.file),
        SourceSpec::Helm(source) => return helm(step, source),
        SourceSpec::Command(words) => {
            // Arguments may hold credentials.
            step.taken.label = format!("command {}", words.first().map_or("", String::as_str));
            step.taken.id = format!("command {}", &crate::digest::Digest::of_parts(words).hex()[..12]);
            // One that names no file, such as `make`, may read any.
            let named = Names::new(tree).in_text(&step.reader.folder, &words.join(" "));
            step.taken.feed.roots = if named.is_empty() { tree.files(&step.reader.folder) } else { named };
            let text = exec::command(&step.reader.builder, tree, &step.reader.folder, words)?;
            step.emit(text, Vec::new(), OutputKind::Program);
            return Ok(());
        }
        SourceSpec::Terraform(_) => return Ok(()),
    };
    (step.taken.id, step.taken.label) = (format!("{kind} {given}"), format!("{kind} {}", tree.shown(given)));
    let path = &path::join_inside("", given).inspect_err(|_| step.taken.label = format!("{kind} {given}"))?;
    if !tree.is_file(path) && !tree.is_folder(path) {
        return Err(view.missing(path).into());
    }
    if !step.reach(&view, path) {
        return Ok(());
    }
    let folder = if Kustomization::is_file(path) { path::parent(path) } else { path };
    let kustomization = match source {
        SourceSpec::Helmfile(source) => return helmfile::read(step, source),
        SourceSpec::Kustomize(_) => view.kustomization(folder)?,
        SourceSpec::Flux(_) if tree.is_folder(path) => {
            kustomization::own_or_generated(step, &view, path, "")?
        }
        SourceSpec::Argocd(_) if tree.is_file(&path::join(path, "Chart.yaml")) => {
            return helm(step, &HelmSource { chart: path.clone(), ..HelmSource::default() });
        }
        SourceSpec::Argocd(_) if view.kustomization_in(path).is_some() => view.kustomization(path)?,
        _ if tree.is_file(path) => return step.emit_file(path, None, false),
        _ => {
            files(step, path);
            return Ok(());
        }
    };
    let (built, overlay) = step.kustomize(&view, folder, &kustomization)?;
    step.emit(built.text, built.files, OutputKind::Kustomize(overlay));
    Ok(())
}

fn files(step: &mut Step<'_>, folder: &str) {
    let tree = &step.reader.tree;
    let mut files = tree.files(folder);
    files.retain(|file| !step.reader.exclude.covers(file, false));
    let charts: BTreeSet<&str> =
        files.iter().filter(|file| path::name(file) == "Chart.yaml").map(|file| path::parent(file)).collect();
    for unread in unbuilt::unread_files(files.iter().map(String::as_str)) {
        let problem =
            Problem::unread("`files` are read as written", "add it as a source of its own, or exclude it");
        let place = tree.place(&unread.place.file, 1);
        let feed = Feed { roots: vec![place.file.clone()], is_partial: true, ..Feed::default() };
        step.add_gap(problem.at(place, unread.what).fed_by(feed));
    }
    let is_in_chart = |file: &str| path::ancestors(file).any(|folder| charts.contains(folder));
    for file in files
        .iter()
        .filter(|file| path::is_manifest(file) && path::name(file) != PROJECT_FILE && !is_in_chart(file))
    {
        if let Err(error) = step.emit_file(file, None, true) {
            step.file_gap(file, error);
        }
    }
}

fn helm(step: &mut Step<'_>, source: &HelmSource) -> Result<(), Problem> {
    let view = step.reader.view();
    let version = source.version.as_deref().unwrap_or_default();
    let remote = match &source.repo {
        Some(repo) => Some(RemoteChart::new(repo, &source.chart, version)),
        None => source.chart.starts_with("oci://").then(|| RemoteChart::at(&source.chart, version)),
    };
    let shown = remote.as_ref().map_or_else(|| view.shown(&source.chart), |chart| chart.name.clone());
    let [namespace, release] =
        [&source.namespace, &source.release].map(|name| name.as_deref().unwrap_or_default());
    step.taken.label =
        if release.is_empty() { format!("chart {shown}") } else { format!("release {release}") };
    if let Some(inline) = &source.inline {
        step.taken.label.clone_from(&inline.label);
    }
    let name =
        if release.is_empty() { remote.as_ref().map_or(&source.chart, |chart| &chart.name) } else { release };
    step.taken.id = format!("helm {namespace}/{name}");
    let chart = match &remote {
        Some(remote) => step.reader.charts.remote(remote),
        None if !step.reach(&view, &path::join_inside("", &source.chart)?) => return Ok(()),
        None => step.reader.charts.local(&view, &source.chart),
    };
    // All are read, as each feeds the release even if an earlier one is at fault.
    let files = source.values.iter().map(|file| Ok(step.values_file(&view, &path::join_inside("", file)?)?));
    let inline = source.inline.iter().map(|inline| {
        Ok(Layer { source: LayerSource::Computed(inline.written.clone()), values: inline.values.clone() })
    });
    let layers = files.chain(inline).collect::<Vec<_>>().into_iter().collect();
    step.taken.feed.files.extend(
        source
            .inline
            .iter()
            .flat_map(|it| it.written.iter())
            .map(|it| it.file.clone())
            .filter(|file| path::is_manifest(file)),
    );
    let own_name = || release_name(chart.as_ref().map_or("", |chart| &chart.name));
    let name = source.release.clone().unwrap_or_else(own_name);
    let mut release = step.release(name, source.namespace.clone(), chart, layers)?;
    release.switches.skips_schema = source.inline.as_ref().is_some_and(|inline| inline.has_placeholders);
    step.install(release)
}

/// A chart's name may hold letters that a release's cannot.
fn release_name(chart: &str) -> String {
    let letters = chart.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    letters.chars().take(53).collect::<String>().trim_matches('-').to_owned()
}
