//! A limit that is a multiple of its own request.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer};

use super::{Setting, SettingOr};
use crate::{Quantity, Resource};

/// In millionths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ratio(u64);

impl Ratio {
    const ONE: u64 = 1_000_000;
    const MOST: f64 = 1000.0;

    pub fn new(factor: f64) -> Result<Self, String> {
        if factor < 1.0 {
            return Err(format!("a ratio of {factor} would put the limit below its request: use 1 or more"));
        }
        let millionths = format!("{factor:.6}").replace('.', "").parse().ok();
        millionths
            .filter(|_| factor <= Self::MOST)
            .map(Self)
            .ok_or_else(|| format!("a ratio may be {} at most; write `none` for no limit", Self::MOST))
    }

    pub fn millionths(self) -> u64 {
        self.0
    }

    /// The product, not rounded.
    pub fn times(self, request: Quantity) -> Quantity {
        request.scaled(self.0, Self::ONE)
    }

    /// The limit for a request. A ratio of 1 is not rounded, as a pod is Guaranteed only if the two are equal.
    pub fn limit(self, resource: &Resource, request: Quantity) -> Quantity {
        if self.0 == Self::ONE {
            return request;
        }
        let step = resource.step();
        let limit = self.times(request).rounded_up_to(step).in_notation(step.notation());
        limit.min(Quantity::SERVER_MAX).max(request)
    }
}

impl fmt::Display for Ratio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = format!("{}.{:06}", self.0 / Self::ONE, self.0 % Self::ONE);
        f.write_str(number.trim_end_matches('0').trim_end_matches('.'))
    }
}

/// What a rule says of one number. Only a limit can be a ratio.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RuleValue {
    Fixed(Setting),
    Ratio(Ratio),
}

impl RuleValue {
    pub const NONE: Self = Self::Fixed(Setting::None);

    /// `None` for `none` and for a ratio.
    pub fn size(self) -> Option<Quantity> {
        match self {
            Self::Fixed(setting) => setting.size(),
            Self::Ratio(_) => None,
        }
    }

    pub fn ratio(self) -> Option<Ratio> {
        match self {
            Self::Fixed(_) => None,
            Self::Ratio(ratio) => Some(ratio),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Multiple {
    /// The limit is this many times the container's request, rounded up to a millicore or a Mi.
    #[schemars(range(min = 1, max = 1000))]
    ratio: f64,
}

impl<'de> Deserialize<'de> for RuleValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(SettingOr {
            expecting: "a quantity, `none` or {ratio: N}",
            fixed: Self::Fixed,
            of_map: Some(|Multiple { ratio }| Ratio::new(ratio).map(Self::Ratio)),
            hint: |_| None,
        })
    }
}

impl JsonSchema for RuleValue {
    fn schema_name() -> Cow<'static, str> {
        "RuleValue".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        schemars::json_schema!({
            "description": "A quantity, `none`, or {ratio: N} for N times the request.",
            "anyOf": [Setting::json_schema(generator), Multiple::json_schema(generator)],
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_is_rounded_up_unless_it_is_to_equal_the_request() {
        for (factor, resource, request, limit) in [
            (1.5, "cpu", "333m", "500m"),
            (1.1, "cpu", "100m", "110m"),
            (1.5, "memory", "101Mi", "152Mi"),
            (1.5, "memory", "100M", "144Mi"),
            (2.0, "ephemeral-storage", "512Mi", "1Gi"),
            (1.0, "memory", "100M", "100M"),
            (1000.0, "memory", "1Ei", "9223372036854775807"),
        ] {
            let got = Ratio::new(factor).unwrap().limit(&Resource::new(resource), request.parse().unwrap());
            assert_eq!(got.to_string(), limit);
        }
    }

    #[test]
    fn a_ratio_is_from_1_to_1000() {
        for factor in [0.99, -2.0, 1000.5, f64::NAN, f64::INFINITY] {
            assert!(Ratio::new(factor).is_err(), "{factor}");
        }
        assert_eq!(Ratio::new(10.0).unwrap().to_string(), "10");
    }
}
