//! From a place in the text back to its object and field, which stay the same when lines move.

use plimsoll_core::Span;
use plimsoll_yaml::Node;

use super::Object;

fn holds(node: Node, span: Span) -> bool {
    let own = node.span();
    !node.is_alias() && own.start <= span.start && span.end <= own.end
}

impl Object<'_> {
    /// The field at `span`, as in `spec.containers[name=app].resources`. `None` if that is outside the object.
    pub fn field_at(&self, span: Span) -> Option<String> {
        let (mut path, mut node) = (String::new(), Some(self.node).filter(|node| holds(*node, span))?);
        loop {
            let is_there = |entry: &plimsoll_yaml::Entry| holds(entry.key, span) || holds(entry.value, span);
            if let Some(entry) = node.written_entries().find(is_there) {
                path.extend([if path.is_empty() { "" } else { "." }, &entry.name()]);
                node = entry.value;
            } else if let Some((index, item)) = node.items().enumerate().find(|(_, item)| holds(*item, span))
            {
                path += &item.text_at("name").map_or(format!("[{index}]"), |name| format!("[name={name}]"));
                node = item;
            } else {
                return Some(path);
            }
        }
    }
}
