//! `plimsoll explain`

use plimsoll_core::{Code, Severity};

use crate::failure::{Failure, Status};
use crate::output::table::Table;
use crate::output::{self, style};

pub(crate) fn run(code: Option<Code>) -> Result<Status, Failure> {
    let severity = |code: Code| if code.severity() == Severity::Error { "error" } else { "warning" };
    output::to_stdout(&if let Some(code) = code {
        format!("{}\n\n{}", style::paint(style::BOLD, format!("{}[{code}]", severity(code))), code.page())
    } else {
        let mut table = Table::default();
        for code in Code::ALL {
            table.row(style::PLAIN, [code.name(), severity(*code), code.summary()]);
        }
        table.text("")
    })?;
    Ok(Status::Fine)
}
