//! Everything that is printed.

pub(crate) mod diff;
pub(crate) mod findings;
pub(crate) mod groups;
pub(crate) mod html;
pub(crate) mod json;
pub(crate) mod markdown;
pub(crate) mod progress;
mod remedy;
mod snippet;
pub(crate) mod style;
pub(crate) mod table;

use std::borrow::Cow;
use std::io::{self, BufWriter, Write};

use crate::failure::{Failure, Status};

/// Prints a report, with its colours if the terminal wants them.
pub(crate) fn to_stdout(text: &str) -> Result<(), Failure> {
    let styled = if style::is_wanted_on_stdout() {
        text.into()
    } else {
        anstream::adapter::strip_str(text).to_string()
    };
    raw_to_stdout(|out| out.write_all(styled.as_bytes()))
}

pub(crate) fn json_to_stdout(value: &impl serde::Serialize) -> Result<(), Failure> {
    raw_to_stdout(|out| {
        serde_json::to_writer_pretty(&mut *out, value)?;
        writeln!(out)
    })
}

/// A reader that has seen enough, such as `head`, is no failure.
pub(crate) fn raw_to_stdout(print: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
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

/// Users' text with its control characters escaped, so that it cannot steer a terminal or fake a line.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) {
        return text.into();
    }
    text.chars()
        .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

/// Data as YAML, or else as JSON, which is YAML too.
pub(crate) fn yaml(value: &serde_json::Value) -> String {
    serde_saphyr::to_string(value).unwrap_or_else(|_| format!("{value:#}\n"))
}
