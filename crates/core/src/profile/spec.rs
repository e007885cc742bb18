//! The `spec` of a SizeProfile, as users write it. The doc comments become the schema's descriptions.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::{Error, Visitor};
use serde::{Deserialize, Deserializer};

use crate::rules::{Setting, SettingOr};
use crate::{Quantity, Resource, Side, Spanned};

/// A named size for a whole pod. The main container gets what the others leave.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct ProfileSpec {
    /// The main container. By default the one in kubectl's default-container annotation, else the first.
    pub main: Option<Spanned<String>>,
    /// What the whole pod requests.
    pub requests: BTreeMap<Resource, Spanned<Setting>>,
    /// With `Main`, the requests are the main container's, and nothing is subtracted. The default is `Pod`.
    pub requests_for: RequestsFor,
    /// The main container's limits.
    pub limits: BTreeMap<Resource, Spanned<Setting>>,
    /// The other running containers, native sidecars included, by name or wildcard. Any that are not named keep their sizes.
    pub containers: BTreeMap<String, Spanned<Allotment>>,
    /// Init containers, by name or wildcard.
    pub init_containers: BTreeMap<String, Spanned<Allotment>>,
    /// In place of cpu and memory limits: each container's limits equal its requests.
    pub qos: Option<Spanned<ProfileQos>>,
}

impl ProfileSpec {
    pub fn side(&self, side: Side) -> &BTreeMap<Resource, Spanned<Setting>> {
        if side == Side::Request { &self.requests } else { &self.limits }
    }

    /// What a share on this side is a share of.
    pub fn whole(&self, side: Side, resource: &Resource) -> Option<Quantity> {
        self.side(side).get(resource)?.on(side).size()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
pub enum RequestsFor {
    #[default]
    Pod,
    Main,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
pub enum ProfileQos {
    Guaranteed,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Allotment {
    /// Quantities or shares of the profile's requests, by resource name.
    pub requests: BTreeMap<Resource, Spanned<Portion>>,
    /// Quantities or shares of the profile's limits, by resource name.
    pub limits: BTreeMap<Resource, Spanned<Portion>>,
}

impl Allotment {
    pub fn iter(&self) -> impl Iterator<Item = (Side, &Resource, &Spanned<Portion>)> {
        let sides = [(Side::Request, &self.requests), (Side::Limit, &self.limits)];
        sides
            .into_iter()
            .flat_map(|(side, list)| list.iter().map(move |(resource, portion)| (side, resource, portion)))
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Portion {
    Fixed(Setting),
    Share(Share),
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Share {
    /// A percentage up to 100%, such as `6.25%`. The result is rounded up to a millicore or a Mi.
    #[schemars(with = "String")]
    pub share: Percent,
    pub min: Option<Setting>,
    pub max: Option<Setting>,
}

impl Share {
    pub fn of(&self, resource: &Resource, whole: Quantity) -> Quantity {
        let share = whole.scaled(self.share.0, Percent::WHOLE).rounded_up_to(resource.step());
        let [min, max] = [self.min, self.max].map(|bound| bound.and_then(Setting::size));
        let at_least = min.map_or(share, |min| share.max(min));
        max.map_or(at_least, |max| at_least.min(max))
    }
}

/// In millionths of a percent.
#[derive(Clone, Copy, Debug)]
pub struct Percent(u64);

impl Percent {
    const ONE: u64 = 1_000_000;
    const WHOLE: u64 = 100 * Self::ONE;
}

impl fmt::Display for Percent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = format!("{}.{:06}", self.0 / Self::ONE, self.0 % Self::ONE);
        write!(f, "{}%", number.trim_end_matches('0').trim_end_matches('.'))
    }
}

impl<'de> Deserialize<'de> for Percent {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(PercentVisitor)
    }
}

struct PercentVisitor;

impl Visitor<'_> for PercentVisitor {
    type Value = Percent;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a percentage such as `6.25%`")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Percent, E> {
        let number = text.strip_suffix('%').map(str::trim_end).filter(|number| !["", "."].contains(number));
        let parts = number
            .map(|number| number.split_once('.').unwrap_or((number, "")))
            .filter(|(_, fraction)| fraction.len() <= 6);
        match parts.and_then(|(whole, fraction)| format!("{whole}{fraction:0<6}").parse().ok()) {
            Some(parts) if parts <= Percent::WHOLE => Ok(Percent(parts)),
            Some(_) => Err(E::custom(format!("a share of {text} is more than the whole: use at most 100%"))),
            None => Err(E::custom("a share is a percentage with up to six decimals, such as `6.25%`")),
        }
    }
}

impl<'de> Deserialize<'de> for Portion {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(SettingOr {
            expecting: "a quantity, `none` or {share: N%}",
            fixed: Self::Fixed,
            of_map: Some(|share| Ok(Self::Share(share))),
            hint: |text| text.ends_with('%').then(|| format!("write a share as {{share: {text}}}")),
        })
    }
}

impl JsonSchema for Portion {
    fn schema_name() -> Cow<'static, str> {
        "Portion".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        schemars::json_schema!({
            "description": "A quantity, `none`, or {share, min, max}.",
            "anyOf": [Setting::json_schema(generator), Share::json_schema(generator)],
        })
    }
}
