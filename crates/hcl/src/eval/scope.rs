//! One instance of a module: its variables, locals, resources, calls and outputs.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use hcl_edit::expr::Expression;

use super::blocks::{Expansion, Instance, InstanceKey};
use super::expression::Context;
use super::{MAX_NESTING, RootRun};
use crate::syntax::{Definition, File, Module};
use crate::value::convert::convert_leniently;
use crate::value::{Block, Data, MapEntry, MapKind, Unknown, UnknownCause, Value};

pub struct ModuleScope<'a> {
    pub(super) run: &'a RootRun<'a>,
    pub module: &'a Module<'a>,
    /// Such as `module.a["x"].module.b`. Empty for the root.
    pub address: String,
    /// The same without instance keys: `a.b`.
    key: String,
    caller: Caller<'a>,
    values: Memo<(&'static str, String), Value>,
    resources: Memo<(&'static str, String), Rc<Expansion<Instance>>>,
    calls: Memo<String, Rc<Expansion<Called<'a>>>>,
    for_any_caller: OnceCell<&'a ModuleScope<'a>>,
}

/// An entry is `None` while it is worked out, which is how a cycle shows.
type Memo<K, V> = RefCell<HashMap<K, Option<V>>>;

enum Caller<'a> {
    User(Inputs),
    Module(&'a ModuleScope<'a>, &'a Definition<'a>, InstanceKey),
}

/// The values of a root module's variables.
#[derive(Default)]
pub struct Inputs {
    pub values: Value,
    /// What may set any other variable, so that its default is no answer.
    pub unread: Option<Unknown>,
}

/// An attribute that a provider only copies from an argument: a resource type, the attribute, and the argument's path.
const ECHOES: [(&str, &str, &str); 5] = [
    ("aws_eks_cluster", "id", "name"),
    ("kubernetes_namespace", "id", "metadata.name"),
    ("kubernetes_namespace_v1", "id", "metadata.name"),
    ("helm_release", "id", "name"),
    ("terraform_data", "output", "input"),
];

fn echo(r#type: &str, arguments: &[(String, MapEntry)]) -> Option<(String, MapEntry)> {
    let (_, attribute, path) = ECHOES.iter().find(|(known, ..)| *known == r#type)?;
    let value = Value::from(Data::object(arguments.iter().cloned())).at(path);
    (!value.is_null()).then(|| ((*attribute).into(), value.into()))
}

/// One instance of a module call.
pub struct Called<'a> {
    pub key: InstanceKey,
    pub address: String,
    /// `None` if its files are not at hand.
    pub scope: Option<&'a ModuleScope<'a>>,
}

