//! The commands that print what the code knows: `explain`, `schema`, `crds`, `completions` and `man`.

use std::io::{self, Write};

use clap::{Arg, Args};
use clap_complete::Shell;
use clap_mangen::Man;
use plimsoll_core::Code;

use crate::failure::{Failure, Status};
use crate::input::InputArgs;
use crate::output::document::{Document, Table};
use crate::output::{self, style, terminal};

pub(crate) fn explain(code: Option<Code>) -> Result<Status, Failure> {
    output::to_stdout(&if let Some(code) = code {
        format!("{}\n\n{}", style::paint(style::BOLD, format!("{}[{code}]", code.severity())), code.page())
    } else {
        let rows = Code::ALL
            .iter()
            .map(|code| [code.name().into(), code.severity().to_string(), code.summary().into()]);
        terminal::text(&Document::from_iter([Table::new(&["Code", "Severity", "Summary"], 1)
            .bare()
            .rows(rows)]))
    })?;
    Ok(Status::Fine)
}

pub(crate) fn schema() -> Result<Status, Failure> {
    output::json_to_stdout(&plimsoll_manifest::context::json_schema::<plimsoll_repo::ProjectSpec>())?;
    Ok(Status::Fine)
}

#[cfg(feature = "cluster")]
pub(crate) fn crds() -> Result<Status, Failure> {
    for definition in plimsoll_operator::crds::all() {
        output::to_stdout(&format!("---\n{}", output::yaml(&definition)))?;
    }
    Ok(Status::Fine)
}

pub(crate) fn completions(mut root: clap::Command, shell: Shell) -> Result<Status, Failure> {
    // The generator would panic on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut root, "plimsoll", &mut script);
    output::raw_to_stdout(&script)?;
    Ok(Status::Fine)
}

/// One page, with a section for each command, and one for the flags that they share.
pub(crate) fn man(root: clap::Command) -> Result<Status, Failure> {
    let shared = InputArgs::augment_args(clap::Command::new("shared").disable_help_flag(true));
    let is_shared = |arg: &Arg| !arg.is_positional() && shared.get_arguments().any(|other| other == arg);
    let mut root = root.disable_help_subcommand(true);
    root.build();
    let print = |out: &mut dyn Write| -> io::Result<()> {
        let man = Man::new(root.clone());
        man.render_title(out)?;
        man.render_name_section(out)?;
        man.render_synopsis_section(out)?;
        man.render_description_section(out)?;
        for command in root.get_subcommands() {
            let has_shared = command.get_arguments().any(|arg| arg.get_id() == "kustomize");
            let own = command
                .clone()
                .mut_args(|arg| if has_shared && is_shared(&arg) { arg.hide(true) } else { arg });
            let (man, mut section) = (Man::new(own), Vec::new());
            man.render_synopsis_section(&mut section)?;
            man.render_description_section(&mut section)?;
            man.render_options_section(&mut section)?;
            under(out, &format!("PLIMSOLL {}", command.get_name().to_uppercase()), &section)?;
            if has_shared {
                writeln!(out, ".PP\nIt also takes the SHARED FLAGS.")?;
            }
            verbatim(out, command)?;
        }
        let mut section = Vec::new();
        Man::new(shared.clone()).render_options_section(&mut section)?;
        under(out, "SHARED FLAGS", &section)?;
        writeln!(out, ".SH \"EXAMPLES AND EXIT STATUS\"")?;
        verbatim(out, &root)
    };
    output::with_stdout(&print)?;
    Ok(Status::Fine)
}

/// Prints sections as the paragraphs of one.
fn under(out: &mut dyn Write, heading: &str, sections: &[u8]) -> io::Result<()> {
    writeln!(out, ".SH \"{heading}\"")?;
    String::from_utf8_lossy(sections)
        .lines()
        .try_for_each(|line| writeln!(out, "{}", if line.starts_with(".SH") { ".PP" } else { line }))
}

/// A command's examples, line for line.
fn verbatim(out: &mut dyn Write, command: &clap::Command) -> io::Result<()> {
    let examples = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    writeln!(out, ".PP\n.nf\n{}\n.fi", examples.replace('\\', "\\e").replace('-', "\\-"))
}
