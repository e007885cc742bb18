//! The report of `diff`: the verdict and the totals, with the details folded away.

use std::collections::HashSet;

use plimsoll_analysis::BeforeAfter;
use plimsoll_analysis::diff::{DiffSide, EnvironmentDiff, FieldChange, ObjectChange, UnreadSide};
use plimsoll_capacity::Money;
use plimsoll_core::{Code, text};

use super::review::{Review, object_name, pool_name};
use super::totals::{self, costs, moved};
use crate::output::document::{Block, Cell, Document, Level, Table, Tone};
use crate::output::groups::{self, Shared};

/// So few changes are read sooner than unfolded.
const UNFOLDED_ROWS: usize = 12;
const REASONS_NAMED: usize = 3;
const SOURCES_NAMED: usize = 3;

/// Unless `in_full`, it leaves out what a terminal has no place to fold away.
pub(super) fn report<'a>(review: &Review<'a>, in_full: bool) -> Document<'a> {
    let mut report = review.verdict_alone();
    report.summarize(totals(review));
    report.summarize(finer_costs(review));
    report.summarize(by_environments(review, &["Environment", "Does not fit"], 1, |each| {
        let reasons = each.summary.after.unplaced.iter().filter(|_| each.is_changed());
        reasons.take(REASONS_NAMED).map(|why| vec![why.clone()]).collect()
    }));
    report.summarize(by_environments(
        review,
        &["Environment", "Not read", "Key in its values", "Change"],
        3,
        |each| {
            let values =
                each.unread.iter().flat_map(|source| source.values.iter().map(move |value| (source, value)));
            values
                .map(|(source, it)| vec![source.unread.what.clone(), it.key.clone(), shift(BOTH, &it.value)])
                .collect()
        },
    ));
    let (touched, others): (Vec<_>, Vec<_>) = review.unread().into_iter().partition(|each| each.changed);
    report.summarize(causes(review, "Changed, and not read", touched));
    let findings =
        review.run.findings.iter().filter(|finding| finding.code != Code::NotRead).cloned().collect();
    report.summarize(Block::Findings { sources: &review.run.input.sources, findings, in_full });

    let blocks = changes(review, false);
    let is_short = blocks.iter().flat_map(|block| &block.items).map(Vec::len).sum::<usize>() <= UNFOLDED_ROWS;
    let is_named = review.run.names_environments();
    for block in blocks {
        let (names, count) =
            (block.names(), text::count(block.items.iter().map(Vec::len).sum::<usize>(), "change"));
        report.add(match (is_short || !in_full, is_named) {
            (true, false) => table(block).into(),
            (true, true) => table(block).under(Level::Environment, names, ""),
            (false, false) => table(block).under(Level::Folded, count, ""),
            (false, true) => table(block).under(Level::Folded, format!("In {}", review.code(&names)), count),
        });
    }
    let count = text::count(others.len(), "unchanged source");
    if in_full {
        let blocks = changes(review, true).into_iter().map(|block| {
            let names = block.names();
            if is_named { table(block).under(Level::Environment, names, "") } else { table(block).into() }
        });
        report.add(blocks.collect::<Document>().under(
            Level::Folded,
            "Tests, and other pods that run only on request",
            "",
        ));
        report.add(causes(review, "Source", others).under(Level::Folded, format!("{count} not read"), ""));
    } else if !others.is_empty() {
        report
            .notes
            .push((Tone::Warning, format!("Not complete: {count} not read, which --all-warnings lists.")));
    }
    report
}

const BOTH: BeforeAfter<bool> = BeforeAfter { before: true, after: true };

