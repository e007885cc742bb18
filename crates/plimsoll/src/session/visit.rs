//! Reads, sizes and edits the documents of one file.

use plimsoll_core::{Code, Finding, Severity, Span};
use plimsoll_manifest::addon::shared_block_conflict;
use plimsoll_manifest::context::{Context, FileInfo, is_files_only};
use plimsoll_manifest::read::{Object, objects, secret_spans};
use plimsoll_yaml::edit::{self, Edit};
use plimsoll_yaml::{self as yaml, Chunk, Document, SyntaxError};
use rayon::prelude::*;

use super::{Decisions, Faults, Subject};
use crate::cli::InputArgs;
use crate::input::{Source, Sources};
use crate::output::progress;

/// Documents that one core takes at a time.
const BATCH: usize = 32;

/// What is left of some documents once their trees are dropped.
pub(super) struct Visited<T> {
    pub items: Vec<T>,
    pub findings: Vec<Finding>,
    pub edits: Vec<Edit>,
    pub errors: Vec<SyntaxError>,
    pub secrets: Vec<Span>,
    pub files_only: Vec<Span>,
    pub workloads: usize,
    pub has_objects: bool,
}

impl<T> Visited<T> {
    fn new() -> Self {
        let (items, findings, edits, errors, secrets, files_only) = Default::default();
        Self { items, findings, edits, errors, secrets, files_only, workloads: 0, has_objects: false }
    }

    fn then(mut self, mut later: Self) -> Self {
        self.items.append(&mut later.items);
        self.findings.append(&mut later.findings);
        self.edits.append(&mut later.edits);
        self.errors.append(&mut later.errors);
        self.secrets.append(&mut later.secrets);
        self.files_only.append(&mut later.files_only);
        self.workloads += later.workloads;
        self.has_objects |= later.has_objects;
        self
    }
}

pub(super) struct Visitor<'a, F> {
    pub sources: &'a Sources,
    pub shared: &'a InputArgs,
    pub context: &'a Context,
    pub faults: Faults,
    pub decide: F,
}

impl<T: Send, F: Fn(&Subject, &mut Decisions) -> Option<T> + Sync> Visitor<'_, F> {
    pub(super) fn file(&self, source: &Source, chunks: &[Chunk]) -> Visited<T> {
        let visit = |mut visited: Visited<T>, chunk: &Chunk| {
            match yaml::parse(*chunk) {
                Ok(documents) => {
                    for document in &documents {
                        self.document(source, document, &mut visited);
                    }
                }
                Err(error) => {
                    visited.secrets.extend(chunk.may_hold_secret().then(|| chunk.whole()));
                    visited.errors.push(error);
                }
            }
            visited
        };
        let batch = |chunks: &[Chunk]| {
            let visited = chunks.iter().fold(Visited::new(), visit);
            progress::advance(chunks.len());
            visited
        };
        chunks.par_chunks(BATCH).map(batch).reduce(Visited::new, Visited::then)
    }

    fn document(&self, source: &Source, document: &Document, visited: &mut Visited<T>) {
        visited.secrets.extend(secret_spans(document));
        let mut decisions = Decisions::default();
        for object in objects(document, self.shared.namespace()) {
            visited.has_objects |= object.is_kubernetes() || self.shared.addon.is_some();
            if is_files_only(&object) && object.path.0.is_empty() {
                visited.files_only.push(document.chunk.whole());
            }
            self.object(source, document, &object, &mut decisions, visited);
            visited
                .findings
                .extend(decisions.findings.drain(..).filter(|finding| !object.allows(finding.code)));
        }
        if !decisions.patch.is_empty() {
            match edit::edits(document, &decisions.patch) {
                Ok(edits) => visited.edits.extend(edits),
                Err(refusal) => visited.findings.push(plimsoll_manifest::findings::cannot_edit(refusal)),
            }
        }
    }

    fn object(
        &self,
        source: &Source,
        document: &Document,
        object: &Object,
        decisions: &mut Decisions,
        visited: &mut Visited<T>,
    ) {
        let file = FileInfo {
            folder: source.folder.as_deref(),
            is_patch: source.is_patch,
            addon: self.shared.addon,
        };
        let found = self.context.discover(object, file);
        let has_invalid_size = found.findings.iter().any(|finding| finding.severity() == Severity::Error);
        // A missing profile leaves sizes unknown, which every command should say.
        let is_wanted = |finding: &Finding| {
            self.faults == Faults::Report
                || finding.code == Code::ProfileNotGiven
                || finding.code == Code::MissingProfile
        };
        decisions.findings.extend(found.findings.into_iter().filter(is_wanted));
        let mut addon_pods = Vec::new();
        let reports = &|code| !self.shared.allow.contains(&code) && !object.allows(code);
        for site in &found.sites {
            let workload = &site.workload;
            let workload_context =
                &self.context.for_workload(workload, source.folder.as_deref(), &mut decisions.findings);
            let sizing = &workload_context.size(workload);
            let subject = Subject {
                document,
                site,
                workload,
                workload_context,
                sizing,
                sources: self.sources,
                has_invalid_size,
                reports,
            };
            visited.items.extend((self.decide)(&subject, decisions));
            visited.workloads += 1;
            addon_pods.extend(site.is_addon().then(|| (site, sizing.after.clone())));
        }
        if !decisions.patch.is_empty() {
            decisions.findings.extend(shared_block_conflict(&addon_pods));
        }
    }
}
