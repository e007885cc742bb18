//! Replaces files so that each is either whole and old, or whole and new.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use plimsoll_manifest::edit::{self, Edit};
use rayon::prelude::*;

use crate::failure::{Failure, Status};
use crate::input::{Source, Sources, is_stdin};
use crate::session::Edited;

pub(crate) fn refuse_stdin(paths: &[PathBuf], flag: &str) -> Result<(), Failure> {
    if paths.iter().any(|path| is_stdin(path)) {
        let message = format!("{flag} edits files in place, and standard input is not a file");
        return Err(Failure::new(message, "name a file, or let `plimsoll render -` print the result"));
    }
    Ok(())
}

/// Writes every file that has edits, and reports those that fail. Returns the ones written.
pub(crate) fn all<'a>(sources: &Sources, files: &'a [Edited]) -> (Vec<&'a Edited>, Status) {
    let changed = files.par_iter().filter(|file| !file.edits.is_empty() && !file.is_lossy);
    let results: Vec<_> =
        changed.map(|file| one(&sources.all[file.source], &file.edits).map(|()| file)).collect();
    let (mut written, mut status) = (Vec::new(), Status::Fine);
    for result in results {
        match result {
            Ok(file) => written.push(file),
            Err(failure) => status = failure.report(),
        }
    }
    (written, status)
}

/// For a file that is all Plimsoll's, and that need not exist yet.
pub(crate) fn whole(path: &Path, text: &str) -> io::Result<()> {
    File::options().append(true).create(true).open(path)?;
    let old = fs::read_to_string(path)?;
    replace(&path.canonicalize()?, &old, &[Edit::replace(0..old.len(), text)])
}

fn one(source: &Source, edits: &[Edit]) -> Result<(), Failure> {
    let path = source.path.as_deref().unwrap_or(Path::new(""));
    replace(path, source.text(), edits).map_err(|error| {
        let help = match error.kind() {
            io::ErrorKind::PermissionDenied => {
                "it is unchanged; make it and its folder writable, or print the result with `render`"
            }
            _ => "it is unchanged; run again once the cause is gone",
        };
        Failure::new(format!("cannot write {}: {error}", source.name), help)
    })
}

/// `path` has its links resolved, so a link stays a link.
fn replace(path: &Path, old: &str, edits: &[Edit]) -> io::Result<()> {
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
    edit::pieces(old, edits).try_for_each(|piece| writer.write_all(piece.as_bytes()))?;
    let file = writer.into_inner()?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away. Anyone else becomes its owner, as with an editor.
        let _ = fchown(file, Some(metadata.uid()), Some(metadata.gid()));
    }
    file.set_permissions(metadata.permissions())?;
    file.sync_all()?;
    if fs::read(path)? != old.as_bytes() {
        return Err(io::Error::other("it changed after it was read"));
    }
    new.persist(path)?;
    Ok(())
}
