//! Sizes in a release's values that its chart does not read.
//!
//! The marked build shows which sizes arrive. One that does not is still fine if the chart would read it once some
//! part is switched on, which its templates and defaults tell.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};

use plimsoll_analysis::objects::{at, is_side, key, paths_where};
use plimsoll_analysis::size_keys::{SizeKey, size_keys};
use plimsoll_core::text;
use plimsoll_repo::Release;
use plimsoll_yaml::edit::{Path, Step};
use serde_json::Value;

use super::setting::{Fault, Setting, listed};
use crate::trace::deployed::OutputId;
use crate::trace::helm::Helm;
use crate::trace::marks::{Probe, Values, blocks};
use crate::trace::tracer::Tracer;

const SWITCHES: [&str; 5] = ["enabled", "enable", "create", "deploy", "install"];
const SUGGESTED: usize = 3;

/// Unless it `is_thorough`, those that arrive are left out.
pub(super) fn of(tracer: &Tracer, output: OutputId, is_thorough: bool) -> Vec<Setting> {
    let Some(helm @ Helm { release, .. }) = tracer.helm(output) else { return Vec::new() };
    let mut by_block: BTreeMap<Path, Vec<SizeKey>> = BTreeMap::new();
    for size in size_keys(&release.values()).into_iter().filter(is_containers) {
        by_block.entry(block_of(&size.path)).or_default().push(size);
    }
    let Some(values) = (!by_block.is_empty()).then(|| helm.values()) else {
        return Vec::new();
    };
    let reads = LazyLock::new(|| Arc::new(reads(release)));
    let is_lost = |block: &Path, size: &SizeKey| {
        // Only a size that the build has is marked.
        let is_absent = || !may_be_in(helm.text(), &size.value);
        !is_off(&values.merged, &size.path)
            && !may_be_read(values, &reads, block, &size.path)
            && !is_skipped_entry(values, &reads, helm.text(), block)
            && (is_absent() || helm.marks(&Probe::Written).lost.contains(&size.path))
    };
    let mut settings = Vec::new();
    for (block, sizes) in by_block {
        let (lost, arriving): (Vec<_>, Vec<_>) = sizes.into_iter().partition(|size| is_lost(&block, size));
        let is_secret = |size: &SizeKey| {
            release.layers.iter().any(|layer| layer.is_secret() && at(&layer.values, &size.path.0).is_some())
        };
        let setting = |size: &SizeKey, fault| {
            let site = helm.in_values(&size.path).into_iter().find(|it| it.held.is_some());
            let is_inline = |(_, id): &(String, plimsoll_core::ObjectRef)| id.kind != "ConfigMap";
            let is_shared = site.as_ref().is_none_or(|site| !site.carriers.iter().any(is_inline));
            Setting { site, chart: Some((release.chart.name.clone(), Arc::clone(&reads))), is_shared, fault }
        };
        settings.extend(arriving.iter().filter(|_| is_thorough).map(|size| setting(size, None)));
        if let Some(first) = lost.first().filter(|_| !lost.iter().any(is_secret)) {
            settings.push(setting(first, Some(fault(release, values, &reads, &block, &lost))));
        }
    }
    settings
}

/// Helm prints `2.0` as `2`, and a million or more with an exponent.
fn may_be_in(built: &str, size: &str) -> bool {
    built.contains(size) || size.parse::<f64>().is_ok_and(|it| it >= 1e6 || built.contains(&it.to_string()))
}

/// A CPU or memory request or limit, as opposed to a volume, a count, or an autoscaler's target.
fn is_containers(size: &SizeKey) -> bool {
    let name = size.name.to_lowercase();
    let last = name.rsplit('.').take(2).collect::<Vec<_>>().concat();
    !size.is_count
        && !size.path.0.contains(&Step::Embedded)
        && ["request", "limit", "resources"].iter().any(|word| last.contains(word))
        && ["cpu", "mem", "gpu", "ephemeral"].iter().any(|word| last.contains(word))
}

/// The map that holds `requests` and `limits`, or else the size itself.
fn block_of(size: &Path) -> Path {
    let kept = match &size.0[..] {
        [.., side, _] if is_side(side) => size.0.len() - 2,
        all => all.len() - 1,
    };
    Path(size.0[..kept].to_vec())
}

fn is_off(merged: &Value, size: &Path) -> bool {
    (0..size.0.len()).filter_map(|depth| at(merged, &size.0[..depth])).any(|part| {
        SWITCHES.iter().any(|switch| part[switch] == false || part[switch] == "false")
            || part["disabled"] == true
    })
}

/// The keys that the templates name after `.Values`. An empty one stands for all values.
fn reads(release: &Release) -> BTreeSet<Path> {
    let mut reads = BTreeSet::new();
    for (prefix, template) in release.chart.templates() {
        let prefix = Path(prefix.iter().map(|name| key(name)).collect());
        for (start, word) in template.match_indices("Values") {
            let keys = leading_keys(&template[start + word.len()..]);
            if template[..start].ends_with(['.', '"']) {
                reads.insert(if keys.starts_with(".global") {
                    Path::default().join(keys.as_str())
                } else {
                    prefix.join(&keys)
                });
            }
        }
    }
    reads
}

