//! The names that a module's expressions can use, and the limits on working them out.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};

use hcl_edit::expr::Expression;

use super::{File, Module};
use crate::value::{Data, Value};

/// Past either limit a value is unknown, so that a cycle or an expression that explodes ends quickly.
const MAX_DEPTH: u32 = 100;
pub(crate) const MAX_STEPS: usize = 2_000_000;

pub(crate) struct Scope<'m> {
    variables: BTreeMap<String, Value>,
    locals: HashMap<&'m str, (&'m File<'m>, &'m Expression)>,
    known_locals: RefCell<HashMap<String, Value>>,
    /// `each`, `count` and the variables of loops, the innermost last.
    bindings: RefCell<Vec<(String, Value)>>,
    depth: Cell<u32>,
    steps: &'m Cell<usize>,
}

impl<'m> Scope<'m> {
    /// `steps` counts the work done, over all the scopes of one configuration.
    pub(crate) fn empty(steps: &'m Cell<usize>) -> Self {
        let (variables, locals, known_locals, bindings, depth) = Default::default();
        Self { variables, locals, known_locals, bindings, depth, steps }
    }

    pub(crate) fn new(module: &'m Module<'m>, inputs: &Value, steps: &'m Cell<usize>) -> Self {
        let mut scope = Self::empty(steps);
        // Each instance of a module goes through all of its blocks and their attributes.
        let blocks = module.files.iter().flat_map(|file| file.body.blocks());
        scope.spend(blocks.map(|block| 1 + block.body.len()).sum());
        for variable in module.definitions("variable") {
            let [name] = variable.labels[..] else { continue };
            let default = || variable.attribute("default").map(|(file, default)| scope.eval(file, default));
            let mut value = inputs
                .entry(name)
                .map(|input| input.value.clone())
                .or_else(default)
                .unwrap_or_else(Value::unknown);
            if let Some((file, constraint)) = variable.attribute("type") {
                value = scope.with_defaults(value, file, constraint);
            }
            if variable.attribute("sensitive").is_some_and(|(_, flag)| flag.as_bool() == Some(true)) {
                value = Value::unknown();
            }
            scope.variables.insert(name.into(), value);
        }
        for (name, input) in inputs.entries() {
            scope.variables.entry(name.into()).or_insert_with(|| input.value.clone());
        }
        for file in &module.files {
            let attributes = file.body.get_blocks("locals").flat_map(|block| block.body.attributes());
            scope.locals.extend(attributes.map(|local| (local.key.as_str(), (file, &local.value))));
        }
        scope
    }

    /// Fills in what a type constraint's `optional(…)` gives.
    fn with_defaults(&self, value: Value, file: &File, constraint: &Expression) -> Value {
        let Some((call, inner)) =
            constraint.as_func_call().and_then(|call| Some((call, call.args.iter().next()?)))
        else {
            return value;
        };
        let data = match (call.name.name.as_str(), &value.data) {
            _ if !self.spend(1) => Data::Unknown,
            ("optional", _) => {
                let default = call.args.iter().nth(1).map(|default| self.eval(file, default));
                return self.with_defaults(
                    default.map_or(value.clone(), |default| value.or(default)),
                    file,
                    inner,
                );
            }
            ("list" | "set", Data::List(items)) => {
                Data::List(items.iter().map(|item| self.with_defaults(item.clone(), file, inner)).collect())
            }
            ("map" | "object", Data::Map(map)) => {
                let mut entries = map.entries.clone();
                if call.name.name.as_str() == "map" {
                    for entry in entries.values_mut() {
                        entry.value = self.with_defaults(entry.value.clone(), file, inner);
                    }
                }
                for (key, field) in inner.as_object().into_iter().flatten() {
                    let Some(key) = self.key(file, key) else { continue };
                    let entry = entries.entry(key).or_insert_with(|| Value::default().into());
                    entry.value = self.with_defaults(entry.value.clone(), file, field.expr());
                }
                Data::map(entries, map.is_literal)
            }
            _ => return value,
        };
        Value { data, span: value.span }
    }

    pub(super) fn spend(&self, steps: usize) -> bool {
        self.steps.set(self.steps.get().saturating_add(steps));
        self.steps.get() < MAX_STEPS
    }

    pub(super) fn bound<T>(
        &self,
        bindings: impl IntoIterator<Item = (String, Value)>,
        work: impl FnOnce() -> T,
    ) -> T {
        let outer = self.bindings.borrow().len();
        self.bindings.borrow_mut().extend(bindings);
        let result = work();
        self.bindings.borrow_mut().truncate(outer);
        result
    }

    /// `None` past either limit.
    pub(super) fn deeper(&self, work: impl FnOnce() -> Option<Value>) -> Option<Value> {
        self.depth.set(self.depth.get() + 1);
        let value = (self.depth.get() < MAX_DEPTH && self.spend(1)).then(work).flatten();
        self.depth.set(self.depth.get() - 1);
        value
    }

    pub(super) fn variable(&self, name: &str) -> Option<Value> {
        self.variables.get(name).cloned()
    }

    pub(super) fn binding(&self, name: &str) -> Option<Value> {
        self.bindings.borrow().iter().rev().find(|(bound, _)| bound == name).map(|(_, value)| value.clone())
    }

    pub(super) fn local(&self, name: &str) -> Option<Value> {
        if let Some(known) = self.known_locals.borrow().get(name) {
            return Some(known.clone());
        }
        let (file, expression) = self.locals.get(name)?;
        // A local that refers to itself finds this.
        self.known_locals.borrow_mut().insert(name.into(), Value::unknown());
        let value = self.eval(file, expression);
        self.known_locals.borrow_mut().insert(name.into(), value.clone());
        Some(value)
    }
}
