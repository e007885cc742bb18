//! Compares the two sides of one environment.

use std::path::Path;

use plimsoll_core::Span;
use plimsoll_repo::Tree;
use plimsoll_terraform::config::{AddonValues, Syntax};

use super::half::{Gaps, Half};
use super::objects::{self, FieldChange, ObjectChange};
use super::pairs::pairs;
use super::pools::{self, PoolChange};
use super::summary::{self, Summary};
use super::unread::{self, DiffSide, UnreadSide};
use crate::evaluation::{BeforeAfter, ClusterView, Evaluated};
use crate::fit::Fit;
use crate::source::Content;

pub struct EnvironmentDiff<'a> {
    pub name: &'a str,
    /// Whether each side has it.
    pub exists: BeforeAfter<bool>,
    pub objects: Vec<ObjectChange<'a>>,
    pub pools: Vec<PoolChange<'a>>,
    /// Each without the workloads that the other side could not read, so that the two compare.
    pub summary: BeforeAfter<Summary>,
    /// Those that change, where it has several.
    pub clusters: Vec<ClusterDiff<'a>>,
    pub unread: Vec<UnreadSide<'a>>,
}

/// One of an environment's several clusters, without pods, as nothing says which run where.
pub struct ClusterDiff<'a> {
    pub name: &'a str,
    pub exists: BeforeAfter<bool>,
    pub summary: BeforeAfter<Summary>,
}

impl EnvironmentDiff<'_> {
    pub fn stops_fitting(&self) -> bool {
        self.summary.after.fits == Some(false) && self.summary.before.fits != Some(false)
    }

    /// It changes, has pools, and is not known to fit them.
    pub fn is_in_doubt(&self) -> bool {
        let after = &self.summary.after;
        self.is_changed() && (after.unknown.is_some() || after.nodes.is_some() && after.fits != Some(true))
    }

    pub fn is_changed(&self) -> bool {
        self.objects.iter().any(|change| !change.is_on_request())
            || !self.pools.is_empty()
            || self.summary.before != self.summary.after
            || self.exists.before != self.exists.after
    }
}

pub(super) fn environment<'a>(
    halves: BeforeAfter<Option<Half<'a>>>,
    trees: BeforeAfter<&Tree>,
) -> EnvironmentDiff<'a> {
    let workloads = halves.map(|half| {
        half.into_iter()
            .flat_map(|half| half.evaluation.workloads.iter().map(move |each| (half, each)))
            .collect()
    });
    let identity = |(_, each): &(Half<'a>, &'a Evaluated)| (&each.workload.object, &each.workload.path);
    let file = |(half, each): &(Half<'a>, &'a Evaluated)| {
        half.run.input.sources.of(each.workload.span).map(|file| &file.name)
    };
    let gaps = halves.map(|half| half.map(Gaps::of).unwrap_or_default());
    let is_unknown = |spans: BeforeAfter<Option<Span>>| match (
        halves.before.zip(spans.before),
        halves.after.zip(spans.after),
    ) {
        (Some((half, only)), None) => gaps.after.may_hold(half, only),
        (None, Some((half, only))) => gaps.before.may_hold(half, only),
        _ => false,
    };
    let workloads = pairs(workloads, |each| (identity(each), file(each)), identity);
    let workloads = workloads.into_iter().map(|pair| pair.map(|side| side.map(|(_, each)| each)));
    let workloads: Vec<_> =
        workloads.filter(|pair| !is_unknown(pair.map(|side| Some(side?.workload.span)))).collect();
    let view = |half: Option<Half<'a>>, workloads| ClusterView {
        workloads,
        ..half.map(|half| half.evaluation.cluster()).unwrap_or_default()
    };
    let views = BeforeAfter {
        before: view(halves.before, workloads.iter().filter_map(|pair| pair.before).collect()),
        after: view(halves.after, workloads.iter().filter_map(|pair| pair.after).collect()),
    };
    // What one side could not read is left out of both.
    let left_out: Vec<_> = [halves.after, halves.before]
        .into_iter()
        .flatten()
        .flat_map(|half| &half.evaluation.unread)
        .collect();
    let packed = |view| summary::packed(view, &left_out);
    let (before, after) = rayon::join(|| packed(&views.before), || packed(&views.after));
    let fits = before.1.as_ref().zip(after.1.as_ref()).map(|(before, after)| BeforeAfter { before, after });
    let mut objects = workload_changes(&workloads, fits);
    let mut summary = BeforeAfter { before: before.0, after: after.0 };

    let claims = halves.map(|half| half.into_iter().flat_map(|half| &half.evaluation.claims).collect());
    let claims = pairs(
        claims,
        |it| (&it.object, it.claim.size.as_ref().map(|size| size.amount.to_string())),
        |it| &it.object,
    );
    let claims = claims.into_iter().filter(|pair| !is_unknown(pair.map(|side| Some(side?.span))));
    objects.extend(
        claims.filter_map(|pair| objects::claim(pair.map(|side| side.map(|it| (&it.object, &it.claim))))),
    );

    let unread = unread::compare(halves, trees);
    // A module or a variable that only one side lacks may hold any pool of its configuration.
    let lacks_hcl = |side: DiffSide| {
        unread
            .iter()
            .any(|each| each.side == side && Syntax::of(Path::new(&each.unread.place.file)).is_some())
    };
    let may_hide = |side: DiffSide, gaps: &Gaps, half: Option<Half>, span: Span| {
        half.is_some_and(|half| {
            let source = half.run.input.sources.of(span);
            gaps.may_hold(half, span)
                || source.is_some_and(|it| it.content != Content::Manifests) && lacks_hcl(side)
        })
    };
    let is_hidden = |exists: BeforeAfter<bool>, span| {
        !exists.before && may_hide(DiffSide::Before, &gaps.before, halves.after, span)
            || !exists.after && may_hide(DiffSide::After, &gaps.after, halves.before, span)
    };
    let pools = pools::changes(halves.map(|half| Some(half?.evaluation)), &is_hidden);
    let addons = halves.map(|half| half.into_iter().flat_map(|half| &half.input.configured.addons).collect());
    for pair in pairs(addons, |it| (&it.name, &it.json), |it| &it.name) {
        let is_known =
            |side: Option<&AddonValues>, which| side.map_or(!lacks_hcl(which), |it| it.json.is_some());
        if is_known(pair.before, DiffSide::Before) && is_known(pair.after, DiffSide::After) {
            objects.extend(objects::addon(pair.map(|side| Some((&*side?.name, side?.json.as_deref()?)))));
        }
    }
    objects.retain(|change| !change.fields.is_empty());

    let clusters = clusters(halves, &pools, &mut summary, workloads.is_empty());
    let mut diff = EnvironmentDiff {
        name: halves.after.or(halves.before).map_or("", |half| &half.input.name),
        exists: halves.map(|half| half.is_some()),
        objects,
        pools,
        summary,
        clusters,
        unread,
    };
    if diff.is_changed() && (views.before.has_peak() || views.after.has_peak()) {
        (diff.summary.before.peak_cost, diff.summary.after.peak_cost) =
            rayon::join(|| summary::peak_cost(&views.before), || summary::peak_cost(&views.after));
    }
    diff
}

