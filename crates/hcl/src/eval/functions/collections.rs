//! Functions of lists, sets and maps.

use std::collections::{BTreeMap, HashSet};

use super::{Answer, Context, answer};
use crate::value::convert::{convert, equals, hash_text, set};
use crate::value::{Data, ListKind, MapEntry, MapKind, Outcome, Stop, Type, Value};

pub(super) fn call(context: Context, name: &str, arguments: &[Value]) -> Answer {
    match (name, arguments) {
        ("length", [value]) => length(value),
        ("lookup", [map, key, default @ ..]) if default.len() < 2 => lookup(map, key, default.first()),
        ("merge", _) => merge(arguments),
        ("keys", [map]) => {
            let keys =
                map.to_entries()?.iter().map(|(key, entry)| Value::from(key.as_str()).placed(entry.key));
            answer(Data::list(
                keys,
                if item_type(map).is_some() { ListKind::List(Type::Text) } else { ListKind::Tuple },
            ))
        }
        ("values", [map]) => answer(like(map, map.to_entries()?.values().map(|entry| entry.value.clone()))),
        ("zipmap", [keys, values]) => zipmap(keys, values),
        ("coalesce", [_, ..]) => coalesce(arguments),
        ("coalescelist", [_, ..]) => {
            arguments
                .iter()
                .filter(|list| !list.is_unknown())
                .try_for_each(|list| ordered(list).map(drop).map_err(odd))?;
            let first = arguments.iter().find(|list| list.is_unknown() || !list.items().is_empty());
            answer(first.ok_or(Stop::Error)?.present()?.clone())
        }
        ("setunion" | "setintersection", [_, ..]) | ("setsubtract", [_, _]) => sets(name, arguments),
        ("setproduct", [_, _, ..]) => product(context, arguments),
        ("concat", [_, ..]) => concat(arguments),
        (_, [list, rest @ ..]) => of_list(context, name, list, rest),
        _ => Ok(None),
    }
}

/// For a use that OpenTofu may refuse or may take.
fn odd(_: Stop) -> Stop {
    Stop::unsupported("a function's argument of an unusual type")
}

/// Of a tuple or a list.
fn ordered(list: &Value) -> Outcome<&[Value]> {
    if list.is_set() { Err(Stop::Error) } else { list.to_items() }
}

/// `None` for a tuple or an object.
fn item_type(collection: &Value) -> Option<&Type> {
    match (collection.as_list().map(|list| &list.kind), collection.as_map().map(|map| &map.kind)) {
        (Some(ListKind::List(item) | ListKind::Set(item)), _) | (_, Some(MapKind::Map(item))) => Some(item),
        _ => None,
    }
}

/// A list if the items of `model` have one type, and else a tuple.
fn like(model: &Value, items: impl IntoIterator<Item = Value>) -> Data {
    Data::list(items, item_type(model).cloned().map_or(ListKind::Tuple, ListKind::List))
}

fn list_of(value: &Value, item: Type) -> Outcome<Value> {
    convert(value.present()?, &Type::List(item.into()))
}

