//! Lists of findings, as text and as JSON.

use std::collections::BTreeMap;

use plimsoll_core::{Code, Finding, ObjectRef, Severity, text};
use rayon::prelude::*;
use serde::Serialize;

use super::style::{self, paint};
use super::{remedy, snippet};
use crate::input::{Location, Skipped, Sources};

/// How many of each code's warnings are printed in full.
const WARNINGS_IN_FULL: usize = 2;
const SKIPPED_BY_NAME: usize = 5;

/// Warnings first and summed up, so that the errors are what stays on the screen.
pub(crate) fn text(sources: &Sources, findings: &[Finding], all_warnings: bool) -> String {
    let (errors, warnings): (Vec<&Finding>, Vec<_>) =
        findings.iter().partition(|f| f.severity() == Severity::Error);
    let mut by_code: BTreeMap<Code, Vec<&Finding>> = BTreeMap::new();
    for warning in warnings {
        by_code.entry(warning.code).or_default().push(warning);
    }
    let in_full = |findings: &[&Finding]| {
        findings.par_iter().map(|finding| snippet::render(sources, finding)).collect::<String>()
    };
    let mut report = String::new();
    for (code, warnings) in by_code {
        let is_short = all_warnings || warnings.len() <= WARNINGS_IN_FULL + 1;
        let (shown, rest) = warnings.split_at(if is_short { warnings.len() } else { WARNINGS_IN_FULL });
        report += &in_full(shown);
        if !rest.is_empty() {
            let summary = format!(
                ": {} more like this; --all-warnings prints them, --allow {code} silences them",
                rest.len()
            );
            report += &format!(
                "{}{}\n\n",
                paint(style::WARNING, format!("warning[{code}]")),
                paint(style::BOLD, summary)
            );
        }
    }
    report + &in_full(&errors)
}

pub(crate) fn skipped_note(skipped: &[Skipped]) -> String {
    let (templates, skipped): (Vec<_>, Vec<_>) =
        skipped.iter().partition(|file| file.reason == Skipped::TEMPLATE);
    let mut note = String::new();
    if !templates.is_empty() {
        let (label, count) = (paint(style::BOLD, "note"), text::count(templates.len(), "template"));
        note += &format!("{label}: skipped {count}; to read a chart: helm template CHART | plimsoll … -\n");
    }
    if skipped.is_empty() {
        return note;
    }
    note += &format!(
        "{}: skipped {} that could not be parsed:\n",
        paint(style::BOLD, "note"),
        text::count(skipped.len(), "file")
    );
    for file in skipped.iter().take(SKIPPED_BY_NAME) {
        note += &format!("  {}\n", super::printable(&format!("{} ({})", file.file, file.reason)));
    }
    if skipped.len() > SKIPPED_BY_NAME {
        note +=
            &format!("  and {} more, which `check --format json` lists\n", skipped.len() - SKIPPED_BY_NAME);
    }
    note
}

#[derive(Serialize)]
pub(crate) struct JsonFinding<'a> {
    code: Code,
    severity: Severity,
    message: &'a str,
    #[serde(flatten)]
    location: Option<Location<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    object: Option<&'a ObjectRef>,
    #[serde(skip_serializing_if = "Option::is_none")]
    address: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    related: Vec<JsonLabel<'a>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    notes: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    help: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rule: Option<String>,
    fixable: bool,
}

#[derive(Serialize)]
struct JsonLabel<'a> {
    message: &'a str,
    #[serde(flatten)]
    location: Option<Location<'a>>,
}

pub(crate) fn json<'a>(sources: &'a Sources, findings: &'a [Finding]) -> Vec<JsonFinding<'a>> {
    let convert = |finding: &'a Finding| JsonFinding {
        code: finding.code,
        severity: finding.severity(),
        message: &finding.message,
        location: sources.locate(finding.place.span),
        object: finding.object.as_ref().filter(|_| finding.address.is_none()),
        address: finding.address.as_deref(),
        related: finding
            .related
            .iter()
            .map(|label| JsonLabel { message: &label.text, location: sources.locate(label.span) })
            .collect(),
        notes: &finding.notes,
        help: finding.help.as_deref(),
        rule: remedy::rule(finding).map(|rule| rule + "\n"),
        fixable: finding.fix.is_some(),
    };
    findings.par_iter().map(convert).collect()
}
