//! The sources that are no manifests: HCL, tfvars and plans.

use std::path::Path;

use plimsoll_capacity::Capacity;
use plimsoll_core::{Finding, Span};
use plimsoll_infra::{config, plan};
use plimsoll_manifest::context::Context;
use plimsoll_manifest::findings::invalid_yaml;
use plimsoll_manifest::read::{objects, secret_spans};
use plimsoll_yaml as yaml;

use crate::failure::Failure;
use crate::input::{Content, Role, Skipped, Source, Sources};
use crate::output;

#[derive(Default)]
pub(super) struct Infra {
    pub findings: Vec<Finding>,
    pub skipped: Vec<Skipped>,
    pub secrets: Vec<Span>,
}

pub(crate) fn configurations(sources: &Sources) -> Vec<config::Input<'_>> {
    fn input(source: &Source) -> Option<config::Input<'_>> {
        let Content::Hcl(syntax) = source.content else { return None };
        let is_read_only = || {
            source
                .path
                .as_ref()
                .and_then(|path| path.metadata().ok())
                .is_none_or(|file| file.permissions().readonly())
        };
        Some(config::Input {
            source: source.id,
            name: &source.name,
            folder: source.folder.as_deref().unwrap_or(Path::new("")),
            text: source.text(),
            syntax,
            is_named: !source.is_from_folder,
            is_writable: source.role == Role::Input && !is_read_only(),
        })
    }
    sources.all.iter().filter_map(input).collect()
}

/// Adds what they hold to `capacities`, whose pools say who owns the pools that come after them.
pub(super) fn read(sources: &Sources, capacities: &mut Vec<Capacity>) -> Result<Infra, Failure> {
    let config::Configurations { capacities: configured, mut findings, errors, secrets } =
        config::read(&configurations(sources), capacities);
    capacities.extend(configured);
    findings
        .retain(|finding| sources.of(finding.place.span).is_some_and(|source| source.role == Role::Input));
    let mut infra = Infra { findings, secrets, skipped: Vec::new() };
    for error in errors {
        match sources
            .of(error.place.span)
            .filter(|source| source.is_from_folder)
            .zip(sources.locate(error.place.span))
        {
            Some((source, at)) => infra.skipped.push(Skipped {
                file: source.name.clone(),
                reason: format!("line {}: {}", at.line, error.message),
            }),
            None => infra.findings.push(error),
        }
    }
    let mut planned = Vec::new();
    for source in sources.all.iter().filter(|source| source.content == Content::Plan) {
        infra.secrets.push(Span::new(source.id, 0..source.text().len()));
        match plan::read(source.text(), Span::new(source.id, 0..0), capacities) {
            Ok(plan) => {
                infra.findings.extend(plan.findings.into_iter().filter(|_| source.role == Role::Input));
                planned.extend(plan.capacities);
            }
            Err(problem) if source.is_from_folder => {
                infra.skipped.push(Skipped { file: source.name.clone(), reason: problem.message })
            }
            Err(problem) => {
                return Err(Failure::new(
                    format!("cannot read {} as a plan: {problem}", source.name),
                    problem.help,
                ));
            }
        }
    }
    capacities.extend(planned);
    Ok(infra)
}

/// Every capacity in `sources`, for the commands that size no workloads.
pub(crate) fn capacities(sources: &mut Sources) -> Result<Vec<Capacity>, Failure> {
    let (mut context, mut findings, mut secrets) = (Context::default(), Vec::new(), Vec::new());
    for source in &sources.all {
        for chunk in source.chunks() {
            match yaml::parse(chunk) {
                Ok(documents) => {
                    secrets.extend(documents.iter().flat_map(secret_spans));
                    for object in documents.iter().flat_map(|document| objects(document, "default")) {
                        findings.extend(context.add(&object, None));
                    }
                }
                Err(_) if source.is_from_folder && !chunk.text.contains(plimsoll_capacity::KIND) => {}
                Err(error) => {
                    secrets.extend(chunk.may_hold_secret().then(|| chunk.whole()));
                    findings.push(invalid_yaml(&error));
                }
            }
        }
    }
    context.finish(None);
    let infra = read(sources, &mut context.capacities)?;
    findings.extend(infra.findings);
    findings.retain(super::is_fatal);
    sources.hide([secrets, infra.secrets].concat());
    if findings.is_empty() {
        Ok(context.capacities)
    } else {
        Err(Failure(output::findings::text(sources, &findings, true)))
    }
}
