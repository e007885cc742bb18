//! Replaces files so that each is either whole and old, or whole and new.

#![expect(clippy::disallowed_methods, reason = "this is where files are written")]

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use plimsoll_analysis::load::is_stdin;
use plimsoll_analysis::source::{Content, Source, Sources};
use plimsoll_analysis::{Edited, Options, Progress, Run};
use plimsoll_core::text;
use plimsoll_edit::Changes;
use plimsoll_yaml::edit::{self, Edit};
use rayon::prelude::*;
use rustix::fs::{XattrFlags, fgetxattr, flistxattr, fremovexattr, fsetxattr};
use tempfile::{NamedTempFile, TempPath};

use crate::failure::{Failure, Status};
use crate::output::progress::Terminal;
use crate::{output, signals};

const PREFIX: &str = ".plimsoll-";
const SUFFIX: &str = ".tmp";
/// Each takes one of the process's open files.
const MAX_LOCKS: usize = 128;

pub(crate) fn refuse_stdin(paths: &[PathBuf], flag: &str) -> Result<(), Failure> {
    if paths.iter().any(|path| is_stdin(path)) {
        let message = format!("{flag} edits files in place, and standard input is not a file");
        return Err(Failure::new(message, "name a file, or let `plimsoll render -` print the result"));
    }
    Ok(())
}

/// Or absent.
pub(crate) fn is_empty(file: &Path) -> bool {
    !file.metadata().is_ok_and(|facts| facts.len() > 0)
}

/// Works out and proves what to write, and prints what that has to say.
pub(crate) fn changes(run: &mut Run, options: &Options) -> Result<Changes, Failure> {
    Terminal.stage("Proving the edits", 0);
    let known = run.notes.len();
    let changes = plimsoll_edit::changes(run, options)?;
    run.notes[known..].iter().for_each(|note| output::note(note));
    Ok(changes)
}

/// The same as [`all`], and says which files it wrote. `among` is how many it might have written.
pub(crate) fn aloud(sources: &Sources, changes: &Changes, among: Option<usize>) -> Status {
    Terminal.stage("Writing files", 0);
    let (written, status) = all(sources, changes);
    let names =
        written.iter().map(|file| format!("wrote {}\n", output::printable(&sources.all[file.source].name)));
    let count = match among {
        Some(among) => format!("{} of {}", written.len(), text::count(among, "file")),
        None => text::count(written.len(), "file"),
    };
    output::to_stderr(&names.chain([format!("Changed {count}.\n")]).collect::<String>());
    status
}

/// Writes every file that has edits, and reports those that fail. Returns the ones written.
pub(crate) fn all<'a>(sources: &Sources, changes: &'a Changes) -> (Vec<&'a Edited>, Status) {
    let changed = changes.files.iter().filter(|file| !file.edits.is_empty() && !file.is_lossy);
    // A fix to HCL can span files, and half of it can destroy a pool.
    let (linked, separate): (Vec<_>, Vec<_>) = changed
        .partition(|file| changes.are_linked || matches!(sources.all[file.source].content, Content::Hcl(_)));
    let files = linked.iter().chain(&separate).map(|file| path(&sources.all[file.source]));
    let _locks = take_over(&files.filter_map(Path::parent).collect());
    let signals = signals::Held::new();
    let groups = separate.par_chunks(1).chain([&linked[..]]);
    let results: Vec<_> = groups.map(|group| together(sources, group, &|| signals.has_arrived())).collect();
    let (mut written, mut status) = (Vec::new(), Status::Fine);
    for (files, failure) in results {
        written.extend(files);
        status = failure.map_or(status, output::failure);
    }
    if signals.has_arrived() {
        let message = format!("interrupted after writing {}", text::count(written.len(), "file"));
        status = output::failure(Failure::new(message, "no other file has changed; run again for the rest"));
    }
    written.sort_by_key(|file| file.source);
    (written, status)
}

/// Waits for any other run that writes in the same checkout, or outside Git the same folders, so that it cannot
/// write between this one's last comparison and its rename. Then clears what a killed run left.
fn take_over(folders: &BTreeSet<&Path>) -> Vec<File> {
    let checkout =
        |folder| Path::ancestors(folder).find(|above| above.join(".git").exists()).unwrap_or(folder);
    // In order, so that two runs never wait for each other. Some file systems have no locks.
    let homes: BTreeSet<&Path> = folders.iter().copied().map(checkout).collect();
    let locks =
        homes.iter().take(MAX_LOCKS).flat_map(File::open).filter(|home| home.lock().is_ok()).collect();
    for entry in folders.iter().flat_map(fs::read_dir).flatten().flatten() {
        if entry.file_name().to_str().is_some_and(|name| name.starts_with(PREFIX) && name.ends_with(SUFFIX)) {
            _ = fs::remove_file(entry.path());
        }
    }
    locks
}

/// A new file that can take the place of `path`, with the mode that any new file gets.
pub(crate) fn beside(path: &Path) -> io::Result<NamedTempFile> {
    if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
        return Err(io::Error::other("it is not a plain file"));
    }
    let mut builder = tempfile::Builder::new();
    builder.prefix(PREFIX).permissions(fs::Permissions::from_mode(0o666));
    builder.tempfile_in(path.parent().unwrap_or(path)).inspect(|new| signals::remove_at_signal(new.path()))
}

