//! An input as the outputs of each environment, with what HCL makes among them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use plimsoll_analysis::source::{Source, SourceRole};
use plimsoll_analysis::{Environment, Input};
use plimsoll_base::{Place, UnreadKind};
use plimsoll_repo::{Builder, Builds, Output, OutputKind, Tree};
use plimsoll_terraform::config::{HclManifest, Syntax};

/// An output, by its position in the builds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct OutputId {
    pub environment: usize,
    pub output: usize,
}

pub(crate) struct Deployed {
    pub tree: Tree,
    pub builder: Builder,
    /// Its environments are the input's, in the same order.
    pub builds: Builds,
    /// By environment and source.
    outputs: HashMap<(usize, u32), OutputId>,
    pub resources: HashMap<OutputId, Arc<Resource>>,
}

/// A resource in HCL that makes an object.
pub(crate) struct Resource {
    pub manifest: HclManifest,
    /// By source, the files that may be edited for it.
    pub files: BTreeMap<u32, String>,
}

impl Deployed {
    /// `None` for an input that is only text.
    pub(crate) fn of(input: &Input) -> Option<Self> {
        let (tree, builder) = (input.tree().clone(), input.loader.as_ref()?.builder.clone());
        let builds = Builds { project_file: input.project_file.clone(), ..Builds::default() };
        let mut all = Self { tree, builder, builds, outputs: HashMap::new(), resources: HashMap::new() };
        input.environments.iter().for_each(|environment| all.add(input, environment));
        all.add_unread_terraform(input);
        Some(all)
    }

    /// A resource that one environment cannot work out is fed by the files that another would edit for it.
    fn add_unread_terraform(&mut self, input: &Input) {
        let mut files: HashMap<Place, Vec<String>> = HashMap::new();
        for Resource { manifest, files: own } in self.resources.values().map(Arc::as_ref) {
            let own = own.values().map(|file| self.tree.shown(file));
            files.insert(input.sources.place_of(manifest.span), own.collect());
        }
        for (deployed, own) in self.builds.environments.iter_mut().zip(&input.environments) {
            let read: HashSet<&str> = deployed.outputs.iter().map(|output| output.label.as_str()).collect();
            let roots = own
                .unread
                .iter()
                .filter(|it| it.kind == UnreadKind::BuildFailed && !deployed.unread.contains(it));
            let all = own.unread_terraform().iter().chain(roots).cloned().map(|mut unread| {
                let is_read = unread.what.strip_prefix("the size of ").is_some_and(|it| read.contains(it));
                // No other part of a configuration can use what is edited for a resource.
                unread.feed.files.retain(|file| Syntax::of(Path::new(file)).is_none());
                unread
                    .feed
                    .files
                    .extend(files.get(&unread.place).filter(|_| !is_read).into_iter().flatten().cloned());
                unread
            });
            let all: Vec<_> = all.collect();
            deployed.unread.extend(all);
        }
    }

    /// The output that a source of an environment is.
    pub(crate) fn output_of(&self, environment: usize, source: u32) -> Option<OutputId> {
        self.outputs.get(&(environment, source)).copied()
    }

    fn add(&mut self, input: &Input, own: &Environment) {
        let (environment, tree) = (self.builds.environments.len(), input.tree());
        let mut deployed = own.deployed.clone().unwrap_or_default();
        deployed.name.clone_from(&own.name);
        // A file is one source in all environments, which may each have their own id for it.
        let name = |output: &Output| output.plain_file().unwrap_or(&output.id).to_owned();
        let known: HashMap<String, usize> = deployed.outputs.iter().map(name).zip(0..).collect();
        let mut namesakes = HashMap::new();
        for source in own.members(&input.sources) {
            let output = if let Some(manifest) = source.hcl() {
                let resource = resource(input, own, manifest);
                let id = format!("{} {}", tree.path_of(&manifest.folder), manifest.address);
                let count = *namesakes.entry(id.clone()).and_modify(|count| *count += 1).or_insert(0);
                deployed.outputs.push(Output {
                    id: format!("{id} {count}"),
                    label: manifest.address.clone(),
                    text: source.text().into(),
                    place: input.sources.place_of(manifest.span),
                    files: resource.files.values().cloned().collect(),
                    parent: None,
                    made: OutputKind::Program,
                    is_followed: false,
                });
                let output = deployed.outputs.len() - 1;
                self.resources.insert(OutputId { environment, output }, Arc::new(resource));
                Some(output)
            } else {
                source.output().and_then(|output| known.get(&name(output)).copied())
            };
            self.outputs
                .extend(output.map(|output| ((environment, source.id), OutputId { environment, output })));
        }
        self.builds.environments.push(deployed);
    }
}

/// Outside a project, only the files that the user named are edited, and no module that they lead to.
fn resource(input: &Input, environment: &Environment, manifest: &HclManifest) -> Resource {
    let sources: BTreeSet<u32> = manifest.editable.iter().map(|span| span.source).collect();
    let file = |source: &Source| {
        let file = input.tree().path_of(source.path.as_ref()?);
        let is_given = input.is_project() || environment.sources.contains(&source.id);
        let is_installed = file.split('/').any(|folder| folder == ".terraform");
        (is_given && source.role == SourceRole::Input && !is_installed).then_some((source.id, file))
    };
    let files = sources.into_iter().filter_map(|id| file(input.sources.all.get(id as usize)?));
    Resource { manifest: manifest.clone(), files: files.collect() }
}
