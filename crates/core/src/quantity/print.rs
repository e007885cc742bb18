//! Three ways to write a quantity: the server's, a file's and a reader's.

use std::fmt;

use super::{NANO, Notation, Quantity};

pub(super) const DECIMAL_UNITS: [(&str, i32); 10] =
    [("m", -3), ("", 0), ("n", -9), ("u", -6), ("k", 3), ("M", 6), ("G", 9), ("T", 12), ("P", 15), ("E", 18)];
pub(super) const BINARY_UNITS: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

/// The canonical form, as the API server stores it.
impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_zero() {
            return f.write_str("0");
        }
        if self.notation == Notation::Binary && self.excess == 0 && self.is_whole() {
            let bytes = self.nanos / NANO;
            if bytes.abs() >= 1024 {
                let kibis = (bytes.trailing_zeros() as usize / 10).min(BINARY_UNITS.len() - 1);
                return write!(f, "{}{}", bytes >> (10 * kibis), BINARY_UNITS[kibis]);
            }
        }
        let (mut digits, mut tens) = (self.nanos, i32::from(self.excess) - 9);
        // The server keeps thousandths, so one division usually does the work of six.
        if digits % 1_000_000 == 0 {
            (digits, tens) = (digits / 1_000_000, tens + 6);
        }
        while digits % 10 == 0 {
            digits /= 10;
            tens += 1;
        }
        let is_exponent = self.notation == Notation::Exponent;
        let unit_tens = if is_exponent { tens } else { tens.min(18) };
        let unit_tens = unit_tens - unit_tens.rem_euclid(3);
        write!(f, "{digits}")?;
        (unit_tens..tens).try_for_each(|_| f.write_str("0"))?;
        match DECIMAL_UNITS.iter().find(|(_, tens)| *tens == unit_tens) {
            Some((unit, _)) if !is_exponent || unit_tens == 0 => f.write_str(unit),
            _ => write!(f, "e{unit_tens}"),
        }
    }
}

impl Quantity {
    /// An exact spelling for a file: canonical, except that `1.1Gi` does not become `1181116006400m`.
    pub fn spelling(self) -> String {
        let exact = || Some(self.in_binary_units(3)).filter(|text| text.parse() == Ok(self));
        (self.notation == Notation::Binary && !self.is_whole())
            .then(exact)
            .flatten()
            .unwrap_or_else(|| self.to_string())
    }

    /// A short spelling of a number of bytes, rounded if the exact one would be hard to read.
    pub fn brief_bytes(self) -> String {
        let exact = self.spelling();
        if exact.bytes().filter(u8::is_ascii_digit).count() <= 4 { exact } else { self.in_binary_units(1) }
    }

    fn in_binary_units(self, decimals: usize) -> String {
        let (mut value, mut unit) = (self.approximate(), 0);
        while value.abs() >= 1024.0 && unit + 1 < BINARY_UNITS.len() {
            value /= 1024.0;
            unit += 1;
        }
        let number = format!("{value:.decimals$}");
        format!("{}{}", number.trim_end_matches('0').trim_end_matches('.'), BINARY_UNITS[unit])
    }
}
