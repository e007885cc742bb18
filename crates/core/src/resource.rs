//! Resource names, and the two sides of a size.

use std::fmt;
use std::str::FromStr;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use crate::{Quantity, text};

const HUGE_PAGES: &str = "hugepages-";
const STANDARD: [&str; 3] = ["cpu", "memory", "ephemeral-storage"];

/// A resource's name, as written. It may be one that Kubernetes refuses: see [`Resource::fault`].
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(transparent)]
pub struct Resource(#[schemars(with = "String")] CompactString);

impl Resource {
    pub const CPU: Self = Self(CompactString::const_new("cpu"));
    pub const MEMORY: Self = Self(CompactString::const_new("memory"));
    /// What a node counts its pods in.
    pub const PODS: Self = Self(CompactString::const_new("pods"));
    /// The two resources that decide QoS.
    pub const COMPUTE: [Self; 2] = [Self::CPU, Self::MEMORY];

    pub fn new(name: &str) -> Self {
        Self(name.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_cpu(&self) -> bool {
        self.0 == "cpu"
    }

    pub fn is_compute(&self) -> bool {
        self.is_cpu() || self.0 == "memory"
    }

    pub fn is_huge_pages(&self) -> bool {
        self.0.starts_with(HUGE_PAGES)
    }

    /// Whether it is counted in bytes.
    pub fn is_bytes(&self) -> bool {
        matches!(self.as_str(), "memory" | "ephemeral-storage") || self.is_huge_pages()
    }

    /// A device or other resource from outside Kubernetes, such as `nvidia.com/gpu`.
    pub fn is_extended(&self) -> bool {
        self.0.contains('/') && !self.0.contains("kubernetes.io/")
    }

    /// Whether its request must equal its limit.
    pub fn is_exclusive(&self) -> bool {
        self.is_huge_pages() || self.is_extended()
    }

    pub fn is_allowed_at_pod_level(&self) -> bool {
        self.is_compute() || self.is_huge_pages()
    }

    pub fn page_size(&self) -> Option<Quantity> {
        let size: Quantity = self.0.strip_prefix(HUGE_PAGES)?.parse().ok()?;
        (size.is_positive() && size.is_whole()).then_some(size)
    }

    /// Why a container cannot have a resource of this name, with help.
    pub fn fault(&self) -> Option<String> {
        let name = self.as_str();
        if STANDARD.contains(&name) || (self.page_size().is_some() && is_name_part(name)) {
            return None;
        }
        let Some((domain, rest)) = name.split_once('/') else {
            let meant = match name.to_lowercase().as_str() {
                "mem" | "ram" => Some("memory"),
                "storage" | "disk" => Some("ephemeral-storage"),
                "gpu" | "gpus" => Some("nvidia.com/gpu"),
                _ => text::closest(name, STANDARD.into_iter().chain(["hugepages-2Mi", "hugepages-1Gi"])),
            };
            return Some(meant.map_or_else(
                || {
                    "use cpu, memory, ephemeral-storage, hugepages-SIZE or a name like example.com/device"
                        .into()
                },
                |meant| format!("did you mean `{meant}`?"),
            ));
        };
        // A quota names an extended resource `requests.NAME`, which must be a valid name as well.
        let longest = if self.is_extended() { 253 - "requests.".len() } else { 253 };
        if self.is_extended() && name.starts_with("requests.") {
            Some("`requests.` is a prefix for quotas only; remove it".into())
        } else if domain.len() > longest || !is_domain(domain) || !is_name_part(rest) {
            Some(
                "an extended resource is a lower-case domain, one slash and a name, like example.com/device"
                    .into(),
            )
        } else {
            None
        }
    }

    /// What a share of it is rounded up to.
    pub fn step(&self) -> Quantity {
        match self.page_size() {
            Some(page) => page,
            None if self.is_bytes() => Quantity::MEBI,
            None if self.is_extended() => Quantity::ONE,
            None => Quantity::MILLI,
        }
    }

    /// A short spelling of `quantity` for tables and messages.
    pub fn brief(&self, quantity: Quantity) -> String {
        if self.is_bytes() { quantity.brief_bytes() } else { quantity.spelling() }
    }
}

fn is_name_part(part: &str) -> bool {
    part.len() <= 63 && is_word(part, |c| c.is_ascii_alphanumeric(), "-_.")
}

fn is_domain(domain: &str) -> bool {
    domain.split('.').all(|label| is_word(label, |c| c.is_ascii_lowercase() || c.is_ascii_digit(), "-"))
}

fn is_word(word: &str, is_edge: fn(char) -> bool, inner: &str) -> bool {
    word.starts_with(is_edge)
        && word.ends_with(is_edge)
        && word.chars().all(|c| is_edge(c) || inner.contains(c))
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    Request,
    Limit,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Request, Self::Limit];

    /// The key under `resources`.
    pub fn key(self) -> &'static str {
        match self {
            Self::Request => "requests",
            Self::Limit => "limits",
        }
    }

    pub fn other(self) -> Self {
        match self {
            Self::Request => Self::Limit,
            Self::Limit => Self::Request,
        }
    }

    pub fn of(self, resource: &Resource) -> Field {
        Field { side: self, resource: resource.clone() }
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.key().trim_end_matches('s'))
    }
}

/// One number of a container, such as `limits.cpu`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Field {
    pub side: Side,
    pub resource: Resource,
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.side.key(), self.resource)
    }
}

impl FromStr for Field {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (key, name) =
            text.split_once('.').ok_or("a field is requests.NAME or limits.NAME, such as limits.cpu")?;
        let side = Side::BOTH.into_iter().find(|side| side.key() == key);
        let side = side.ok_or_else(|| {
            format!("unknown key `{key}`: {}", text::suggestion(key, &["requests", "limits"]))
        })?;
        Ok(side.of(&Resource::new(name)))
    }
}

impl Serialize for Field {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
