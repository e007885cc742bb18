//! Conversions between types, and equality, as the language defines them.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::{
    Block, Data, ListKind, MapEntry, MapKind, ObjectAttribute, Outcome, Stop, Type, Unknown, UnknownCause,
    Value,
};

/// A decimal number with more digits than this may not be the number that it is read as.
const DIGITS: usize = 15;

/// A number as OpenTofu would read it, if it has few enough digits.
pub fn parse_number(text: &str) -> Outcome<f64> {
    let mantissa = text.split(['e', 'E']).next().unwrap_or_default();
    let digits = mantissa.trim_start_matches(['+', '-', '0', '.']).bytes().filter(u8::is_ascii_digit).count();
    match text.parse::<f64>() {
        Ok(number) if digits <= DIGITS && (digits == 0 || (1e-15..1e15).contains(&number.abs())) => {
            Ok(number)
        }
        // Go also takes a binary exponent.
        Err(_) if !text.starts_with(|c: char| c.is_ascii_digit()) || !text.contains(['p', 'P']) => {
            Err(Stop::Error)
        }
        _ => Err(Stop::unsupported("a number of over 15 digits")),
    }
}

/// The strict forms, for expressions. Each fails where OpenTofu does.
impl Value {
    /// Neither unknown nor null.
    pub fn present(&self) -> Outcome<&Self> {
        match &self.data {
            Data::Unknown(unknown) => Err(Stop::after(unknown)),
            Data::Null(_) => Err(Stop::Error),
            _ => Ok(self),
        }
    }

    pub fn wholly_known(&self) -> Outcome<&Self> {
        self.find_unknown().map_or(Ok(self), |unknown| Err(Stop::after(&unknown)))
    }

    pub fn to_text(&self) -> Outcome<Rc<str>> {
        match &self.present()?.data {
            Data::Text(text) => Ok(text.clone()),
            Data::Encoded(..) => {
                self.wholly_known()?.string().map(Rc::from).ok_or_else(|| Stop::unsupported("yamlencode()"))
            }
            _ => self.string().map(Rc::from).ok_or(Stop::Error),
        }
    }

    pub fn to_number(&self) -> Outcome<f64> {
        match &self.data {
            Data::Number(number) => Ok(*number),
            _ => parse_number(&self.to_text()?),
        }
    }

    pub fn to_integer(&self) -> Outcome<i64> {
        self.to_number()?.to_string().parse().map_err(|_| Stop::Error)
    }

    pub fn to_flag(&self) -> Outcome<bool> {
        match (&self.data, &*self.to_text()?) {
            (Data::Number(_), _) => Err(Stop::Error),
            (_, "true" | "1") => Ok(true),
            (_, "false" | "0") => Ok(false),
            _ => Err(Stop::Error),
        }
    }

    /// Of a tuple, a list or a set.
    pub fn to_items(&self) -> Outcome<&[Self]> {
        self.present()?.as_list().map(|list| &list.items[..]).ok_or(Stop::Error)
    }

    /// Of an object or a map.
    pub fn to_entries(&self) -> Outcome<&BTreeMap<String, MapEntry>> {
        if let Some(block) = self.as_block() {
            return Err(Unknown::new(UnknownCause::Apply, &block.address).into());
        }
        self.present()?.as_map().map(|map| &map.entries).ok_or(Stop::Error)
    }

    pub fn is_set(&self) -> bool {
        self.as_list().is_some_and(|list| matches!(list.kind, ListKind::Set(_)))
    }

    /// An attribute. What a resource leaves out or null, its provider may fill in.
    pub fn attribute(&self, key: &str) -> Outcome<Self> {
        let written = self.present()?.entry(key).map(|entry| entry.value.clone());
        let Some(block) = self.as_block() else { return written.ok_or(Stop::Error) };
        let name = || format!("{}.{key}", block.address);
        let value = match written.filter(|value| !value.is_null()) {
            _ if block.r#type.is_empty() && self.entry(key).is_none() => {
                Unknown::new(UnknownCause::Apply, &name()).into()
            }
            None if block.r#type == Block::ABSENT_MODULE => {
                Unknown::named(UnknownCause::Module, &name()).into()
            }
            None => Unknown::named(UnknownCause::Apply, &name()).into(),
            Some(value) => value,
        };
        Ok(if block.r#type.is_empty() { value } else { value.owned_by(self) })
    }
}

