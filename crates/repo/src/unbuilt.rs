//! What a run without `--build` does not read.

use plimsoll_base::{Feed, Place, Unread};

use crate::documents::{Deployer, Header};
use crate::kustomization::Kustomization;
use crate::path;

const BUILD: &str = "pass --build, or write a plimsoll.yaml with `plimsoll init`";
pub(crate) const NOT_FOLLOWED: &str =
    "print its manifests with a `command` or `helm` source in plimsoll.yaml";
pub(crate) const POOLS_NOT_READ: &str = "Plimsoll does not know the pools of this kind";
pub(crate) const DECLARE_POOLS: &str = "declare its pools in a ClusterCapacity, and exclude this file";

/// Says so if an object deploys others.
pub fn unread_object(object: plimsoll_yaml::Node<'_>, place: impl FnOnce() -> Place) -> Option<Unread> {
    let header = Header::of(object)?;
    let (reason, help) = match header.deployer()? {
        Deployer::HelmRelease => ("its chart is not built", BUILD),
        Deployer::Pools => (POOLS_NOT_READ, DECLARE_POOLS),
        Deployer::Other => ("Plimsoll does not follow this kind", NOT_FOLLOWED),
        _ => ("what it deploys is not built", BUILD),
    };
    let spec = object.get("spec").map(plimsoll_yaml::Node::to_json).unwrap_or_default();
    let values = spec.get("values").unwrap_or(&spec).to_string();
    let feed = Feed { objects: vec![spec.to_string()], is_partial: true, ..Feed::of_values(values) };
    Some(Unread::new(place(), header.to_string(), reason, help).fed_by(feed))
}

pub(crate) fn is_helmfile(file: &str) -> bool {
    ["helmfile.yaml", "helmfile.yml", "helmfile.yaml.gotmpl"].contains(&path::name(file))
}

/// `helmfile -f` takes a file of any name.
pub fn is_helmfile_text(file: &str, text: &str) -> bool {
    let has = |key: &str| text.lines().any(|line| line.trim_end() == key);
    is_helmfile(file)
        || !text.starts_with("apiVersion")
            && plimsoll_base::text::contains(text, "releases:")
            && !path::name(file).starts_with("values")
            && has("releases:")
            && text.lines().any(|line| {
                line.trim_start_matches([' ', '-', '{']).starts_with("chart:") || line.contains(", chart:")
            })
}

/// For a helmfile of any name, as the user writes it.
pub fn unread_helmfile(file: &str) -> Unread {
    unbuilt(file, format!("helmfile {file}"))
}

fn unbuilt(file: &str, what: String) -> Unread {
    let feed = Feed { roots: vec![file.into()], is_partial: true, ..Feed::default() };
    Unread::new(Place { file: file.into(), line: 1 }, what, "its templates are not built", BUILD).fed_by(feed)
}

/// The charts and helmfiles among the files that a folder holds, named as the user writes them.
/// A subchart counts as part of its parent.
pub fn unread_files<'f>(files: impl IntoIterator<Item = &'f str>) -> Vec<Unread> {
    let mut files: Vec<&str> =
        files.into_iter().filter(|file| path::name(file) == "Chart.yaml" || is_helmfile(file)).collect();
    files.sort_unstable();
    let is_chart = |folder: &str| {
        files.iter().any(|file| path::name(file) == "Chart.yaml" && path::parent(file) == folder)
    };
    let is_subchart = |folder: &str| {
        path::name(path::parent(folder)) == "charts" && is_chart(path::parent(path::parent(folder)))
    };
    let unread = |file: &&str| {
        let folder = path::parent(file);
        let what = match folder {
            _ if is_helmfile(file) => format!("helmfile {file}"),
            _ if is_subchart(folder) => return None,
            "" => "chart .".into(),
            _ => format!("chart {folder}"),
        };
        Some(unbuilt(file, what))
    };
    files.iter().filter_map(unread).collect()
}

/// The remote resources and charts of a kustomization file, whose root is given.
pub fn unread_in_kustomization(
    root: plimsoll_yaml::Node<'_>,
    place: impl Fn(plimsoll_base::Span) -> Place,
) -> Vec<Unread> {
    let entries = Kustomization::INCLUDES.into_iter().flat_map(|key| root.items_at(key));
    let remote = entries.filter_map(|entry| {
        let url = entry.text().filter(|entry| crate::url::is_remote(entry))?;
        Some((entry, format!("the remote resource {}", crate::url::without_credentials(url))))
    });
    let charts = root
        .items_at("helmCharts")
        .filter_map(|chart| Some((chart, format!("the chart {}", chart.text_at("name")?))));
    let unread = |(node, what): (plimsoll_yaml::Node<'_>, String)| {
        let mut unread = Unread::new(place(node.span()), what, "its kustomization is not built", BUILD);
        unread.feed.is_partial = true;
        unread
    };
    remote.chain(charts).map(unread).collect()
}
