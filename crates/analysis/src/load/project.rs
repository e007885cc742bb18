//! Turns what a repository deploys into sources.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use plimsoll_base::{Error, Place};
use plimsoll_repo::feed::Needed;
use plimsoll_repo::{self as repo, Builder};

use super::Request;
use super::files::read_all;
use crate::input::{Environment, Input, InputMode};
use crate::source::{Content, Source, SourceRole, Sources};
use crate::terraform;

/// Adds an environment for each that the request finds. The input's context goes into all of them.
pub(super) fn add(
    input: &mut Input,
    request: &Request,
    needed: Option<Needed>,
    builder: &Builder,
) -> Result<(), Error> {
    let tree = &input.tree().clone();
    let in_tree = |paths: &[PathBuf]| paths.iter().map(|path| tree.path_of(path)).collect();
    let wanted = repo::BuildRequest {
        paths: if request.build { in_tree(&request.paths) } else { Vec::new() },
        kustomize: in_tree(&request.kustomize),
        environments: request.environments.clone(),
        exclude: request.exclude.clone(),
        may_be_absent: request.may_be_absent,
        terraform: Some(plimsoll_terraform::config::applied_roots),
        needed,
    };
    let builds = repo::read(tree, &wanted, builder)?;
    (input.allow, input.deny) = (parsed(&builds.allow)?, parsed(&builds.deny)?);
    input.tunes = parsed(&builds.recommend)?;
    input.notes.extend(builds.notes);
    input.unbuilt = builds.unbuilt;
    (input.machine, input.region) = (builds.machine, builds.region);
    input.mode = if request.build { InputMode::Project } else { InputMode::Kustomize };
    (input.project_file, input.listed_environments) = (builds.project_file, builds.listed);

    let context = input.sources.all.iter().filter(|source| source.role == SourceRole::Context);
    let context: Vec<u32> = context.map(|source| source.id).collect();
    let unread_context =
        input.environments.pop_if(|plain| plain.sources.len() == context.len()).unwrap_or_default().unread;
    let mut files = Files::new(&input.sources);
    for deployed in builds.environments {
        let mut sources = context.clone();
        let rules: Vec<PathBuf> = deployed.rules.iter().map(|path| tree.shown(path).into()).collect();
        let rules = read_all(tree, &[], &rules, request)?;
        let mut unread: Vec<_> = rules
            .environments
            .iter()
            .flat_map(|only| &only.unread)
            .chain(&unread_context)
            .chain(&deployed.unread)
            .cloned()
            .collect();
        let rules = rules.sources;
        input.sources.skipped.extend(rules.skipped);
        sources.extend(rules.all.into_iter().map(|source| files.once(&mut input.sources, source)));
        let given: Vec<_> = sources.iter().map(|id| input.sources.all[*id as usize].path.clone()).collect();
        for output in deployed.outputs.iter().filter(|output| !output.text.is_empty()) {
            let source = Source::of_output(tree, output);
            if source.path.is_none() || !given.contains(&source.path) {
                sources.push(files.once(&mut input.sources, source));
            }
        }
        let add = |source| files.once(&mut input.sources, source);
        let (roots, failures) = terraform::project_roots(tree, &deployed, &builds.other_terraform, add);
        sources.extend(roots.iter().flat_map(|root| &root.sources));
        unread.extend(failures);
        let mut seen = std::collections::HashSet::new();
        sources.retain(|id| seen.insert(*id));
        input.environments.push(Environment {
            name: deployed.name.clone(),
            sources,
            unread,
            deployed: Some(deployed),
            roots,
            ..Environment::default()
        });
    }
    Ok(())
}

/// A file is one source, however many environments read it.
struct Files(HashMap<(PathBuf, SourceRole), u32>);

impl Files {
    fn new(sources: &Sources) -> Self {
        Self(sources.all.iter().filter_map(|source| Some((Self::key(source)?, source.id))).collect())
    }

    /// A linked Terraform file belongs to each folder that links it.
    fn key(source: &Source) -> Option<(PathBuf, SourceRole)> {
        let link = source.folder.as_ref().filter(|_| matches!(source.content, Content::Hcl(_)));
        let link = link.zip(Path::new(&source.name).file_name()).map(|(folder, name)| folder.join(name));
        Some((link.or(source.path.clone())?, source.role))
    }

    fn once(&mut self, sources: &mut Sources, source: Source) -> u32 {
        match Self::key(&source) {
            Some(key) => *self.0.entry(key).or_insert_with(|| sources.push(source).id),
            None => sources.push(source).id,
        }
    }
}

fn parsed<T: std::str::FromStr<Err: std::fmt::Display>>(
    written: &[(String, Place)],
) -> Result<Vec<T>, Error> {
    let parse = |(code, place): &(String, Place)| {
        code.parse().map_err(|why| Error::new(format!("{place}: {why}"), "correct it, or remove it"))
    };
    written.iter().map(parse).collect()
}
