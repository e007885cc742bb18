//! What a rule can say of one size.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator};

use serde::{Deserialize, Deserializer};

use super::SettingOr;
use crate::{Quantity, Side, text};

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
        deserializer.deserialize_any(SettingOr::<(), _> {
            expecting: "a quantity or `none`",
            fixed: |setting| setting,
            of_map: None,
            hint: |_| None,
        })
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
