//! The order in which things are followed, and when it ends.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use plimsoll_base::{Feed, Unread};
use rayon::prelude::*;

use super::objects::{Applied, Cluster, Holder, Key, Object, Objects};
use super::reader::Reader;
use super::scope::{Step, Taken};
use super::{application, application_set, helm_release, kustomization, resource_set, sources};
use crate::build::apis;
use crate::builds::{Output, OutputKind};
use crate::documents::{self, Deployer, Header};
use crate::problem::Problem;
use crate::project::EnvironmentSpec;
use crate::unbuilt::{DECLARE_POOLS, NOT_FOLLOWED, POOLS_NOT_READ};

const MAX_DEPTH: usize = 16;
const MAX_FOLLOWED: usize = 20_000;
const MAX_PASSES: usize = 4;

/// All that a root deploys, to any cluster.
#[derive(Default)]
pub(crate) struct Followed {
    pub(super) outputs: Vec<Placed>,
    /// With the id of the step that each is part of.
    pub(super) gaps: Vec<(Cluster, String, Unread)>,
    /// The files and folders that its own sources deploy.
    pub own: BTreeSet<String>,
    /// Those that it reaches through Flux and Argo CD.
    pub reached: BTreeSet<String>,
    /// Each label with the revision that it asks for.
    pub pins: Vec<(String, String)>,
    pub notes: Vec<String>,
    /// What the user excludes, by name.
    pub left_out: Vec<(String, Feed)>,
}

impl Followed {
    pub(crate) fn is_complete(&self) -> bool {
        self.gaps.is_empty()
    }
}

pub(super) struct Placed {
    pub output: Output,
    pub cluster: Cluster,
    /// False if it only holds what tells Argo CD about other clusters.
    pub is_payload: bool,
}

struct Waves<'a> {
    reader: &'a Reader,
    environment: &'a EnvironmentSpec,
    objects: Objects,
    pending: Vec<Object>,
    seen: HashMap<String, Object>,
    ids: BTreeSet<String>,
    missed: Vec<(Key, String)>,
    missed_apis: Vec<(Cluster, String)>,
    followed: Followed,
}

/// A Kustomization may need a ConfigMap that a later one deploys. Flux retries until it is there, and so does
/// this: a pass that missed something starts again with what it found. The builds themselves are remembered.
pub(crate) fn follow(reader: &Reader, environment: &EnvironmentSpec) -> Followed {
    let (mut objects, mut passes) = (Objects::default(), 1);
    loop {
        let (pending, seen, ids, missed, missed_apis, followed) = Default::default();
        let mut waves =
            Waves { reader, environment, objects, pending, seen, ids, missed, missed_apis, followed };
        if waves.run(passes == MAX_PASSES) {
            drop_superseded(&mut waves.followed.outputs);
            return waves.followed;
        }
        (objects, passes) = (waves.objects, passes + 1);
    }
}

type Scanned = (Taken, Vec<(Vec<Object>, bool)>);

