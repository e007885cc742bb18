//! Programs that the repository names, which run only with `--allow-exec`. What they read is not known, so
//! nothing of theirs is cached.

use std::collections::BTreeSet;
use std::process::Command;
use std::sync::Arc;

use plimsoll_base::Error;
use tempfile::TempDir;

use super::builder::{Builder, Job};
use super::scratch::{scratch, write};
use crate::path;
use crate::problem::Problem;
use crate::tree::{Listing, Tree};

pub(super) fn copy_of(tree: &Tree) -> Result<TempDir, Error> {
    let copy = scratch()?;
    // Of the ignored files, only settings and charts can matter, and the rest may be huge.
    let is_setting = |file: &String| {
        path::has_extension(
            file,
            &["yaml", "yml", "json", "gotmpl", "tpl", "env", "tgz", "libsonnet", "jsonnet"],
        )
    };
    let files: BTreeSet<String> =
        tree.list("", Listing::All).into_iter().filter(is_setting).chain(tree.files("")).collect();
    for file in files {
        // A link that leads nowhere or outside is left out, and the program says so if it needs it.
        if let Ok(bytes) = tree.bytes(&file) {
            write(copy.path(), &file, &bytes, tree.is_executable(&file))?;
        }
    }
    Ok(copy)
}

/// Runs in the Project's folder: the real one, or a copy for a revision or an edited tree.
pub(crate) fn command(
    builder: &Builder,
    tree: &Tree,
    folder: &str,
    words: &[String],
) -> Result<Arc<str>, Problem> {
    if !builder.settings().allow_exec {
        return Err(Problem::needs_exec("a program"));
    }
    let copy = (!tree.is_on_disk()).then(|| copy_of(tree)).transpose()?;
    let root = copy.as_ref().map_or(tree.root(), TempDir::path);
    let (name, folder) = (words.first().map_or("", String::as_str), root.join(folder));
    let mut command = Command::new(if name.contains('/') { folder.join(name) } else { name.into() });
    command.args(words.iter().skip(1)).current_dir(folder);
    let help = "run the command in the Project's folder to see why";
    let printed =
        builder.run(Job { name, subject: "", command, input: &[], scratch: root, host: None, help })?;
    Ok(String::from_utf8_lossy(&printed).into())
}
