//! One container of a pod.

use plimsoll_core::{Code, Container, Finding, Role, Span, text};
use plimsoll_yaml::{Node, Scalar};

use super::hints;
use super::sizes::{Dialect, SizeReader};

/// `spec` is the pod's.
pub(crate) fn read(node: Node, role: Role, spec: Node, reader: &mut SizeReader) -> Container {
    let name = node.get("name");
    let first_key = || node.written_entries().next().map_or(node, |entry| entry.key);
    let is_sidecar = role == Role::Init && node.text_at("restartPolicy") == Some("Always");
    let mut container = Container {
        name: name.and_then(Node::text).unwrap_or_default().into(),
        image: node.text_at("image").unwrap_or_default().into(),
        role: if is_sidecar { Role::Sidecar } else { role },
        span: name.unwrap_or_else(first_key).span(),
        sizes: node.entry("resources").map(|entry| reader.block(entry)).unwrap_or_default(),
        ..Container::default()
    };
    hints::read(node, &mut container);
    container.huge_page_mounts = hints::huge_page_mounts(node, spec);
    reader.findings.extend(stray_keys(node));
    if reader.dialect == Dialect::Server {
        reader.findings.extend(name.and_then(name_fault));
        reader.findings.extend(claim_faults(node, spec).chain(resize_faults(node, spec)));
    }
    container
}

/// A misspelt `resources`, or its contents one level too high.
fn stray_keys(container: Node) -> impl Iterator<Item = Finding> {
    container.written_entries().filter(|entry| entry.value.is_map()).filter_map(|entry| {
        let key = entry.key.text()?;
        let finding =
            || Finding::new(Code::UnknownField, entry.key.span(), format!("a container has no key `{key}`"));
        let is_near = || key.starts_with(['r', 'R']) && text::closest(key, ["resources"]).is_some();
        match key {
            "resources" => None,
            "requests" | "limits" => Some(finding().help("indent it under `resources:`")),
            _ => is_near().then(|| finding().help("did you mean `resources`?").replace_with("resources")),
        }
    })
}

fn invalid(span: Span, message: impl Into<String>, help: &str) -> Finding {
    Finding::new(Code::InvalidValue, span, message).help(help)
}

fn name_fault(name: Node) -> Option<Finding> {
    let written = name.text().filter(|_| !matches!(name.scalar(), Some(Scalar::Text(_))))?;
    let message = format!("kubectl reads the container name `{written}` as {}", name.type_name());
    Some(invalid(name.span(), message, "put it in quotes").replace_with(format!("\"{written}\"")))
}

fn claim_faults<'d>(container: Node<'d>, spec: Node<'d>) -> impl Iterator<Item = Finding> {
    container.items_at("resources.claims").filter_map(move |claim| {
        let name = claim.get("name")?;
        let is_declared =
            spec.items_at("resourceClaims").any(|declared| declared.text_at("name") == name.text());
        let message = format!("the pod has no resource claim `{}`", name.text()?);
        (!is_declared).then(|| invalid(name.span(), message, "list it in the pod's `resourceClaims`"))
    })
}

fn resize_faults<'d>(container: Node<'d>, spec: Node<'d>) -> impl Iterator<Item = Finding> {
    container.items_at("resizePolicy").filter_map(move |policy| {
        let outside = |key, allowed: &[&str]| {
            let value = policy.get(key)?;
            let written =
                value.text().filter(|text| !allowed.contains(text) && !text::is_placeholder(text))?;
            Some(invalid(
                value.span(),
                format!("`{written}` is not a {key} that this pod can resize with"),
                &text::suggestion(written, allowed),
            ))
        };
        let can_restart = spec.text_at("restartPolicy") != Some("Never");
        let restarts: &[&str] =
            if can_restart { &["NotRequired", "RestartContainer"] } else { &["NotRequired"] };
        outside("resourceName", &["cpu", "memory"]).or_else(|| outside("restartPolicy", restarts))
    })
}
