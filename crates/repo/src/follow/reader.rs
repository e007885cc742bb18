//! What all the environments of one tree share: its charts, the other repositories, and where objects are written.

use std::collections::BTreeMap;
use std::sync::Arc;

use plimsoll_base::Place;

use super::objects::Object;
use crate::build::{Builder, Charts, fetch};
use crate::documents::{self, Header};
use crate::exclude::Exclude;
use crate::memo::Memo;
use crate::problem::Problem;
use crate::project::ProjectFile;
use crate::tree::{Listing, Tree, View};
use crate::{path, url, values};

pub(crate) struct Reader {
    pub tree: Tree,
    pub builder: Builder,
    pub exclude: Exclude,
    /// The Project's folder, where commands run.
    pub folder: String,
    pub terraform: Option<crate::terraform_files::AskTerraform>,
    pub(super) charts: Charts,
    /// From a URL's identity to its checkout's path.
    repositories: BTreeMap<String, String>,
    checkouts: Memo<String, Result<(), Problem>>,
    /// From an address and a revision to a folder of the tree.
    fetched: Memo<(String, String), Result<String, Problem>>,
    headers: Memo<String, Arc<[(Header, u32)]>>,
}

fn has_remote(tree: &Tree, address: &str) -> bool {
    tree.remotes().iter().any(|remote| url::identity(remote) == url::identity(address))
}

impl Reader {
    pub(crate) fn new(tree: &Tree, builder: &Builder, project: &ProjectFile, exclude: Exclude) -> Self {
        let located = |given: &String| {
            // A path that leaves the repository may lead back into it, where links are not trusted.
            tree.path_of(tree.root().join(&project.folder).join(given))
        };
        let local_copies =
            project.spec.charts.iter().map(|(name, given)| (name.clone(), located(given))).collect();
        let repositories =
            project.spec.repositories.iter().map(|(url, given)| (url::identity(url), located(given)));
        Self {
            tree: tree.clone(),
            builder: builder.clone(),
            exclude,
            folder: project.folder.clone(),
            terraform: None,
            charts: Charts::new(tree, builder, local_copies),
            repositories: repositories.collect(),
            checkouts: Memo::default(),
            fetched: Memo::default(),
            headers: Memo::default(),
        }
    }

    pub(crate) fn view(&self) -> View {
        View::of_folder(&self.tree, "")
    }

    pub(crate) fn is_local_copy(&self, folder: &str) -> bool {
        self.charts.local_copies.values().any(|local_copy| local_copy == folder)
    }

    /// The folders that stand for other repositories and for remote charts.
    pub(crate) fn checkouts(&self) -> impl Iterator<Item = String> {
        let all = self.repositories.values().chain(self.charts.local_copies.values());
        all.filter(|folder| path::under(folder, &self.folder).is_none()).cloned()
    }

    /// The checkout of a source's URL.
    pub(crate) fn repository(&self, address: &str) -> Result<View, Problem> {
        let identity = url::identity(address);
        match self.repositories.get(&identity) {
            Some(folder) if self.tree.is_folder(folder) => {
                self.checkouts.get(identity, || self.verify(folder, address))?;
                Ok(View::of_folder(&self.tree, folder))
            }
            Some(folder) => Err(Problem::failed(
                format!("{}, the checkout of {address}, does not exist", self.tree.shown(folder)),
                "clone it there, or correct `repositories` in plimsoll.yaml",
            )),
            None if has_remote(&self.tree, address) => Ok(self.view()),
            None => Err(Problem::unread(
                format!("its source {address} is not a remote of this repository"),
                "name a checkout of the source under `repositories` in plimsoll.yaml, or `.` if it is this one",
            )),
        }
    }

    /// A pull request can edit the Project, so a folder outside the repository must show that it is what it stands for.
    fn verify(&self, folder: &str, address: &str) -> Result<(), Problem> {
        let (full, shown) = (self.tree.full(folder), self.tree.shown(folder));
        let is_checkout = |other: Tree| other.path_of(&full).is_empty() && has_remote(&other, address);
        if !path::is_outside(folder) || Tree::working(&full).is_ok_and(is_checkout) {
            return Ok(());
        }
        Err(Problem::failed(
            format!("{shown} is outside the repository, and is not a checkout of {address}"),
            "clone the source there, give that checkout the URL with `git remote add`, or move the folder into the repository",
        ))
    }

