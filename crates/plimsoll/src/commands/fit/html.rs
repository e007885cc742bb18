//! `fit` as one page, with no script and nothing to fetch.
//!
//! A bar is one element with a gradient, and nodes that hold the same are drawn once, which keeps
//! thousands of nodes light.

use std::collections::{BTreeMap, HashMap};

use plimsoll_capacity::fit::{Demand, NodeKind, Packing, Supply};
use plimsoll_core::placement::ZONE_LABEL;
use plimsoll_core::{Resource, text};
use plimsoll_project::fit::{Fit, Pool, fraction, requested};

use super::Answer;
use super::text::{COMPARISON_HEADINGS, ESTIMATE, amounts, comparison_cells, gauge_rows, nodes, unknown};
use crate::output::html::{self, escaped, wrapped};

const CARDS_AT_FIRST: usize = 48;
const NAMED_IN_KEY: usize = 12;

struct Picture<'a> {
    demands: &'a [Demand],
    supply: &'a Supply,
    packing: &'a Packing,
}

/// Neighbours in the input get hues far apart.
fn colour(demand: usize) -> String {
    format!("hsl({} 62% 56%)", (210 + demand * 137) % 360)
}

/// `parts` are colours with their fractions of the whole.
fn bar(attributes: &str, parts: impl IntoIterator<Item = (String, f64)>) -> String {
    let mut end = 0.0;
    let stops = parts.into_iter().filter(|(_, width)| *width > 0.0).map(|(colour, width)| {
        end += width * 100.0;
        format!("{colour} 0 {end:.1}%,")
    });
    format!(
        r#"<div class="bar"{attributes} style="background-image:linear-gradient(90deg,{}#0000 0 100%)"></div>"#,
        stops.collect::<String>()
    )
}

/// `unread` is the sentence on what was not read.
pub(super) fn page(answers: &[Answer], unread: Option<&str>) -> String {
    let (mut title, mut body) = (text::count(answers.len(), "environment"), String::new());
    body.extend(unread.map(|sentence| format!("<p class=\"bad\">{}</p>\n", escaped(sentence))));
    for Answer { name, fit } in answers {
        let verdict = fit.as_ref().map_or_else(unknown, |fit| fit.report.verdict());
        let verdict = name.map(|name| format!("{name}: ")).unwrap_or_default() + &verdict;
        body += &html::heading(&verdict, !fit.as_ref().is_ok_and(|fit| fit.report.fits == Some(true)));
        body.extend(fit.as_ref().ok().map(cluster));
        if answers.len() == 1 {
            title = verdict;
        }
    }
    html::page(&title, &body)
}

fn cluster(Fit { report, demands, supply, packing, .. }: &Fit) -> String {
    let (picture, mut page) = (Picture { demands, supply, packing }, String::new());
    let unplaced = report.unplaced.iter().map(|left| {
        format!(
            "<li><b class=\"bad\">{} of {}</b>: {}</li>\n",
            text::count(left.pods, "pod"),
            escaped(&left.object.to_string()),
            escaped(&left.reason)
        )
    });
    page += &wrapped("<ul>", unplaced, "</ul>");
    let gauges = gauge_rows(report).into_iter().map(|(name, fraction, figures)| {
        let colour = if fraction > 1.0 { "var(--bad)" } else { "var(--good)" };
        format!(
            "<div>{}{}<small>{}</small></div>\n",
            escaped(&name),
            bar("", [(colour.into(), fraction.min(1.0))]),
            escaped(&figures)
        )
    });
    page += &wrapped("<div class=\"cards\">", gauges, "</div>");
    page.extend(report.pools.iter().enumerate().map(|(index, pool)| picture.pool(index, pool)));
    let rows =
        report.comparison.iter().map(|other| comparison_cells(other, |part| format!("{:.0}%", part * 100.0)));
    let headings = COMPARISON_HEADINGS.map(str::to_lowercase);
    page += &html::table("On other machines", headings.each_ref().map(String::as_str), rows);
    page + &wrapped(
        "<h2>Not modelled</h2><ul>",
        report.not_modelled.iter().map(|feature| format!("<li>{}</li>", escaped(feature))),
        "</ul>",
    )
}

