//! `plimsoll render`

mod layers;
mod patches;

use std::borrow::Cow;
use std::io::{self, Write};

use plimsoll_core::{Code, text};
use plimsoll_manifest::edit::{self, Edit};
use rayon::prelude::*;

use self::layers::Layer;
use crate::cli::{RenderArgs, Shape};
use crate::failure::{Failure, Status};
use crate::input::{self, Sources};
use crate::output::{self, diff, style};
use crate::session::{self, Edited, Faults};
use crate::write;

pub(crate) fn run(args: &RenderArgs) -> Result<Status, Failure> {
    let shared = &args.shared;
    if args.write {
        write::refuse_stdin(&shared.paths, "--write")?;
    }
    let mut sources = input::gather(shared)?;
    let has_patches = sources.all.iter().any(|source| source.is_patch);
    let mut outcome = session::run(&mut sources, shared, Faults::PassOn, |subject, decisions| {
        decisions.findings.extend(subject.site.write(
            subject.surroundings,
            subject.sizing,
            &mut decisions.patch,
        ));
        has_patches.then(|| Layer::new(subject))
    })?;
    let conflicts = layers::conflicts(&outcome.items);
    if !conflicts.is_empty() {
        outcome.files.iter_mut().for_each(|file| file.edits.clear());
        outcome.add_findings(conflicts, shared);
    }
    super::remarks_to_stderr(&sources, &outcome, shared);
    if !outcome.has_rules
        && (args.write || args.diff || args.r#as == Shape::Patches)
        && outcome.files.iter().all(|file| file.edits.is_empty())
    {
        output::note(super::NO_RULES);
    }

    let changed: Vec<&Edited> = outcome.files.iter().filter(|file| !file.edits.is_empty()).collect();
    let mut status = outcome.status(shared).max(Status::found_if(args.exit_code && !changed.is_empty()));
    if args.write {
        output::progress::stage("Writing files", 0);
        let (written, write_status) = write::all(&sources, &outcome.files);
        let mut report: Vec<_> = written
            .iter()
            .map(|file| format!("wrote {}\n", output::printable(&sources.all[file.source].name)))
            .collect();
        report.push(format!("Changed {} of {}.\n", written.len(), text::count(outcome.files.len(), "file")));
        output::to_stderr(&report.concat());
        status = status.max(write_status);
    } else if args.diff {
        let is_coloured = style::is_wanted_on_stdout();
        let diffs: String = changed
            .par_iter()
            .map(|file| diff::unified(&sources.all[file.source], &file.edits, is_coloured))
            .collect();
        output::raw_to_stdout(|out| out.write_all(diffs.as_bytes()))?;
    } else if outcome.findings.iter().any(|finding| finding.code == Code::CannotEdit) {
        // A pipe to kubectl must not receive pods that missed their rule.
    } else if args.r#as == Shape::Patches {
        let text = patches::text(&sources, &outcome.files, shared.namespace())?;
        patches::advice(&sources, &outcome.files).inspect(|advice| output::note(advice));
        output::raw_to_stdout(|out| out.write_all(text.as_bytes()))?;
    } else {
        output::raw_to_stdout(|out| print_stream(&sources, &outcome.files, out))?;
    }
    Ok(status)
}

/// One file byte for byte, or several as one YAML stream.
fn print_stream(sources: &Sources, files: &[Edited], out: &mut dyn Write) -> io::Result<()> {
    let is_named_manifest =
        |source: &input::Source| !source.is_found && source.content == input::Content::Manifests;
    // kubectl would stop at a folder's Helm values or package.json.
    let files: Vec<&Edited> = files
        .iter()
        .filter(|file| file.has_objects || is_named_manifest(&sources.all[file.source]))
        .collect();
    let is_joined = files.len() > 1;
    for file in files {
        let mut edits = Cow::Borrowed(&file.edits);
        if !file.files_only.is_empty() {
            edits.to_mut().extend(file.files_only.iter().map(|document| Edit::delete(document.range())));
            edits.to_mut().sort_by_key(|edit| edit.range.start);
        }
        let mut pieces =
            edit::pieces(sources.all[file.source].text(), &edits).filter(|piece| !piece.is_empty());
        let Some(mut last) = pieces.next() else { continue };
        if is_joined {
            last = last.trim_start_matches('\u{feff}');
            out.write_all(if last.starts_with("---") { b"" } else { b"---\n" })?;
        }
        for piece in pieces {
            out.write_all(std::mem::replace(&mut last, piece).as_bytes())?;
        }
        out.write_all(last.as_bytes())?;
        if is_joined && !last.ends_with('\n') {
            out.write_all(b"\n")?;
        }
    }
    Ok(())
}
