//! Works out the expressions that need no provider and no state. Everything else is unknown.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};

use hcl_edit::expr::{
    BinaryOperator, Expression, ForExpr, ObjectKey, Traversal, TraversalOperator, UnaryOperator,
};
use hcl_edit::structure::{Block, Body};
use hcl_edit::template::Element;

use super::{Definition, File, Module, block_name, functions};
use crate::value::{Data, Entry, Value};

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

    fn bound<T>(&self, bindings: impl IntoIterator<Item = (String, Value)>, work: impl FnOnce() -> T) -> T {
        let outer = self.bindings.borrow().len();
        self.bindings.borrow_mut().extend(bindings);
        let result = work();
        self.bindings.borrow_mut().truncate(outer);
        result
    }

    pub(crate) fn eval(&self, file: &File, expression: &Expression) -> Value {
        let span = file.span(expression);
        self.depth.set(self.depth.get() + 1);
        let value =
            (self.depth.get() < MAX_DEPTH && self.spend(1)).then(|| self.known(file, expression)).flatten();
        self.depth.set(self.depth.get() - 1);
        value
            .map_or(Value { data: Data::Unknown, span }, |value| Value { span: value.span.or(span), ..value })
    }

    fn known(&self, file: &File, expression: &Expression) -> Option<Value> {
        let eval = |expression| self.eval(file, expression);
        let data = match expression {
            Expression::Null(_) => Data::Null,
            Expression::Bool(flag) => Data::Bool(*flag.value()),
            Expression::Number(number) => Data::Number(number.as_f64()?),
            Expression::String(text) => Data::Text(text.as_str().into()),
            Expression::Array(items) => Data::List(items.iter().map(eval).collect()),
            Expression::Object(object) => {
                let entries = object.iter().map(|(key, item)| {
                    Some((self.key(file, key)?, Entry { key: file.span(key), value: eval(item.expr()) }))
                });
                Data::map(entries.collect::<Option<Vec<_>>>()?, true)
            }
            Expression::StringTemplate(template) => match template.as_single_element() {
                Some(Element::Interpolation(only)) => return Some(eval(&only.expr)),
                _ => self.template(file, template.iter())?,
            },
            Expression::HeredocTemplate(heredoc) => self.template(file, heredoc.template.iter())?,
            Expression::Parenthesis(inner) => return Some(eval(inner.inner())),
            Expression::Variable(name) => return self.binding(name.as_str()),
            Expression::Conditional(choice) => {
                return Some(eval(if eval(&choice.cond_expr).flag().get()? {
                    &choice.true_expr
                } else {
                    &choice.false_expr
                }));
            }
            Expression::FuncCall(call) if call.name.namespace.is_empty() && !call.args.expand_final() => {
                return functions::call(
                    self,
                    call.name.name.as_str(),
                    &call.args.iter().map(eval).collect::<Vec<_>>(),
                );
            }
            Expression::Traversal(traversal) => return self.traverse(file, traversal),
            Expression::UnaryOp(unary) => match unary.operator.value() {
                UnaryOperator::Neg => Data::Number(-eval(&unary.expr).number()?),
                UnaryOperator::Not => Data::Bool(!eval(&unary.expr).flag().get()?),
            },
            Expression::BinaryOp(binary) => {
                operate(*binary.operator.value(), &eval(&binary.lhs_expr), &eval(&binary.rhs_expr))?
            }
            Expression::ForExpr(comprehension) if !comprehension.grouping => {
                self.comprehend(file, comprehension)?
            }
            Expression::FuncCall(_) | Expression::ForExpr(_) => return None,
        };
        Some(data.into())
    }

    fn key(&self, file: &File, key: &ObjectKey) -> Option<String> {
        match key {
            ObjectKey::Ident(name) => Some(name.as_str().into()),
            ObjectKey::Expression(expression) => self.eval(file, expression).string(),
        }
    }

    fn template<'e>(&self, file: &File, elements: impl Iterator<Item = &'e Element>) -> Option<Data> {
        let part = |element: &Element| match element {
            Element::Literal(text) => Some(text.value().clone()),
            Element::Interpolation(inner) => {
                self.eval(file, &inner.expr).string().filter(|text| self.spend(text.len()))
            }
            Element::Directive(_) => None,
        };
        Some(Data::Text(elements.map(part).collect::<Option<String>>()?.into()))
    }

    fn binding(&self, name: &str) -> Option<Value> {
        self.bindings.borrow().iter().rev().find(|(bound, _)| bound == name).map(|(_, value)| value.clone())
    }

    fn local(&self, name: &str) -> Option<Value> {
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

    /// A key that a known map lacks gives null, where OpenTofu stops, so that `try` can pass over it.
    fn traverse(&self, file: &File, traversal: &Traversal) -> Option<Value> {
        let mut keys = traversal.operators.iter().map(|operator| match operator.value() {
            TraversalOperator::GetAttr(name) => Some(name.as_str().to_owned()),
            TraversalOperator::Index(index) => self.eval(file, index).string(),
            TraversalOperator::LegacyIndex(index) => Some(index.value().to_string()),
            _ => None,
        });
        let start = match traversal.expr.as_variable().map(hcl_edit::Ident::as_str) {
            Some("var") => self.variables.get(&keys.next()??)?.clone(),
            Some("local") => self.local(&keys.next()??)?,
            _ => self.eval(file, &traversal.expr),
        };
        keys.try_fold(start, |value, key| match &value.data {
            Data::List(items) => items.get(key?.parse::<usize>().ok()?).cloned(),
            _ => Some(value.get(&key?)),
        })
    }

    fn comprehend(&self, file: &File, comprehension: &ForExpr) -> Option<Data> {
        let (intro, mut items, mut entries) = (&comprehension.intro, Vec::new(), Vec::new());
        for (key, item) in pairs(&self.eval(file, &intro.collection_expr))? {
            let names =
                intro.key_var.iter().map(|name| (name, key.clone())).chain([(&intro.value_var, item)]);
            self.bound(names.map(|(name, value)| (name.as_str().into(), value)), || {
                if comprehension
                    .cond
                    .as_ref()
                    .map_or(Some(true), |cond| self.eval(file, &cond.expr).flag().get())?
                {
                    let value = self.eval(file, &comprehension.value_expr);
                    match comprehension.key_expr.as_ref().map(|key| self.eval(file, key)) {
                        Some(key) => entries.push((key.string()?, Entry { key: key.span, value })),
                        None => items.push(value),
                    }
                }
                self.spend(1).then_some(())
            })?;
        }
        Some(if comprehension.key_expr.is_some() {
            Data::map(entries, false)
        } else {
            Data::List(items.into())
        })
    }

    /// A body as a plan would show it: attributes as they are, and blocks as lists.
    pub(crate) fn body(&self, file: &File, body: &Body) -> BTreeMap<String, Entry> {
        let mut blocks: BTreeMap<&str, Option<Vec<Value>>> = BTreeMap::new();
        for block in body.blocks() {
            let known = blocks.entry(block_name(block)).or_insert(Some(Vec::new()));
            *known = known.take().zip(self.expand(file, block)).map(|(mut known, more)| {
                known.extend(more);
                known
            });
        }
        let blocks = blocks.into_iter().map(|(name, items)| {
            (name.into(), Value::from(items.map_or(Data::Unknown, |items| Data::List(items.into()))).into())
        });
        let attributes = body.attributes().map(|attribute| {
            (
                attribute.key.as_str().into(),
                Entry { key: file.span(&attribute.key), value: self.eval(file, &attribute.value) },
            )
        });
        attributes.chain(blocks).collect()
    }

    fn expand(&self, file: &File, block: &Block) -> Option<Vec<Value>> {
        let value = |body, is_literal| Value {
            data: Data::map(self.body(file, body), is_literal),
            span: file.span(block),
        };
        if !block.has_ident("dynamic") {
            return Some(vec![value(&block.body, true)]);
        }
        let content = block.body.get_blocks("content").next()?;
        let iterator = block.body.get_attribute("iterator").and_then(|name| name.value.as_variable());
        let name = iterator.map_or(block_name(block), |name| name.as_str());
        let items = pairs(&self.eval(file, &block.body.get_attribute("for_each")?.value))?.into_iter();
        let each = |(key, item)| (name.to_owned(), Value::record([("key", key), ("value", item)]));
        items
            .map(|pair| self.spend(1).then(|| self.bound([each(pair)], || value(&content.body, false))))
            .collect()
    }

    /// Each instance of a resource or module call, with its key. An unknown number of them counts as one.
    pub(crate) fn instances(&self, definition: &Definition) -> Vec<(Value, Value)> {
        let meta = |key| definition.attribute(key).map(|(file, expression)| self.eval(file, expression));
        let unknown = || vec![(Value::unknown(), Value::unknown())];
        let keys = match (meta("for_each"), meta("count")) {
            (Some(each), _) if matches!(each.data, Data::List(_)) => {
                each.items().iter().map(|item| (item.clone(), item.clone())).collect()
            }
            (Some(each), _) => pairs(&each).unwrap_or_else(unknown),
            (None, Some(count)) => match count.count().get().and_then(|count| usize::try_from(count).ok()) {
                Some(count) if count <= 1000 => {
                    (0..count).map(|index| (Data::count(index).into(), Value::default())).collect()
                }
                _ => unknown(),
            },
            (None, None) => vec![Default::default()],
        };
        let instance = |(key, item): (Value, Value)| {
            let each = Value::record([("key", key.clone()), ("value", item), ("index", key.clone())]);
            let entries = self.bound([("each".into(), each.clone()), ("count".into(), each)], || {
                definition
                    .layers
                    .iter()
                    .flat_map(|(file, block)| self.body(file, &block.body))
                    .collect::<Vec<_>>()
            });
            (key, Value { data: Data::map(entries, false), span: definition.span() })
        };
        keys.into_iter().take_while(|_| self.spend(1)).map(instance).collect()
    }
}

