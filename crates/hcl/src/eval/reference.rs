//! Names, and the attributes, indexes and splats that follow them.

use hcl_edit::Decorated;
use hcl_edit::expr::{Expression, TraversalOperator};

use super::expression::Context;
use crate::path::relative;
use crate::value::{Data, ListKind, Outcome, Stop, Type, Unknown, UnknownCause, Value};

type Steps<'s> = &'s [Decorated<TraversalOperator>];

fn attribute_name(step: Option<&Decorated<TraversalOperator>>) -> Option<&str> {
    if let TraversalOperator::GetAttr(name) = step?.value() { Some(name.as_str()) } else { None }
}

impl Context<'_, '_> {
    pub(super) fn reference(self, start: &Expression, steps: Steps) -> Outcome<Value> {
        let Some(name) = start.as_variable() else { return self.follow(self.eval(start)?, steps) };
        let (value, rest) = match self.bound(name) {
            Some(value) => (value, steps),
            None if self.is_sealed => return Err(Stop::Error),
            None => self.named(name, steps)?,
        };
        self.follow(value, rest)
    }

    /// What a name of the module stands for, and the steps that are no part of the name.
    fn named<'s>(self, first: &str, steps: Steps<'s>) -> Outcome<(Value, Steps<'s>)> {
        let (scope, run) = (self.scope, self.run());
        let unknown = |cause, name: &str| Stop::from(Unknown::named(cause, &scope.address_of(name)));
        let second = match steps.first().and_then(|step| self.index(step)) {
            Some(key) => key?.to_text()?,
            None => return Err(unknown(UnknownCause::Error, first)),
        };
        let rest = &steps[1..];
        let value = match (first, &*second) {
            ("var", name) => scope.variable(name),
            ("local", name) => scope.local(name),
            ("terraform" | "tofu", "workspace") => run.workspace.clone(),
            ("path", "module") => relative(&scope.module.folder, &run.root).to_string_lossy().as_ref().into(),
            ("path", "root") => ".".into(),
            ("path", "cwd") => run.root.to_string_lossy().as_ref().into(),
            ("module", name) => return self.module(name, rest),
            ("data", r#type) => {
                let name = attribute_name(rest.first()).ok_or_else(|| unknown(UnknownCause::Error, first))?;
                return Ok((self.resource("data", r#type, name)?, &rest[1..]));
            }
            (r#type, name) => self.resource("resource", r#type, name)?,
        };
        Ok((value, rest))
    }

    fn resource(self, keyword: &'static str, r#type: &str, name: &str) -> Outcome<Value> {
        let unknown = |cause| Unknown::new(cause, &self.scope.address_of(&format!("{type}.{name}")));
        let definition = self.scope.module.definition(keyword, &[r#type, name]);
        let definition = definition.ok_or_else(|| unknown(self.scope.cause_of_absence()))?;
        let instances =
            self.scope.instances(keyword, definition).ok_or_else(|| unknown(UnknownCause::Limit))?;
        Ok(instances.whole(|instance| instance.value.clone()))
    }

    fn module<'s>(self, name: &str, steps: Steps<'s>) -> Outcome<(Value, Steps<'s>)> {
        let scope = self.scope;
        let unknown = |cause| Unknown::new(cause, &scope.address_of(&format!("module.{name}")));
        let call =
            scope.module.definition("module", &[name]).ok_or_else(|| unknown(scope.cause_of_absence()))?;
        let calls = scope.calls(call).ok_or_else(|| unknown(UnknownCause::Limit))?;
        let indexed = || Some((calls.find(&self.index(steps.first()?)?.ok()?)?, &steps[1..]));
        Ok(match calls.single().map(|only| (only, steps)).or_else(indexed) {
            Some((called, rest)) => (scope.outputs(call, called, attribute_name(rest.first())), rest),
            None => (calls.whole(|called| scope.outputs(call, called, None)), steps),
        })
    }

    /// `None` for a splat.
    fn index(self, step: &TraversalOperator) -> Option<Outcome<Value>> {
        match step {
            TraversalOperator::GetAttr(name) => Some(Ok(name.as_str().into())),
            TraversalOperator::Index(index) => Some(self.eval(index)),
            TraversalOperator::LegacyIndex(index) => {
                Some(Ok(Data::count(usize::try_from(*index.value()).unwrap_or(usize::MAX)).into()))
            }
            TraversalOperator::AttrSplat(_) | TraversalOperator::FullSplat(_) => None,
        }
    }

    fn follow(self, mut value: Value, mut steps: Steps) -> Outcome<Value> {
        while let Some((step, rest)) = steps.split_first() {
            steps = rest;
            value = if let Some(key) = self.index(step) {
                self.part(&value, &key?)?
            } else {
                // `.*` takes only the attributes that follow it, and `[*]` takes all steps.
                let is_taken = |next: &&Decorated<TraversalOperator>| {
                    matches!(step.value(), TraversalOperator::FullSplat(_))
                        || matches!(
                            next.value(),
                            TraversalOperator::GetAttr(_) | TraversalOperator::LegacyIndex(_)
                        )
                };
                let each;
                (each, steps) = rest.split_at(rest.iter().take_while(is_taken).count());
                self.run().deeper(|| self.splat(&value, each))?
            };
        }
        Ok(value)
    }

    fn part(self, value: &Value, key: &Value) -> Outcome<Value> {
        match &value.data {
            Data::Unknown(unknown) => {
                self.run().doubt();
                Ok(key.string().map_or_else(|| unknown.derived(), |key| unknown.part(&key)).into())
            }
            Data::List(list) if !value.is_set() => {
                let index = usize::try_from(key.to_integer()?).ok();
                index.and_then(|index| list.items.get(index)).cloned().ok_or(Stop::Error)
            }
            Data::Map(_) => value.attribute(&key.to_text()?),
            _ => Err(Stop::Error),
        }
    }

    fn splat(self, value: &Value, steps: Steps) -> Outcome<Value> {
        let items = match &value.data {
            Data::Unknown(unknown) => return Err(Stop::after(unknown)),
            Data::Null(Type::List(_) | Type::Set(_) | Type::Tuple(_)) => return Err(Stop::Error),
            Data::Null(_) => &[],
            Data::List(list) => &list.items[..],
            _ => std::slice::from_ref(value),
        };
        self.run().spend(items.len())?;
        let items: Vec<Value> =
            items.iter().map(|item| self.follow(item.clone(), steps)).collect::<Outcome<_>>()?;
        let kind = match value.as_list().map(|list| &list.kind) {
            Some(ListKind::List(item) | ListKind::Set(item)) if steps.is_empty() => {
                ListKind::List(item.clone())
            }
            Some(ListKind::List(_) | ListKind::Set(_)) => {
                ListKind::List(items.first().map(Type::of).unwrap_or_default())
            }
            _ => ListKind::Tuple,
        };
        Ok(Data::list(items, kind).into())
    }
}
