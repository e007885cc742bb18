//! Reads values as the settings of a pool, where unset and unknown differ.

use plimsoll_capacity::Given;
use plimsoll_core::{Labels, Quantity};
use plimsoll_hcl::value::Value;

pub(crate) trait AsGiven {
    fn flag(&self) -> Given<bool>;
    fn count(&self) -> Given<u64>;
    /// Providers store 0 for a count that is not set.
    fn positive(&self) -> Option<u64>;
    /// The number, counted in `unit`.
    fn quantity(&self, unit: &str) -> Given<Quantity>;
    /// From a map, or from a list of `key` and `value` pairs.
    fn labels(&self) -> Labels;
}

impl AsGiven for Value {
    fn flag(&self) -> Given<bool> {
        given(self, self.string().and_then(|text| text.parse().ok()))
    }

    fn count(&self) -> Given<u64> {
        given(self, self.number().and_then(|number| (number + 0.0).to_string().parse().ok()))
    }

    fn positive(&self) -> Option<u64> {
        self.count().get().filter(|count| *count > 0)
    }

    fn quantity(&self, unit: &str) -> Given<Quantity> {
        given(self, self.number().and_then(|number| format!("{number}{unit}").parse().ok()))
    }

    fn labels(&self) -> Labels {
        let pairs = self.items().iter().filter_map(|pair| Some((pair.get("key").text()?, pair.get("value"))));
        let entries = self.entries().map(|(key, entry)| (key.to_owned(), entry.value.clone()));
        entries.chain(pairs).filter_map(|(key, value)| Some((key.into(), value.string()?.into()))).collect()
    }
}

fn given<T>(of: &Value, value: Option<T>) -> Given<T> {
    match value {
        Some(value) => Given::at(value, of.span),
        None if of.is_null() => Given::Unset,
        None => Given::Unknown,
    }
}
