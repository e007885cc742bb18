//! What a Flux `sourceRef` stands for.

use std::collections::BTreeMap;

use serde_json::Value;

use super::objects::Object;
use super::scope::Step;
use crate::path::{self, Star};
use crate::problem::Problem;
use crate::tree::{Listing, View};
use crate::values::{given, items, text};

const MAX_DEPTH: usize = 8;

pub(super) struct Reference<'o> {
    /// The object that holds it.
    from: &'o Object,
    pub kind: String,
    namespace: String,
    pub name: String,
    /// How many sources lead to it.
    depth: usize,
}

impl<'o> Reference<'o> {
    pub(super) fn new(reference: &Value, from: &'o Object) -> Self {
        let namespace = given(&reference["namespace"]).unwrap_or_else(|| from.header.namespace.clone());
        Self { from, kind: text(&reference["kind"]), namespace, name: text(&reference["name"]), depth: 0 }
    }

    pub(super) fn find<'a>(&self, step: &mut Step<'a>) -> Result<&'a Object, Problem> {
        let Self { from, kind, namespace, name, .. } = self;
        if name.is_empty() {
            return Err(Problem::failed("it names no source", "set its `sourceRef`"));
        }
        step.find(from, kind, namespace, name).ok_or_else(|| {
            Problem::unread(
                format!("its source, {kind} {namespace}/{name}, is not among this environment's objects"),
                "add the file that holds the source to the environment in plimsoll.yaml",
            )
        })
    }

    /// The source's files, and its `ignore` patterns.
    pub(super) fn files(&self, step: &mut Step<'_>) -> Result<(View, String), Problem> {
        if self.depth > MAX_DEPTH {
            return Err(Problem::failed("its sources are made from each other", "break the cycle"));
        }
        if self.kind == "ExternalArtifact" {
            return Ok((self.artifact(step)?, String::new()));
        }
        let spec = match self.find(step) {
            Ok(source) => source.spec(),
            Err(missing) => return Ok((self.made_by_flux(step, missing)?, String::new())),
        };
        let address = given(&spec["url"])
            .unwrap_or_else(|| format!("{}/{}", text(&spec["endpoint"]), text(&spec["bucketName"])));
        let pins = ["commit", "name", "semver", "tag", "branch"].map(|key| given(&spec["ref"][key]));
        // With no `ref`, Flux takes this branch.
        let revision = pins.into_iter().flatten().next().unwrap_or("master".into());
        let mut view = step.repository(&address, (self.kind == "GitRepository").then_some(&revision))?;
        if !items(&spec["include"]).is_empty() {
            let mut copies = all_under(&view, "", "");
            for include in items(&spec["include"]) {
                let name = text(&include["repository"]["name"]);
                let to = given(&include["toPath"]).unwrap_or_else(|| name.clone());
                let (kind, namespace) = (self.kind.clone(), self.namespace.clone());
                let (other, _) =
                    Self { kind, namespace, name, depth: self.depth + 1, ..*self }.files(step)?;
                copies.extend(all_under(&other, &inside(&text(&include["fromPath"])), &inside(&to)));
            }
            view = View::of_copies(&step.reader.tree, copies);
        }
        Ok((view, text(&spec["ignore"])))
    }

    /// A source that is not in Git, because the bootstrap or Flux's operator makes it. Any other is `missing`.
    fn made_by_flux(&self, step: &mut Step<'_>, missing: Problem) -> Result<View, Problem> {
        let Self { from, kind, namespace, name, .. } = self;
        let is_git = kind == "GitRepository";
        if is_git && name == "flux-system" {
            return Ok(own_root(step, from));
        }
        let Some(instance) = step.find(from, "FluxInstance", namespace, "flux") else { return Err(missing) };
        let sync = &instance.spec()["sync"];
        if given(&sync["name"]).as_ref().unwrap_or(namespace) != name || text(&sync["kind"]) != *kind {
            return Err(missing);
        }
        // An artifact or a bucket is made from this repository if the folder that it syncs holds the instance.
        let (synced, files) = (inside(&text(&sync["path"])), &instance.holder.files);
        if !is_git && !synced.is_empty() && files.iter().any(|file| path::under(&synced, file).is_some()) {
            return Ok(step.reader.view());
        }
        step.repository(&text(&sync["url"]), is_git.then_some(&text(&sync["ref"])))
    }

    /// What an ArtifactGenerator copies. See fluxcd/source-watcher, `docs/spec/v1beta1/artifactgenerators.md`.
    fn artifact(&self, step: &mut Step<'_>) -> Result<View, Problem> {
        let Self { from, namespace, name, .. } = self;
        let generators = step.objects.of_kind(&from.holder.cluster, "ArtifactGenerator").into_iter();
        let found = generators.filter(|it| it.header.namespace == *namespace).find_map(|generator| {
            let spec = generator.spec();
            let artifact = items(&spec["artifacts"]).iter().find(|it| it["name"] == **name)?.clone();
            Some((generator, spec, artifact))
        });
        let Some((generator, spec, artifact)) = found else {
            step.miss(from, "ArtifactGenerator", name);
            return Err(Problem::unread(
                format!("no ArtifactGenerator here makes its source, ExternalArtifact {name}"),
                "add the file that holds the generator to the environment in plimsoll.yaml",
            ));
        };
        let (header, mut copies) = (&generator.header, BTreeMap::new());
        for copy in items(&artifact["copy"]) {
            let (origin, target) = (text(&copy["from"]), text(&copy["to"]));
            let (alias, pattern) = origin.trim_start_matches('@').split_once('/').unwrap_or_default();
            let Some(source) = items(&spec["sources"]).iter().find(|source| source["alias"] == alias) else {
                return Err(Problem::failed(
                    format!("`{origin}` names no source of {header}"),
                    "correct the alias",
                ));
            };
            if given(&copy["strategy"]).is_some_and(|strategy| strategy != "Overwrite") {
                let help = "name what it deploys as a `helm` or `kustomize` source in plimsoll.yaml";
                return Err(Problem::unread(format!("{header} merges or extracts files"), help));
            }
            let (view, _) =
                Reference { depth: self.depth + 1, ..Reference::new(source, generator) }.files(step)?;
            let target = target.trim_start_matches("@artifact");
            copies.extend(copied(&view, pattern, target, items(&copy["exclude"]))?);
        }
        Ok(View::of_copies(&step.reader.tree, copies))
    }
}

