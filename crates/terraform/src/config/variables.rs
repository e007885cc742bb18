//! The values of a root module's variables, from their sources in OpenTofu's order.
//! <https://opentofu.org/docs/language/values/variables/#variable-definition-precedence>

use std::cell::RefCell;
use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use plimsoll_base::Error;
use plimsoll_core::{Code, Finding, Span};
use plimsoll_hcl::eval::{Inputs, ModuleScope, RootRun};
use plimsoll_hcl::syntax::{File, Module};
use plimsoll_hcl::value::{Data, MapEntry, Unknown, UnknownCause, Value};
use plimsoll_repo::terraform_files::is_automatic;
use plimsoll_yaml as yaml;

use super::host::Reach;
use super::store::{DECRYPT, Store, Text, is_not_text, unread_file};
use super::{Syntax, VarArgument};
use crate::clouds;
use crate::files::normalized;

/// The values in each tfvars file, by source. `None` for one that cannot be read.
pub(super) struct Variables<'r, 's> {
    store: &'r Store<'s>,
    files: RefCell<BTreeMap<u32, Option<Value>>>,
}

impl<'r, 's> Variables<'r, 's> {
    pub(super) fn new(store: &'r Store<'s>) -> Self {
        Self { store, files: RefCell::default() }
    }

    /// Values that stand alone, with no module around them.
    fn literal(&self, work: impl for<'a> FnOnce(&'a ModuleScope<'a>) -> Value) -> Value {
        let (module, reach) = (Module::default(), Reach::nowhere(self.store));
        let run = RootRun::new(&reach, Path::new(""), Value::unknown());
        work(ModuleScope::root(&run, &module, Inputs::default()))
    }

    pub(super) fn of(&self, text: &Text) -> Option<Value> {
        let parse = || {
            let values = if text.name.rsplit('.').next() == Some("json") {
                json(text).map_err(|error| self.store.errors.borrow_mut().push(*error)).ok()?
            } else {
                let file = self.store.parse(text, "")?;
                self.literal(|scope| scope.attributes(file))
            };
            if values.at("sops.mac").is_null() && values.get("sops_mac").is_null() {
                return Some(values);
            }
            self.store.unreadable.borrow_mut().push(unread_file(
                text.name.clone(),
                "it is encrypted",
                DECRYPT,
            ));
            None
        };
        self.files.borrow_mut().entry(text.source).or_insert_with(parse).clone()
    }

