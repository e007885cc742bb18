//! Prints patches for a kustomization file, with a warning where adding them would drop those that it has.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use plimsoll_analysis::Edited;
use plimsoll_analysis::source::Sources;

use crate::failure::Failure;
use crate::output;

const KEY: &str = "patches";

pub(super) fn print_patches(sources: &Sources, files: &[Edited], namespace: &str) -> Result<(), Failure> {
    let items = plimsoll_edit::patches(sources, files, namespace)?;
    let source = files.first().map(|file| &sources.all[file.source]);
    let patched = source
        .and_then(|source| source.kustomization(&sources.tree))
        .filter(|own| own.data.get(KEY).is_some());
    if let Some(build) = patched {
        let message = format!("{} has a `patches` key already", sources.tree.shown(&build.file));
        let help = "--write adds to its list; of two such keys, kustomize would drop the first";
        if is_stdout(&sources.tree.full(&build.file)).unwrap_or(false) {
            return Err(Failure::new(message, help));
        }
        output::note(&format!("{message}: {help}"));
    } else if source.is_some_and(|piped| {
        piped.path.is_none() && piped.output().is_none() && !piped.text().contains("# Source: ")
    }) {
        output::note(
            "if the kustomization has `patches`, `namePrefix` or `nameSuffix` already, use -k DIR --write",
        );
    }
    let text = if items.is_empty() {
        format!("{KEY}: []\n")
    } else {
        format!("{KEY}:\n{}", textwrap::indent(&items, "  "))
    };
    output::raw_to_stdout(text.as_bytes())
}

/// As after `>> kustomization.yaml`.
#[expect(clippy::disallowed_methods, reason = "this is about where the output goes")]
fn is_stdout(file: &Path) -> io::Result<bool> {
    let (stdout, file) =
        (File::from(io::stdout().as_fd().try_clone_to_owned()?).metadata()?, file.metadata()?);
    Ok((stdout.dev(), stdout.ino()) == (file.dev(), file.ino()))
}