fn pairs(collection: &Value) -> Option<Vec<(Value, Value)>> {
    match &collection.data {
        Data::List(items) => Some(
            items.iter().enumerate().map(|(index, item)| (Data::count(index).into(), item.clone())).collect(),
        ),
        Data::Map(_) => Some(
            collection
                .entries()
                .map(|(key, entry)| {
                    (Value { data: Data::Text(key.into()), span: entry.key }, entry.value.clone())
                })
                .collect(),
        ),
        _ => None,
    }
}

fn operate(operator: BinaryOperator, left: &Value, right: &Value) -> Option<Data> {
    let numbers = || left.number().zip(right.number());
    let flags = || left.flag().get().zip(right.flag().get());
    let is_equal = || match (&left.data, &right.data) {
        (Data::Unknown, _) | (_, Data::Unknown) => None,
        (Data::Null, _) | (_, Data::Null) => Some(left.is_null() && right.is_null()),
        (a, b) => {
            Some(left.string()? == right.string()? && std::mem::discriminant(a) == std::mem::discriminant(b))
        }
    };
    Some(match operator {
        BinaryOperator::Eq => Data::Bool(is_equal()?),
        BinaryOperator::NotEq => Data::Bool(!is_equal()?),
        BinaryOperator::And => Data::Bool(flags().map(|(a, b)| a && b)?),
        BinaryOperator::Or => Data::Bool(flags().map(|(a, b)| a || b)?),
        BinaryOperator::Less => Data::Bool(numbers().map(|(a, b)| a < b)?),
        BinaryOperator::LessEq => Data::Bool(numbers().map(|(a, b)| a <= b)?),
        BinaryOperator::Greater => Data::Bool(numbers().map(|(a, b)| a > b)?),
        BinaryOperator::GreaterEq => Data::Bool(numbers().map(|(a, b)| a >= b)?),
        BinaryOperator::Plus => Data::Number(numbers().map(|(a, b)| a + b)?),
        BinaryOperator::Minus => Data::Number(numbers().map(|(a, b)| a - b)?),
        BinaryOperator::Mul => Data::Number(numbers().map(|(a, b)| a * b)?),
        BinaryOperator::Div => Data::Number(numbers().map(|(a, b)| a / b).filter(|ratio| ratio.is_finite())?),
        BinaryOperator::Mod => Data::Number(numbers().map(|(a, b)| a % b).filter(|rest| rest.is_finite())?),
    })
}
