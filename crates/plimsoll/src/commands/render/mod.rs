//! `plimsoll render`

mod kustomization;

use std::borrow::Cow;
use std::io::{self, Write};

use clap::{Args, ValueEnum};
use plimsoll_analysis::source::{Content, Source, Sources};
use plimsoll_analysis::{Edited, Edits, Options, Reported};
use plimsoll_core::Code;
use plimsoll_edit::Changes;
use plimsoll_edit::trace;
use plimsoll_yaml::edit::{Edit, pieces};
use rayon::prelude::*;

use super::view;
use crate::failure::{Failure, Status};
use crate::input::{self, InputArgs};

use crate::output::{self, diff, style};
use crate::write;

// Pools and prices change no manifest. Their flags are accepted, so that one list of arguments suits every command.
#[derive(Args)]
#[command(mut_args(|arg| if arg.get_help_heading() == Some("Nodes and cost") { arg.hide(true) } else { arg }))]
pub(crate) struct RenderArgs {
    #[command(flatten)]
    shared: InputArgs,

    /// Write the new sizes into the files that set them
    #[arg(long, conflicts_with = "diff")]
    write: bool,

    /// Print what --write would do, as a unified diff
    #[arg(long)]
    diff: bool,

    /// Print manifests, or kustomize patches. With -k, --write adds the patches to the kustomization
    #[arg(long, value_name = "SHAPE", default_value = "manifests", conflicts_with_all = ["diff", "addon"])]
    r#as: Shape,

    /// Exit with status 1 if something would change
    #[arg(long)]
    exit_code: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Shape {
    Manifests,
    Patches,
}

impl RenderArgs {
    fn refuse_misuse(&self, is_project: bool) -> Result<(), Failure> {
        let (has_paths, builds) = (!self.shared.paths.is_empty(), self.shared.kustomize.len());
        let (message, help) = match (self.r#as, self.write) {
            (Shape::Patches, _) if is_project => (
                "--as patches is for one kustomization, and this is a project",
                "use --write or --diff alone, or give -k DIR",
            ),
            _ if is_project => return Ok(()),
            (Shape::Manifests, true) if builds > 0 => (
                "--write cannot edit the output of -k",
                "add `--as patches` to patch the kustomization, or use --build to edit its files",
            ),
            (Shape::Manifests, true) if !has_paths => {
                ("--write edits files, and no PATH is given", "name some")
            }
            (Shape::Patches, true) if has_paths || builds == 0 => {
                ("--write puts patches into the kustomization that -k names", "give -k DIR and no PATH")
            }
            (Shape::Patches, false) if builds + usize::from(has_paths) > 1 => {
                ("printed patches are for one kustomization", "give one -k DIR, or add --write")
            }
            _ => return Ok(()),
        };
        Err(Failure::new(message, help))
    }
}

pub(crate) fn run(args: &RenderArgs) -> Result<Status, Failure> {
    let shared = &args.shared;
    if args.write && args.r#as == Shape::Manifests {
        write::refuse_stdin(&shared.paths, "--write")?;
    }
    let input = shared.load(false)?;
    args.refuse_misuse(input.is_project())?;
    let prints_builds = !(args.write || args.diff && input.is_project());
    let options = Options {
        report: Reported::CausedByRules,
        edits: Edits::Rules,
        prints_builds,
        keeps_workloads: false,
        ..shared.options()
    };
    let mut run = input::evaluate(input, &options)?;
    let considered = run.files().count();
    // What is printed is checked too where a patch meets its base, or where HCL has to change.
    let has_patches = run.input.sources.all.iter().any(Source::is_patch);
    let has_wanted = run.environments.iter().any(|each| !each.wanted.is_empty());
    let is_printed = !args.write && !args.diff;
    let mut changes = if !is_printed || has_wanted || has_patches {
        write::changes(&mut run, &options)?
    } else {
        Changes::default()
    };
    let would_change =
        changes.files.iter().chain(run.files().filter(|_| is_printed)).any(|file| !file.edits.is_empty());
    if is_printed {
        changes.files = run.files().cloned().collect();
    }
    trace::findings(&mut run);
    view::remarks_to_stderr(&run, shared);
    view::unread_to_stderr(&run);
    let changed: Vec<&Edited> = changes.files.iter().filter(|file| !file.edits.is_empty()).collect();
    if !run.has_rules() && (args.write || args.diff || args.r#as == Shape::Patches) && changed.is_empty() {
        output::note(view::NO_RULES);
    }

    let sources = &run.input.sources;
    let mut status = shared.status(&run).max(Status::found_if(args.exit_code && would_change));
    if args.write {
        status = status.max(write::aloud(sources, &changes, (!run.input.is_project()).then_some(considered)));
    } else if args.diff {
        let is_coloured = style::is_wanted_on_stdout();
        let diffs: String = changed
            .par_iter()
            .map(|file| diff::unified(&sources.all[file.source], &file.edits, is_coloured))
            .collect();
        output::raw_to_stdout(diffs.as_bytes())?;
    } else if run.has_finding(Code::CannotEdit) {
        // Neither kubectl nor a kustomization must receive pods that missed their rule.
    } else if args.r#as == Shape::Patches {
        kustomization::print_patches(sources, &changes.files, shared.namespace())?;
    } else {
        output::with_stdout(&|out| print_stream(sources, &changes.files, out))?;
    }
    Ok(status)
}

/// One file byte for byte, or several as one YAML stream.
fn print_stream(sources: &Sources, files: &[Edited], out: &mut dyn Write) -> io::Result<()> {
    let is_named_manifest = |source: &Source| !source.is_from_folder && source.content == Content::Manifests;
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
        let source = &sources.all[file.source];
        let is_json = is_joined && source.text().trim_start_matches('\u{feff}').trim_start().starts_with('{');
        // In a YAML stream, kubectl reads only the first of several JSON objects.
        if is_json {
            let later = source.chunks().into_iter().skip(1).filter(|chunk| chunk.is_json);
            edits.to_mut().extend(later.map(|chunk| Edit::insert(chunk.offset, "\n---\n")));
            edits.to_mut().sort_by_key(|edit| (edit.range.start, edit.range.end));
        }
        let escaped = is_json.then(|| without_surrogates(&pieces(source.text(), &edits).collect::<String>()));
        let (text, edits) = escaped.as_deref().map_or((source.text(), &edits[..]), |text| (text, &[]));
        let mut pieces = pieces(text, edits).filter(|piece| !piece.is_empty());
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

/// JSON may spell a character as two `\u` escapes, which YAML refuses. Half a pair is U+FFFD, as it is to kubectl.
fn without_surrogates(json: &str) -> String {
    let surrogate = |text: &str| {
        let unit = u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok()?;
        (0xD800..0xE000).contains(&unit).then_some(unit)
    };
    let (mut plain, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(at) = rest.find('\\') {
        let units: Vec<u16> = (0..).map_while(|index| surrogate(rest.get(at + 6 * index..)?)).collect();
        let kept = if units.is_empty() { rest.ceil_char_boundary(at + 2) } else { at };
        plain.extend([&rest[..kept], &String::from_utf16_lossy(&units)]);
        rest = &rest[kept + 6 * units.len()..];
    }
    plain + rest
}