impl Waves<'_> {
    fn step(&self, taken: Taken, take: impl FnOnce(&mut Step<'_>) -> Result<(), Problem>) -> Scanned {
        let mut step =
            Step { reader: self.reader, environment: self.environment, objects: &self.objects, taken };
        if let Err(problem) = take(&mut step) {
            step.gap(problem);
        }
        if step.taken.outputs.is_empty() && step.taken.gaps.is_empty() {
            step.taken.objects.first().cloned().iter().for_each(|own| step.reach_named(own));
            step.taken.feed = step.feed();
        }
        let mut apis = std::mem::take(&mut step.taken.apis);
        let scanned = step.taken.outputs.iter().map(|output| scan(&step.taken, output, &mut apis)).collect();
        step.taken.apis = apis;
        (step.taken, scanned)
    }

    /// False if it must start again.
    fn run(&mut self, is_last: bool) -> bool {
        let roots =
            self.environment.sources.par_iter().zip(&self.environment.places).map(|(source, place)| {
                let feed =
                    Feed { objects: serde_json::to_string(source).into_iter().collect(), ..Feed::default() };
                self.step(Taken { place: place.clone(), feed, ..Taken::default() }, |step| {
                    sources::read(step, source)
                })
            });
        let mut wave: Vec<Scanned> = roots.collect();
        loop {
            for scanned in wave {
                self.add(scanned);
            }
            // Releases come last: they are the slow builds, and seldom make what another step needs.
            let is_release = |object: &Object| object.header.deployer() == Some(Deployer::HelmRelease);
            let mut due: Vec<Object> = self.pending.extract_if(.., |object| !is_release(object)).collect();
            if due.is_empty() {
                let is_found =
                    self.missed.iter().any(|(key, namespace)| self.objects.find(key, namespace).is_some())
                        || self.missed_apis.iter().any(|(cluster, api)| self.objects.serves(cluster, api));
                if is_found && !is_last {
                    return false;
                }
                due = std::mem::take(&mut self.pending);
            }
            if due.is_empty() || self.environment.is_shallow {
                return true;
            }
            due.retain(|object| self.is_new(object));
            wave = due.par_iter().with_max_len(1).map(|object| self.take(object)).collect();
        }
    }

    fn take(&self, object: &Object) -> Scanned {
        let holder = &object.holder;
        let taken = Taken {
            id: object.id(),
            label: holder.secrets.hidden_in(&object.header.to_string()),
            place: self.reader.place(object),
            parent: Some(holder.id.clone()),
            chain: holder.chain.iter().cloned().chain([object.id()]).collect(),
            cluster: holder.cluster.clone(),
            secrets: holder.secrets.clone(),
            objects: vec![object.clone()],
            applied: Applied::Whole,
            ..Taken::default()
        };
        self.step(taken, |step| match object.header.deployer() {
            _ if step.reader.exclude.covers(&step.reader.tree.path_of(&step.taken.place.file), false) => {
                Ok(())
            }
            _ if holder.chain.len() >= MAX_DEPTH || self.seen.len() > MAX_FOLLOWED => Err(Problem::failed(
                format!("it is more than {MAX_DEPTH} levels deep, or one of more than {MAX_FOLLOWED}"),
                "look for an Application or Kustomization that deploys itself under a new name",
            )),
            Some(Deployer::Kustomization) => kustomization::follow(step, object),
            Some(Deployer::HelmRelease) => helm_release::follow(step, object),
            Some(Deployer::Application) => {
                application::follow(step, object);
                Ok(())
            }
            Some(Deployer::ApplicationSet) => {
                application_set::follow(step, object);
                Ok(())
            }
            Some(Deployer::ResourceSet) => resource_set::follow(step, object),
            Some(Deployer::Pools) => Err(Problem::unread(POOLS_NOT_READ, DECLARE_POOLS)),
            Some(Deployer::Other) | None => {
                step.reach_named(object);
                step.taken.feed.values = Some(object.spec().to_string());
                Err(Problem::unread("Plimsoll does not follow this kind", NOT_FOLLOWED))
            }
        })
    }

    fn is_new(&mut self, object: &Object) -> bool {
        let id = object.id();
        let Some(first) = self.seen.get(&id) else { return self.seen.insert(id, object.clone()).is_none() };
        let chain = &object.holder.chain;
        match chain.iter().position(|above| *above == id) {
            // One that manages itself is usual.
            Some(start) if start + 1 == chain.len() => {}
            Some(start) => self.followed.notes.push(format!(
                "{}: these deploy each other in a cycle, and each was read once: {} → {id}",
                self.reader.place(object),
                chain[start..].join(" → "),
            )),
            None if first.spec() == object.spec()
                || self.reader.place(first) == self.reader.place(object) => {}
            None => {
                let reason = format!(
                    "another with its name and other settings, at {}, was read",
                    self.reader.place(first)
                );
                let problem = Problem::unread(reason, "rename one, or put them in two environments");
                let (taken, _) =
                    self.step(Taken { objects: vec![object.clone()], ..Taken::default() }, |_| Ok(()));
                let (place, what) = (self.reader.place(object), object.header.to_string());
                let gap = problem.at(place, what).fed_by(taken.feed);
                self.followed.gaps.push((object.holder.cluster.clone(), id, gap));
            }
        }
        false
    }

    fn add(&mut self, (mut taken, scanned): Scanned) {
        let is_root = taken.parent.is_none();
        if scanned.is_empty() && taken.gaps.is_empty() && !taken.feed.roots.is_empty() {
            self.followed.left_out.push((taken.label.clone(), taken.feed));
        }
        for (mut output, (objects, is_payload)) in std::mem::take(&mut taken.outputs).into_iter().zip(scanned)
        {
            if self.ids.contains(&output.id) && matches!(output.made, OutputKind::File { .. }) {
                continue;
            }
            output.id = unique(&mut self.ids, &output.id, " #");
            for object in &objects {
                self.objects.add(object.clone());
            }
            let mut deployers: Vec<Object> =
                objects.into_iter().filter(|object| object.header.deployer().is_some()).collect();
            // Flux builds a cluster's folder by the Kustomization in it, which may patch its neighbours.
            if let (true, OutputKind::Kustomize(overlay)) = (is_root, &output.made)
                && let Some(own) = deployers.iter().find(|object| self.builds(object, &overlay.folder))
            {
                deployers = vec![own.clone()];
            }
            self.pending.append(&mut deployers);
            self.followed.outputs.push(Placed { output, cluster: taken.cluster.clone(), is_payload });
        }
        for (id, mut gap) in taken.gaps {
            gap.reason = taken.secrets.hidden_in(&gap.reason);
            self.followed.gaps.push((taken.cluster.clone(), id, gap));
        }
        if is_root { &mut self.followed.own } else { &mut self.followed.reached }.extend(taken.reached);
        self.followed.pins.extend(taken.pin.map(|pin| (taken.label, pin)));
        self.missed.append(&mut taken.missed);
        self.missed_apis.extend(taken.missed_apis.into_iter().map(|api| (taken.cluster.clone(), api)));
        self.objects.apis.entry(taken.cluster).or_default().append(&mut taken.apis);
    }

    fn builds(&self, object: &Object, folder: &str) -> bool {
        let mut step = Step {
            reader: self.reader,
            environment: self.environment,
            objects: &self.objects,
            taken: Taken::default(),
        };
        object.header.deployer() == Some(Deployer::Kustomization)
            && kustomization::locate(&mut step, object, &object.spec())
                .is_ok_and(|(view, path)| view.real(&path) == folder)
    }
}

