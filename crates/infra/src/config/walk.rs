//! Follows a root module's calls down to the modules and resources that hold pools.

use std::cell::Cell;
use std::collections::{BTreeMap, HashSet};
use std::path::{Component, Path, PathBuf};

use plimsoll_capacity::{Capacity, Cloud, Dialect};
use plimsoll_core::{Finding, Span};

use super::{Folder, Input, own};
use crate::clouds::{self, KnownModule};
use crate::hcl::{Definition, MAX_STEPS, Module, Scope};
use crate::value::{Data, Value};

const MAX_NESTING: usize = 8;

pub(super) fn is_module_argument(name: &str) -> bool {
    clouds::modules().any(|(_, module)| module.arguments.contains(&name))
}

/// The arguments of one of the known modules: in a `module` block, or as variables of the same names.
pub(crate) struct Call<'a> {
    pub arguments: &'a Value,
    pub source: &'a str,
    /// Its source names the module. Otherwise only the shape of its arguments does.
    pub is_certain: bool,
    /// It is in the root module, so no other caller gives it other values.
    pub is_in_root: bool,
    /// The block, if it makes exactly one instance, and the module's files if they are at hand.
    pub block: Option<(&'a Definition<'a>, Option<&'a Module<'a>>)>,
}

pub(crate) struct Walk<'a> {
    folders: &'a BTreeMap<PathBuf, Folder<'a>>,
    inputs: &'a [Input<'a>],
    pub declared: &'a [Capacity],
    /// The configuration has one set of values, so an edit that suits them suits every use of it.
    pub is_sole_environment: bool,
    pub capacities: Vec<Capacity>,
    pub findings: Vec<Finding>,
    /// The places of the arguments that calls have taken.
    taken: HashSet<Span>,
    /// The resource blocks with an instance that no autoscaler is known to own.
    pub shared_blocks: HashSet<Span>,
    /// The start of the root module, if the limit on work cut its reading short.
    pub unfinished: Option<Span>,
}

fn source<'m>(call: &Definition<'m>) -> &'m str {
    call.attribute("source").and_then(|(_, source)| source.as_str()).unwrap_or_default()
}

fn local_folder(caller: &Path, source: &str) -> Option<PathBuf> {
    let step = |mut path: PathBuf, component| {
        match component {
            Component::ParentDir => drop(path.pop()),
            Component::Normal(name) => path.push(name),
            _ => {}
        }
        path
    };
    (source.starts_with("./") || source.starts_with("../"))
        .then(|| Path::new(source).components().fold(caller.to_owned(), step))
}

pub(super) fn called_folders(path: &Path, module: &Module) -> Vec<PathBuf> {
    let calls = module.definitions("module");
    calls.iter().filter_map(|call| local_folder(path, source(call))).filter(|called| called != path).collect()
}

type Known = (Cloud, &'static KnownModule);

fn known_by_source(source: &str) -> Option<Known> {
    clouds::modules().find(|(_, module)| module.sources.iter().any(|sign| source.contains(sign)))
}

fn known_by_shape(arguments: &Value) -> Option<Known> {
    clouds::modules().find(|(_, module)| (module.has_shape)(arguments))
}

impl<'a> Walk<'a> {
    pub(super) fn new(
        folders: &'a BTreeMap<PathBuf, Folder<'a>>,
        inputs: &'a [Input<'a>],
        declared: &'a [Capacity],
        is_sole_environment: bool,
    ) -> Self {
        let (capacities, findings, taken, shared_blocks, unfinished) = Default::default();
        Self {
            folders,
            inputs,
            declared,
            is_sole_environment,
            capacities,
            findings,
            taken,
            shared_blocks,
            unfinished,
        }
    }

    pub(crate) fn input(&self, span: Span) -> Option<&'a Input<'a>> {
        self.inputs.iter().find(|input| input.source == span.source)
    }

    /// Whether any file in the same folder as `source` holds `text`.
    pub(crate) fn has_text(&self, source: u32, text: &str) -> bool {
        let folder = self.input(Span::new(source, 0..0)).map(|input| input.folder);
        self.inputs.iter().any(|input| Some(input.folder) == folder && input.text.contains(text))
    }

    /// Variables that no call takes are read as the module arguments that they are named after.
    pub(super) fn root(
        &mut self,
        path: &Path,
        folder: &'a Folder<'a>,
        variables: &Value,
        file: Option<&str>,
    ) {
        let steps = Cell::new(0);
        self.module(path, &folder.module, variables, &[], &steps);
        let first = folder.module.files.first().filter(|_| steps.get() >= MAX_STEPS);
        self.unfinished = first.map(|file| Span::new(file.source, 0..0));
        let left = variables.entries().filter(|(_, entry)| !self.taken.contains(&entry.value.span));
        let arguments: Value =
            Data::map(left.map(|(name, entry)| (name.into(), entry.clone())), false).into();
        if let Some(known) = known_by_shape(&arguments).filter(|(cloud, _)| {
            self.capacities.iter().all(|found| found.cloud != Some(*cloud) || found.pools.is_empty())
        }) {
            let span = arguments
                .entries()
                .find(|(name, _)| is_module_argument(name))
                .map(|(_, entry)| entry.key)
                .unwrap_or_default();
            let call = Call {
                arguments: &Value { span, ..arguments },
                source: "",
                is_certain: false,
                is_in_root: true,
                block: None,
            };
            self.call(known, file.unwrap_or_default().into(), &call);
        }
    }

    fn module(
        &mut self,
        path: &Path,
        module: &'a Module<'a>,
        inputs: &Value,
        address: &[String],
        steps: &Cell<usize>,
    ) {
        let scope = Scope::new(module, inputs, steps);
        own::read(self, module, &scope, address);
        for definition in module.definitions("module") {
            let source = source(&definition);
            let local = local_folder(path, source).and_then(|path| self.folders.get_key_value(&path));
            let wraps_known = || {
                local.is_some_and(|(_, folder)| {
                    folder
                        .module
                        .definitions("module")
                        .iter()
                        .any(|call| known_by_source(self::source(call)).is_some())
                })
            };
            for (key, arguments) in scope.instances(&definition) {
                let address = [
                    address,
                    &[own::instance_address(&format!("module.{}", definition.labels.concat()), &key)],
                ]
                .concat();
                self.taken.extend(arguments.children().map(|argument| argument.span));
                let by_source = known_by_source(source);
                if let Some(known) =
                    by_source.or_else(|| known_by_shape(&arguments).filter(|_| !wraps_known()))
                {
                    let block =
                        key.is_null().then_some((&definition, local.map(|(_, folder)| &folder.module)));
                    self.call(
                        known,
                        address.join("."),
                        &Call {
                            arguments: &arguments,
                            source,
                            is_certain: by_source.is_some(),
                            is_in_root: address.len() == 1,
                            block,
                        },
                    );
                } else if let Some((path, folder)) =
                    local.filter(|_| address.len() <= MAX_NESTING && steps.get() < MAX_STEPS)
                {
                    self.module(path, &folder.module, &arguments, &address, steps);
                }
            }
        }
    }

    fn call(&mut self, (cloud, module): Known, name: String, call: &Call) {
        let mut capacity = Capacity {
            name,
            span: call.arguments.span,
            dialect: Dialect::Configuration,
            cloud: Some(cloud),
            ..Capacity::default()
        };
        (module.read)(self, call, &mut capacity);
        if !capacity.pools.is_empty() || capacity.auto_provisioning.is_some() {
            self.capacities.push(capacity);
        }
    }
}