impl Picture<'_> {
    fn pool(&self, index: usize, pool: &Pool) -> String {
        let (mut positions, mut cards, mut pods) = (HashMap::new(), Vec::new(), BTreeMap::new());
        for node in self.packing.nodes.iter().filter(|node| node.pool == index) {
            let position = *positions.entry((node.kind, &node.pods)).or_insert(cards.len());
            cards.resize(cards.len().max(position + 1), (node, 0));
            cards[position].1 += 1;
            node.pods.iter().for_each(|(demand, count)| *pods.entry(*demand).or_insert(0) += count);
        }
        let mut most_pods: Vec<(usize, u64)> =
            pods.into_iter().filter(|(demand, _)| self.demands[*demand].pods.is_some()).collect();
        most_pods.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        let workloads = most_pods
            .iter()
            .take(NAMED_IN_KEY)
            .map(|(demand, _)| (colour(*demand), self.demands[*demand].object.name.as_str()));
        let key = [("var(--reserved)".into(), "reserved"), ("var(--daemons)".into(), "DaemonSets")]
            .into_iter()
            .chain(workloads)
            .chain([("var(--free)".into(), "free")]);
        let key = key.map(|(colour, name)| {
            format!("<span class=\"key\" style=\"--c:{colour}\">{}</span>", escaped(name))
        });

        let [cpu, memory] = Resource::COMPUTE.map(|resource| pool.fullness(&resource) * 100.0);
        let facts = [
            Some(format!(
                "Nodes: {}. {cpu:.0}% of cpu and {memory:.0}% of memory is requested.",
                nodes(pool)
            )),
            pool.binds.as_ref().map(|resource| format!("The fullest is {resource}.")),
            (!pool.stranded.is_empty()).then(|| format!("Stranded: {}.", amounts(&pool.stranded))),
            pool.estimated.then(|| ESTIMATE.into()),
        ];
        let facts = escaped(&facts.into_iter().flatten().collect::<Vec<_>>().join(" "));
        let mut cards = cards
            .into_iter()
            .map(|(node, count)| self.card(&self.supply.pools[index].kinds[node.kind], &node.pods, count));
        [
            format!(
                "<h2>{} <small>{}</small></h2>\n<p>{facts}</p>\n",
                escaped(&pool.name),
                escaped(&pool.machine)
            ),
            wrapped("<p>", key.filter(|_| pool.nodes > 0), "</p>"),
            wrapped("<div class=\"cards\">", cards.by_ref().take(CARDS_AT_FIRST), "</div>"),
            wrapped(
                "<details><summary>The other nodes</summary><div class=\"cards\">",
                cards,
                "</div></details>",
            ),
        ]
        .concat()
    }

    /// `count` nodes that hold the same pods.
    fn card(&self, kind: &NodeKind, pods: &[(usize, u64)], count: u64) -> String {
        let (daemons, own) =
            pods.split_at(pods.partition_point(|(demand, _)| self.demands[*demand].pods.is_none()));
        let for_daemons = requested(self.demands, daemons);
        let bars =
            [(Resource::CPU, "cpu"), (Resource::MEMORY, "mem")].into_iter().map(|(ref resource, name)| {
                let allocatable = kind.allocatable.get(resource);
                let whole = kind.capacity.get(resource).max(allocatable);
                let fixed = [
                    ("var(--reserved)".into(), 1.0 - fraction(allocatable, whole)),
                    ("var(--daemons)".into(), fraction(for_daemons.get(resource), whole)),
                ];
                let part = |(demand, count): &(usize, u64)| {
                    (
                        colour(*demand),
                        fraction(
                            self.demands[*demand]
                                .requests
                                .get(resource)
                                .map(|each| each.times(*count))
                                .as_ref(),
                            whole,
                        ),
                    )
                };
                bar(&format!(" data-name=\"{name}\""), fixed.into_iter().chain(own.iter().map(part)))
            });
        let listing: Vec<String> = pods
            .iter()
            .map(|(demand, count)| format!("{count} × {}", self.demands[*demand].object))
            .collect();
        let zone = kind
            .labels
            .get(ZONE_LABEL)
            .filter(|zone| !zone.is_empty())
            .map(|zone| format!(" in {zone}"))
            .unwrap_or_default();
        let each = text::count(pods.iter().map(|(_, count)| count).sum::<u64>(), "pod");
        let heading = escaped(&format!(
            "{}{zone}, {each}{}",
            text::count(count, "node"),
            if count > 1 { " each" } else { "" }
        ));
        format!(
            "<div title=\"{}\"><small>{heading}</small>{}</div>\n",
            escaped(&listing.join("\n")),
            bars.collect::<String>()
        )
    }
}
