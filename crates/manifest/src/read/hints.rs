//! What a container's arguments and environment say about its sizes.

use plimsoll_core::{Container, Heap, LimitReader, Quantity, Resource, Spanned};
use plimsoll_yaml::Node;

pub(super) fn read(node: Node, container: &mut Container) {
    let mut java_heap = None;
    for variable in node.items_at("env") {
        if let Some(value) = variable.get("value") {
            java_heap = max_heap_flag(value).or(java_heap);
            if variable.text_at("name") == Some("GOMEMLIMIT") {
                let bytes = value.text().and_then(|text| text.strip_suffix('B').unwrap_or(text).parse().ok());
                let bytes = bytes.map(|bytes| Spanned { value: bytes, span: value.span() });
                container.heaps.extend(bytes.map(|bytes| Heap { setting: "GOMEMLIMIT", bytes }));
            }
        } else {
            container.limit_readers.extend(limit_reader(variable, &container.name));
        }
    }
    // The command line overrides the environment, and the last flag counts.
    let flags = node.items_at("command").chain(node.items_at("args")).filter_map(max_heap_flag);
    container.heaps.extend(flags.last().or(java_heap).map(|bytes| Heap { setting: "-Xmx", bytes }));
}

fn max_heap_flag(node: Node) -> Option<Spanned<Quantity>> {
    let (_, rest) = node.text().filter(|text| text.contains('X'))?.rsplit_once("-Xmx")?;
    let (digits, rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    let unit = match rest.chars().next().map(|unit| unit.to_ascii_uppercase()) {
        Some(unit @ ('K' | 'M' | 'G' | 'T')) => format!("{unit}i"),
        _ => String::new(),
    };
    let value = format!("{digits}{unit}").parse().ok().filter(|_| !digits.is_empty())?;
    Some(Spanned { value, span: node.span() })
}

fn limit_reader(variable: Node, own_container: &str) -> Option<LimitReader> {
    let reference = variable.at("valueFrom.resourceFieldRef")?;
    let field = reference.get("resource")?;
    Some(LimitReader {
        resource: Resource::new(field.text()?.strip_prefix("limits.")?),
        variable: Spanned { value: variable.text_at("name")?.into(), span: field.span() },
        container: reference
            .text_at("containerName")
            .filter(|name| !name.is_empty())
            .unwrap_or(own_container)
            .into(),
    })
}

/// The page sizes of the huge page volumes that a container mounts.
pub(super) fn huge_page_mounts(container: Node, spec: Node) -> Vec<Option<Quantity>> {
    let mounted = spec.items_at("volumes").filter_map(|volume| {
        let size = volume.text_at("emptyDir.medium")?.strip_prefix("HugePages")?;
        let is_mounted =
            container.items_at("volumeMounts").any(|mount| mount.text_at("name") == volume.text_at("name"));
        is_mounted.then(|| size.strip_prefix('-').and_then(|size| size.parse().ok()))
    });
    mounted.collect()
}
