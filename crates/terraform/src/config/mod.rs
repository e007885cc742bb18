//! Reads node pools, cluster limits and pods from OpenTofu's configurations, and says how to fix them.
//!
//! No `init` and no provider is run. What needs one is named as unread.

mod clusters;
mod discovery;
mod fix;
mod host;
mod input;
mod providers;
pub(crate) mod remote;
mod resets;
mod roots;
mod store;
mod terragrunt;
mod variables;
mod walk;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

pub use discovery::applied_roots;
pub use fix::edits;
pub use input::{ConfigRequest, InputFile, Syntax, TerraformSettings, VarArgument};
use plimsoll_base::{Error, Feed, Unread};
use plimsoll_capacity::Capacity;
use plimsoll_core::{Code, Finding, Span};
use plimsoll_hcl::eval::{Inputs, MAX_STEPS, ModuleScope, RootRun};
use plimsoll_hcl::value::{Unknown, UnknownCause, json};
use roots::Root;
use store::{Arenas, Store};
use variables::Variables;

use crate::pods;
pub use crate::pods::{HclManifest, HclRelease, WrittenValue};
pub use crate::survey::AddonValues;
use crate::survey::{Cluster, Survey};

#[derive(Default)]
pub struct Configurations {
    pub capacities: Vec<Capacity>,
    /// Of every cluster, also one whose only pools are NodePools.
    pub regions: BTreeSet<String>,
    pub manifests: Vec<HclManifest>,
    pub releases: Vec<HclRelease>,
    pub addons: Vec<AddonValues>,
    pub findings: Vec<Finding>,
    /// Files that cannot be parsed.
    pub errors: Vec<Finding>,
    pub unread: Vec<Unread>,
    /// Text that must not be shown.
    pub secrets: Vec<Span>,
    /// The files that the inputs led to. Their ids count up from [`Request::next_source`].
    pub loaded: Vec<Loaded>,
    /// Those that the root modules declare. `None` if some of their files cannot be read.
    pub variables: Option<BTreeSet<String>>,
}

pub struct Loaded {
    /// As the user would write it.
    pub name: String,
    pub path: PathBuf,
    pub text: String,
    pub syntax: Syntax,
    pub is_context: bool,
}

#[derive(Default)]
struct Progress {
    found: Configurations,
    gaps: Vec<Unread<Span>>,
    shared_blocks: HashSet<Span>,
    /// For each capacity, the folder of its root module.
    folders: Vec<String>,
}

/// Fails only for what the settings name: a file that is not there, or a value that cannot be taken.
pub fn read(request: ConfigRequest) -> Result<Configurations, Error> {
    // Sets of values that give the same pods give them once.
    let (mut found, mut seen) = (read_all(request)?, HashSet::new());
    found.manifests.retain(|it| seen.insert((it.span, [&*it.address, &it.json.text].join("\n"))));
    found
        .releases
        .retain(|it| seen.insert((it.span, [&*it.address, &it.name, &it.namespace, &it.values].join("\n"))));
    found.releases.sort_by_key(|release| release.span);
    Ok(found)
}

fn read_all(request: ConfigRequest) -> Result<Configurations, Error> {
    let arenas = Arenas::default();
    let store = Store::new(request, &arenas);
    let variables = Variables::new(&store);
    let roots = roots::find(&store, &variables);
    let units = terragrunt::units(&store);
    let is_replaced = !request.settings.values.is_empty();
    let fed = |gap: Unread<Span>| {
        let feed = Feed { roots: vec![store.place(gap.place).file], ..Feed::default() };
        gap.fed_by(feed)
    };
    let mut progress = Progress { gaps: units.gaps.into_iter().map(fed).collect(), ..Progress::default() };
    for root in &roots {
        store.anchor.set(Some(root.anchor));
        let mut inputs = variables.inputs(root.module, &root.chosen)?;
        if units.folders.contains(&root.module.folder) && !is_replaced {
            inputs.unread = Some(Unknown::new(UnknownCause::Unread, "a Terragrunt unit"));
        }
        progress.root(&store, root, inputs);
    }
    let Progress { mut found, gaps, shared_blocks, folders } = progress;
    tell_apart(&mut found.capacities, &folders);
    fix::withdraw_unsafe(&mut found.findings, request.inputs, &shared_blocks);
    found.secrets.extend(variables.secrets());
    found.secrets.retain(|span| !span.is_none());
    found.errors.extend(store.errors.take());
    found.unread = unread(&store, gaps, &found.errors);
    found.loaded = store.loaded();
    let declared =
        roots.iter().flat_map(|root| root.module.definitions("variable")).map(|it| it.labels.concat());
    found.variables = roots.iter().all(|root| !root.module.is_broken).then(|| declared.collect());
    Ok(found)
}

