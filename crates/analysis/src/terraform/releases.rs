//! Builds the `helm_release`s of an environment, as Helm sources of its own.

use plimsoll_base::{Feed, Unread, UnreadKind};
use plimsoll_repo::{self as repo, HelmSource, Inline, Tree};
use plimsoll_terraform::config::{self, HclRelease};

use crate::input::{Configured, Input};
use crate::source::{Source, SourceRole, Sources};

pub(super) fn add(
    input: &mut Input,
    index: usize,
    mut releases: Vec<HclRelease>,
    configured: &mut Configured,
) {
    // Context is not counted, so neither are its releases.
    releases.retain(|release| {
        input.sources.of(release.span).is_some_and(|source| source.role == SourceRole::Input)
    });
    if releases.is_empty() {
        return;
    }
    let built =
        input.is_project().then(|| build(input, &input.environments[index].name, &releases)).flatten();
    let (Some(built), tree) = (built, &input.tree().clone()) else {
        return configured.unread.extend(releases.iter().map(|release| unbuilt(&input.sources, release)));
    };
    for output in built.outputs.iter().filter(|output| !output.text.is_empty()) {
        configured.added.push(input.sources.push(Source::of_output(tree, output)).id);
    }
    configured.unread.extend_from_slice(&built.unread);
    if let Some(deployed) = &mut input.environments[index].deployed {
        deployed.outputs.retain(|old| built.outputs.iter().all(|new| new.id != old.id));
        deployed.outputs.extend(built.outputs);
        // What feeds a release that is only out of reach is narrowed to its own values when an edit is traced.
        deployed.unread.extend(built.unread.into_iter().map(|unread| match unread.kind {
            UnreadKind::BuildFailed => unread,
            _ => unread.fed_by(Feed::default()),
        }));
    }
}

fn unbuilt(sources: &Sources, release: &HclRelease) -> Unread {
    let help = "add --build, or name the folder as a `terraform` source in plimsoll.yaml";
    let HclRelease { chart, repository, version, .. } = release;
    let feed = Feed {
        objects: vec![format!("{chart} {repository:?} {version:?}")],
        ..Feed::of_values(release.values.clone())
    };
    Unread::new(sources.place_of(release.span), &release.address, "charts are not built", help).fed_by(feed)
}

/// `None` outside a project.
fn build(input: &Input, environment: &str, releases: &[HclRelease]) -> Option<repo::BuiltEnvironment> {
    let (tree, builder) = (input.tree(), &input.loader.as_ref()?.builder);
    let installs =
        releases.iter().map(|it| (source(tree, &input.sources, it), input.sources.place_of(it.span)));
    Some(repo::install(tree, builder, input.project_file.as_deref(), environment, installs.collect()))
}

fn source(tree: &Tree, sources: &Sources, release: &HclRelease) -> HelmSource {
    let is_url = |text: &str| text.contains("://");
    // A `repository` that is no URL is a folder of charts.
    let local = || {
        let folder = release.folder.join(release.repository.as_deref().unwrap_or_default());
        tree.path_of(folder.join(&release.chart))
    };
    let repo = release.repository.clone().filter(|repository| is_url(repository) && !is_url(&release.chart));
    let written = |it: &config::WrittenValue| {
        let file = tree.path_of(sources.of(it.span)?.path.as_ref()?);
        Some(repo::Written { keys: it.keys.clone(), file, range: it.span.range(), is_literal: it.is_literal })
    };
    let inline = Inline {
        label: release.address.clone(),
        values: serde_json::from_str(&release.values).unwrap_or_default(),
        written: release.places.iter().filter_map(written).collect(),
        has_placeholders: release.has_unknown,
    };
    HelmSource {
        chart: if repo.is_some() || is_url(&release.chart) { release.chart.clone() } else { local() },
        repo,
        version: release.version.clone(),
        release: Some(release.name.clone()),
        namespace: Some(release.namespace.clone()),
        values: Vec::new(),
        inline: Some(Box::new(inline)),
    }
}
