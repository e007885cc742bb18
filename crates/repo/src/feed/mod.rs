//! The files that feed a source, whether or not it builds. This one relation decides what an edit may touch, and what
//! a review calls changed. Where it is in doubt, it names a file too many.

mod names;
mod needed;

use std::collections::{BTreeSet, HashMap, HashSet};

pub(crate) use names::{Names, is_variant};
pub use needed::Needed;
use plimsoll_base::Feed;
use rayon::prelude::*;

use crate::builds::{Builds, Output, OutputKind};
use crate::kustomization::Kustomization;
use crate::path;
use crate::terraform_files::{is_configuration, is_variables};
use crate::tree::Tree;
use crate::values::Layer;

/// An object as [`Feed::objects`] holds it: without what only describes it.
pub fn content(mut object: serde_json::Value) -> String {
    if let Some(entries) = object.as_object_mut() {
        entries.retain(|key, _| key != "metadata" && key != "sops");
    }
    object.sort_all_objects();
    object.to_string()
}

/// Its files, as paths in the tree.
pub fn files(tree: &Tree, feed: &Feed) -> BTreeSet<String> {
    let in_tree = |paths: &[String]| {
        paths.iter().filter(|path| !path.is_empty()).map(|path| tree.path_of(path)).collect::<Vec<_>>()
    };
    let names = Names::new(tree).in_environment(feed.environment.as_deref());
    let mut files = names.below(in_tree(&feed.roots), &mut HashSet::new());
    files.extend(in_tree(&feed.files));
    files.into_iter().collect()
}

/// The files that feed it in either tree, and are not the same in both.
pub fn changed_files(sides: [(&Tree, &Feed); 2]) -> Vec<String> {
    let [old, new] = sides.map(|(tree, feed)| files(tree, feed));
    old.union(&new).filter(|file| !sides[0].0.is_same(sides[1].0, file)).cloned().collect()
}

/// Why a file must stay as it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Hold {
    /// It feeds this source, which cannot be built.
    Unbuilt(String),
    /// It feeds what this file or object declares, which is in none of the environments.
    Outside(String),
}

/// The files, with links followed, that feed something which `builds` does not have, so that no proof covers them.
/// `also_known` are the other files that the environments were read from.
pub fn held(tree: &Tree, builds: &Builds, also_known: impl Iterator<Item = String>) -> HashMap<String, Hold> {
    let (mut held, environments) = (HashMap::new(), &builds.environments);
    let mut hold = |files: Vec<String>, why: Hold| {
        for file in files {
            held.entry(tree.target(&file)).or_insert_with(|| why.clone());
        }
    };
    let outputs = environments.iter().flat_map(|environment| &environment.outputs);
    let mut known: HashSet<String> = outputs.clone().flat_map(|output| output.files.clone()).collect();
    known.extend(also_known.chain(builds.project_file.clone()));
    for environment in environments {
        let place = (environments.len() > 1).then(|| format!(" in environment {}", environment.name));
        for unread in &environment.unread {
            let what =
                format!("{}{}", unread.what.trim_end_matches(','), place.as_deref().unwrap_or_default());
            hold(files(tree, &unread.feed).into_iter().collect(), Hold::Unbuilt(what));
        }
        for (what, feed) in &environment.left_out {
            hold(files(tree, feed).into_iter().collect(), Hold::Outside(what.clone()));
        }
    }
    let roots = outputs.filter(|output| output.parent.is_none());
    let names = Names::new(tree).apart_from(roots.filter_map(entry_points).collect());
    let others = tree.files("").into_par_iter().filter(|file| !known.contains(file));
    let others: Vec<_> = others.filter_map(|file| Some((declared_by(&names, &file)?, file))).collect();
    let mut seen = HashSet::new();
    for (named, file) in others {
        hold(names.below(named, &mut seen), Hold::Outside(tree.shown(&file)));
    }
    held
}

/// What a file has deployed, if it is one that deploys.
fn declared_by(names: &Names, file: &str) -> Option<Vec<String>> {
    let tree = names.tree;
    if Kustomization::is_file(file) {
        // A component is built only as a part of another.
        return Kustomization::at(tree, file).filter(|own| !own.is_component()).map(|own| own.named());
    }
    if is_variant(file) && tree.is_file(&path::join(path::parent(file), "Chart.yaml")) {
        return Some(vec![path::parent(file).into()]);
    }
    if is_variables(file) {
        // Another set of values for the nearest root module.
        let configuration = |folder: &str| {
            let own = tree.files(folder).into_iter().filter(|it| path::parent(it) == folder);
            own.filter(|it| is_configuration(it)).collect::<Vec<_>>()
        };
        return path::ancestors(file).take(3).map(configuration).find(|files| !files.is_empty());
    }
    // A script or a pipeline that deploys is what a Project describes, and so no other environment.
    (!names::is_script(file)).then(|| names.in_file(file, false).paths).filter(|named| !named.is_empty())
}

/// The paths by which another file would name the same source.
fn entry_points(output: &Output) -> Option<Vec<String>> {
    match &output.made {
        OutputKind::File { path, .. } => Some(vec![path::parent(path).into()]),
        OutputKind::Kustomize(overlay) => Some(vec![overlay.folder.clone()]),
        OutputKind::Helm(release) => Some(
            release.layers.iter().filter_map(Layer::file).chain(&release.chart.folder).cloned().collect(),
        ),
        OutputKind::Program => None,
    }
}
