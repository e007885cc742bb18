//! Findings as GitHub Actions workflow commands, which annotate a pull request's lines.

use plimsoll_core::{Finding, Severity};

use crate::input::{Skipped, Sources};
use crate::output::printable;

/// Errors come first, as a step shows only its first annotations.
pub(super) fn report(sources: &Sources, findings: &[Finding], skipped: &[Skipped]) -> String {
    let (errors, warnings): (Vec<_>, Vec<_>) = findings.iter().partition(|f| f.severity() == Severity::Error);
    let skipped =
        skipped.iter().map(|file| format!("::debug::skipped {}: {}\n", data(&file.file), data(&file.reason)));
    errors.into_iter().chain(warnings).map(|finding| annotation(sources, finding)).chain(skipped).collect()
}

fn annotation(sources: &Sources, finding: &Finding) -> String {
    let place = sources.in_repository(finding.place.span).map(|region| {
        let file = data(&region.file).replace(':', "%3A").replace(',', "%2C");
        format!("file={file},line={},col={},", region.start.line, region.start.column)
    });
    let lines: Vec<String> = finding.paragraph().iter().map(|line| data(line)).collect();
    let (severity, place, code) = (finding.severity(), place.unwrap_or_default(), finding.code);
    format!("::{severity} {place}title={code}::{}\n", lines.join("%0A"))
}

/// With no line break in it, text cannot start a command of its own.
fn data(text: &str) -> String {
    printable(text).replace('%', "%25")
}
