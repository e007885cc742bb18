//! Collects the rules, LimitRanges and other context that workloads are then sized in.

use plimsoll_core::rules::{API_GROUP, Rule};
use plimsoll_core::{Code, Finding, Span};
use plimsoll_manifest::context::{Context, may_hold_context};
use plimsoll_manifest::findings::invalid_yaml;
use plimsoll_manifest::read::{objects, secret_spans};
use plimsoll_yaml::{self as yaml, Chunk, Document, SyntaxError};
use rayon::prelude::*;

use super::World;
use crate::cli::InputArgs;
use crate::input::{Role, Source};

#[derive(Default)]
pub(super) struct Gathered {
    pub context: Context,
    pub findings: Vec<Finding>,
    pub secrets: Vec<Span>,
}

pub(super) fn gather(world: &World, shared: &InputArgs) -> Gathered {
    let parsed: Vec<_> = world.par_iter().map(|(source, chunks)| parse_context(source, chunks)).collect();
    let mut gathered = Gathered::default();
    for ((source, _), parsed) in world.iter().zip(parsed) {
        for (chunk, result) in parsed {
            match result {
                Ok(documents) => documents.iter().for_each(|document| gathered.add(source, document, shared)),
                // An input file's errors are found again when its workloads are read.
                Err(_) if source.role == Role::Input => {}
                Err(error) => {
                    gathered.secrets.extend(chunk.may_hold_secret().then(|| chunk.whole()));
                    gathered.findings.push(invalid_yaml(&error));
                }
            }
        }
    }
    let flags = (!shared.set.is_empty() || !shared.default.is_empty())
        .then(|| Rule::from_flags(&shared.set, &shared.default));
    gathered.findings.extend(
        flags.iter().flat_map(Rule::faults).map(|fault| fault.note("it is given with --set or --default")),
    );
    gathered.context.finish(flags);
    gathered
}

type Parsed<'t> = (Chunk<'t>, Result<Vec<Document<'t>>, SyntaxError>);

fn parse_context<'t>(source: &Source, chunks: &[Chunk<'t>]) -> Vec<Parsed<'t>> {
    let is_wanted = |chunk: &&Chunk| source.role == Role::Context || may_hold_context(chunk.text);
    let parsed: Vec<Parsed> =
        chunks.par_iter().filter(is_wanted).map(|chunk| (*chunk, yaml::parse(*chunk))).collect();
    // A file that is skipped for not being YAML gives no context either. One with our rules in it is never skipped under -r.
    let is_skippable =
        source.is_from_folder && !(source.role == Role::Context && source.text().contains(API_GROUP));
    let is_broken = || {
        parsed.iter().any(|(_, result)| result.is_err())
            || chunks.par_iter().any(|chunk| !is_wanted(&chunk) && yaml::parse(*chunk).is_err())
    };
    if is_skippable && !parsed.is_empty() && is_broken() { Vec::new() } else { parsed }
}

impl Gathered {
    fn add(&mut self, source: &Source, document: &Document, shared: &InputArgs) {
        self.secrets.extend(secret_spans(document));
        for object in objects(document, shared.namespace()) {
            let findings = self.context.add(&object, source.reach()).into_iter();
            self.findings.extend(
                findings.filter(|finding| finding.code == Code::InvalidRule || !object.allows(finding.code)),
            );
        }
    }
}
