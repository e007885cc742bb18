//! The built-in functions and operators that pool definitions are usually written with.

use std::rc::Rc;

use hcl_edit::expr::BinaryOperator;

use super::Scope;
use crate::value::{Data, Value};

/// `None` for any other function, and for arguments that are unknown.
pub(super) fn call(scope: &Scope, name: &str, arguments: &[Value]) -> Option<Value> {
    let size = |value: &Value| value.items().len() + value.as_map().map_or(0, |map| map.entries.len());
    let is_list = |value: &Value| matches!(value.data, Data::List(_));
    let numbers = || arguments.iter().map(Value::number).collect::<Option<Vec<_>>>();
    let data = match (name, arguments) {
        ("jsonencode" | "yamlencode", [value]) => Data::Encoded(Rc::new(value.clone())),
        ("tomap" | "tolist" | "toset", [value]) => return Some(value.clone()),
        ("tostring", [value]) => Data::Text(value.string()?.into()),
        ("tonumber", [value]) => Data::Number(value.number()?),
        ("tobool", [value]) => Data::Bool(value.flag().get()?),
        ("try" | "coalesce", _) => {
            return Some(arguments.iter().find(|value| !value.is_null()).cloned().unwrap_or_default());
        }
        ("lookup", [map, key, default @ ..]) => {
            return map
                .as_map()?
                .entries
                .get(&key.string()?)
                .map(|entry| &entry.value)
                .or(default.first())
                .cloned();
        }
        ("length", [value]) if is_list(value) || value.as_map().is_some() => Data::count(size(value)),
        ("min", _) => Data::Number(numbers()?.into_iter().reduce(f64::min)?),
        ("max", _) => Data::Number(numbers()?.into_iter().reduce(f64::max)?),
        ("ceil", [value]) => Data::Number(value.number()?.ceil()),
        ("floor", [value]) => Data::Number(value.number()?.floor()),
        _ if !scope.spend(arguments.iter().map(size).sum()) => return None,
        ("merge", _) if arguments.iter().all(|value| value.is_null() || value.as_map().is_some()) => {
            Data::map(
                arguments.iter().flat_map(Value::entries).map(|(key, entry)| (key.into(), entry.clone())),
                false,
            )
        }
        ("concat", _) if arguments.iter().all(is_list) => {
            Data::List(arguments.iter().flat_map(Value::items).cloned().collect())
        }
        ("keys", [map]) => Data::List(
            map.as_map()?.entries.keys().map(|key| Data::Text(key.as_str().into()).into()).collect(),
        ),
        ("values", [map]) => {
            Data::List(map.as_map()?.entries.values().map(|entry| entry.value.clone()).collect())
        }
        ("join", [separator, list]) if is_list(list) => {
            let part = |item: &Value| item.string().filter(|text| scope.spend(text.len()));
            let separator =
                separator.string().filter(|text| scope.spend(text.len().saturating_mul(size(list))))?;
            Data::Text(list.items().iter().map(part).collect::<Option<Vec<_>>>()?.join(&separator).into())
        }
        _ => return None,
    };
    Some(data.into())
}

pub(super) fn operate(operator: BinaryOperator, left: &Value, right: &Value) -> Option<Data> {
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
