//! The pools that OKE's ClusterAutoscaler add-on manages. A pool's own resource does not say.

use std::collections::HashMap;

use plimsoll_capacity::Bounds;

use super::{ADDON, POOL};
use crate::hcl::Definition;
use crate::value::{Data, Value};

/// The `min:max:pool` items of OKE's ClusterAutoscaler add-on, or `None` for another add-on or an unknown list.
pub(crate) fn in_plan(addon: &Value) -> Option<Vec<(String, Bounds<u64>)>> {
    addon.get("addon_name").text().filter(|name| name == "ClusterAutoscaler")?;
    let item = |item: &str| {
        let mut parts = item.trim().splitn(3, ':');
        let mut bound = || Value::from(Data::Text(parts.next().unwrap_or_default().into())).count();
        let bounds = Bounds { min: bound(), max: bound() };
        Some((parts.next()?.to_owned(), bounds))
    };
    Some(addon.get("configurations").labels().get("nodes")?.split(',').filter_map(item).collect())
}

/// The pools that a ClusterAutoscaler add-on names as `min:max:${POOL.id}`, by address.
pub(crate) fn in_configuration(definitions: &[Definition]) -> HashMap<String, Bounds<u64>> {
    let addons = definitions.iter().filter(|definition| {
        definition.labels.first() == Some(&ADDON)
            && definition
                .attribute("addon_name")
                .is_some_and(|(_, name)| name.as_str() == Some("ClusterAutoscaler"))
    });
    let texts = addons
        .filter_map(|addon| addon.blocks("configurations"))
        .flat_map(|(file, blocks)| blocks.into_iter().map(|block| file.text_of(block)));
    let item = |item: &str| {
        let (bounds, rest) = item.split_at(item.find(POOL)?);
        let mut numbers =
            bounds.rsplit([':', '"', ' ']).skip(1).map(|part| Value::from(Data::Text(part.into())).count());
        let (max, min) = (numbers.next().unwrap_or_default(), numbers.next().unwrap_or_default());
        Some((rest.split_once(".id")?.0.to_owned(), Bounds { min, max }))
    };
    texts.flat_map(|text| text.split([',', '\n'])).filter_map(item).collect()
}