/// Each row once, after the environments that have it.
fn by_environments(
    review: &Review,
    headings: &[&'static str],
    names: usize,
    rows: impl Fn(&EnvironmentDiff) -> Vec<Vec<String>>,
) -> Table {
    let all = review
        .environments
        .iter()
        .flat_map(|each| rows(each).into_iter().map(|row| (each.name, row.clone(), row)));
    let rows = groups::shared(all).into_iter().flat_map(|group| {
        let names = if review.run.names_environments() { group.names() } else { String::new() };
        group.items.into_iter().map(move |row| [names.clone()].into_iter().chain(row))
    });
    Table::new(headings, names).rows(rows)
}

fn totals(review: &Review) -> Table {
    let mut table = by_environments(review, &totals::HEADINGS, 1, |each| {
        each.is_changed().then(|| totals::cells(each.exists, &each.summary).into()).into_iter().collect()
    });
    for cluster in review.changed().flat_map(|each| &each.clusters) {
        let [_, _, _, nodes, cost] = totals::cells(cluster.exists, &cluster.summary);
        table.row(
            Tone::Plain,
            [format!("cluster {}", cluster.name), String::new(), String::new(), String::new(), nodes, cost],
        );
    }
    let has_clusters = review.changed().any(|each| !each.clusters.is_empty());
    table.notes(
        Tone::Faint
            .lines(has_clusters.then_some("A cluster's own row has its autoscaled pools at their minimum.")),
    )
}

/// Whole nodes make a small change look free or dear.
fn finer_costs(review: &Review) -> Table {
    by_environments(review, &["Environment", "Requests, a month", "Nodes at peak, a month"], 1, |each| {
        let sides = each.summary.as_ref();
        let is_dearer_at_peak = sides.map(|side| side.peak_cost) != sides.map(|side| side.monthly_cost);
        let both = [
            sides.map(|side| side.requests_cost),
            sides.map(|side| side.peak_cost.filter(|_| is_dearer_at_peak)),
        ]
        .map(|it| costs(each.exists, it));
        let cell = |cost: BeforeAfter<Option<Money>>| {
            if cost.before.or(cost.after).is_none() {
                String::new()
            } else {
                moved(cost, |cost| cost, Money::abs_diff)
            }
        };
        both.iter().any(|cost| cost.before != cost.after).then(|| both.map(cell).into()).into_iter().collect()
    })
}

/// One row for each cause.
fn causes(review: &Review, heading: &'static str, mut unread: Vec<&UnreadSide>) -> Table {
    let cause = |each: &&UnreadSide| (each.side as u8, each.unread.help.clone());
    unread.sort_by_cached_key(cause);
    let rows = unread.chunk_by(|a, b| cause(a) == cause(b)).map(|same| {
        let UnreadSide { unread: first, side, .. } = same[0];
        let mut seen = HashSet::new();
        let names = same.iter().map(|each| &each.unread.what).filter(|it| seen.insert(*it));
        let names: Vec<_> = names.map(|what| review.code(what)).collect();
        let place = (same.len() == 1 && !first.place.file.is_empty())
            .then(|| format!(" at {}", review.code(&first.place)));
        let side = match side {
            DiffSide::Before => "before the change, ",
            DiffSide::After => "after the change, ",
            DiffSide::Both => "",
        };
        let example =
            if same.iter().all(|each| each.unread.reason == first.reason) { "" } else { "for the first, " };
        let why = vec![format!("{side}{example}{}", first.reason), format!("help: {}", first.help)];
        [(groups::some(&names, SOURCES_NAMED) + &place.unwrap_or_default()).into(), Cell::Lines(why)]
    });
    Table::new(&[heading, "Why"], 0).rows(rows)
}

/// The rows of one workload or pool.
type Rows = Vec<[String; 4]>;

/// Equal changes in several environments are one block.
fn changes<'a>(review: &Review<'a>, is_on_request: bool) -> Vec<Shared<'a, Rows>> {
    groups::shared(review.environments.iter().flat_map(|each| {
        let objects = each.objects.iter().filter(|change| change.is_on_request() == is_on_request);
        let objects =
            objects.map(|it @ ObjectChange { exists, fields, .. }| rows(&object_name(it), *exists, fields));
        let pools = each.pools.iter().filter(|_| !is_on_request);
        let pools = pools.map(|it| rows(&pool_name(it.subject), it.exists, &it.fields));
        objects.chain(pools).map(|rows| (each.name, rows.clone(), rows)).collect::<Vec<_>>()
    }))
}

fn table(block: Shared<Rows>) -> Table {
    Table::new(&["Object", "Container", "Field", "Change"], 3).bare().rows(block.items.into_iter().flatten())
}

/// The name is in the first row only.
fn rows(name: &str, exists: BeforeAfter<bool>, fields: &[FieldChange]) -> Rows {
    let mut name = name.to_owned() + totals::state(exists);
    let row = |FieldChange { container, field, value }: &FieldChange| {
        [std::mem::take(&mut name), container.unwrap_or_default().into(), field.clone(), shift(exists, value)]
    };
    fields.iter().map(row).collect()
}

fn shift(exists: BeforeAfter<bool>, value: &BeforeAfter<Option<String>>) -> String {
    let BeforeAfter { before, after } = value.as_ref().map(|value| value.as_deref().unwrap_or("none"));
    match exists {
        BeforeAfter { before: false, .. } => after.into(),
        BeforeAfter { after: false, .. } => format!("was {before}"),
        _ => format!("{before} → {after}"),
    }
}
