//! Blocks as values: `dynamic` ones expanded, and a resource once for each instance.

use std::collections::BTreeMap;

use hcl_edit::structure::{Block, Body};

use super::eval::pairs;
use super::{Definition, File, Scope, block_name};
use crate::value::{Data, Entry, Value};

/// Making an instance and reading it takes about as long as this many expressions.
const INSTANCE_STEPS: usize = 20;

impl Scope<'_> {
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
        keys.into_iter().take_while(|_| self.spend(INSTANCE_STEPS)).map(instance).collect()
    }
}