fn of_list(context: Context, name: &str, list: &Value, rest: &[Value]) -> Answer {
    let position = |value: &Value| usize::try_from(value.to_integer()?).map_err(|_| Stop::Error);
    answer(match (name, rest) {
        ("element", [index]) => {
            let count = i64::try_from(ordered(list)?.len()).map_err(|_| Stop::Error)?;
            let index = index.to_integer()?.checked_rem_euclid(count).and_then(|at| usize::try_from(at).ok());
            return answer(list.items()[index.ok_or(Stop::Error)?].clone());
        }
        ("slice", [start, end]) => {
            let range = position(start)?..position(end)?;
            // As with `slice(data.aws_availability_zones.all.names, 0, 3)`, where the number is what matters.
            if let Some(unknown) = list.as_unknown().filter(|_| range.len() <= 16) {
                context.run().doubt();
                return answer(Data::tuple(range.map(|at| unknown.part(&at.to_string()).into())));
            }
            like(list, ordered(list)?.get(range).ok_or(Stop::Error)?.to_vec())
        }
        ("contains" | "index", [wanted]) => {
            let items = if name == "index" { ordered(list)? } else { list.to_items()? };
            if wanted.is_null() {
                return Err(odd(Stop::Error));
            }
            let found = items
                .iter()
                .enumerate()
                .find_map(|(at, item)| equals(item, wanted).map(|is| is.then_some(at)).transpose());
            match found.transpose()? {
                found if name == "contains" => Data::Bool(found.is_some()),
                found => Data::count(found.ok_or(Stop::Error)?),
            }
        }
        ("reverse", []) => like(list, list.to_items()?.iter().rev().cloned()),
        ("flatten", []) => {
            let mut items = Vec::new();
            flatten(list.to_items()?, &mut items)?;
            Data::tuple(items)
        }
        ("distinct", []) => {
            let (list, mut seen) = (list_of(list.wholly_known()?, Type::Any)?, HashSet::new());
            like(&list, list.items().iter().filter(|item| seen.insert(hash_text(item))).cloned())
        }
        ("compact", []) => {
            let list = list_of(list.wholly_known()?, Type::Text)?;
            like(
                &list,
                list.items()
                    .iter()
                    .filter(|item| !item.is_null() && item.string().as_deref() != Some(""))
                    .cloned(),
            )
        }
        ("sort", []) => {
            let mut texts = list.to_items()?.iter().map(Value::to_text).collect::<Outcome<Vec<_>>>()?;
            texts.sort();
            Data::texts(texts)
        }
        ("one", []) => match list.to_items()? {
            [] => Data::Null(item_type(list).cloned().unwrap_or_default()),
            [only] => return answer(only.clone()),
            _ => return Err(Stop::Error),
        },
        ("alltrue" | "anytrue", []) => {
            let (flags, decisive) = (list_of(list, Type::Bool)?, name == "anytrue");
            let is_decided =
                flags.items().iter().any(|flag| !flag.is_unknown() && flag.is_true() == decisive);
            Data::Bool(if is_decided { decisive } else { flags.wholly_known().map(|_| !decisive)? })
        }
        ("chunklist", [size]) => {
            let (list, size) = (list_of(list, Type::Any)?, position(size)?);
            let chunks = list.items().chunks(if size == 0 { usize::MAX } else { size });
            Data::list(
                chunks.map(|chunk| like(&list, chunk.to_vec()).into()),
                ListKind::List(Type::of(&list)),
            )
        }
        _ => return Ok(None),
    })
}

fn length(value: &Value) -> Answer {
    answer(Data::count(match &value.present()?.data {
        Data::List(list) => list.items.len(),
        Data::Map(_) => value.to_entries()?.len(),
        Data::Text(_) | Data::Encoded(..) => super::strings::plain(value)?.len(),
        _ => return Err(Stop::Error),
    }))
}

fn lookup(map: &Value, key: &Value, default: Option<&Value>) -> Answer {
    map.present()?.as_map().ok_or(Stop::Error)?;
    // The default must suit a map's items, whether or not it is needed.
    let default =
        default.map(|default| convert(default, item_type(map).unwrap_or(&Type::Any))).transpose()?;
    answer(map.attribute(&key.to_text()?).ok().or(default).ok_or(Stop::Error)?)
}

fn merge(arguments: &[Value]) -> Answer {
    let mut entries = BTreeMap::new();
    for map in arguments {
        match &map.data {
            Data::Null(Type::Any | Type::Map(_) | Type::Object(_)) => {}
            _ => entries.extend(
                map.to_entries().map_err(|stop| if map.is_unknown() { stop } else { odd(stop) })?.clone(),
            ),
        }
    }
    let item = |map: &Value| match &map.data {
        Data::Null(Type::Map(item)) => Some((**item).clone()),
        _ => item_type(map).cloned(),
    };
    let shared = arguments
        .first()
        .and_then(item)
        .filter(|first| arguments.iter().all(|map| item(map).as_ref() == Some(first)));
    answer(Data::map(entries, shared.map_or(MapKind::Object, MapKind::Map), false))
}

