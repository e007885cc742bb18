//! The YAML parser's and editor's errors, as findings.

use plimsoll_core::{Code, Finding};
use plimsoll_yaml::SyntaxError;
use plimsoll_yaml::edit::Refusal;

pub fn invalid_yaml(error: &SyntaxError) -> Finding {
    Finding::new(Code::InvalidYaml, error.span, format!("not valid YAML: {}", error.message)).help(error.help)
}

pub fn why_refused(refusal: &Refusal) -> &'static str {
    match refusal {
        Refusal::BehindAlias(_) => "they come through an alias or a merge, whose source is to stay as it is",
        Refusal::SharedAnchor { .. } => "they are under an anchor that is also used elsewhere",
        Refusal::NotAMap(_) => "this is not a map",
        Refusal::CarriageReturns(_) => "the lines end in a carriage return alone",
        Refusal::Mismatch(_) => "the edited text would not mean what was intended",
    }
}

pub fn cannot_edit(refusal: &Refusal) -> Finding {
    let message = format!("cannot change the sizes: {}", why_refused(refusal));
    let refuse = |span| Finding::new(Code::CannotEdit, span, message);
    match *refusal {
        Refusal::BehindAlias(span) => {
            refuse(span).help("write the container out here, or make the rule cover the anchored one too")
        }
        Refusal::SharedAnchor { anchor, alias } => refuse(anchor)
            .related(alias, "this alias would change too")
            .help("write the shared sizes out in each place, or make the rule cover all of them"),
        Refusal::NotAMap(span) => refuse(span).help("correct it, or exclude the workload from the rule"),
        Refusal::CarriageReturns(span) => refuse(span).help("save the file with LF or CRLF line ends"),
        Refusal::Mismatch(span) => {
            refuse(span).help("write this `resources` block as plain `key: value` lines, and run again")
        }
    }
}
