//! Turns what a repository deploys into sources.

use std::collections::HashMap;
use std::path::PathBuf;

use plimsoll_base::{Error, Place, Unread};
use plimsoll_core::{Code, Finding};
use plimsoll_repo::{self as repo, Builder, Made, Output, Tree};

use super::Request;
use super::files::read_all;
use super::store::Store;
use crate::input::{Environment, Input};
use crate::source::{Role, Source, Sources};

/// Adds an environment for each that the request finds. The input's context goes into all of them.
pub(super) fn add(input: &mut Input, tree: &Tree, request: &Request, builder: &Builder) -> Result<(), Error> {
    let in_tree = |paths: &[PathBuf]| paths.iter().map(|path| tree.path_of(path)).collect();
    let wanted = repo::Request {
        paths: if request.build { in_tree(&request.paths) } else { Vec::new() },
        kustomize: in_tree(&request.kustomize),
        environments: request.environments.clone(),
        exclude: request.exclude.clone(),
        may_be_absent: request.may_be_absent,
    };
    let deployment = repo::read(tree, &wanted, builder)?;
    (input.allow, input.deny) = (codes(&deployment.allow)?, codes(&deployment.deny)?);
    input.notes.extend(deployment.notes);
    (input.is_project, input.project_file) = (true, deployment.project_file);

    let context = input.sources.all.iter().filter(|source| source.role == Role::Context);
    let context: Vec<u32> = context.map(|source| source.id).collect();
    let mut files = Files::new(&input.sources);
    for deployed in deployment.environments {
        let mut sources = context.clone();
        let rules: Vec<PathBuf> = deployed.rules.iter().map(|path| tree.shown(path).into()).collect();
        let rules = read_all(Store::of(tree), &[], &rules, request)?.sources;
        input.sources.skipped.extend(rules.skipped);
        sources.extend(rules.all.into_iter().map(|source| files.once(&mut input.sources, source)));
        let given: Vec<_> = sources.iter().map(|id| input.sources.all[*id as usize].path.clone()).collect();
        for output in deployed.outputs.iter().filter(|output| !output.text.is_empty()) {
            let source = source(tree, output);
            if source.path.is_none() || !given.contains(&source.path) {
                sources.push(files.once(&mut input.sources, source));
            }
        }
        let mut seen = std::collections::HashSet::new();
        sources.retain(|id| seen.insert(*id));
        let failures =
            deployed.failures.iter().map(|failed| (failed.clone(), build_failed(&mut input.sources, failed)));
        input.environments.push(Environment {
            name: deployed.name.clone(),
            sources,
            unread: deployed.unread.clone(),
            failures: failures.collect(),
            deployed: Some(deployed),
        });
    }
    Ok(())
}

/// A file is one source, however many environments read it.
struct Files(HashMap<(PathBuf, Role), u32>);

impl Files {
    fn new(sources: &Sources) -> Self {
        Self(
            sources
                .all
                .iter()
                .filter_map(|source| Some(((source.path.clone()?, source.role), source.id)))
                .collect(),
        )
    }

    fn once(&mut self, sources: &mut Sources, source: Source) -> u32 {
        match source.path.clone() {
            Some(path) => *self.0.entry((path, source.role)).or_insert_with(|| sources.push(source).id),
            None => sources.push(source).id,
        }
    }
}

fn source(tree: &Tree, output: &Output) -> Source {
    let name = output.plain_file().map_or_else(|| format!("<{}>", output.label), |path| tree.shown(path));
    let mut source = Source::new(name, Role::Input, output.text.clone());
    source.output = Some(output.id.clone());
    if let Made::File { path, is_from_folder, .. } = &output.made {
        source.is_from_folder = *is_from_folder;
        source.folder = tree.root().join(path).parent().map(Into::into);
    }
    match output.plain_file() {
        Some(path) => source.path = Some(tree.root().join(tree.target(path))),
        None => source.declared = Some(output.place.clone()),
    }
    source
}

fn build_failed(sources: &mut Sources, failed: &Unread) -> Finding {
    let message = format!("{} does not build: {}", failed.what, failed.reason);
    Finding::new(Code::BuildFailed, sources.span_at(&failed.place), message)
        .label(&failed.what)
        .help(&failed.help)
}

fn codes(written: &[(String, Place)]) -> Result<Vec<Code>, Error> {
    let parse = |(code, place): &(String, Place)| {
        code.parse().map_err(|why| Error::new(format!("{place}: {why}"), "correct it, or remove it"))
    };
    written.iter().map(parse).collect()
}