/// Outside Git nothing marks the repository's root, so it is the first folder from which the object's path leads somewhere.
fn own_root(step: &Step<'_>, from: &Object) -> View {
    let (tree, spec) = (&step.reader.tree, if step.reader.tree.is_git() { Value::Null } else { from.spec() });
    let wanted = given(&spec["path"]).or(given(&spec["chart"]["spec"]["chart"])).unwrap_or_default();
    let file = from.holder.files.last().map_or("", String::as_str);
    let roots = path::ancestors(file)
        .filter(|root| !path::is_outside(root) && tree.is_folder(&path::join(root, &wanted)));
    View::of_folder(tree, roots.last().unwrap_or_default())
}

/// A path in a source. As with Flux's SecureJoin, a `..` at the root stays there.
pub(super) fn inside(given: &str) -> String {
    let path = path::join("", given);
    path.split('/').skip_while(|name| *name == "..").collect::<Vec<_>>().join("/")
}

fn all_under(view: &View, from: &str, to: &str) -> BTreeMap<String, String> {
    let files = view.list(from, Listing::NotIgnored);
    files
        .iter()
        .filter_map(|file| Some((path::join(to, path::under(from, file)?), view.real(file))))
        .collect()
}

/// As `cp -r` would: a folder goes inside the target, and a pattern's matches keep their path below its fixed part.
fn copied(
    view: &View,
    pattern: &str,
    target: &str,
    excludes: &[Value],
) -> Result<BTreeMap<String, String>, Problem> {
    let (from, to) = (inside(pattern), inside(target));
    let mut copies = match from.find(['*', '?', '[', '{']) {
        Some(wildcard) => {
            let (fixed, glob) = (path::parent(&from[..=wildcard]), path::glob(&from, Star::OneName)?);
            let mut copies = all_under(view, fixed, "");
            copies.retain(|rest, _| {
                let file = path::join(fixed, rest);
                glob.is_match(&file) || path::ancestors(&file).any(|folder| glob.is_match(folder))
            });
            copies.into_iter().map(|(rest, real)| (path::join(&to, &rest), real)).collect()
        }
        None if view.is_file(&from) => {
            let to = if target.ends_with('/') { path::join(&to, path::name(&from)) } else { to };
            [(to, view.real(&from))].into()
        }
        None if view.is_folder(&from) => all_under(view, &from, &path::join(&to, path::name(&from))),
        None => return Err(view.missing(&from).into()),
    };
    for exclude in excludes {
        let glob = path::glob(&text(exclude), Star::OneName)?;
        copies.retain(|_, real| !glob.is_match(&*real) && !glob.is_match(path::name(real)));
    }
    Ok(copies)
}
