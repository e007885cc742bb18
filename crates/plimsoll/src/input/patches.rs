//! Which files are kustomize patches.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use plimsoll_manifest::yaml::{self, Node};

const KUSTOMIZATION_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// The patches that any kustomization beside or above these files lists, whether or not it is input itself.
pub(super) fn listed_near<'a>(files: impl Iterator<Item = &'a Path>) -> HashSet<PathBuf> {
    let folders: HashSet<&Path> = files.flat_map(|file| file.ancestors().skip(1)).collect();
    let mut patches = HashSet::new();
    for folder in folders {
        let files = KUSTOMIZATION_NAMES.map(|name| folder.join(name));
        let Some(text) =
            files.iter().filter(|file| file.is_file()).find_map(|file| super::read(Some(file)).ok())
        else {
            continue;
        };
        for document in yaml::split(&text, 0).into_iter().flat_map(yaml::parse).flatten() {
            let root = document.root();
            let names = root.items_at("patchesStrategicMerge").chain(root.items_at("patches"));
            let names = names.map(|item| item.get("path").unwrap_or(item)).filter_map(Node::text);
            patches.extend(names.flat_map(|name| folder.join(name).canonicalize()));
        }
    }
    patches
}