    /// One in this repository is fetched too, as kustomize takes what is pushed and not the files at hand.
    pub(super) fn remote_base(&self, base: &url::RemoteBase) -> Option<Result<View, Problem>> {
        let is_named = self.repositories.contains_key(&url::identity(&base.address));
        let found = self.repository(&base.address);
        let is_own = found.as_ref().is_ok_and(|view| view.real("").is_empty());
        match found {
            _ if is_named && !is_own => Some(found),
            _ => fetch::is_fetchable(&base.address).then(|| self.fetched(&base.address, &base.revision)),
        }
    }

    /// From its checkout, or else fetched.
    pub(crate) fn other_repository(&self, address: &str, revision: &str) -> Result<View, Problem> {
        match self.repository(address) {
            Err(Problem::Unread(_)) if fetch::is_fetchable(address) => self.fetched(address, revision),
            at_hand => at_hand,
        }
    }

    /// Whether a folder outside the repository is in a checkout that `repositories` names.
    pub(crate) fn check_outside(&self, folder: &str) -> Result<(), Problem> {
        let Some((identity, _)) = self.repositories.iter().find(|(_, home)| {
            path::is_outside(home) && path::under(home, folder).is_some_and(|rest| !path::is_outside(rest))
        }) else {
            return Ok(path::join_inside("", folder).map(drop)?);
        };
        self.repository(&format!("https://{identity}")).map(drop)
    }

    fn fetched(&self, address: &str, revision: &str) -> Result<View, Problem> {
        let folder = self.fetched.get((address.into(), revision.into()), || {
            let files = fetch::fetch(&self.builder, address, revision)?;
            let revision = if revision.is_empty() { "HEAD".into() } else { revision.replace('/', "%2F") };
            let name = format!("{}@{revision}", url::identity(&url::without_credentials(address)));
            Ok(self.tree.add_fetched(&name, files))
        })?;
        Ok(View::of_folder(&self.tree, &folder))
    }

    /// To read the original in place of a fork or a mirror would hide every change.
    pub(super) fn fetched_source(&self, address: &str, revision: &str) -> Result<View, Problem> {
        let view = self.fetched(address, revision)?;
        self.checkouts.get(view.real(""), || {
            let mut manifests = view.list("", Listing::All);
            manifests.retain(|name| path::is_manifest(name) && !name.starts_with('.'));
            if 2 * manifests.iter().filter(|name| self.tree.is_file(name)).count() <= manifests.len() {
                return Ok(());
            }
            Err(Problem::unread(
                format!(
                    "its source {address} has the same files as this repository, and is not a remote of it"
                ),
                "name `.` for it under `repositories` in plimsoll.yaml, or else a checkout of it",
            ))
        })?;
        Ok(view)
    }

    /// Each object of a file, with the line of its `kind`.
    pub(crate) fn headers(&self, file: &str) -> Arc<[(Header, u32)]> {
        self.headers.get(file.to_owned(), || {
            let (text, mut found) = (self.tree.read(file).unwrap_or_default(), Vec::new());
            let (mut line, mut counted) = (1, 0);
            documents::each_object(&text, |header, object, _| {
                let start = object.span().range().start.clamp(counted, text.len());
                line += values::line_at(text.get(counted..).unwrap_or_default(), start - counted) - 1;
                counted = start;
                found.push((header, line));
            });
            found.into()
        })
    }

    /// Where an object is written. A build may have changed its name and namespace.
    pub(super) fn place(&self, object: &Object) -> Place {
        let (Header { group, kind, namespace, name }, mut best) = (&object.header, None);
        let is_written = |file: &&String| path::is_manifest(file) && !file.contains("templates/");
        let files = &object.holder.files;
        if let Some(template) =
            object.template().and_then(|name| files.iter().find(|file| file.ends_with(name)))
        {
            let text = self.tree.read(template).unwrap_or_default();
            let line = values::line_at(&text, text.find(&format!("kind: {kind}")).unwrap_or(0));
            return self.tree.place(template, line);
        }
        for file in files.iter().filter(|file| files.len() == 1 || is_written(file)) {
            for (written, line) in
                self.headers(file).iter().filter(|(h, _)| h.kind == *kind && h.group == *group)
            {
                let is_near = name.contains(&written.name) || written.name.contains("${");
                let shared = if name.contains(&written.name) { written.name.len() } else { 0 };
                // Of a base and a patch that leaves out the namespace, or the other way round, the base is first.
                let is_elsewhere = !written.namespace.is_empty() && written.namespace != *namespace;
                let rank = (
                    written.name == *name,
                    shared,
                    !is_elsewhere,
                    file.split('/').any(|step| step == namespace),
                );
                if is_near && best.as_ref().is_none_or(|(top, _)| rank > *top) {
                    best = Some((rank, self.tree.place(file, *line)));
                }
            }
        }
        best.map_or_else(|| object.holder.place.clone(), |(_, place)| place)
    }
}
