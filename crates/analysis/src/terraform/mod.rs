//! The sources that are no manifests: HCL, tfvars and plans.

mod plans;
mod releases;
mod roots;

use std::collections::{BTreeMap, BTreeSet};

pub(crate) use plans::read;
use plimsoll_base::{Error, Unread, text};
use plimsoll_capacity::{Capacity, Dialect, KIND};
use plimsoll_core::{Finding, Fix, Span};
use plimsoll_manifest::context::{Context, Home};
use plimsoll_manifest::findings::invalid_yaml;
use plimsoll_manifest::read::objects;
use plimsoll_repo::Tree;
use plimsoll_terraform::config::{self, Configurations};
pub use plimsoll_terraform::config::{TerraformSettings, VarArgument};
use plimsoll_yaml as yaml;
use plimsoll_yaml::edit::Edit;
pub(crate) use roots::project_roots;

use crate::failure::Failure;
use crate::input::{Configured, Environment, Input, Root};
use crate::objects::each_object;
use crate::source::{Content, Source, SourceOrigin, SourceRole, Sources};

/// Calls `work` with what the reader of configurations needs for one set of them.
fn with_request<T>(
    input: &Input,
    environment: &Environment,
    root: &Root,
    work: impl FnOnce(config::ConfigRequest) -> T,
) -> T {
    let (sources, tree) = (&input.sources, input.tree());
    let mut inputs: Vec<_> =
        root.sources.iter().filter_map(|id| as_input(tree, &sources.all[*id as usize])).collect();
    // Another repository's files are never edited.
    for file in inputs.iter_mut().filter(|_| input.is_project()) {
        file.is_writable &= file.path.starts_with(tree.root());
    }
    let given = &input.terraform.settings;
    let named = given.values.iter().map(|setting| match setting {
        VarArgument::File(file) => {
            VarArgument::File(tree.resolve_named(file).map_or_else(|_| file.clone(), |path| tree.full(&path)))
        }
        VarArgument::Variable { .. } => setting.clone(),
    });
    let mut settings = TerraformSettings {
        values: root.settings.values.iter().cloned().chain(named).collect(),
        workspace: given.workspace.clone().or(root.settings.workspace.clone()),
        is_one_of_several: input.environments.len() > 1 || root.has_unseen_users,
        ..given.clone()
    };
    if input.terraform.may_be_absent {
        settings
            .values
            .retain(|it| !matches!(it, VarArgument::File(file) if !tree.exists(&tree.path_of(file))));
    }
    let next_source = u32::try_from(sources.all.len()).unwrap_or(u32::MAX);
    let declared = declared(sources, environment);
    work(config::ConfigRequest {
        inputs: &inputs,
        declared: &declared,
        settings: &settings,
        tree,
        next_source,
    })
}

fn as_input<'s>(tree: &Tree, source: &'s Source) -> Option<config::InputFile<'s>> {
    let (Content::Hcl(syntax), Some(path)) = (source.content, &source.path) else { return None };
    Some(config::InputFile {
        source: source.id,
        name: &source.name,
        folder: source.folder.as_deref()?,
        path,
        text: source.text(),
        syntax,
        is_named: !source.is_from_folder,
        is_context: source.role == SourceRole::Context,
        is_writable: source.role == SourceRole::Input && tree.is_writable(&tree.path_of(path)),
    })
}

/// The ClusterCapacities, which the configurations are read before. Their faults are found with the other context.
fn declared(sources: &Sources, environment: &Environment) -> Vec<Capacity> {
    let mut context = Context::default();
    let chunks = environment.members(sources).filter(|it| it.text().contains(KIND)).flat_map(Source::chunks);
    each_object(chunks, &[KIND], "default", |object| _ = context.add(object, Home::Everywhere));
    context.capacities.retain(|capacity| capacity.dialect == Dialect::ClusterCapacity);
    context.capacities
}

/// The HCL among an environment's files, and then each `terraform` source of a project.
fn roots(sources: &Sources, environment: &Environment) -> Vec<Root> {
    let is_loose = |source: &&Source| {
        matches!(source.content, Content::Hcl(_))
            && !environment.configured.added.contains(&source.id)
            && !environment.roots.iter().any(|root| root.sources.contains(&source.id))
    };
    let loose = Root {
        sources: environment.members(sources).filter(is_loose).map(|it| it.id).collect(),
        ..Root::default()
    };
    [loose]
        .into_iter()
        .chain(environment.roots.iter().cloned())
        .filter(|root| !root.sources.is_empty())
        .collect()
}

/// Reads every environment's configurations. Once their text has changed, it reads them again.
pub fn configure(input: &mut Input) -> Result<(), Error> {
    let (mut variables, mut is_used) = (Some(BTreeSet::new()), false);
    for index in 0..input.environments.len() {
        let roots = roots(&input.sources, &input.environments[index]);
        let environment = &mut input.environments[index];
        let old = std::mem::take(&mut environment.configured);
        environment.sources.retain(|id| !old.added.contains(id));
        let (mut configured, mut releases) = (Configured::default(), Vec::new());
        for root in &roots {
            let mut found = with_request(input, &input.environments[index], root, config::read)?;
            is_used = true;
            variables = variables.zip(found.variables.take()).map(|(all, own)| &all | &own);
            releases.append(&mut found.releases);
            match root.cluster.as_ref().map(|name| plimsoll_capacity::choose(&found.capacities, name)) {
                Some(Ok(chosen)) => found.capacities = chosen,
                Some(Err(error)) if !input.terraform.may_be_absent => return Err(error),
                _ => {}
            }
            add(&mut input.sources, found, &mut configured);
        }
        releases::add(input, index, releases, &mut configured);
        let environment = &mut input.environments[index];
        environment.sources.extend(&configured.added);
        environment.configured = configured;
    }
    if input.terraform.may_be_absent {
        Ok(())
    } else {
        refuse_unused(&input.terraform.settings, is_used, variables)
    }
}

