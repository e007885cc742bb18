//! Reads the two sides of a comparison in the same way.

use std::collections::BTreeSet;
use std::path::Path;

use plimsoll_base::{Error, Place, Unread};
use plimsoll_repo::feed::Needed;
use plimsoll_repo::{Builder, Tree};

use crate::evaluate::run::evaluate;
use crate::evaluation::BeforeAfter;
use crate::failure::Failure;
use crate::input::{Environment, Input};
use crate::load::{Request, is_stdin, load_from};
use crate::options::{Options, Progress};
use crate::run::Run;

pub struct Sides {
    pub runs: BeforeAfter<Run>,
    pub(super) trees: BeforeAfter<Tree>,
    /// The commit of the older side.
    pub base: String,
}

/// The merge base of `revision` and HEAD, and the working tree. Unless it `builds_all`, the environments that the
/// change does not reach are left unbuilt on both sides.
pub fn sides(
    revision: &str,
    request: &Request,
    builds_all: bool,
    builder: &Builder,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Sides, Failure> {
    if request.paths.iter().chain(&request.rules).any(|path| is_stdin(path)) {
        return Err(Failure::new(
            "standard input has no earlier revision",
            "name files or folders in a Git checkout",
        ));
    }
    let either = Request { may_be_absent: true, ..request.clone() };
    let new = either.tree(builder)?;
    let base = new.merge_base(revision)?;
    let mut old = new.at_revision(&base)?;
    let has = |tree: &Tree, path: &Path| tree.exists(&tree.path_of(path));
    let mut named = request.paths.iter().chain(&request.kustomize).chain(&request.rules);
    if let Some(path) = named.clone().find(|path| !has(&new, path) && !has(&old, path)) {
        return Err(Failure::new(format!("{} is on neither side", path.display()), "check the path"));
    }
    // A mistyped --env must not pass for one that the change removes.
    let strict = if named.all(|path| has(&new, path)) { request } else { &either };
    let load = |tree: &Tree, other: &Tree, request: &Request, names: &BTreeSet<String>| {
        let shared = request.rules.iter().map(|path| tree.path_of(path)).collect();
        let needed = Needed { names: names.clone(), other: Some(other.clone()), shared };
        load_from(tree, request, (!builds_all).then_some(needed), builder)
    };
    let mut after = load(&new, &old, strict, &BTreeSet::new())?;
    if let Some(file) = after.project_file.as_ref().filter(|file| !old.is_file(file)) {
        old = old.with_edits([(file, new.read(file)?)]);
    }
    let before = load(&old, &new, &either, &after.built_roots()).map_err(Failure::from);
    // A file that the change removes feeds only the older side.
    let missed = before.as_ref().map_or_else(|_| after.unbuilt.clone(), |it| &after.unbuilt - &it.unbuilt);
    if !missed.is_empty() {
        after = load(&new, &old, strict, &(&after.built_roots() | &missed))?;
    }
    let after = evaluate(after, options, progress)?;
    // The change may be what fixes the older side, so that must not stop it.
    let before = match before.and_then(|input| evaluate(input, options, progress)) {
        Ok(before) => before,
        Err(failure) => evaluate(unreadable(&after.input, failure), options, progress)?,
    };
    Ok(Sides { runs: BeforeAfter { before, after }, trees: BeforeAfter { before: old, after: new }, base })
}

/// The same environments, with nothing known about them.
fn unreadable(like: &Input, failure: Failure) -> Input {
    let (place, error) = match failure {
        Failure::Error(error) => (Place::default(), error),
        Failure::Findings(sources, findings) => {
            let first = findings.first();
            let message = first.map(plimsoll_core::Finding::headline).unwrap_or_default();
            let place = first.map(|finding| sources.place_of(finding.place.span));
            (
                place.unwrap_or_default(),
                Error::new(message, "once that is fixed there, the two can be compared"),
            )
        }
    };
    let unread = Unread::new(place, "the merge base", error.message, error.help);
    let environments = like.environments.iter().map(|environment| Environment {
        name: environment.name.clone(),
        unread: vec![unread.clone()],
        ..Environment::default()
    });
    Input { environments: environments.collect(), mode: like.mode, ..Input::default() }
}