    /// A variable of a simple type takes the text as it is, and any other takes it as HCL.
    fn typed(&self, module: &Module, name: &str, text: &str) -> Option<Value> {
        let r#type = module.definition("variable", &[name]).and_then(|variable| variable.attribute("type"));
        if r#type.is_none_or(|(file, r#type)| ["string", "number", "bool"].contains(&file.text_of(r#type))) {
            return Some(text.into());
        }
        let file = File::parse(Span::NONE.source, "", format!("value = {text}\n").into()).ok()?;
        Some(self.literal(|scope| scope.attributes(&file)).get("value"))
    }

    /// `chosen` is a tfvars file among the inputs, which counts as the first `-var-file`.
    pub(super) fn inputs(&self, module: &Module, chosen: &[&Text]) -> Result<Inputs, Error> {
        let (store, settings) = (self.store, self.store.request.settings);
        let (mut values, mut unread): (BTreeMap<String, MapEntry>, _) = Default::default();
        for (name, text) in
            settings.environment.iter().filter_map(|(key, text)| Some((key.strip_prefix("TF_VAR_")?, text)))
        {
            let invalid = || Unknown::new(UnknownCause::Error, &format!("TF_VAR_{name}")).into();
            if module.definition("variable", &[name]).is_some() {
                values.insert(name.into(), self.typed(module, name, text).unwrap_or_else(invalid).into());
            }
        }
        let mut layer = |values: &mut BTreeMap<String, MapEntry>, text: Option<&Text>| {
            if let Some(file) = text.and_then(|text| self.of(text)) {
                values.extend(file.entries().map(|(name, entry)| (name.into(), entry.clone())));
            } else {
                // It may set any variable.
                values.clear();
                unread = Some(Unknown::new(UnknownCause::Unread, "a tfvars file"));
            }
        };
        let mut automatic = if module.files.is_empty() { Vec::new() } else { store.names(&module.folder) };
        automatic.retain(|name| is_automatic(name));
        automatic.sort_by_key(|name| !name.starts_with("terraform.tfvars"));
        for path in automatic.iter().map(|name| module.folder.join(name)) {
            layer(&mut values, store.load_listed(&path, Syntax::of(&path).unwrap_or(Syntax::Variables)));
        }
        for text in chosen {
            layer(&mut values, Some(text));
        }
        for setting in &settings.values {
            match setting {
                VarArgument::File(path) => layer(&mut values, self.named_file(&normalized(path))?),
                VarArgument::Variable { name, value } => {
                    let help = "write it in HCL, as in --var 'zones=[\"a\", \"b\"]'";
                    let invalid =
                        || Error::new(format!("the value of --var {name} does not suit its type"), help);
                    values.insert(name.clone(), self.typed(module, name, value).ok_or_else(invalid)?.into());
                }
            }
        }
        Ok(Inputs { values: Data::object(values).into(), unread })
    }

    fn named_file(&self, path: &Path) -> Result<Option<&'s Text>, Error> {
        let name = self.store.shown(path);
        match self
            .store
            .load(path, Syntax::of(path).filter(|it| it.is_variables()).unwrap_or(Syntax::Variables))
        {
            Ok(text) => Ok(Some(text)),
            Err(error) if error.is_withheld() || is_not_text(&error) => {
                self.store.note_unreadable(path, &error);
                Ok(None)
            }
            Err(error) => {
                let help =
                    if error.is_missing() { "check the path of the tfvars file" } else { error.help() };
                Err(Error::new(format!("cannot read {name}: {error}"), help))
            }
        }
    }

    /// The values of sensitive variables, and any text in a tfvars file that has nothing to do with sizes.
    pub(super) fn secrets(&self) -> Vec<Span> {
        let (mut spans, mut sensitive) = (Vec::new(), HashSet::new());
        for variable in self.store.all_modules().into_iter().flat_map(|module| module.definitions("variable"))
        {
            if variable.is_sensitive() {
                sensitive.insert(variable.labels.concat());
                let defaults = variable
                    .layers
                    .iter()
                    .filter_map(|(file, block)| Some((file, block.body.get_attribute("default")?)));
                spans.extend(defaults.map(|(file, default)| file.span(&default.value)));
            }
        }
        for (source, values) in self.files.borrow().iter() {
            let whole = || {
                self.store.text(Span::new(*source, 0..0)).map(|text| Span::new(*source, 0..text.text.len()))
            };
            spans.extend(values.is_none().then(whole).flatten());
            for (name, entry) in values.iter().flat_map(Value::entries) {
                if sensitive.contains(name) {
                    spans.push(entry.value.span);
                } else if !clouds::is_module_argument(name) {
                    text_spans(&entry.value, &mut HashSet::new(), &mut spans);
                }
            }
        }
        spans
    }
}

fn json(text: &Text) -> Result<Value, Box<Finding>> {
    let mut value = Value::default();
    for chunk in yaml::split(&text.text, text.source) {
        let documents = yaml::parse(chunk).map_err(|error| {
            Finding::new(Code::InvalidHcl, error.span, error.message).help("correct the JSON")
        })?;
        value = documents.first().map_or(value, |document| Value::from_node(document.root()));
    }
    Ok(value)
}

/// Values share their parts, so `seen` has each part visited once.
fn text_spans(value: &Value, seen: &mut HashSet<*const Value>, spans: &mut Vec<Span>) {
    if !seen.insert(value) {
        return;
    }
    if matches!(value.data, Data::Text(_) | Data::Unknown(_)) {
        spans.push(value.span);
    }
    value.children().for_each(|child| text_spans(child, seen, spans));
}
