//! Programs that the repository names, which run only with `--allow-exec`. What they read is not known, so
//! nothing of theirs is cached.

use std::process::Command;
use std::sync::Arc;

use plimsoll_base::Error;
use tempfile::TempDir;

use super::builder::{Builder, Job, cannot_stage, scratch, write};
use crate::path;
use crate::problem::Problem;
use crate::project::HelmfileSource;
use crate::tree::{Listing, Tree};

fn copy_of(tree: &Tree) -> Result<TempDir, Error> {
    let copy = scratch()?;
    for file in tree.list("", Listing::All) {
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

/// Runs in a copy, since helmfile downloads dependencies into local charts.
pub(crate) fn helmfile(
    builder: &Builder,
    tree: &Tree,
    source: &HelmfileSource,
    kube_version: Option<&str>,
) -> Result<Arc<str>, Problem> {
    if !builder.settings().allow_exec {
        return Err(Problem::needs_exec("helmfile, whose templates can run any program"));
    }
    let (helmfile, _) = (builder.program(&["helmfile"])?, builder.program(&["helm"])?);
    let copy = copy_of(tree)?;
    let folder = copy.path().join(path::parent(&source.file));
    std::fs::create_dir_all(&folder).map_err(|error| cannot_stage(&error))?;
    let mut command = Command::new(&helmfile.file);
    command.current_dir(folder).args([
        "--no-color",
        "--quiet",
        &format!("--file={}", path::name(&source.file)),
    ]);
    command.args(source.environment.iter().map(|name| format!("--environment={name}"))).arg("template");
    command.args(kube_version.map(|version| format!("--kube-version={version}")));
    let help = "run `helmfile template` to see why";
    let job = Job {
        name: "helmfile template",
        subject: &source.file,
        command,
        input: &[],
        scratch: copy.path(),
        host: None,
        help,
    };
    Ok(String::from_utf8_lossy(&builder.run(job)?).into())
}
