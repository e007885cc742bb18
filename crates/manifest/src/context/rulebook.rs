//! Every rule of a run, in order of precedence, and whether each has been of use.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use plimsoll_core::rules::{Rule, Scope};
use plimsoll_core::{Code, Finding, Labels, ObjectRef, Workload};

use super::rule_index::RuleIndex;
use crate::read::Object;

struct Entry {
    rule: Rule,
    /// Its `spec`, to tell a copy from a variant.
    written: serde_json::Value,
    folder: Option<PathBuf>,
    /// The folders of the rules with its name that differ from it, as overlays' rules do.
    variants: Vec<Option<PathBuf>>,
    may_be_unused: bool,
    is_used: AtomicBool,
}

impl Entry {
    fn new(rule: Rule) -> Self {
        let written = serde_json::Value::Null;
        Self {
            rule,
            written,
            folder: None,
            variants: Vec::new(),
            may_be_unused: true,
            is_used: AtomicBool::new(false),
        }
    }

    /// Of variants, only the nearest one above `folder` applies.
    fn reaches(&self, folder: Option<&Path>) -> bool {
        let nearness = |home: &Option<PathBuf>| match home {
            Some(home) => folder?.starts_with(home).then(|| home.components().count()),
            None => Some(0),
        };
        self.variants
            .iter()
            .all(|variant| nearness(variant) <= nearness(&self.folder) && nearness(&self.folder).is_some())
    }
}

#[derive(Default)]
pub struct Rulebook {
    entries: Vec<Entry>,
    by_name: HashMap<Option<ObjectRef>, Vec<usize>>,
    index: RuleIndex,
}

impl Rulebook {
    pub(super) fn add(&mut self, rule: Rule, object: &Object, folder: Option<&Path>) -> Option<Finding> {
        let written = object.node.get("spec").map(plimsoll_yaml::Node::to_json).unwrap_or_default();
        let namesakes = self.by_name.entry(rule.object()).or_default();
        let mut entry = Entry { written, folder: folder.map(Path::to_owned), ..Entry::new(rule) };
        entry.may_be_unused = object.allows(Code::UnusedRule);
        for index in namesakes.iter() {
            let other = &mut self.entries[*index];
            if other.written == entry.written {
                entry.may_be_unused = true;
            } else if other.folder == entry.folder {
                let message =
                    format!("{} {} is defined twice, in different ways", object.id.kind, object.id.name);
                let finding = Finding::new(Code::InvalidRule, object.span, message);
                return Some(
                    finding
                        .related(other.rule.span, "the other one")
                        .help("rename one: a cluster would keep only the last"),
                );
            } else {
                other.variants.push(entry.folder.clone());
                entry.variants.push(other.folder.clone());
            }
        }
        namesakes.push(self.entries.len());
        self.entries.push(entry);
        None
    }

    pub(super) fn finish(&mut self, command_line: Option<Rule>) {
        self.by_name.clear();
        self.entries.extend(command_line.map(Entry::new));
        self.entries.sort_by_cached_key(|entry| entry.rule.precedence());
        self.index = RuleIndex::new(self.iter());
    }

    /// Highest first.
    pub fn iter(&self) -> impl Iterator<Item = &Rule> {
        self.entries.iter().map(|entry| &entry.rule)
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(super) fn matching(
        &self,
        workload: &Workload,
        namespace_labels: Option<&Labels>,
        folder: Option<&Path>,
        findings: &mut Vec<Finding>,
    ) -> Vec<&Rule> {
        let mut rules = Vec::new();
        let candidates = self.index.candidates(workload, namespace_labels);
        for entry in candidates.into_iter().map(|at| &self.entries[at]).filter(|entry| entry.reaches(folder))
        {
            let verdict = entry.rule.verdict(workload, namespace_labels);
            if verdict.is_guess {
                findings.push(undecided(&entry.rule, workload, namespace_labels.is_some()));
            }
            if verdict.applies {
                rules.push(&entry.rule);
            }
            if (verdict.is_guess || verdict.applies)
                && !entry.is_used.load(Ordering::Relaxed)
                && entry.rule.concerns(&workload.pod)
            {
                entry.is_used.store(true, Ordering::Relaxed);
            }
        }
        rules
    }

    /// A finding for each rule that no workload so far has matched.
    pub fn unused(&self) -> impl Iterator<Item = Finding> {
        self.entries
            .iter()
            .filter(|entry| !entry.may_be_unused && !entry.is_used.load(Ordering::Relaxed))
            .map(|Entry { rule, .. }| {
                let finding = Finding::new(
                    Code::UnusedRule,
                    rule.span,
                    format!("rule {} matches no container", rule.name),
                );
                let mut finding = match &rule.scope {
                    Scope::Namespace(namespace) => {
                        finding.note(format!("a SizeRule acts only in its own namespace, here `{namespace}`"))
                    }
                    _ => finding,
                };
                finding.object = rule.object();
                finding.help("check its `match`, and the `names`, `images` and `types` of its containers")
            })
    }
}

pub(super) fn undecided(rule: &Rule, workload: &Workload, knows_labels: bool) -> Finding {
    let mut criteria = rule.spec.exclude.iter().chain([&rule.spec.r#match]);
    let (unknown, help) = if workload.form == plimsoll_core::Form::Patch {
        (
            format!("what the base of the patch for {} says", workload.object),
            "the patch is left alone; give it the pod's labels, or read the build with -k",
        )
    } else if !knows_labels && criteria.any(|criteria| criteria.namespace_selector.is_some()) {
        (
            format!("the labels of namespace `{}`", workload.object.namespace),
            "pass the Namespace object with -r",
        )
    } else {
        ("names or labels that the cluster makes up".into(), "match the controller by its own kind and name")
    };
    let message = format!("rule {} depends on {unknown}, which the input does not tell", rule.name);
    let mut finding = Finding::new(Code::UndecidedMatch, rule.span, message)
        .note("what is unknown is taken not to match")
        .help(help);
    finding.object = rule.object();
    finding
}