impl Progress {
    fn root(&mut self, store: &Store, root: &Root, inputs: Inputs) {
        let (settings, folder) = (store.request.settings, &root.module.folder);
        let reach = host::Reach::new(store, folder);
        let workspace =
            settings.workspace.as_deref().or(settings.exported("TF_WORKSPACE")).unwrap_or("default");
        let run = RootRun::new(&reach, folder, workspace.into());
        let (values, mut survey) =
            (inputs.values.clone(), Survey::new(store, store.request.declared, root.is_sole));
        let mut walk = walk::Walk::default();
        let scope = ModuleScope::root(&run, root.module, inputs);
        walk.module(&mut survey, scope, None);
        let mut pods = pods::Pods::default();
        walk.resources().for_each(|resource| pods.read(&mut survey, resource, folder));
        clusters::read(&mut survey, scope, &walk, root.may_be_library);

        let file = root
            .chosen
            .last()
            .copied()
            .or_else(|| values.children().find_map(|value| store.text(value.span)));
        let file = file.map_or("", |text| &text.name);
        let has_pools = |survey: &Survey, cloud| {
            survey.clusters.iter().any(|it| it.capacity.cloud == Some(cloud) && !it.capacity.pools.is_empty())
        };
        if let Some(known) = walk.leftover(&values, file).filter(|known| !has_pools(&survey, known.cloud))
            && let Some(cluster) = clusters::declare_call(&mut survey, &known)
        {
            clusters::read_call(&mut survey, &known, cluster);
        }
        if let Some(input) = root.environment.filter(|it| it.is_named && survey.clusters.is_empty())
            && root.module.files.is_empty()
            && let Some(home) = folder.ancestors().take(3).find(|it| store.has_configuration(it))
        {
            let reason =
                format!("its variables may be those of {}, which is not in the input", store.shown(home));
            let help = "name that folder as a PATH too";
            survey.gaps.push(Unread::at(Span::new(input.source, 0..0), input.name, reason, help));
        }
        pods.add_addons(&mut survey, folder);
        pods.find_editable(store);
        self.found.secrets.append(&mut walk.secrets);
        if run.is_exhausted() {
            let message = format!("working out its values takes over {MAX_STEPS} steps");
            let error = Finding::new(Code::InvalidHcl, Span::new(root.anchor.source, 0..0), message);
            let help = "look for modules that call each other, or check the output of `tofu show -json`";
            return self.found.errors.push(error.help(help));
        }
        for Cluster { mut capacity, address, .. } in survey.clusters {
            let by_provider = || providers::place(scope, capacity.cloud?, &address).text();
            capacity.region = capacity.region.clone().or_else(by_provider);
            self.found.regions.extend(capacity.region.clone());
            if capacity.is_empty() {
                continue;
            }
            // It is shown if any of it is input.
            let mut places =
                std::iter::once(capacity.span).chain(capacity.pools.iter().map(|pool| pool.span));
            capacity.span = places
                .find(|span| store.text(*span).is_some_and(|it| !it.is_context))
                .unwrap_or(capacity.span);
            if let Some(input) = root.environment.filter(|input| input.name != capacity.name) {
                let file = input.folder.strip_prefix(folder).unwrap_or(input.folder).join(input.file_name());
                capacity.name = format!("{} ({})", capacity.name, file.display());
            }
            self.found.findings.extend(capacity.faults());
            self.found.capacities.push(capacity);
            self.folders.push(store.shown(folder));
        }
        self.found.findings.append(&mut survey.findings);
        self.found.addons.append(&mut survey.addons);
        self.found.manifests.append(&mut pods.manifests);
        self.found.releases.append(&mut pods.releases);
        let files = walk.sources.iter().filter_map(|id| store.text(Span::new(*id, 0..0)));
        let files: Vec<String> = files.map(|text| text.name.clone()).collect();
        for gap in survey.gaps {
            let whole = || Feed {
                files: files.iter().cloned().chain([store.place(gap.place).file]).collect(),
                objects: vec![json::write(&values).text],
                ..Feed::default()
            };
            let feed = walk.passed.remove(&gap.what).unwrap_or_else(whole);
            self.gaps.push(gap.fed_by(feed));
        }
        self.shared_blocks.extend(survey.shared_blocks);
    }
}

/// Gives clusters of one name their folders, and then numbers, so that each can be asked for.
fn tell_apart(capacities: &mut [Capacity], folders: &[String]) {
    let mut homes: HashMap<String, HashSet<&str>> = HashMap::new();
    for (capacity, folder) in capacities.iter().zip(folders) {
        homes.entry(capacity.name.clone()).or_default().insert(folder);
    }
    let mut counts: HashMap<String, usize> = HashMap::new();
    for (capacity, folder) in capacities.iter_mut().zip(folders) {
        if homes.get(&capacity.name).is_some_and(|all| all.len() > 1) {
            capacity.name = format!("{} ({folder})", capacity.name);
        }
        let count = *counts.entry(capacity.name.clone()).and_modify(|count| *count += 1).or_insert(1);
        if count > 1 {
            capacity.name = format!("{} ({count})", capacity.name);
        }
    }
}

fn unread(store: &Store, gaps: Vec<Unread<Span>>, errors: &[Finding]) -> Vec<Unread> {
    // The instances of a block tend to fail alike, as do a root's sets of values, so the first speaks for them all.
    let (mut all, mut positions) = (Vec::<Unread>::new(), HashMap::new());
    for gap in gaps {
        let own = (!gap.what.ends_with(']')).then(|| (gap.what.clone(), gap.reason.clone()));
        let position = *positions.entry((gap.place, gap.help.clone(), own)).or_insert(all.len());
        match all.get_mut(position) {
            Some(first) => first.feed.objects.extend(gap.feed.objects.into_iter().chain(gap.feed.values)),
            None => {
                all.push(Unread::new(store.place(gap.place), gap.what, gap.reason, gap.help).fed_by(gap.feed))
            }
        }
    }

    let named: HashSet<u32> =
        store.request.inputs.iter().filter(|it| it.is_named).map(|it| it.source).collect();
    let broken = errors.iter().filter(|error| !named.contains(&error.place.span.source)).map(|error| {
        let place = store.place(error.place.span);
        Unread::new(
            place.clone(),
            place.file,
            error.message.clone(),
            error.help.as_deref().unwrap_or_default(),
        )
    });
    // The part that cannot be read may call any module that it names.
    let whole = store.unreadable.take().into_iter().chain(broken).map(|unread| {
        let roots = vec![unread.place.file.clone()];
        unread.fed_by(Feed { roots, ..Feed::default() })
    });
    all.into_iter().chain(whole).collect::<BTreeSet<_>>().into_iter().collect()
}