/// The name, with a number after it if it is taken.
pub(crate) fn unique(taken: &mut BTreeSet<String>, name: &str, separator: &str) -> String {
    let numbered = (2..usize::MAX).map(|number| format!("{name}{separator}{number}"));
    std::iter::once(name.to_owned())
        .chain(numbered)
        .find(|name| taken.insert(name.clone()))
        .unwrap_or_default()
}

fn scan(taken: &Taken, output: &Output, apis: &mut BTreeSet<String>) -> (Vec<Object>, bool) {
    let holder = Arc::new(Holder {
        id: output.id.clone(),
        text: Arc::clone(&output.text),
        place: output.place.clone(),
        files: output.files.clone(),
        cluster: taken.cluster.clone(),
        chain: taken.chain.clone(),
        secrets: taken.secrets.clone(),
        applied: taken.applied,
    });
    let is_plumbing = |header: &Header| {
        header.deployer().is_some()
            || ["AppProject", "ConfigMap", "Namespace", "Secret"].contains(&&*header.kind)
    };
    let (mut objects, mut is_payload) = (Vec::new(), false);
    documents::each_object(&output.text, |header, object, range| {
        apis::shown_by(object, apis);
        is_payload |= !is_plumbing(&header);
        if Objects::is_worth_keeping(&header) {
            objects.push(Object { header, holder: Arc::clone(&holder), range });
        }
    });
    (objects, is_payload)
}

/// A root that Flux or Argo CD also deploys, from inside it, would count twice. Theirs is what the cluster runs.
/// The root stays, with no text, as the parent of what was found in it.
fn drop_superseded(outputs: &mut [Placed]) {
    let identity = |output: &Output| match &output.made {
        OutputKind::File { path, .. } => Some(path.clone()),
        OutputKind::Kustomize(overlay) => Some(overlay.folder.clone()),
        OutputKind::Helm(release) => {
            release.chart.folder.as_ref().map(|folder| format!("{folder} {}", release.values()))
        }
        OutputKind::Program => None,
    };
    let mut deployed = HashSet::new();
    for output in outputs.iter().map(|placed| &placed.output).filter(|output| output.parent.is_some()) {
        deployed.extend(identity(output));
        if matches!(output.made, OutputKind::Kustomize(_)) {
            deployed.extend(output.files.iter().cloned());
        }
    }
    for placed in outputs.iter_mut().filter(|placed| placed.output.parent.is_none()) {
        if identity(&placed.output).is_some_and(|identity| deployed.contains(&identity)) {
            (placed.output.text, placed.output.made, placed.is_payload) =
                (Arc::default(), OutputKind::Program, false);
        }
    }
}
