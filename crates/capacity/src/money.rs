//! What things cost.

use std::fmt;
use std::ops::Add;

use plimsoll_core::text;
use serde::{Serialize, Serializer};

use crate::catalogue::{self, ListPrice};
use crate::cloud::Cloud;

const HOURS_IN_A_MONTH: f64 = 730.0;

/// USD a month, in whole cents.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Money(i64);

impl Money {
    #[expect(clippy::cast_possible_truncation)]
    pub fn monthly(hourly: f64) -> Self {
        Self((hourly * HOURS_IN_A_MONTH * 100.0).round() as i64)
    }

    #[expect(clippy::cast_precision_loss)]
    pub fn dollars(self) -> f64 {
        self.0 as f64 / 100.0
    }

    pub fn less(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }

    pub fn abs_diff(self, other: Self) -> Self {
        self.max(other).less(self.min(other))
    }
}

impl Add for Money {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl std::iter::Sum for Money {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::default(), Add::add)
    }
}

/// `$1,489.20`
impl fmt::Display for Money {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cents = self.0.unsigned_abs();
        let mut dollars = (cents / 100).to_string();
        for at in (1..dollars.len()).rev().skip(2).step_by(3) {
            dollars.insert(at, ',');
        }
        write!(f, "{}${dollars}.{:02}", if self.0 < 0 { "-" } else { "" }, cents % 100)
    }
}

impl Serialize for Money {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.dollars())
    }
}

/// What a pool's source says about its price.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Billing {
    /// In place of the list price.
    pub hourly: Option<f64>,
    /// From 0 to 1.
    pub discount: Option<f64>,
    pub is_spot: bool,
}

/// Of one node or one pod, after any discount.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Price {
    Listed(ListPrice),
    Stated(f64),
    /// The catalogue lacks it.
    #[default]
    Unlisted,
    NoRegion,
    /// It has devices that its type's price does not cover.
    WithDevices,
}

impl Billing {
    /// What this leaves out comes from `other`.
    pub fn or(self, other: Self) -> Self {
        Self {
            hourly: self.hourly.or(other.hourly),
            discount: self.discount.or(other.discount),
            is_spot: self.is_spot || other.is_spot,
        }
    }

    pub fn applied(self, list: Price) -> Price {
        let part = 1.0 - self.discount.unwrap_or(0.0);
        match (self.hourly, list) {
            (Some(hourly), _) => Price::Stated(hourly * part),
            (None, Price::Listed(list)) => Price::Listed(ListPrice { hourly: list.hourly * part, ..list }),
            (None, other) => other,
        }
    }
}

impl Price {
    pub fn hourly(self) -> Option<f64> {
        match self {
            Self::Listed(ListPrice { hourly, .. }) | Self::Stated(hourly) => Some(hourly),
            _ => None,
        }
    }

    /// Why it is not known.
    pub fn gap(self, machine: &str, cloud: Option<Cloud>, region: Option<&str>) -> Option<String> {
        let priced: Vec<&str> = cloud.into_iter().flat_map(catalogue::regions).collect();
        Some(match (self, region) {
            (Self::Listed(_) | Self::Stated(_), _) => return None,
            (Self::NoRegion, _) => "its region is not known".into(),
            (Self::WithDevices, _) => "its attached devices have no list price here".into(),
            _ if machine.is_empty() || priced.is_empty() => "it has no list price".into(),
            (_, Some(region)) if !priced.contains(&region) => {
                format!("the catalogue has prices only for {}", text::list(priced, "and"))
            }
            _ => format!("{machine} has no list price there"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn money_is_printed_in_groups_of_three() {
        let printed = [5, 99_999, 148_920, 123_456_789, -250].map(|cents| Money(cents).to_string());
        assert_eq!(printed, ["$0.05", "$999.99", "$1,489.20", "$1,234,567.89", "-$2.50"]);
    }
}
