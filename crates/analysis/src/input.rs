//! A run's text, and which of it each environment gets.

use std::collections::BTreeSet;

use plimsoll_base::Unread;
use plimsoll_capacity::Capacity;
use plimsoll_core::{Code, Finding};
use plimsoll_repo::Tree;
use plimsoll_terraform::config::TerraformSettings;

use crate::load::Loader;
use crate::source::{Skipped, Source, SourceRole, Sources};

/// What one cluster gets. Environments never see each other's objects.
#[derive(Clone, Default)]
pub struct Environment {
    pub name: String,
    /// Ids of sources. One file may be in several environments.
    pub sources: Vec<u32>,
    pub unread: Vec<Unread>,
    /// How its sources were made, in a project.
    pub deployed: Option<plimsoll_repo::BuiltEnvironment>,
    /// A project's `terraform` sources.
    pub(crate) roots: Vec<Root>,
    pub(crate) configured: Configured,
}

/// Terraform files, and the values that they are read with.
#[derive(Clone, Default)]
pub(crate) struct Root {
    pub sources: Vec<u32>,
    pub settings: TerraformSettings,
    pub cluster: Option<String>,
    /// An environment that was not asked for applies the same folder.
    pub has_unseen_users: bool,
}

/// What an environment's Terraform files come to.
#[derive(Clone, Default)]
pub(crate) struct Configured {
    pub regions: std::collections::BTreeSet<String>,
    pub addons: Vec<plimsoll_terraform::config::AddonValues>,
    pub capacities: Vec<Capacity>,
    pub findings: Vec<Finding>,
    pub skipped: Vec<Skipped>,
    pub unread: Vec<Unread>,
    /// The sources that were made from them: manifests, and the builds of releases.
    pub added: Vec<u32>,
}

/// What all of a run's Terraform files are read with.
#[derive(Clone, Default)]
pub struct Terraform {
    pub settings: TerraformSettings,
    /// As on the older side of a comparison, where a variable or a cluster may be missing.
    pub(crate) may_be_absent: bool,
}

impl Environment {
    /// The name of the one that plain files make.
    pub const PLAIN: &str = "default";

    /// What its Terraform files declare, and is not read.
    pub fn unread_terraform(&self) -> &[Unread] {
        &self.configured.unread
    }

    pub fn members<'a>(&'a self, sources: &'a Sources) -> impl Iterator<Item = &'a Source> + Clone {
        self.sources.iter().filter_map(|id| sources.all.get(*id as usize))
    }
}

/// How the input is read.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum InputMode {
    /// As it is written. It is one environment, whose name says nothing.
    #[default]
    Files,
    /// With `-k`. The builds may be parts of one cluster, and what they deploy is not followed.
    Kustomize,
    /// As it deploys, from a Project or with `--build`.
    Project,
}

#[derive(Default)]
pub struct Input {
    /// `None` if it is only some text.
    pub loader: Option<Loader>,
    pub sources: Sources,
    pub environments: Vec<Environment>,
    pub mode: InputMode,
    /// A path in the tree.
    pub project_file: Option<String>,
    /// The names in a Project that lists its environments, also those that were not asked for.
    pub listed_environments: Option<Vec<String>>,
    /// The environments that were not needed, and so are empty.
    pub unbuilt: BTreeSet<String>,
    /// A Project's.
    pub allow: Vec<Code>,
    pub deny: Vec<Code>,
    pub machine: Option<String>,
    pub region: Option<String>,
    /// The Project's settings for `recommend`.
    pub tunes: Vec<plimsoll_usage::Tune>,
    pub terraform: Terraform,
    /// A cluster's objects with a status, where a file stands for the rest of them.
    pub statuses: Vec<String>,
    /// Remarks for the user.
    pub notes: Vec<String>,
}

impl Input {
    /// All of `sources`, as one environment.
    pub fn plain(sources: Sources) -> Self {
        let ids = sources.all.iter().map(|source| source.id).collect();
        let environment = Environment { name: Environment::PLAIN.into(), sources: ids, ..Default::default() };
        Self { sources, environments: vec![environment], ..Self::default() }
    }

    pub fn is_project(&self) -> bool {
        self.mode == InputMode::Project
    }

    /// The names of the environments that are built, and of the roots that several of them come from.
    pub fn built_roots(&self) -> BTreeSet<String> {
        let names = self.environments.iter().map(|it| &it.name).filter(|name| !self.unbuilt.contains(*name));
        let roots =
            names.flat_map(|name| name.match_indices('@').map(|(at, _)| &name[..at]).chain([&**name]));
        roots.map(Into::into).collect()
    }

    pub fn tree(&self) -> &Tree {
        &self.sources.tree
    }

    /// Gives every environment some text that is in no file.
    pub fn add_text(&mut self, name: String, role: SourceRole, text: String) -> &mut Source {
        let source = self.sources.push(Source::new(name, role, text));
        self.environments.iter_mut().for_each(|environment| environment.sources.push(source.id));
        source
    }
}
