//! Pairs the items of two lists.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

use crate::evaluation::BeforeAfter;

/// By `exact` first, and what is left by `loose`. In the newer list's order, and then what only the older one has.
pub(crate) fn pairs<T, E: Hash + Eq, L: Hash + Eq>(
    lists: BeforeAfter<Vec<T>>,
    exact: impl Fn(&T) -> E,
    loose: impl Fn(&T) -> L,
) -> Vec<BeforeAfter<Option<T>>> {
    let mut older: Vec<Option<T>> = lists.before.into_iter().map(Some).collect();
    let mut pairs: Vec<_> =
        lists.after.into_iter().map(|item| BeforeAfter { before: None, after: Some(item) }).collect();
    pair_by(&mut older, &mut pairs, exact);
    pair_by(&mut older, &mut pairs, loose);
    pairs.extend(older.into_iter().flatten().map(|item| BeforeAfter { before: Some(item), after: None }));
    pairs
}

fn pair_by<T, K: Hash + Eq>(
    older: &mut [Option<T>],
    pairs: &mut [BeforeAfter<Option<T>>],
    key: impl Fn(&T) -> K,
) {
    let mut waiting: HashMap<K, VecDeque<usize>> = HashMap::new();
    for (index, item) in older.iter().enumerate() {
        if let Some(item) = item {
            waiting.entry(key(item)).or_default().push_back(index);
        }
    }
    for pair in pairs.iter_mut().filter(|pair| pair.before.is_none()) {
        let index = pair.after.as_ref().and_then(|item| waiting.get_mut(&key(item))?.pop_front());
        pair.before = index.and_then(|index| older[index].take());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exact_match_is_never_taken_by_a_loose_one() {
        let lists = BeforeAfter { before: vec!["a1", "a2", "c1"], after: vec!["a3", "a1", "b1"] };
        let paired = pairs(lists, |item| *item, |item| item.as_bytes()[0]);
        let paired: Vec<_> =
            paired.iter().map(|pair| [pair.before, pair.after].map(Option::unwrap_or_default)).collect();
        assert_eq!(paired, [["a2", "a3"], ["a1", "a1"], ["", "b1"], ["c1", ""]]);
    }
}
