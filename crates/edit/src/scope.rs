//! All that an edit could reach: every environment, also those that were not chosen, and what lies outside them.

use std::collections::HashMap;

use plimsoll_analysis::source::Content;
use plimsoll_analysis::{Input, Loader};
use plimsoll_base::Error;
use plimsoll_repo::feed::{self, Hold, Needed};
use plimsoll_repo::{Builds, Tree};

use crate::trace::deployed::{Deployed, OutputId};

pub(crate) struct Scope {
    pub all: Deployed,
    /// The files that feed something which is not among `all`.
    pub held: HashMap<String, Hold>,
    /// For each of the chosen environments' outputs, the same among `all`.
    outputs: HashMap<OutputId, OutputId>,
    chosen: Deployed,
    loader: Loader,
    /// `None` if every environment is built.
    needed: Option<Needed>,
}

impl Scope {
    /// `None` for an input that is only text. Unless `builds_all`, the files of other environments are held instead.
    pub(crate) fn around(input: &Input, builds_all: bool) -> Result<Option<Self>, Error> {
        let Some(loader) = input.loader.clone() else { return Ok(None) };
        let needed = (!builds_all && input.is_project())
            .then(|| Needed { names: input.built_roots(), ..Needed::default() });
        let wider = loader.is_narrowed().then(|| loader.read(input.tree(), needed.clone())).transpose()?;
        let whole = wider.as_ref().unwrap_or(input);
        let needed = needed.filter(|_| !whole.unbuilt.is_empty());
        let Some((chosen, all)) = Deployed::of(input).zip(Deployed::of(whole)) else { return Ok(None) };
        let [own, everyone] = [&chosen, &all].map(|deployed| {
            let environments = deployed.builds.environments.iter().enumerate();
            let each = environments.flat_map(|(environment, it)| {
                let outputs = it.outputs.iter().enumerate();
                outputs.map(move |(output, own)| ((&it.name, &own.id), OutputId { environment, output }))
            });
            each.collect::<HashMap<_, _>>()
        });
        let outputs = own.iter().filter_map(|(name, at)| Some((*at, *everyone.get(name)?))).collect();
        // To name a file or a kustomization is to choose it, whoever else reads it.
        let held = if input.is_project() { held(whole, &all.builds) } else { HashMap::new() };
        Ok(Some(Self { all, held, outputs, chosen, loader, needed }))
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.needed.is_none()
    }

    /// The output that a source of a chosen environment is.
    pub(crate) fn output_of(&self, environment: usize, source: u32) -> Option<OutputId> {
        self.outputs.get(&self.chosen.output_of(environment, source)?).copied()
    }

    pub(crate) fn rebuild(&self, tree: &Tree) -> Result<Builds, Error> {
        let input = self.loader.read(tree, self.needed.clone())?;
        Ok(Deployed::of(&input).map(|deployed| deployed.builds).unwrap_or_default())
    }
}

pub(crate) fn held(input: &Input, builds: &Builds) -> HashMap<String, Hold> {
    let hcl = input.sources.all.iter().filter(|source| matches!(source.content, Content::Hcl(_)));
    feed::held(input.tree(), builds, hcl.map(|source| input.tree().path_of(&source.name)))
}