impl<'a> ModuleScope<'a> {
    pub fn root(run: &'a RootRun<'a>, module: &'a Module<'a>, inputs: Inputs) -> &'a Self {
        Self::new(run, module, String::new(), String::new(), Caller::User(inputs))
    }

    fn new(
        run: &'a RootRun<'a>,
        module: &'a Module<'a>,
        address: String,
        key: String,
        caller: Caller<'a>,
    ) -> &'a Self {
        let (values, resources, calls, for_any_caller) = Default::default();
        run.scopes.alloc(Self { run, module, address, key, caller, values, resources, calls, for_any_caller })
    }

    /// The same module, with every variable unknown.
    pub fn for_any_caller(&self) -> &'a Self {
        self.for_any_caller.get_or_init(|| {
            let unread = Some(Unknown::new(UnknownCause::Variable, "a variable"));
            let caller = Caller::User(Inputs { unread, ..Inputs::default() });
            Self::new(self.run, self.module, self.address.clone(), self.key.clone(), caller)
        })
    }

    /// Charges for a pass over the module's blocks. False once the limit on work is reached.
    pub fn may_continue(&self, blocks: usize) -> bool {
        self.run.spend(blocks).is_ok()
    }

    pub(super) fn address_of(&self, name: &str) -> String {
        if self.address.is_empty() { name.into() } else { format!("{}.{name}", self.address) }
    }

    pub fn eval(&'a self, file: &File, expression: &Expression) -> Value {
        Context::new(self, file).value(expression)
    }

    fn once<K: Clone + Eq + std::hash::Hash, V: Clone>(
        &self,
        memo: &Memo<K, V>,
        key: K,
        work: impl FnOnce() -> V,
    ) -> Option<V> {
        if let Some(known) = memo.borrow().get(&key) {
            return known.clone();
        }
        memo.borrow_mut().insert(key.clone(), None);
        let (value, _) = self.run.apart(work);
        memo.borrow_mut().insert(key, Some(value.clone()));
        Some(value)
    }

    fn named(&self, kind: &'static str, name: &str, work: impl FnOnce() -> Option<Value>) -> Value {
        let unknown = |cause| Unknown::named(cause, &self.address_of(&format!("{kind}.{name}"))).into();
        let missing =
            || unknown(if kind == "var" { UnknownCause::Variable } else { self.cause_of_absence() });
        self.once(&self.values, (kind, name.into()), || work().unwrap_or_else(missing))
            .unwrap_or_else(|| unknown(UnknownCause::Limit))
    }

    pub(super) fn cause_of_absence(&self) -> UnknownCause {
        if self.module.is_broken { UnknownCause::Unread } else { UnknownCause::Error }
    }

    /// A value for a variable that is not declared counts too: Terragrunt and others generate declarations.
    pub(super) fn variable(&'a self, name: &str) -> Value {
        self.named("var", name, || {
            let declaration = self.module.definition("variable", &[name]);
            let attribute = |key| declaration?.attribute(key);
            if declaration.is_some_and(Definition::is_sensitive) {
                return Some(
                    Unknown::named(UnknownCause::Sensitive, &self.address_of(&format!("var.{name}"))).into(),
                );
            }
            let given = match &self.caller {
                Caller::Module(scope, call, key) => scope.argument(call, key, name),
                Caller::User(inputs) => {
                    inputs.values.entry(name).map(|entry| entry.value.clone()).or_else(|| {
                        let own = Unknown::named(UnknownCause::Variable, &format!("var.{name}"));
                        Some(Unknown { sketch: own.sketch, ..inputs.unread.clone()? }.into())
                    })
                }
            };
            let takes_null = declaration.and_then(|it| it.flag("nullable")) != Some(false);
            let value = given
                .filter(|value| takes_null || !value.is_null())
                .or_else(|| attribute("default").map(|(file, default)| self.eval(file, default)))?;
            let Some((file, constraint)) = attribute("type") else { return Some(value) };
            let r#type = Context::new(self, file).constraint(constraint);
            Some(
                self.run
                    .spend(value.weight())
                    .map_or_else(|_| Value::unknown(), |()| convert_leniently(&value, &r#type)),
            )
        })
    }

    pub(super) fn local(&'a self, name: &str) -> Value {
        self.named("local", name, || self.module.local(name).map(|(file, value)| self.eval(file, value)))
    }

    fn output(&'a self, name: &str) -> Value {
        self.named("output", name, || {
            let output = self.module.definition("output", &[name])?;
            if output.is_sensitive() {
                return Some(Unknown::named(UnknownCause::Sensitive, &self.address_of(name)).into());
            }
            output.attribute("value").map(|(file, value)| self.eval(file, value))
        })
    }

    /// `keyword` is `resource` or `data`. `None` within a cycle.
    pub fn instances(
        &'a self,
        keyword: &'static str,
        definition: &Definition,
    ) -> Option<Rc<Expansion<Instance>>> {
        let [r#type, name] = definition.labels[..] else { return None };
        let block = format!("{}{type}.{name}", if keyword == "data" { "data." } else { "" });
        self.once(&self.resources, (keyword, block.clone()), || {
            let expansion = self.expand(definition, |key| {
                let address = key.address(&self.address_of(&block));
                let kind = MapKind::Block(Rc::new(Block { r#type: r#type.into(), address: address.clone() }));
                let mut entries = self.arguments_of(definition, &key, &address);
                entries.extend(echo(r#type, &entries));
                let value = Value::new(Data::map(entries, kind, false), definition.span());
                Instance { key, address, value }
            });
            Rc::new(expansion)
        })
    }

    pub fn source(&'a self, call: &Definition) -> Option<String> {
        call.attribute("source").and_then(|(file, source)| self.eval(file, source).text())
    }

    pub fn calls(&'a self, call: &'a Definition<'a>) -> Option<Rc<Expansion<Called<'a>>>> {
        let name = call.labels.concat();
        self.once(&self.calls, name.clone(), || {
            let path = if self.key.is_empty() { name.clone() } else { format!("{}.{name}", self.key) };
            let module = self
                .source(call)
                .filter(|_| path.split('.').count() <= MAX_NESTING)
                .and_then(|source| self.run.host.module(self.module, &path, &source));
            Rc::new(self.expand(call, |key| {
                let address = key.address(&self.address_of(&format!("module.{name}")));
                let scope = module.map(|module| {
                    Self::new(
                        self.run,
                        module,
                        address.clone(),
                        path.clone(),
                        Caller::Module(self, call, key.clone()),
                    )
                });
                Called { key, address, scope }
            }))
        })
    }

    pub fn argument(&'a self, call: &Definition, key: &InstanceKey, name: &str) -> Option<Value> {
        let (file, expression) = call.attribute(name)?;
        Some(Context::new(self, file).with(&key.names(), |context| context.value(expression)))
    }

    pub fn arguments(&'a self, call: &Definition, called: &Called) -> Value {
        Value::new(Data::object(self.arguments_of(call, &called.key, &called.address)), call.span())
    }

    /// An object of the call's outputs. With `only`, the others are left out, as they may depend on the asker.
    pub(super) fn outputs(&'a self, call: &Definition, called: &Called<'a>, only: Option<&str>) -> Value {
        let known = self.named("module", &called.address, || {
            let argument = |name: &str| self.argument(call, &called.key, name).unwrap_or_default();
            let known = self.run.host.outputs(&self.source(call).unwrap_or_default(), &argument);
            if known.is_none() && called.scope.is_some() {
                return Some(Value::default());
            }
            let r#type = if known.is_some() { Block::KNOWN_MODULE } else { Block::ABSENT_MODULE };
            let block = Block { r#type: r#type.into(), address: called.address.clone() };
            let entries =
                known.iter().flat_map(Value::entries).map(|(name, entry)| (name.into(), entry.clone()));
            Some(Data::map(entries, MapKind::Block(block.into()), false).into())
        });
        let Some(scope) = called.scope.filter(|_| known.is_null()) else { return known };
        let entry = |name: &str| (name.to_owned(), MapEntry::from(scope.output(name)));
        let exists =
            |name: &&str| scope.module.is_broken || scope.module.definition("output", &[name]).is_some();
        if let Some(name) = only.filter(exists) {
            return Data::object([entry(name)]).into();
        }
        let all = scope.module.definitions("output").take_while(|_| self.may_continue(1));
        Data::object(all.map(|output| entry(&output.labels.concat()))).into()
    }
}