fn zipmap(keys: &Value, values: &Value) -> Answer {
    let (keys, items) = (list_of(keys, Type::Text)?, ordered(values)?);
    if keys.items().len() != items.len() {
        return Err(Stop::Error);
    }
    let entry = |(key, value): (&Value, &Value)| {
        Ok((key.to_text()?.to_string(), MapEntry { key: key.span, value: value.clone() }))
    };
    let entries = keys.items().iter().zip(items).map(entry).collect::<Outcome<Vec<_>>>()?;
    answer(Data::map(entries, item_type(values).cloned().map_or(MapKind::Object, MapKind::Map), false))
}

/// It passes over null and `""`.
fn coalesce(arguments: &[Value]) -> Answer {
    let shared = Type::of_all(arguments).ok_or_else(|| odd(Stop::Error))?;
    let first = arguments
        .iter()
        .find(|value| !value.is_null() && !matches!(&value.data, Data::Text(text) if text.is_empty()));
    let first = first.ok_or(Stop::Error)?;
    answer(convert(first.present()?, &shared).map_err(odd)?)
}

fn concat(arguments: &[Value]) -> Answer {
    let lists = arguments.iter().map(ordered).collect::<Outcome<Vec<_>>>()?;
    let joined: Value = Data::tuple(lists.concat()).into();
    let types: Option<Vec<&Type>> = arguments.iter().map(item_type).collect();
    match types.map(|types| (types.iter().all(|other| *other == types[0]), Type::unify(&types))) {
        Some((true, Some(item))) => answer(Data::list(lists.concat(), ListKind::List(item))),
        Some((false, Some(item))) => answer(list_of(&joined, item).map_err(odd)?),
        _ => answer(joined),
    }
}

fn flatten(items: &[Value], out: &mut Vec<Value>) -> Outcome<()> {
    for item in items {
        match &item.data {
            Data::List(inner) => flatten(&inner.items, out)?,
            // It may be a list, unless it is a resource's id or the like.
            Data::Unknown(unknown) if !unknown.name.ends_with(".id") => return Err(Stop::after(unknown)),
            Data::Null(Type::List(_) | Type::Set(_) | Type::Tuple(_)) => return Err(odd(Stop::Error)),
            _ => out.push(item.clone()),
        }
    }
    Ok(())
}

fn sets(name: &str, arguments: &[Value]) -> Answer {
    let lists =
        arguments.iter().map(|list| list_of(list.wholly_known()?, Type::Any)).collect::<Outcome<Vec<_>>>()?;
    let item = Type::unify(&lists.iter().filter_map(item_type).collect::<Vec<_>>())
        .ok_or_else(|| odd(Stop::Error))?;
    let lists =
        lists.iter().map(|list| list_of(list, item.clone()).map_err(odd)).collect::<Outcome<Vec<_>>>()?;
    let others: Vec<HashSet<String>> =
        lists[1..].iter().map(|list| list.items().iter().map(hash_text).collect()).collect();
    let is_kept = |item: &&Value| {
        others.iter().all(|other| other.contains(&hash_text(item)) == (name == "setintersection"))
    };
    let items = match name {
        "setunion" => lists.iter().flat_map(Value::items).cloned().collect(),
        _ => lists[0].items().iter().filter(is_kept).cloned().collect(),
    };
    answer(set(items, item)?)
}

fn product(context: Context, arguments: &[Value]) -> Answer {
    let lists = arguments.iter().map(|list| list_of(list, Type::Any)).collect::<Outcome<Vec<_>>>()?;
    let mut rows = vec![Vec::new()];
    for items in lists.iter().map(Value::items) {
        context.run().spend(rows.len().saturating_mul(items.len()).saturating_mul(lists.len()))?;
        let extended = |row: &Vec<Value>| {
            items.iter().map(|item| [&row[..], std::slice::from_ref(item)].concat()).collect::<Vec<_>>()
        };
        rows = rows.iter().flat_map(extended).collect();
    }
    let row = Type::Tuple(lists.iter().map(|list| item_type(list).cloned().unwrap_or_default()).collect());
    let all: Value =
        Data::list(rows.into_iter().map(|row| Data::tuple(row).into()), ListKind::List(row.clone())).into();
    context.run().spend(all.weight())?;
    if arguments.iter().any(Value::is_set) {
        answer(set(all.to_items()?.to_vec(), row)?)
    } else {
        answer(all)
    }
}
