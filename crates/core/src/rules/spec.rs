//! The `spec` of a rule, as users write it. The doc comments become the schema's descriptions.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::{Error, MapAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer};

use super::{ProfileRef, RuleValue};
use crate::selector::{Pattern, Selector};
use crate::{Quantity, Resource, Role, Side, Spanned, text};

/// Sizes the containers of the pods that it matches.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct RuleSpec {
    /// Among rules of one kind the higher priority wins, then the later name, then the later entry.
    pub priority: i32,
    /// `Enforce` (the default) applies the rule. With `Audit`, `plan` and the rule's status report it and nothing applies it.
    /// With `Require`, `check` fails wherever it would change something, `render` makes the change, and the operator only warns.
    pub mode: Mode,
    /// Which pods. Every key is optional, and all that are given must hold.
    pub r#match: Spanned<Match>,
    /// Pods to leave out. Each entry has the shape of `match`, and any entry excludes.
    pub exclude: Vec<Spanned<Match>>,
    /// A size for the whole pod. It ranks just below `set`.
    pub profile: Option<ProfileRef>,
    /// What to do to which containers.
    pub containers: Vec<ContainerRule>,
    /// With `Remove`, a limit of 0 in a matched workload means no limit. The default is `Keep`.
    pub zero_limits: Option<Spanned<ZeroLimits>>,
    /// `Leave` (the default), or `Resize` for the operator to resize running pods in place where Kubernetes can.
    pub existing_pods: Option<ExistingPods>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, serde::Serialize, JsonSchema)]
