//! Everything that is printed.

pub(crate) mod diff;
pub(crate) mod document;
pub(crate) mod findings;
mod github;
pub(crate) mod groups;
pub(crate) mod html;
pub(crate) mod json;
mod markdown;
pub(crate) mod progress;
mod remedy;
mod sarif;
mod snippet;
pub(crate) mod style;
pub(crate) mod terminal;

use std::io::{self, BufWriter, Write};

use clap::ValueEnum;
use document::Document;
use plimsoll_analysis::Run;
pub(crate) use style::printable;

use crate::failure::{Failure, Status};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
    Markdown,
    Html,
}

/// For a command whose findings CI can show at their lines.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum CiFormat {
    Text,
    Json,
    Markdown,
    Html,
    Github,
    Sarif,
}

impl CiFormat {
    /// Prints the run's findings, or else returns the format for the whole report.
    pub(crate) fn annotate<'a>(
        self,
        run: &Run,
        verdict: impl FnOnce() -> Document<'a>,
    ) -> Result<Option<Format>, Failure> {
        match self {
            Self::Text => return Ok(Some(Format::Text)),
            Self::Json => return Ok(Some(Format::Json)),
            Self::Markdown => return Ok(Some(Format::Markdown)),
            Self::Html => return Ok(Some(Format::Html)),
            Self::Sarif => json_to_stdout(&sarif::report(&run.input.sources, &run.findings, &run.skipped))?,
            Self::Github => to_stdout(&(github::report(run) + &terminal::text(&verdict())))?,
        }
        Ok(None)
    }
}

/// Prints a command's report. Only the form that is asked for is made.
pub(crate) fn report<'a, J: serde::Serialize>(
    command: &str,
    format: Format,
    json: impl FnOnce() -> J,
    document: impl FnOnce() -> Document<'a>,
) -> Result<(), Failure> {
    match format {
        Format::Text => to_stdout(&terminal::text(&document())),
        Format::Json => json_to_stdout(&json()),
        Format::Markdown => raw_to_stdout(markdown::comment(&document(), command).as_bytes()),
        Format::Html => raw_to_stdout(html::page(&document(), command).as_bytes()),
    }
}

/// Prints a report, with its colours if the terminal wants them.
pub(crate) fn to_stdout(text: &str) -> Result<(), Failure> {
    let styled = if style::is_wanted_on_stdout() {
        text.into()
    } else {
        anstream::adapter::strip_str(text).to_string()
    };
    raw_to_stdout(styled.as_bytes())
}

pub(crate) fn raw_to_stdout(bytes: &[u8]) -> Result<(), Failure> {
    with_stdout(&|out| out.write_all(bytes))
}

pub(crate) fn json_to_stdout(value: &impl serde::Serialize) -> Result<(), Failure> {
    with_stdout(&|out| {
        serde_json::to_writer_pretty(&mut *out, value)?;
        writeln!(out)
    })
}

/// A reader that has seen enough, such as `head`, is no failure.
pub(crate) fn with_stdout(print: &dyn Fn(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    progress::end();
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match print(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Failure::new(
            format!("cannot write to standard output: {error}"),
            "check where it is redirected to",
        )),
        _ => Ok(()),
    }
}

pub(crate) fn to_stderr(text: &str) {
    progress::end();
    // There is nowhere left to report a failure to.
    let _ = anstream::stderr().write_all(text.as_bytes());
}

pub(crate) fn failure(failure: Failure) -> Status {
    to_stderr(&match failure {
        Failure::Findings(sources, all) => findings::text(&sources, &all, true),
        Failure::Error(plimsoll_base::Error { message, help }) => {
            let (error, bold) = (style::ERROR, style::BOLD);
            let [message, help] = [&message, &help].map(|text| printable(text));
            format!("{error}error{error:#}{bold}: {message}{bold:#}\n  {bold}help{bold:#}: {help}\n")
        }
    });
    Status::CouldNotRun
}

pub(crate) fn note(text: &str) {
    to_stderr(&format!("note: {}\n", printable(text)));
}

/// Data as YAML, or else as JSON, which is YAML too.
pub(crate) fn yaml(value: &serde_json::Value) -> String {
    serde_saphyr::to_string(value).unwrap_or_else(|_| format!("{value:#}\n"))
}