/// A packing may put a pod in any pool that takes it. So it moves only if it must, or if it chooses anew.
fn workload_changes<'a>(
    workloads: &[BeforeAfter<Option<&'a Evaluated>>],
    fits: Option<BeforeAfter<&Fit>>,
) -> Vec<ObjectChange<'a>> {
    let homes = fits.map(|fits| fits.map(summary::homes));
    let moved = |pair: &BeforeAfter<Option<&Evaluated>>| {
        let (old, new, homes) = (&pair.before?.workload, &pair.after?.workload, homes.as_ref()?);
        let pools =
            BeforeAfter { before: homes.before.get(&old.object)?, after: homes.after.get(&new.object)? };
        let is_put_out = pools
            .before
            .iter()
            .any(|pool| fits.is_some_and(|fits| !summary::is_open_to(fits.after, pool, new)));
        let value = pools.map(|names| objects::listed(names.iter().map(ToString::to_string)));
        (pools.before != pools.after && (is_put_out || old.placement.nodes != new.placement.nodes))
            .then(|| FieldChange { container: None, field: "pool".into(), value })
    };
    let change = |pair: &BeforeAfter<Option<&'a Evaluated>>| {
        let mut change = objects::workload(*pair)?;
        change.fields.extend(moved(pair));
        Some(change)
    };
    workloads.iter().filter_map(change).collect()
}

/// Where an environment has several clusters, no packing is known. Without pods, their nodes still add up.
fn clusters<'a>(
    halves: BeforeAfter<Option<Half<'a>>>,
    pools: &[PoolChange],
    whole: &mut BeforeAfter<Summary>,
    has_no_pods: bool,
) -> Vec<ClusterDiff<'a>> {
    let has_several = |half: Option<Half>| half.is_some_and(|half| half.evaluation.capacities.len() > 1);
    let is_open = has_several(halves.before) && whole.before.nodes.is_none()
        || has_several(halves.after) && whole.after.nodes.is_none();
    if !is_open || pools.is_empty() {
        return Vec::new();
    }
    let each = halves.map(|half| {
        let all =
            half.into_iter().flat_map(|half| half.evaluation.capacities.iter().map(move |it| (half, it)));
        all.map(|(half, it)| (it.name.as_str(), summary::without_pods(it, half.evaluation.region.as_deref())))
            .collect::<Vec<_>>()
    });
    for (whole, parts) in [(&mut whole.before, &each.before), (&mut whole.after, &each.after)] {
        let nodes = parts.iter().map(|(_, part)| part.nodes).sum::<Option<u64>>();
        if has_no_pods && nodes.is_some() {
            let monthly_cost = parts.iter().map(|(_, part)| part.monthly_cost).sum();
            *whole = Summary {
                nodes,
                monthly_cost,
                requests_cost: None,
                fits: Some(true),
                unknown: None,
                ..whole.clone()
            };
        }
    }
    let diffs = pairs(each, |(name, _)| *name, |(name, _)| *name).into_iter().filter_map(|pair| {
        let (name, exists) =
            (pair.after.as_ref().or(pair.before.as_ref())?.0, pair.as_ref().map(Option::is_some));
        let summary = pair.map(|side| side.map(|(_, summary)| summary).unwrap_or_default());
        pools.iter().any(|pool| pool.subject.cluster == Some(name)).then_some(ClusterDiff {
            name,
            exists,
            summary,
        })
    });
    diffs.collect()
}
