//! Works out the expressions that need no provider and no state. Everything else is unknown.

use hcl_edit::expr::{Expression, ForExpr, ObjectKey, Traversal, TraversalOperator, UnaryOperator};
use hcl_edit::template::Element;

use super::{File, Scope, functions};
use crate::value::{Data, Entry, Value};

impl Scope<'_> {
    pub(crate) fn eval(&self, file: &File, expression: &Expression) -> Value {
        let span = file.span(expression);
        self.deeper(|| self.known(file, expression))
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
            Expression::BinaryOp(binary) => functions::operate(
                *binary.operator.value(),
                &eval(&binary.lhs_expr),
                &eval(&binary.rhs_expr),
            )?,
            Expression::ForExpr(comprehension) if !comprehension.grouping => {
                self.comprehend(file, comprehension)?
            }
            Expression::FuncCall(_) | Expression::ForExpr(_) => return None,
        };
        Some(data.into())
    }

    pub(super) fn key(&self, file: &File, key: &ObjectKey) -> Option<String> {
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

    /// A key that a known map lacks gives null, where OpenTofu stops, so that `try` can pass over it.
    fn traverse(&self, file: &File, traversal: &Traversal) -> Option<Value> {
        let mut keys = traversal.operators.iter().map(|operator| match operator.value() {
            TraversalOperator::GetAttr(name) => Some(name.as_str().to_owned()),
            TraversalOperator::Index(index) => self.eval(file, index).string(),
            TraversalOperator::LegacyIndex(index) => Some(index.value().to_string()),
            _ => None,
        });
        let start = match traversal.expr.as_variable().map(hcl_edit::Ident::as_str) {
            Some("var") => self.variable(&keys.next()??)?,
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
}

pub(super) fn pairs(collection: &Value) -> Option<Vec<(Value, Value)>> {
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
