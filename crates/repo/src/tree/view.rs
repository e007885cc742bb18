//! What a deployer sees as the root of a source.

use std::collections::BTreeMap;
use std::sync::Arc;

use plimsoll_base::Error;

use super::{Listing, Tree};
use crate::digest::Blob;
use crate::{path, values};

/// A repository, or an artifact that Flux copies together from several. Its paths never leave it.
#[derive(Clone)]
pub(crate) struct View {
    pub tree: Tree,
    root: Root,
}

#[derive(Clone)]
enum Root {
    Folder(String),
    /// From a path in the view to the file in the tree.
    Copies(Arc<BTreeMap<String, String>>),
}

impl View {
    pub(crate) fn of_folder(tree: &Tree, folder: &str) -> Self {
        Self { tree: tree.clone(), root: Root::Folder(folder.into()) }
    }

    pub(crate) fn of_copies(tree: &Tree, copies: BTreeMap<String, String>) -> Self {
        Self { tree: tree.clone(), root: Root::Copies(Arc::new(copies)) }
    }

    /// The path in the tree. For a copied folder, that is where its nearest file comes from.
    pub(crate) fn real(&self, path: &str) -> String {
        match &self.root {
            Root::Folder(root) => path::join(root, path),
            Root::Copies(copies) => copies.get(path).cloned().unwrap_or_else(|| {
                let inside = copies.iter().filter_map(|(copy, real)| Some((path::under(path, copy)?, real)));
                let nearest = inside.min_by_key(|(rest, _)| rest.matches('/').count());
                let folder = nearest.and_then(|(rest, real)| real.strip_suffix(rest));
                path::join("", folder.unwrap_or(path))
            }),
        }
    }

    /// With links followed, as far as they stay in the view.
    pub(crate) fn resolved(&self, path: &str) -> String {
        let target = self.tree.target(&self.real(path));
        match &self.root {
            Root::Folder(root) => path::under(root, &target).unwrap_or(path).into(),
            Root::Copies(_) => path.into(),
        }
    }

    pub(crate) fn shown(&self, path: &str) -> String {
        self.tree.shown(&self.real(path))
    }

    pub(crate) fn is_file(&self, path: &str) -> bool {
        match &self.root {
            Root::Folder(_) => self.tree.is_file(&self.real(path)),
            Root::Copies(copies) => copies.contains_key(path),
        }
    }

    pub(crate) fn is_folder(&self, path: &str) -> bool {
        match &self.root {
            Root::Folder(_) => self.tree.is_folder(&self.real(path)),
            Root::Copies(_) => !self.list(path, Listing::All).is_empty(),
        }
    }

    pub(crate) fn missing(&self, path: &str) -> Error {
        let message = match self.root {
            Root::Folder(_) => format!("{} does not exist", self.shown(path)),
            Root::Copies(_) => format!("the artifact holds no `{path}`"),
        };
        Error::new(message, "check the path")
    }

    pub(crate) fn blob(&self, path: &str) -> Result<Blob, Error> {
        match &self.root {
            Root::Copies(copies) if !copies.contains_key(path) => Err(self.missing(path)),
            _ => self.tree.blob(&self.real(path)),
        }
    }

    /// The map that a file holds.
    pub(crate) fn values(&self, path: &str) -> Result<serde_json::Value, Error> {
        values::parse(&self.blob(path)?.text(), &self.shown(path))
    }

    pub(crate) fn list(&self, folder: &str, listing: Listing) -> Vec<String> {
        match &self.root {
            Root::Folder(root) => {
                let files = self.tree.list(&self.real(folder), listing);
                files.iter().filter_map(|file| path::under(root, file)).map(str::to_owned).collect()
            }
            Root::Copies(copies) => {
                let is_inside =
                    |copy: &&String| path::under(folder, copy).is_some_and(|rest| !rest.is_empty());
                copies.keys().filter(is_inside).cloned().collect()
            }
        }
    }
}
