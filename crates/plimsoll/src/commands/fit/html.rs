//! `fit` as one page, with no script and nothing to fetch.
//!
//! A bar is one element with a gradient, and nodes that hold the same are drawn once, which keeps
//! thousands of nodes light.

use std::collections::{BTreeMap, HashMap};

use plimsoll_capacity::fit::{Demand, NodeKind, Packing, Supply};
use plimsoll_core::placement::ZONE_LABEL;
use plimsoll_core::{Resource, text};

use super::report::{Pool, Report, fraction, requested};
use super::text::{COMPARISON_HEADINGS, ESTIMATE, amounts, comparison_cells, gauge_rows, nodes};

const CARDS_AT_FIRST: usize = 48;
const NAMED_IN_KEY: usize = 12;

pub(super) struct Picture<'a> {
    pub demands: &'a [Demand],
    pub supply: &'a Supply,
    pub packing: &'a Packing,
}

/// Safe in text and in a quoted attribute.
fn escaped(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace('\'', "&#39;")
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

pub(super) fn page(report: &Report, picture: &Picture) -> String {
    let verdict = escaped(&report.verdict());
    let mut page = format!(
        "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <title>Plimsoll: {verdict}</title>\n<style>\n{}</style>\n<h1{}>{verdict}</h1>\n",
        include_str!("page.css"),
        if report.fits { "" } else { " class=\"bad\"" },
    );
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
    let row = |tag: &str, cells: &[String]| {
        wrapped("<tr>", cells.iter().map(|cell| format!("<{tag}>{}</{tag}>", escaped(cell))), "</tr>")
    };
    let rows = report
        .comparison
        .iter()
        .map(|other| row("td", &comparison_cells(other, |fraction| format!("{:.0}%", fraction * 100.0))));
    page += &wrapped(
        &format!(
            "<h2>On other machines</h2><table>{}",
            row("th", &COMPARISON_HEADINGS.map(str::to_lowercase))
        ),
        rows,
        "</table>",
    );
    page + &wrapped(
        "<h2>Not modelled</h2><ul>",
        report.not_modelled.iter().map(|feature| format!("<li>{}</li>", escaped(feature))),
        "</ul>",
    )
}

/// Nothing at all if there are no items.
fn wrapped(open: &str, items: impl Iterator<Item = String>, close: &str) -> String {
    let items: String = items.collect();
    if items.is_empty() { items } else { format!("{open}{items}{close}\n") }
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
