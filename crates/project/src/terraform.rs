//! The sources that are no manifests: HCL, tfvars and plans.

use std::path::Path;

use plimsoll_base::{Error, Unread};
use plimsoll_capacity::Capacity;
use plimsoll_core::{Finding, Span};
use plimsoll_infra::{config, plan};
use plimsoll_manifest::context::{Context, Home};
use plimsoll_manifest::findings::invalid_yaml;
use plimsoll_manifest::read::objects;
use plimsoll_yaml as yaml;

use crate::failure::Failure;
use crate::input::{Environment, Input};
use crate::source::{Content, Role, SkipReason, Skipped, Source, Sources};

#[derive(Default)]
pub(crate) struct Infra {
    pub unread: Vec<Unread>,
    pub findings: Vec<Finding>,
    pub skipped: Vec<Skipped>,
    pub secrets: Vec<Span>,
}

pub fn configurations<'a>(sources: &'a Sources, environment: &'a Environment) -> Vec<config::Input<'a>> {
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
    environment.members(sources).filter_map(input).collect()
}

/// Adds what they hold to `capacities`, whose pools say who owns the pools that come after them.
pub(crate) fn read(
    sources: &Sources,
    environment: &Environment,
    capacities: &mut Vec<Capacity>,
) -> Result<Infra, Error> {
    let config::Configurations { capacities: configured, mut findings, errors, secrets } =
        config::read(&configurations(sources, environment), capacities);
    capacities.extend(configured);
    findings
        .retain(|finding| sources.of(finding.place.span).is_some_and(|source| source.role == Role::Input));
    let mut infra = Infra { findings, secrets, ..Infra::default() };
    for error in errors {
        match sources
            .of(error.place.span)
            .filter(|source| source.is_from_folder)
            .zip(sources.locate(error.place.span))
        {
            Some((source, at)) => infra.skipped.push(Skipped {
                file: source.name.clone(),
                reason: SkipReason::Unparsed(format!("line {}: {}", at.line, error.message)),
            }),
            None => infra.findings.push(error),
        }
    }
    let mut planned = Vec::new();
    for source in environment.members(sources).filter(|source| source.content == Content::Plan) {
        infra.secrets.push(Span::new(source.id, 0..source.text().len()));
        match plan::read(source.text(), Span::new(source.id, 0..0), capacities) {
            Ok(plan) => {
                infra.findings.extend(plan.findings.into_iter().filter(|_| source.role == Role::Input));
                planned.extend(plan.capacities);
            }
            Err(problem) if source.is_from_folder => infra
                .skipped
                .push(Skipped { file: source.name.clone(), reason: SkipReason::Unparsed(problem.message) }),
            Err(problem) => {
                return Err(Error::new(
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
pub fn capacities(input: Input) -> Result<(Sources, Vec<Capacity>), Failure> {
    let Input { mut sources, environments, .. } = input;
    let (mut context, mut findings) = (Context::default(), Vec::new());
    for source in &sources.all {
        for chunk in source.chunks() {
            match yaml::parse(chunk) {
                Ok(documents) => {
                    for object in documents.iter().flat_map(|document| objects(document, "default")) {
                        findings.extend(context.add(&object, Home::Everywhere));
                    }
                }
                Err(_) if source.is_from_folder && !chunk.text.contains(plimsoll_capacity::KIND) => {}
                Err(error) => {
                    findings.push(invalid_yaml(&error));
                }
            }
        }
    }
    context.finish(None);
    for environment in &environments {
        let infra = read(&sources, environment, &mut context.capacities)?;
        findings.extend(infra.findings);
        sources.hide(infra.secrets);
    }
    findings.retain(Finding::is_fatal);
    if findings.is_empty() {
        Ok((sources, context.capacities))
    } else {
        Err(Failure::Findings(Box::new(sources), findings))
    }
}
