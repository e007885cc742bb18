//! Reads node pools and cluster limits from `.tf` and tfvars files, and says how to mend them.

mod fix;
mod own;
mod walk;

use std::cell::Cell;
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

pub use fix::edits;
use plimsoll_capacity::Capacity;
use plimsoll_core::{Code, Finding, Span};
use plimsoll_yaml as yaml;
pub(crate) use walk::{Call, Walk};

use crate::hcl::{File, MAX_STEPS, Module, Scope};
use crate::value::{Data, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Configuration,
    Variables,
    JsonVariables,
}

impl Syntax {
    pub fn of(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?;
        let endings = [
            (".tf", Self::Configuration),
            (".tofu", Self::Configuration),
            (".tfvars", Self::Variables),
            (".tfvars.json", Self::JsonVariables),
        ];
        endings.into_iter().find(|(ending, _)| name.ends_with(ending)).map(|(_, syntax)| syntax)
    }
}

#[derive(Clone, Copy)]
pub struct Input<'t> {
    pub source: u32,
    /// As the user would write it.
    pub name: &'t str,
    /// Absolute.
    pub folder: &'t Path,
    pub text: &'t str,
    pub syntax: Syntax,
    /// Not found in a folder.
    pub is_named: bool,
    /// Whether a fix may change it.
    pub is_writable: bool,
}

#[derive(Default)]
pub struct Configurations {
    pub capacities: Vec<Capacity>,
    pub findings: Vec<Finding>,
    /// Files that cannot be parsed.
    pub errors: Vec<Finding>,
    /// Text in tfvars files that has nothing to do with sizes, and may be a password.
    pub secrets: Vec<Span>,
}

#[derive(Default)]
struct Folder<'t> {
    module: Module<'t>,
    /// Each tfvars file, in the order in which they take effect.
    variables: Vec<(Input<'t>, Value)>,
    /// A file in it cannot be parsed, so any value may be other than it seems.
    is_broken: bool,
}

fn file_name<'t>(input: &Input<'t>) -> &'t str {
    input.name.rsplit('/').next().unwrap_or(input.name)
}

/// Whether OpenTofu reads it without `-var-file`.
fn is_automatic(input: &Input) -> bool {
    let name = file_name(input).trim_end_matches(".json");
    name == "terraform.tfvars" || name.ends_with(".auto.tfvars")
}

fn variables(input: &Input) -> Result<Value, Box<Finding>> {
    if input.syntax == Syntax::JsonVariables {
        let mut value = Value::default();
        for chunk in yaml::split(input.text, input.source) {
            let documents = yaml::parse(chunk).map_err(|error| {
                Finding::new(Code::InvalidHcl, error.span, error.message).help("correct the JSON")
            })?;
            value = documents.first().map_or(value, |document| Value::from_node(document.root()));
        }
        return Ok(value);
    }
    let file = File::parse(input.source, file_name(input), input.text)?;
    Ok(Data::map(Scope::empty(&Cell::new(0)).body(&file, &file.body), false).into())
}

/// Values share their parts, so a short file can hold an enormous one. `seen` has each part visited once.
fn text_spans(value: &Value, seen: &mut HashSet<*const Value>, spans: &mut Vec<Span>) {
    if !seen.insert(value) {
        return;
    }
    if matches!(value.data, Data::Text(_) | Data::Unknown) {
        spans.push(value.span);
    }
    value.children().for_each(|child| text_spans(child, seen, spans));
}

fn too_much_work(span: Span) -> Finding {
    Finding::new(Code::InvalidHcl, span, format!("working out its values takes over {MAX_STEPS} steps"))
        .help("look for modules that call each other, or check the output of `tofu show -json`")
}

/// A folder such as `envs/`, with tfvars files and no configuration.
fn has_environments_below(root: &Path, folders: &BTreeMap<PathBuf, Folder>) -> bool {
    let below = folders.range(root.to_owned()..).skip(1).take_while(|(path, _)| path.starts_with(root));
    below.map(|(_, folder)| folder).any(|folder| folder.module.files.is_empty())
}

