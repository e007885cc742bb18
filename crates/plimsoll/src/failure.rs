//! How a run ends.

use crate::output::{self, style};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Status {
    Fine = 0,
    /// Error findings or, with `--exit-code`, changes.
    Found = 1,
    CouldNotRun = 2,
}

impl Status {
    pub(crate) fn found_if(condition: bool) -> Self {
        if condition { Self::Found } else { Self::Fine }
    }
}

/// Why a command could not run, worded for the terminal.
#[derive(Debug)]
pub(crate) struct Failure(pub String);

impl Failure {
    pub(crate) fn new(message: impl AsRef<str>, help: impl AsRef<str>) -> Self {
        let (error, bold) = (style::ERROR, style::BOLD);
        let [message, help] = [message.as_ref(), help.as_ref()].map(output::printable);
        Self(format!("{error}error{error:#}{bold}: {message}{bold:#}\n  {bold}help{bold:#}: {help}\n"))
    }

    pub(crate) fn report(self) -> Status {
        output::to_stderr(&self.0);
        Status::CouldNotRun
    }
}

impl From<plimsoll_base::Error> for Failure {
    fn from(error: plimsoll_base::Error) -> Self {
        Self::new(error.message, error.help)
    }
}
