//! `--exclude`, and a Project's `exclude`.

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use plimsoll_base::Error;

use crate::path;

/// Patterns as in `.gitignore`, each set relative to a folder of the tree.
#[derive(Clone, Debug, Default)]
pub struct Exclude(Vec<(String, Gitignore)>);

impl Exclude {
    pub fn add(
        &mut self,
        folder: &str,
        patterns: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<(), Error> {
        let invalid = |error: ignore::Error| {
            Error::new(format!("cannot exclude: {error}"), "write it as a line of .gitignore")
        };
        let mut builder = GitignoreBuilder::new("");
        builder.allow_unclosed_class(false);
        for pattern in patterns {
            let pattern = pattern.as_ref();
            // A shell completes a folder as `./name`.
            builder
                .add_line(None, if pattern.starts_with("./") { &pattern[1..] } else { pattern })
                .map_err(invalid)?;
        }
        let patterns = builder.build().map_err(invalid)?;
        self.0.extend((!patterns.is_empty()).then(|| (folder.into(), patterns)));
        Ok(())
    }

    /// Whether a pattern matches the path or a folder above it. A later set beats an earlier.
    pub fn covers(&self, path: &str, is_folder: bool) -> bool {
        let verdicts = self.0.iter().rev().filter_map(|(folder, patterns)| {
            let relative = path::relative(folder, path);
            (relative != ".").then(|| patterns.matched_path_or_any_parents(relative, is_folder).map(|_| ()))
        });
        verdicts.into_iter().find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}