/// For a file that is all Plimsoll's, and that need not exist yet.
pub(crate) fn whole(path: &Path, text: &str) -> io::Result<()> {
    File::options().append(true).create(true).open(path)?;
    let path = path.canonicalize()?;
    Ok(stage(&path, text, &[])?.persist(&path)?)
}

/// No file is replaced until every one's new text is on the disk. If one cannot be, the others get their old text back.
fn together<'a>(
    sources: &Sources,
    files: &[&'a Edited],
    is_interrupted: &(dyn Fn() -> bool + Sync),
) -> (Vec<&'a Edited>, Option<Failure>) {
    let source = |file: &Edited| &sources.all[file.source];
    let mut written = Vec::new();
    let mut attempt = || {
        let staged = files.par_iter().filter(|_| !is_interrupted()).map(|file| {
            let new = stage(path(source(file)), source(file).text(), &file.edits);
            new.map(|new| (*file, new)).map_err(|error| (*file, error))
        });
        let staged: Vec<_> = staged.collect::<Vec<_>>().into_iter().collect::<Result<_, _>>()?;
        if is_interrupted() {
            return Ok(());
        }
        for (file, _) in &staged {
            expect_unchanged(source(file)).map_err(|error| (*file, error))?;
        }
        for (file, new) in staged {
            new.persist(path(source(file))).map_err(|error| (file, error.error))?;
            written.push(file);
        }
        Ok(())
    };
    let Err((culprit, error)) = attempt() else { return (written, None) };
    let restore = |source: &Source| {
        stage(path(source), source.text(), &[]).is_ok_and(|old| old.persist(path(source)).is_ok())
    };
    written.retain(|file| !restore(source(file)));
    (written, Some(failure(source(culprit), &error)))
}

fn failure(source: &Source, error: &io::Error) -> Failure {
    let help = match error.kind() {
        io::ErrorKind::PermissionDenied => {
            "it is unchanged; make it and its folder writable, or print the result with `render`"
        }
        io::ErrorKind::InvalidData => "it is unchanged; save it as UTF-8, and run again",
        _ => "it is unchanged; run again once the cause is gone",
    };
    Failure::new(format!("cannot write {}: {error}", source.name), help)
}

/// Its links are resolved, so a link stays a link.
fn path(source: &Source) -> &Path {
    source.path.as_deref().unwrap_or(Path::new(""))
}

/// The new text in a file next to the old one, with the same mode, owner and attributes.
fn stage(path: &Path, text: &str, edits: &[Edit]) -> io::Result<TempPath> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    // Renaming over a file ignores that file's mode, so the mode is honoured here.
    if metadata.permissions().readonly() {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
    }
    let old = File::options().write(true).open(path)?;

    let new =
        tempfile::Builder::new().prefix(PREFIX).suffix(SUFFIX).tempfile_in(path.parent().unwrap_or(path))?;
    let mut writer = BufWriter::new(new.as_file());
    edit::pieces(text, edits).try_for_each(|piece| writer.write_all(piece.as_bytes()))?;
    let file = writer.into_inner()?;
    // Only root may give a file away. Anyone else becomes its owner, as with an editor.
    _ = fchown(file, Some(metadata.uid()), Some(metadata.gid()));
    file.set_permissions(metadata.permissions())?;
    copy_attributes(&old, file)?;
    file.sync_all()?;
    Ok(new.into_temp_path())
}

/// Who may read a file must not change, so its ACL has to arrive. The others are kept where that is allowed.
fn copy_attributes(old: &File, new: &File) -> io::Result<()> {
    const ACL: &[u8] = b"system.posix_acl_access";
    /// Linux's bound on a list of names, and on a value.
    const MOST_BYTES: usize = 64 << 10;
    // The folder's default may have given the new file one.
    _ = fremovexattr(new, ACL);
    let mut names = vec![0; MOST_BYTES];
    let Ok(length @ 1..) = flistxattr(old, &mut names[..]) else { return Ok(()) };
    let mut value = vec![0; MOST_BYTES];
    // These two sign the old content.
    let is_kept = |name: &&[u8]| ![&b""[..], b"security.ima", b"security.evm"].contains(name);
    for name in names[..length].split(|byte| *byte == 0).filter(is_kept) {
        let length = fgetxattr(old, name, &mut value[..]);
        let copied = length.and_then(|length| fsetxattr(new, name, &value[..length], XattrFlags::empty()));
        if name == ACL {
            copied?;
        }
    }
    Ok(())
}

fn expect_unchanged(source: &Source) -> io::Result<()> {
    match String::from_utf8(fs::read(path(source))?) {
        Ok(text) if text == source.text() => Ok(()),
        Ok(_) => Err(io::Error::other("it changed after it was read")),
        Err(_) => Err(io::Error::new(io::ErrorKind::InvalidData, "it is not UTF-8")),
    }
}
