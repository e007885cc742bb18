//! Replaces files so that each is either whole and old, or whole and new.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use plimsoll_project::Edited;
use plimsoll_project::load::is_stdin;
use plimsoll_project::source::{Content, Source, Sources};
use plimsoll_yaml::edit::{self, Edit};
use rayon::prelude::*;
use tempfile::TempPath;

use crate::failure::{Failure, Status};

pub(crate) fn refuse_stdin(paths: &[PathBuf], flag: &str) -> Result<(), Failure> {
    if paths.iter().any(|path| is_stdin(path)) {
        let message = format!("{flag} edits files in place, and standard input is not a file");
        return Err(Failure::new(message, "name a file, or let `plimsoll render -` print the result"));
    }
    Ok(())
}

/// Writes every file that has edits, and reports those that fail. Returns the ones written.
pub(crate) fn all<'a>(sources: &Sources, files: &'a [Edited]) -> (Vec<&'a Edited>, Status) {
    let changed = files.iter().filter(|file| !file.edits.is_empty() && !file.is_lossy);
    // A fix to HCL can span files, and half of it can destroy a pool.
    let (configuration, manifests): (Vec<_>, Vec<_>) =
        changed.partition(|file| matches!(sources.all[file.source].content, Content::Hcl(_)));
    let groups = manifests.par_chunks(1).chain([&configuration[..]]);
    let results: Vec<_> = groups.map(|group| together(sources, group)).collect();
    let (mut written, mut status) = (Vec::new(), Status::Fine);
    for (files, failure) in results {
        written.extend(files);
        status = failure.map_or(status, crate::output::failure);
    }
    written.sort_by_key(|file| file.source);
    (written, status)
}

/// For a file that is all Plimsoll's, and that need not exist yet.
pub(crate) fn whole(path: &Path, text: &str) -> io::Result<()> {
    File::options().append(true).create(true).open(path)?;
    let path = path.canonicalize()?;
    Ok(stage(&path, text, &[])?.persist(&path)?)
}

/// No file is replaced until every one's new text is on the disk.
fn together<'a>(sources: &Sources, files: &[&'a Edited]) -> (Vec<&'a Edited>, Option<Failure>) {
    let mut written = Vec::new();
    let mut attempt = || {
        let mut staged = Vec::new();
        for file in files {
            let source = &sources.all[file.source];
            let new = stage(path(source), source.text(), &file.edits);
            staged.push((*file, source, new.map_err(|error| failure(source, &error))?));
        }
        for (_, source, _) in &staged {
            expect_unchanged(source).map_err(|error| failure(source, &error))?;
        }
        for (file, source, new) in staged {
            new.persist(path(source)).map_err(|error| failure(source, &error.error))?;
            written.push(file);
        }
        Ok(())
    };
    let failure = attempt().err();
    (written, failure)
}

fn failure(source: &Source, error: &io::Error) -> Failure {
    let help = match error.kind() {
        io::ErrorKind::PermissionDenied => {
            "it is unchanged; make it and its folder writable, or print the result with `render`"
        }
        _ => "it is unchanged; run again once the cause is gone",
    };
    Failure::new(format!("cannot write {}: {error}", source.name), help)
}

/// Its links are resolved, so a link stays a link.
fn path(source: &Source) -> &Path {
    source.path.as_deref().unwrap_or(Path::new(""))
}

/// The new text in a file beside the old one, with the same mode and owner.
fn stage(path: &Path, text: &str, edits: &[Edit]) -> io::Result<TempPath> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    // Renaming over a file ignores that file's mode, so the mode is honoured here.
    if metadata.permissions().readonly() {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
    }
    File::options().write(true).open(path)?;

    let new = tempfile::Builder::new()
        .prefix(".plimsoll-")
        .suffix(".tmp")
        .tempfile_in(path.parent().unwrap_or(path))?;
    let mut writer = BufWriter::new(new.as_file());
    edit::pieces(text, edits).try_for_each(|piece| writer.write_all(piece.as_bytes()))?;
    let file = writer.into_inner()?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away. Anyone else becomes its owner, as with an editor.
        let _ = fchown(file, Some(metadata.uid()), Some(metadata.gid()));
    }
    file.set_permissions(metadata.permissions())?;
    file.sync_all()?;
    Ok(new.into_temp_path())
}

fn expect_unchanged(source: &Source) -> io::Result<()> {
    let is_same = fs::read(path(source))? == source.text().as_bytes();
    if is_same { Ok(()) } else { Err(io::Error::other("it changed after it was read")) }
}
