//! Reads an SGInstanceProfile, and holds it to the patterns of its CRD.

use plimsoll_core::quantity::Notation;
use plimsoll_core::stackgres::{Entries, Half, InstanceProfile, MAIN};
use plimsoll_core::{Code, Finding, Quantity, Resource, ResourceList, text};
use plimsoll_yaml::{Entry, Node, Scalar};

use crate::read::Object;
use crate::read::sizes::{Dialect, SizeReader};

const PAGE_KEYS: [&str; 2] = ["hugepages-2Mi", "hugepages-1Gi"];

pub(crate) fn read_profile(object: &Object, findings: &mut Vec<Finding>) -> InstanceProfile {
    let mut reader = ProfileReader { findings };
    let spec = object.node.get("spec");
    let limits = spec.map(|spec| reader.half(spec, &["hugePages"], &["requests"])).unwrap_or_default();
    let requests = spec.and_then(|spec| spec.get("requests")).map(|requests| reader.half(requests, &[], &[]));
    if let Some(entry) = spec.and_then(|spec| spec.get("containers")?.entry(MAIN)) {
        let finding = Finding::new(
            Code::InvalidInstanceProfile,
            entry.key.span(),
            "`patroni` cannot be sized under `containers`",
        );
        findings.push(finding.help("the profile's own `cpu` and `memory` are patroni's"));
    }
    let profile = InstanceProfile::new(object.id.clone(), object.span, limits, requests);
    findings.extend(profile.faults());
    profile
}

struct ProfileReader<'f> {
    findings: &'f mut Vec<Finding>,
}

impl ProfileReader<'_> {
    /// Besides cpu and memory, every level may have `sizes`, and the top one `more`.
    fn half(&mut self, node: Node, sizes: &[&str], more: &[&str]) -> Half {
        let mut entries = |key| -> Entries {
            let entries = node.entries_at(key).into_iter().filter(|entry| !entry.value.is_null());
            entries.map(|entry| (entry.name().into_owned(), self.list(entry.value, sizes))).collect()
        };
        let [containers, init_containers] = ["containers", "initContainers"].map(&mut entries);
        Half {
            own: self.list(node, &[sizes, more, &["containers", "initContainers"]].concat()),
            containers,
            init_containers,
        }
    }

    fn list(&mut self, node: Node, other_keys: &[&str]) -> ResourceList {
        let mut list = self.values(node, &["cpu", "memory"], other_keys);
        if let Some(pages) = node
            .entry("hugePages")
            .filter(|pages| !pages.value.is_null() && other_keys.contains(&"hugePages"))
        {
            let sizes = self.values(pages.value, &PAGE_KEYS, &[]);
            if pages.value.entries().iter().all(|entry| entry.value.is_null()) {
                let finding = Finding::new(
                    Code::InvalidInstanceProfile,
                    pages.key.span(),
                    "`hugePages` has neither size",
                );
                self.findings.push(finding.help("add hugepages-2Mi or hugepages-1Gi, or remove the key"));
            }
            list.extend(sizes);
        }
        list
    }

    /// The server prunes a null, which is how a user drops a value.
    fn values(&mut self, node: Node, keys: &[&str], other_keys: &[&str]) -> ResourceList {
        let mut list = ResourceList::new();
        for entry in node.entries().into_iter().filter(|entry| !entry.value.is_null()) {
            let key = entry.name();
            if keys.contains(&&*key) {
                let resource = Resource::new(&key);
                if let Some(value) =
                    (SizeReader { dialect: Dialect::Operator, findings: self.findings }).value(entry)
                {
                    self.findings
                        .extend(value.known().and_then(|size| pattern_fault(entry, &resource, size)));
                    list.insert(resource, value);
                }
            } else if !other_keys.contains(&&*key) {
                let finding = Finding::new(
                    Code::UnknownField,
                    entry.key.span(),
                    format!("an SGInstanceProfile has no key `{key}` here"),
                );
                self.findings.push(finding.help(text::suggestion(&key, &[keys, other_keys].concat())));
            }
        }
        list
    }
}

fn pattern_fault(entry: Entry, resource: &Resource, size: Quantity) -> Option<Finding> {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let fits = |text: &str| {
        if resource.is_cpu() {
            is_digits(text.strip_suffix('m').unwrap_or(text)) && !text.starts_with('0')
        } else {
            text.strip_suffix("Mi")
                .or(text.strip_suffix("Gi"))
                .is_some_and(|number| number.splitn(2, '.').all(is_digits))
        }
    };
    if matches!(entry.value.scalar(), Some(Scalar::Text(text)) if fits(text)) {
        return None;
    }
    let (rule, notation) = if resource.is_cpu() {
        ("a string of whole cores or millicores, above 0", Notation::Decimal)
    } else {
        ("a string in Mi or Gi, with a digit before any point", Notation::Binary)
    };
    let message = format!("StackGres refuses `{}`: {resource} must be {rule}", entry.value.text()?);
    let finding = Finding::new(Code::InvalidInstanceProfile, entry.span(), message);
    let step = if resource.is_cpu() { Quantity::MILLI } else { Quantity::MEBI };
    let meant = size.rounded_up_to(step).in_notation(notation).to_string();
    Some(if fits(&meant) {
        let meant = plimsoll_yaml::edit::scalar(&meant);
        finding.help(format!("write {meant}")).replace_with(meant)
    } else {
        finding.help("to have no value, leave the key out")
    })
}