/// Moves the tfvars files of such folders to the configuration above, if that declares their variables.
fn adopt_environments(folders: &mut BTreeMap<PathBuf, Folder>) {
    let bare = folders.iter().filter(|(_, folder)| folder.module.files.is_empty());
    for path in bare.map(|(path, _)| path.clone()).collect::<Vec<_>>() {
        let configured =
            |above| Some((above, &folders.get(above).filter(|f| !f.module.files.is_empty())?.module));
        let Some((root, module)) = path.ancestors().find_map(configured) else { continue };
        let declared: HashSet<String> = module
            .definitions("variable")
            .iter()
            .flat_map(|block| &block.labels)
            .map(ToString::to_string)
            .collect();
        let is_for_root = |(_, values): &mut (Input, Value)| {
            values.entries().any(|(name, _)| declared.contains(name))
                && values
                    .entries()
                    .all(|(name, _)| declared.contains(name) || !walk::is_module_argument(name))
        };
        let own = folders.get_mut(&path).into_iter();
        let adopted: Vec<_> = own.flat_map(|folder| folder.variables.extract_if(.., is_for_root)).collect();
        folders.entry(root.to_owned()).or_default().variables.extend(adopted);
    }
}

/// `declared` says who owns the pools whose configuration does not.
pub fn read(inputs: &[Input], declared: &[Capacity]) -> Configurations {
    let mut found = Configurations::default();
    let mut folders: BTreeMap<PathBuf, Folder> = BTreeMap::new();
    for input in inputs {
        let folder = folders.entry(input.folder.to_owned()).or_default();
        let result = match input.syntax {
            Syntax::Configuration => File::parse(input.source, file_name(input), input.text)
                .map(|file| folder.module.files.push(file)),
            _ => variables(input).map(|value| folder.variables.push((*input, value))),
        };
        if let Err(error) = result {
            folder.is_broken = true;
            found.errors.push(*error);
            found.secrets.extend(
                (input.syntax != Syntax::Configuration).then(|| Span::new(input.source, 0..input.text.len())),
            );
        }
    }
    for folder in folders.values_mut() {
        folder.module = Module::new(std::mem::take(&mut folder.module.files));
        folder
            .variables
            .sort_by_key(|(input, _)| (!file_name(input).starts_with("terraform.tfvars"), file_name(input)));
        let others = folder
            .variables
            .iter()
            .flat_map(|(_, value)| value.entries())
            .filter(|(name, _)| !walk::is_module_argument(name));
        others.for_each(|(_, entry)| text_spans(&entry.value, &mut HashSet::new(), &mut found.secrets));
    }
    found.secrets.retain(|span| !span.is_none());
    adopt_environments(&mut folders);

    let mut shared_blocks = HashSet::new();
    let called: HashSet<PathBuf> =
        folders.iter().flat_map(|(path, folder)| walk::called_folders(path, &folder.module)).collect();
    for (path, folder) in
        folders.iter().filter(|(path, folder)| !called.contains(*path) || !folder.variables.is_empty())
    {
        let (automatic, mut others): (Vec<_>, Vec<_>) =
            folder.variables.iter().partition(|(input, _)| is_automatic(input) && input.folder == path);
        let is_sole = others.len() <= 1 && !folder.is_broken && !has_environments_below(path, &folders);
        // Each file for `-var-file` is an environment of its own, and naming some chooses them.
        if others.iter().any(|(input, _)| input.is_named) {
            others.retain(|(input, _)| input.is_named);
        }
        let environments: Vec<_> =
            if others.is_empty() { vec![None] } else { others.into_iter().map(Some).collect() };
        for environment in &environments {
            let files: Vec<_> = automatic.iter().copied().chain(*environment).collect();
            let values = files
                .iter()
                .flat_map(|(_, value)| value.entries())
                .map(|(name, entry)| (name.into(), entry.clone()));
            let mut walk = Walk::new(&folders, inputs, declared, is_sole);
            walk.root(
                path,
                folder,
                &Data::map(values, false).into(),
                files.last().map(|(input, _)| input.name),
            );
            found.errors.extend(walk.unfinished.map(too_much_work));
            if let Some((input, _)) = environment {
                let others = walk.capacities.iter_mut().filter(|capacity| capacity.name != input.name);
                let file = input.folder.strip_prefix(path).unwrap_or(input.folder).join(file_name(input));
                others.for_each(|capacity| capacity.name = format!("{} ({})", capacity.name, file.display()));
            }
            found.findings.extend(walk.capacities.iter().flat_map(Capacity::faults).chain(walk.findings));
            shared_blocks.extend(walk.shared_blocks);
            found.capacities.append(&mut walk.capacities);
        }
    }
    fix::withdraw_unsafe(&mut found.findings, inputs, &shared_blocks);
    found
}