/// `.a.b` of `.a).b | quote`.
fn leading_keys(mut text: &str) -> String {
    let mut keys = String::new();
    while let Some(rest) = text.strip_prefix(')').unwrap_or(text).strip_prefix('.') {
        text = rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        if text.len() == rest.len() {
            break;
        }
        keys.extend([".", &rest[..rest.len() - text.len()]]);
    }
    keys
}

/// Whether a template names the block, or passes on a map above it while the defaults show that the block is known.
fn may_be_read(values: &Values, reads: &BTreeSet<Path>, block: &Path, size: &Path) -> bool {
    let is_standard = block.0.len() + 2 == size.0.len() && !block.0.is_empty();
    // A template that names a whole part, such as `redis`, says nothing of a `limits` that stands among its other keys.
    let is_part = || {
        let others = at(&values.merged, &block.0)
            .and_then(|map| Some(map.as_object()?.keys().any(|it| !is_side(&key(it)))));
        others == Some(true) && block.0.last() != Some(&key("resources"))
    };
    let depth = if is_standard { block.0.len() + usize::from(is_part()) } else { size.0.len() };
    let is_read = |depth: usize| reads.contains(&Path(size.0[..depth].to_vec()));
    let is_known = at(&values.defaults, &size.0[..depth]).is_some();
    (depth..=size.0.len()).any(is_read) || is_known && (0..depth).any(is_read)
}

/// Whether the block is in an entry of a map that the user fills, and the chart made nothing of that entry.
fn is_skipped_entry(values: &Values, reads: &BTreeSet<Path>, built: &str, block: &Path) -> bool {
    (1..block.0.len().saturating_sub(1)).any(|depth| {
        let map = &block.0[..depth];
        let is_free = at(&values.defaults, map)
            .as_deref()
            .and_then(Value::as_object)
            .is_none_or(serde_json::Map::is_empty);
        let is_absent = matches!(&block.0[depth], Step::Key(name) if !built.contains(name.as_str()));
        is_free && is_absent && reads.contains(&Path(map.to_vec()))
    })
}

fn fault(
    release: &Release,
    values: &Values,
    reads: &BTreeSet<Path>,
    block: &Path,
    lost: &[SizeKey],
) -> Fault {
    let name = |path: &Path| format!("`{}`", path.below(&Path::default()));
    let moved = |size: &SizeKey, to: &Path| Path([&to.0[..], &size.path.0[block.0.len()..]].concat());
    let mut others = if lost.iter().all(|size| size.path.0.len() == block.0.len() + 2) {
        let (known, guessed) = blocks(release, &values.merged);
        [known, guessed].concat()
    } else {
        paths_where(&values.defaults, |_, _| true)
    };
    let fits = |to: &Path| lost.iter().all(|size| may_be_read(values, reads, to, &moved(size, to)));
    others.retain(|to| to != block && fits(to) && !is_off(&values.merged, &moved(&lost[0], to)));
    // The nearest first: with the most keys in common, and the fewest others.
    let distance = |to: &Path| {
        to.0.len() + block.0.len()
            - 2 * to.0.iter().filter(|it| block.0.contains(it)).count().min(block.0.len())
    };
    others.sort_by_cached_key(|to| (distance(to), to.clone()));
    others.dedup();
    let whole = match lost {
        [only] if only.path.0.len() == block.0.len() + 1 => &only.path,
        // The chart reads the rest of the block.
        _ if block.0.is_empty() || reads.iter().any(|read| read.0.starts_with(&block.0)) => &lost[0].path,
        _ => block,
    };
    let shown = |to: &Path| name(&if whole == block { to.clone() } else { moved(&lost[0], to) });
    let message = format!(
        "chart {} does not read {}, so no container gets its {}",
        release.chart.name,
        name(whole),
        listed(lost)
    );
    let mut fault = Fault { message, ..Fault::default() };
    fault.help = match &others[..] {
        [] => "see which key the chart's values.yaml has for it, or remove it".into(),
        some => format!("did you mean {}?", text::list(some.iter().take(SUGGESTED).map(shown), "or")),
    };
    if let [only] = &others[..] {
        let own = release.values();
        let is_free = |size: &SizeKey| at(&own, &moved(size, only).0).is_none();
        let defaults = size_keys(&values.defaults).into_iter();
        let defaults: Vec<_> = defaults
            .filter(|it| lost.iter().any(|size| moved(size, only) == it.path && is_free(size)))
            .collect();
        fault.notes.extend(
            (!defaults.is_empty()).then(|| format!("so the chart's defaults apply: {}", listed(&defaults))),
        );
        if lost.iter().all(is_free) {
            fault.moves =
                lost.iter().map(|size| (size.path.clone(), moved(size, only), size.value.clone())).collect();
        }
    }
    fault
}