/// OpenTofu refuses a `-var` that no variable takes too. In silence, the report would be about other values.
fn refuse_unused(
    settings: &TerraformSettings,
    is_used: bool,
    variables: Option<BTreeSet<String>>,
) -> Result<(), Error> {
    if !is_used && (!settings.values.is_empty() || settings.workspace.is_some()) {
        let message = "--var, --var-file and --workspace are for Terraform files, and the input has none";
        return Err(Error::new(message, "name the root module's folder as a PATH, or with -r"));
    }
    let Some(variables) = variables else { return Ok(()) };
    for setting in &settings.values {
        if let VarArgument::Variable { name, .. } = setting
            && !variables.contains(name)
        {
            let message = format!("no root module has a variable `{}`", text::shortened(name));
            let help = text::did_you_mean(name, variables.iter().map(String::as_str));
            return Err(Error::new(message, help.unwrap_or("check its name".into())));
        }
    }
    Ok(())
}

fn add(sources: &mut Sources, found: Configurations, configured: &mut Configured) {
    for file in found.loaded {
        let role = if file.is_context { SourceRole::Context } else { SourceRole::Input };
        let source = sources.push(Source::new(file.name, role, file.text));
        (source.content, source.path, source.is_from_folder) =
            (Content::Hcl(file.syntax), Some(file.path), true);
    }
    sources.hide(found.secrets);
    let role =
        |sources: &Sources, span: Span| sources.of(span).map_or(SourceRole::Context, |source| source.role);
    configured
        .findings
        .extend(found.findings.into_iter().filter(|it| role(sources, it.place.span) == SourceRole::Input));
    // A broken file that was found in a folder is among the unread.
    let is_named = |error: &Finding| sources.of(error.place.span).is_none_or(|source| !source.is_from_folder);
    configured.findings.extend(found.errors.into_iter().filter(is_named));
    for manifest in found.manifests {
        let is_from_folder = sources.of(manifest.span).is_some_and(|source| source.is_from_folder);
        let source = Source::new(
            format!("<{}>", manifest.address),
            role(sources, manifest.span),
            manifest.json.text.clone(),
        );
        let source = sources.push(source);
        // Its LimitRanges and the like reach as far as those of a file next to it.
        (source.folder, source.is_from_folder) = (Some(manifest.folder.clone()), is_from_folder);
        (source.content, source.origin) = (Content::Manifests, SourceOrigin::Hcl(Box::new(manifest)));
        configured.added.push(source.id);
    }
    configured.capacities.extend(found.capacities);
    configured.regions.extend(found.regions);
    configured.addons.extend(found.addons);
    configured.unread.extend(found.unread);
}

/// Points a finding about a manifest that HCL makes at that HCL.
pub fn place_in_hcl(sources: &Sources, finding: &mut Finding) {
    finding.related.iter_mut().for_each(|label| label.span = sources.written(label.span));
    if sources.of(finding.place.span).is_some_and(|source| source.hcl().is_some()) {
        (finding.place.span, finding.replacement) = (sources.written(finding.place.span), None);
        // Its edits are for the manifest's text.
        finding.fix.take_if(|fix| matches!(fix, Fix::Splice { .. }));
    }
}

/// The edits for the fixes among `findings`, by source. They are proved by reading the edited text.
pub fn fixes(
    input: &Input,
    environment: &Environment,
    findings: &[Finding],
) -> Result<BTreeMap<u32, Vec<Edit>>, Box<Finding>> {
    let mut all = BTreeMap::new();
    for root in roots(&input.sources, environment) {
        all.extend(with_request(input, environment, &root, |request| config::edits(request, findings))?);
    }
    Ok(all)
}

/// Every capacity in the input, for the commands that size no workloads.
pub fn capacities(mut input: Input) -> Result<(Sources, Vec<Capacity>, Vec<Unread>), Failure> {
    configure(&mut input)?;
    let Input { sources, environments, .. } = input;
    let (mut context, mut findings, mut unread) = (Context::default(), Vec::new(), Vec::new());
    for source in &sources.all {
        for chunk in source.chunks() {
            match yaml::parse(chunk) {
                Ok(documents) => {
                    for object in documents.iter().flat_map(|document| objects(document, "default")) {
                        findings.extend(context.add(&object, Home::Everywhere));
                    }
                }
                Err(_) if source.is_from_folder && !chunk.text.contains(KIND) => {}
                Err(error) => findings.push(invalid_yaml(&error)),
            }
        }
    }
    context.finish(None);
    for environment in &environments {
        let found = read(&sources, environment, &mut context.capacities)?;
        findings.extend(found.findings);
        unread.extend(found.unread);
    }
    findings.retain(Finding::is_fatal);
    if findings.is_empty() {
        Ok((sources, context.capacities, unread))
    } else {
        Err(Failure::Findings(Box::new(sources), findings))
    }
}
