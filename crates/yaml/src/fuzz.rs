//! What must hold for the tree of any text.

use serde_json::Value;

use super::parse::parse_in_full;
use super::{Node, parse, quick, split};

pub fn trees(text: &str) {
    let chunks = split(text, 0);
    let joined: String = chunks.iter().map(|chunk| chunk.text).collect();
    assert_eq!(joined.replace('\u{feff}', ""), text.replace('\u{feff}', ""));
    for chunk in chunks {
        if let Some(quick) = quick::parse(chunk) {
            let full = parse_in_full(chunk).map_err(|error| error.message);
            let slots = full.map(|documents| documents.into_iter().map(|document| document.slots).collect());
            assert_eq!(slots, Ok(vec![quick.slots]), "the two readers differ");
        }
        match parse(chunk) {
            Err(error) => assert!(text.get(error.span.range()).is_some(), "{error:?}"),
            Ok(documents) => {
                for document in &documents {
                    assert!(document.nodes().all(|node| text.get(node.span().range()).is_some()));
                    if let Some(json) = serde_json::from_str(chunk.text).ok().filter(|_| chunk.is_json) {
                        assert!(is_read_as(document.root(), &json), "JSON is misread");
                    }
                }
            }
        }
    }
}

fn is_read_as(node: Node, json: &Value) -> bool {
    match json {
        Value::Object(map) => {
            let is_there =
                |(key, value): (&String, _)| node.entry(key).is_some_and(|e| is_read_as(e.value, value));
            node.is_map() && node.entries().len() == map.len() && map.iter().all(is_there)
        }
        Value::Array(items) => {
            node.is_list()
                && node.items().count() == items.len()
                && node.items().zip(items).all(|(node, item)| is_read_as(node, item))
        }
        Value::Number(_) => node.to_json().is_number(),
        _ => node.to_json() == *json,
    }
}
