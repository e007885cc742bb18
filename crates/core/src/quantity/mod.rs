//! Kubernetes quantities in exact decimal arithmetic.

mod parse;
mod print;

use std::cmp::Ordering;
use std::ops::{Add, Neg, Sub};

pub use parse::{QuantityError, has_no_digits};

const NANO: i128 = 1_000_000_000;
const MILLI: i128 = 1_000_000;
/// Two magnitudes below this add up without overflow.
const DIGITS_END: i128 = 10_i128.pow(37);

/// The family of suffixes that a quantity was written in, and prints in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Notation {
    /// `100m`, `1`, `5G`
    #[default]
    Decimal,
    /// `512Mi`
    Binary,
    /// `1e3`
    Exponent,
}

/// An amount of a resource. Equality and order go by value: `1000m` equals `1`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Quantity {
    /// The value is `nanos` × 10^(`excess` − 9).
    nanos: i128,
    /// Zero unless all 37 digits of `nanos` are in use, which keeps each value's form unique.
    excess: u16,
    notation: Notation,
}

impl Quantity {
    pub const ZERO: Self = Self::whole(0);
    pub const MILLI: Self = Self::millis(1);
    pub const ONE: Self = Self::whole(1);
    pub const MEBI: Self = Self::mebibytes(1);
    pub const GIBI: Self = Self::mebibytes(1024);
    /// The most that Kubernetes holds reliably.
    pub const SERVER_MAX: Self = Self::whole(i64::MAX);

    pub const fn whole(units: i64) -> Self {
        Self { nanos: units as i128 * NANO, excess: 0, notation: Notation::Decimal }
    }

    pub const fn millis(millis: i64) -> Self {
        Self { nanos: millis as i128 * MILLI, excess: 0, notation: Notation::Decimal }
    }

    pub const fn mebibytes(count: i64) -> Self {
        Self { nanos: (count as i128 * NANO) << 20, excess: 0, notation: Notation::Binary }
    }

    fn normalised(mut nanos: i128, mut excess: u16, notation: Notation) -> Self {
        while nanos.abs() >= DIGITS_END {
            nanos = divide_outwards(nanos, 10);
            excess = excess.saturating_add(1);
        }
        while excess > 0 && nanos.abs() < DIGITS_END / 10 {
            nanos *= 10;
            excess -= 1;
        }
        Self { nanos, excess, notation }
    }

    pub fn notation(self) -> Notation {
        self.notation
    }

    pub fn in_notation(self, notation: Notation) -> Self {
        Self { notation, ..self }
    }

    pub fn is_zero(self) -> bool {
        self.nanos == 0
    }

    pub fn is_negative(self) -> bool {
        self.nanos < 0
    }

    pub fn is_positive(self) -> bool {
        self.nanos > 0
    }

    pub fn is_whole(self) -> bool {
        self.is_multiple_of(Self::ONE)
    }

    pub fn is_multiple_of(self, step: Self) -> bool {
        step.is_positive() && self.rounded_up_to(step) == self
    }

    /// Rounds away from zero to a multiple of `step`, as Kubernetes does.
    pub fn rounded_up_to(self, step: Self) -> Self {
        if self.excess > 0 || step.excess > 0 || !step.is_positive() {
            return self;
        }
        Self::normalised(divide_outwards(self.nanos, step.nanos) * step.nanos, 0, self.notation)
    }

    /// This quantity × `numerator` / `denominator`, rounded up to a nano. A denominator of 0 counts as 1.
    pub fn scaled(self, numerator: u64, denominator: u64) -> Self {
        let (mut nanos, mut excess) = (self.nanos, self.excess);
        loop {
            if let Some(product) = nanos.checked_mul(numerator.into()).filter(|p| *p != i128::MIN) {
                let nanos = divide_outwards(product, denominator.max(1).into());
                return Self::normalised(nanos, excess, self.notation);
            }
            nanos = divide_outwards(nanos, 10);
            excess = excess.saturating_add(1);
        }
    }

    pub fn times(self, count: u64) -> Self {
        self.scaled(count, 1)
    }

    /// How many of `unit` it takes to cover it, within what a `u64` holds.
    pub fn in_units(self, unit: Self) -> u64 {
        let units = divide_outwards(self.nanos.max(0), unit.nanos.max(1));
        u64::try_from(units).unwrap_or(u64::MAX)
    }

    /// For ratios and display only.
    #[expect(clippy::cast_precision_loss)]
    pub fn approximate(self) -> f64 {
        (self.nanos / NANO) as f64 * 10_f64.powi(self.excess.into()) + (self.nanos % NANO) as f64 / 1e9
    }

    fn nanos_at(self, excess: u16) -> i128 {
        10_i128.checked_pow((excess - self.excess).into()).map_or(0, |power| self.nanos / power)
    }
}

fn divide_outwards(dividend: i128, divisor: i128) -> i128 {
    dividend / divisor + (dividend % divisor).signum()
}

impl Add for Quantity {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let notation = if self.is_zero() { other.notation } else { self.notation };
        let excess = self.excess.max(other.excess);
        Self::normalised(self.nanos_at(excess) + other.nanos_at(excess), excess, notation)
    }
}

impl Neg for Quantity {
    type Output = Self;

    fn neg(self) -> Self {
        Self { nanos: -self.nanos, ..self }
    }
}

impl Sub for Quantity {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl std::iter::Sum for Quantity {
    fn sum<I: Iterator<Item = Self>>(quantities: I) -> Self {
        quantities.fold(Self::ZERO, Add::add)
    }
}

impl Ord for Quantity {
    fn cmp(&self, other: &Self) -> Ordering {
        let key = |q: &Self| (q.nanos.signum() * i128::from(q.excess), q.nanos);
        key(self).cmp(&key(other))
    }
}

impl PartialOrd for Quantity {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Quantity {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Quantity {}

impl serde::Serialize for Quantity {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
