//! `fit` as a pull request's comment.

use plimsoll_project::fit::Report;

use super::{Answer, text};
use crate::output::markdown::{REPORT_BYTES, code, prose, table, within};

pub(super) fn report(answers: &[Answer]) -> String {
    let sections = answers.iter().map(|Answer { name, fit }| {
        name.map(|name| format!("#### {}\n\n", code(name))).unwrap_or_default()
            + &match fit {
                Ok(fit) => cluster(&fit.report),
                Err(why) => prose(text::unknown(why)) + "\n\n",
            }
    });
    format!("### Plimsoll fit\n\n{}", within(REPORT_BYTES, sections, "environment"))
}

fn cluster(report: &Report) -> String {
    let mut markdown = format!("{}\n\n", prose(report.verdict()));
    let unplaced = report.unplaced.iter();
    markdown += &table(
        ["Does not fit", "Pods", "Why"],
        unplaced.map(|pods| [code(pods.object.to_string()), pods.pods.to_string(), prose(&pods.reason)]),
    );
    let pools = report.pools.iter().map(|pool| text::pool_cells(pool).map(prose));
    markdown += &table(["Pool", "Nodes", "CPU", "Memory", "Binds", "Stranded"], pools);
    if report.pools.iter().any(|pool| pool.estimated) {
        markdown += &format!("\\* {}\n\n", text::ESTIMATE);
    }
    let gauges = text::gauge_rows(report).into_iter();
    markdown += &table(
        ["Limit", "Full", "Used"],
        gauges.map(|(name, fraction, figures)| [name, text::bar(fraction), figures].map(prose)),
    );
    let comparison = report.comparison.iter().map(|row| text::comparison_cells(row, text::bar).map(prose));
    markdown += &table(["On", "Nodes", "In all", "CPU", "Memory", "Pods left out"], comparison);
    if !report.not_modelled.is_empty() {
        markdown += &format!("Not modelled: {}.\n\n", prose(report.not_modelled.join("; ")));
    }
    markdown
}
