//! Keeps kustomize builds apart, so that one overlay's LimitRange never judges another's pods.

use plimsoll_core::Finding;
use plimsoll_yaml::Chunk;

use crate::input::{Role, Source, Sources};

/// Sources that see each other's LimitRanges, rules and other context, with their documents.
pub(super) type World<'a> = Vec<(&'a Source, &'a [Chunk<'a>])>;

/// The PATHs are one world, and each kustomize build is another. What `-r` gives is in all of them.
pub(super) fn worlds<'a>(sources: &'a Sources, chunks: &'a [Vec<Chunk<'a>>]) -> Vec<World<'a>> {
    let all = sources.all.iter().zip(chunks.iter().map(Vec::as_slice));
    let (builds, plain): (World, World) = all.partition(|(source, _)| source.build.is_some());
    let context: World = plain.iter().copied().filter(|(source, _)| source.role == Role::Context).collect();
    let has_paths = builds.is_empty() || plain.len() > context.len();
    let builds = builds.into_iter().map(|build| [&context[..], &[build]].concat());
    has_paths.then_some(plain).into_iter().chain(builds).collect()
}

/// A rule from `-r` has earned its place if any world has a use for it.
pub(super) fn unused_everywhere(mut unused: Vec<Finding>, worlds: usize, sources: &Sources) -> Vec<Finding> {
    unused.sort_by_key(|finding| finding.place.span);
    let is_shared =
        |rule: &Finding| sources.of(rule.place.span).is_none_or(|file| file.role == Role::Context);
    let by_rule = unused.chunk_by(|a, b| a.place.span == b.place.span);
    by_rule.filter(|same| same.len() >= worlds || !is_shared(&same[0])).map(|same| same[0].clone()).collect()
}