pub enum Mode {
    #[default]
    Enforce,
    Audit,
    Require,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
pub enum ZeroLimits {
    Keep,
    Remove,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
pub enum ExistingPods {
    Leave,
    Resize,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Match {
    /// Namespace names, with `*` wildcards. ClusterSizeRule only.
    pub namespaces: Option<Spanned<Vec<Pattern>>>,
    /// A selector for the namespace's labels. ClusterSizeRule only.
    pub namespace_selector: Option<Spanned<Selector>>,
    /// A selector for the pod's labels.
    pub selector: Option<Spanned<Selector>>,
    /// The pod itself, or any controller above it. One entry must hold.
    pub workloads: Option<Spanned<Vec<Spanned<WorkloadMatch>>>>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct WorkloadMatch {
    /// Such as `apps`. The core group is `""`.
    pub api_group: Option<Pattern>,
    /// Such as `Deployment`.
    pub kind: Option<Pattern>,
    /// With `*` wildcards.
    pub name: Option<Pattern>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ContainerRule {
    /// Container names, with `*` wildcards.
    pub names: Option<Spanned<Vec<Pattern>>>,
    /// Images as the pod writes them, with `*` wildcards.
    pub images: Option<Spanned<Vec<Pattern>>>,
    /// Any of `app`, `init` and `sidecar`. A sidecar is an init container with `restartPolicy: Always`.
    pub types: Option<Spanned<Vec<Role>>>,
    /// Values that replace what is there. `none` removes a value, and so does a limit of 0.
    pub set: RuleValues,
    /// Values for where there are none.
    pub default: RuleValues,
    /// Lower bounds on values that exist. A request's bound also lifts the limit.
    pub min: RuleValues,
    /// Upper bounds on values that exist. A limit's bound also caps the request.
    pub max: RuleValues,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RuleValues {
    /// Quantities by resource name.
    pub requests: BTreeMap<Resource, Spanned<Setting>>,
    /// Quantities, or multiples of the request, by resource name.
    pub limits: BTreeMap<Resource, Spanned<RuleValue>>,
}

impl RuleValues {
    /// Every value, with a limit of 0 read as `none`.
    pub fn iter(&self) -> impl Iterator<Item = (Side, &Resource, Spanned<RuleValue>)> {
        let requests = self.requests.iter().map(|(resource, setting)| {
            (Side::Request, resource, Spanned { value: RuleValue::Fixed(setting.value), span: setting.span })
        });
        requests.chain(self.limits.iter().map(|(resource, limit)| {
            let value = match limit.value {
                RuleValue::Fixed(setting) => RuleValue::Fixed(setting.on(Side::Limit)),
                ratio @ RuleValue::Ratio(_) => ratio,
            };
            (Side::Limit, resource, Spanned { value, span: limit.span })
        }))
    }

    /// All but the ratios.
    pub(crate) fn fixed(&self) -> Settings {
        let mut settings = Settings::default();
        for (side, resource, Spanned { value, span }) in self.iter() {
            if let RuleValue::Fixed(value) = value {
                settings.side_mut(side).insert(resource.clone(), Spanned { value, span });
            }
        }
        settings
    }
}

impl From<Settings> for RuleValues {
    fn from(Settings { requests, limits }: Settings) -> Self {
        let limits = limits.into_iter().map(|(resource, Spanned { value, span })| {
            (resource, Spanned { value: RuleValue::Fixed(value), span })
        });
        Self { requests, limits: limits.collect() }
    }
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Quantities by resource name.
    pub requests: BTreeMap<Resource, Spanned<Setting>>,
    /// Quantities by resource name.
    pub limits: BTreeMap<Resource, Spanned<Setting>>,
}

impl Settings {
    /// Every value, with a limit of 0 read as `none`.
    pub fn iter(&self) -> impl Iterator<Item = (Side, &Resource, Spanned<Setting>)> {
        let sides = [(Side::Request, &self.requests), (Side::Limit, &self.limits)].into_iter();
        sides.flat_map(|(side, list)| {
            list.iter().map(move |(resource, setting)| {
                (side, resource, Spanned { value: setting.on(side), span: setting.span })
            })
        })
    }

    pub(crate) fn side_mut(&mut self, side: Side) -> &mut BTreeMap<Resource, Spanned<Setting>> {
        if side == Side::Request { &mut self.requests } else { &mut self.limits }
    }
}

/// A quantity, or `none`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    None,
    Size(Quantity),
}

impl Setting {
    /// What it means on this side: a limit of 0 is `none`.
    pub fn on(self, side: Side) -> Self {
        if side == Side::Limit && self == Self::Size(Quantity::ZERO) { Self::None } else { self }
    }

    pub fn size(self) -> Option<Quantity> {
        match self {
            Self::None => None,
            Self::Size(quantity) => Some(quantity),
        }
    }
}

impl std::str::FromStr for Setting {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let shown = text::shortened(written);
        match written.parse::<Quantity>() {
            _ if written == "none" => Ok(Self::None),
            Ok(_) if crate::quantity::has_no_digits(written) => Err(format!("`{shown}` has no number")),
            // The server keeps thousandths, so a finer value would never compare equal to the stored one.
            Ok(quantity) => Ok(Self::Size(quantity.rounded_up_to(Quantity::MILLI))),
            Err(error) => {
                let mut guesses = Quantity::guesses(written, false);
                if guesses.is_empty() {
                    guesses = Quantity::guesses(written, true);
                }
                let help = if guesses.is_empty() {
                    format!("{error}; write `none` to remove a value")
                } else {
                    format!(
                        "did you mean {}?",
                        text::list(guesses.iter().map(|guess| format!("`{guess}`")), "or")
                    )
                };
                Err(format!("`{shown}` is not a quantity: {help}"))
            }
        }
    }
}

impl<'de> Deserialize<'de> for Setting {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(SettingVisitor)
    }
}

struct SettingVisitor;

impl<'de> Visitor<'de> for SettingVisitor {
    type Value = Setting;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a quantity or `none`")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Setting, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<Setting, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<Setting, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<Setting, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Setting, A::Error> {
        Err(match map.next_key::<String>()?.as_deref() {
            Some("ratio") => {
                A::Error::custom("only a limit in a rule can be a `ratio`: write a quantity here")
            }
            _ => A::Error::invalid_type(Unexpected::Map, &self),
        })
    }

    fn visit_unit<E: Error>(self) -> Result<Setting, E> {
        Err(E::custom("Kubernetes drops a null before Plimsoll sees it: write `none` to remove a value"))
    }
}

impl JsonSchema for Setting {
    fn schema_name() -> Cow<'static, str> {
        "Setting".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        schemars::json_schema!({"type": ["string", "number"], "description": "A quantity, or `none`."})
    }
}
