//! The YAML parser's and editor's errors, as findings.

use plimsoll_core::{Code, Finding};
use plimsoll_yaml::SyntaxError;
use plimsoll_yaml::edit::Refusal;

pub fn invalid_yaml(error: &SyntaxError) -> Finding {
    Finding::new(Code::InvalidYaml, error.span, format!("not valid YAML: {}", error.message)).help(error.help)
}

pub fn cannot_edit(refusal: Refusal) -> Finding {
    let refuse =
        |span, why: &str| Finding::new(Code::CannotEdit, span, format!("cannot change the sizes: {why}"));
    match refusal {
        Refusal::BehindAlias(span) => {
            refuse(span, "they come through an alias or a merge, whose source is to stay as it is")
                .help("write the container out here, or make the rule cover the anchored one too")
        }
        Refusal::SharedAnchor { anchor, alias } => {
            refuse(anchor, "they are under an anchor that is also used elsewhere")
                .related(alias, "this alias would change too")
                .help("write the shared sizes out in each place, or make the rule cover all of them")
        }
        Refusal::NotAMap(span) => {
            refuse(span, "this is not a map").help("correct it, or exclude the workload from the rule")
        }
        Refusal::CarriageReturns(span) => refuse(span, "the lines end in a carriage return alone")
            .help("save the file with LF or CRLF line ends"),
        Refusal::Mismatch(span) => refuse(span, "the edited text would not mean what was intended")
            .help("write this `resources` block as plain `key: value` lines, and run again"),
    }
}