pub fn convert(value: &Value, r#type: &Type) -> Outcome<Value> {
    Conversion { is_lenient: false }.of(value, r#type)
}

/// For a variable. A part that does not convert stays as it is, so that a check can point at it.
pub fn convert_leniently(value: &Value, r#type: &Type) -> Value {
    Conversion { is_lenient: true }.part(value, r#type).unwrap_or_else(|_| value.clone())
}

#[derive(Clone, Copy)]
struct Conversion {
    is_lenient: bool,
}

impl Conversion {
    fn part(self, value: &Value, r#type: &Type) -> Outcome<Value> {
        match self.of(value, r#type) {
            Err(Stop::Unknown(unknown)) => Ok(value.with(Data::Unknown(unknown))),
            Err(Stop::Error) if self.is_lenient => Ok(value.clone()),
            result => result,
        }
    }

    fn of(self, value: &Value, r#type: &Type) -> Outcome<Value> {
        let is_literal = value.as_map().is_some_and(|map| map.is_literal);
        let data = match (r#type, &value.data) {
            (Type::Any, _) | (_, Data::Unknown(_)) | (Type::Text, Data::Encoded(..)) => {
                return Ok(value.clone());
            }
            (_, Data::Null(own)) if *own == Type::Any || own == r#type || self.is_lenient => {
                Data::Null(r#type.plain())
            }
            (_, Data::Null(own)) => match Type::unify(&[own, r#type]) {
                Some(_) => Data::Null(r#type.plain()),
                None => return Err(Stop::unsupported("a null of another type")),
            },
            (Type::Text, _) => Data::Text(value.to_text()?),
            (Type::Number, _) => Data::Number(value.to_number()?),
            (Type::Bool, _) => Data::Bool(value.to_flag()?),
            (Type::List(item), _) => {
                let (items, item) = self.items(value.to_items()?.iter(), item, value)?;
                Data::list(items, ListKind::List(item))
            }
            (Type::Set(item), _) => {
                let (items, item) = self.items(value.to_items()?.iter(), item, value)?;
                set(items, item)?
            }
            (Type::Map(item), _) => {
                let entries = value.to_entries()?;
                let (items, item) = self.items(entries.values().map(|entry| &entry.value), item, value)?;
                let entries = entries.iter().zip(items);
                let entries =
                    entries.map(|((name, old), value)| (name.clone(), MapEntry { key: old.key, value }));
                Data::map(entries, MapKind::Map(item), is_literal)
            }
            (Type::Tuple(types), _) if value.to_items()?.len() == types.len() => {
                let items =
                    value.items().iter().zip(types.iter()).map(|(item, r#type)| self.part(item, r#type));
                Data::tuple(items.collect::<Outcome<Vec<_>>>()?)
            }
            (Type::Object(fields), Data::Map(_)) => {
                let entries =
                    fields.iter().map(|(key, field)| Ok((key.clone(), self.field(value, key, field)?)));
                Data::map(entries.collect::<Outcome<Vec<_>>>()?, MapKind::Object, is_literal)
            }
            _ => return Err(Stop::Error),
        };
        Ok(value.with(data))
    }

    fn field(self, object: &Value, name: &str, field: &ObjectAttribute) -> Outcome<MapEntry> {
        let value = match (object.attribute(name).ok(), field.default.clone()) {
            (Some(written), Some(default)) if !default.is_null() => written.or(default),
            (Some(value), _) | (None, Some(value)) => value,
            (None, None) if self.is_lenient => Value::default(),
            (None, None) => return Err(Stop::Error),
        };
        let key = object.entry(name).map(|entry| entry.key).unwrap_or_default();
        Ok(MapEntry { key, value: self.part(&value, &field.r#type)? })
    }

    /// All items of a collection have one type, so `any` stands for the one that they share.
    fn items<'v>(
        self,
        items: impl Iterator<Item = &'v Value>,
        r#type: &Type,
        collection: &Value,
    ) -> Outcome<(Vec<Value>, Type)> {
        let items: Vec<Value> = items.map(|item| self.part(item, r#type)).collect::<Outcome<_>>()?;
        let own = match items.is_empty().then(|| Type::of(collection)) {
            Some(Type::List(own) | Type::Set(own) | Type::Map(own)) => Some(own),
            _ => None,
        };
        let suits = |own: &Rc<Type>| self.is_lenient || Type::unify(&[own, r#type]).is_some();
        if !r#type.has_any() && own.as_ref().is_none_or(suits) {
            return Ok((items, r#type.plain()));
        }
        let shared = match own {
            Some(own) => Type::unify(&[&own, r#type]),
            _ if items.is_empty() => Some(r#type.plain()),
            _ => Type::of_all(&items),
        };
        match shared {
            Some(shared) => {
                Ok((items.iter().map(|item| self.part(item, &shared)).collect::<Outcome<_>>()?, shared))
            }
            None if self.is_lenient => Ok((items, Type::Any)),
            None => Err(Stop::unsupported("a collection of mixed types")),
        }
    }
}

/// Sorted as OpenTofu goes through it, and without repeats. Unknown items may be repeats.
pub fn set(items: Vec<Value>, r#type: Type) -> Outcome<Data> {
    if items.len() > 1 {
        items.iter().try_for_each(|item| item.wholly_known().map(drop))?;
    }
    let mut keyed: Vec<(String, Value)> = items.into_iter().map(|item| (hash_text(&item), item)).collect();
    keyed.sort_by(|(a_text, a), (b_text, b)| match (&a.data, &b.data) {
        (Data::Null(_), _) | (_, Data::Null(_)) => a.is_null().cmp(&b.is_null()),
        (Data::Number(a), Data::Number(b)) => a.partial_cmp(b).unwrap_or(Ordering::Equal),
        (Data::Text(a), Data::Text(b)) => a.cmp(b),
        // Items of mixed types, which only a lenient conversion leaves, need an order too.
        (Data::Number(_) | Data::Text(_), _) | (_, Data::Number(_) | Data::Text(_)) => rank(a).cmp(&rank(b)),
        _ => a_text.cmp(b_text),
    });
    keyed.dedup_by(|a, b| a.0 == b.0);
    Ok(Data::list(keyed.into_iter().map(|(_, item)| item), ListKind::Set(r#type)))
}

fn rank(value: &Value) -> u8 {
    match value.data {
        Data::Number(_) => 0,
        Data::Text(_) => 1,
        _ => 2,
    }
}

/// The text by which cty, OpenTofu's library of values, orders a set (`set_internals.go`).
pub fn hash_text(value: &Value) -> String {
    let parts = || value.children().map(|part| hash_text(part) + ";").collect::<String>();
    match (&value.data, value.as_map().map(|map| &map.kind)) {
        (Data::Null(_), _) => "~".into(),
        (Data::Unknown(_), _) => "?".into(),
        (Data::Bool(flag), _) => if *flag { "T" } else { "F" }.into(),
        (Data::Number(number), _) => (number + 0.0).to_string(),
        (Data::Text(text), _) => format!("{text:?}"),
        (Data::Encoded(_, inner), _) => format!("{:?}", super::json::write(inner).text),
        (Data::List(list), _) if !matches!(list.kind, ListKind::Tuple) => format!("[{}]", parts()),
        (_, Some(MapKind::Map(_))) => {
            let entries = value.entries().map(|(key, entry)| format!("{key:?}:{};", hash_text(&entry.value)));
            format!("{{{}}}", entries.collect::<Vec<_>>().concat())
        }
        _ => format!("<{}>", parts()),
    }
}

/// Values of different types differ, so `tolist([]) == []` is false.
pub fn equals(left: &Value, right: &Value) -> Outcome<bool> {
    if let Some(unknown) = left.as_unknown().or(right.as_unknown()) {
        return Err(Stop::after(unknown));
    }
    if left.is_null() || right.is_null() {
        return Ok(left.is_null() && right.is_null());
    }
    let types = [left.wholly_known()?, right.wholly_known()?].map(Type::of);
    if types[0] != types[1] {
        return Ok(false);
    } else if types[0] == Type::Text {
        return Ok(left.to_text()? == right.to_text()?);
    } else if types[0].is_primitive() {
        return Ok(hash_text(left) == hash_text(right));
    }
    let keys = [left, right].map(|side| side.entries().map(|(key, _)| key).collect::<Vec<_>>());
    if left.items().len() != right.items().len() || keys[0] != keys[1] {
        return Ok(false);
    }
    left.children().zip(right.children()).try_fold(true, |all, (a, b)| Ok(all && equals(a, b)?))
}
