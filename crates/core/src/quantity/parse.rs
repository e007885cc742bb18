//! The quantity grammar, and guesses at what a misspelt quantity meant.

use std::str::FromStr;

use super::{DIGITS_END, Notation, Quantity};

/// Far above any real size, and small enough that no input can make parsing slow.
const MAX_EXPONENT: i32 = 1000;
const MAX_LENGTH: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum QuantityError {
    #[error("it is empty")]
    Empty,
    #[error("a quantity is a number and an optional unit, such as 250m, 0.5, 128Mi or 1G")]
    Malformed,
    #[error("it has over {MAX_LENGTH} digits, or an exponent beyond ±{MAX_EXPONENT}")]
    OutOfRange,
}

impl FromStr for Quantity {
    type Err = QuantityError;

    fn from_str(text: &str) -> Result<Self, QuantityError> {
        // The server trims the JSON text, in which tabs and line breaks are escapes and so stay.
        let text = text.trim_matches(|c: char| c.is_whitespace() && !c.is_control());
        if text.is_empty() {
            return Err(QuantityError::Empty);
        }
        if text.len() > MAX_LENGTH {
            return Err(QuantityError::OutOfRange);
        }
        let (whole, rest) = split_digits(text.strip_prefix(['+', '-']).unwrap_or(text));
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), split_digits);
        let (notation, tens, kibis) = read_suffix(suffix)?;

        let shift = tens + 9 - i32::try_from(fraction.len()).map_err(|_| QuantityError::OutOfRange)?;
        // Nearly every size is a small whole number.
        let mut size = if let ("", Ok(number), Ok(shift @ ..=18)) =
            (fraction, whole.parse::<u32>(), u8::try_from(shift))
        {
            Self::normalised(
                (i128::from(number) << (10 * kibis)) * i128::from(10_u64.pow(shift.into())),
                0,
                notation,
            )
        } else {
            let mut digits: Vec<u8> = whole.bytes().chain(fraction.bytes()).rev().map(|b| b - b'0').collect();
            for _ in 0..kibis {
                multiply_by_1024(&mut digits);
            }
            from_digits(&digits, shift, notation)
        };
        if notation == Notation::Binary {
            size = size.min(Self::SERVER_MAX).in_notation(notation);
        }
        Ok(if text.starts_with('-') { -size } else { size })
    }
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// The notation, power of ten and power of 1024 that a suffix stands for.
fn read_suffix(suffix: &str) -> Result<(Notation, i32, usize), QuantityError> {
    if let Some((_, tens)) = super::print::DECIMAL_UNITS.iter().find(|(unit, _)| *unit == suffix) {
        return Ok((Notation::Decimal, *tens, 0));
    }
    if let Some(kibis) = super::print::BINARY_UNITS.iter().position(|unit| *unit == suffix) {
        return Ok((Notation::Binary, 0, kibis));
    }
    let exponent = suffix.strip_prefix(['e', 'E']).and_then(|digits| digits.parse::<i128>().ok());
    match i32::try_from(exponent.ok_or(QuantityError::Malformed)?) {
        Ok(tens) if (-MAX_EXPONENT..=MAX_EXPONENT).contains(&tens) => Ok((Notation::Exponent, tens, 0)),
        _ => Err(QuantityError::OutOfRange),
    }
}

/// Digits are lowest first.
fn multiply_by_1024(digits: &mut Vec<u8>) {
    let mut carry = 0_u32;
    digits.extend([0; 4]);
    for digit in digits {
        carry += u32::from(*digit) * 1024;
        *digit = (carry % 10) as u8;
        carry /= 10;
    }
}

/// `digits` (lowest first) × 10^`shift` nanos, with anything finer rounded up.
fn from_digits(digits: &[u8], shift: i32, notation: Notation) -> Quantity {
    let below_nano = usize::try_from(-shift).unwrap_or(0).min(digits.len());
    let (finer, kept) = digits.split_at(below_nano);
    let mut inexact = finer.iter().any(|digit| *digit != 0);
    let (mut nanos, mut excess) = (0_i128, u16::try_from(shift).unwrap_or(0));
    for digit in kept.iter().rev() {
        if nanos < DIGITS_END / 10 {
            nanos = nanos * 10 + i128::from(*digit);
        } else {
            excess += 1;
            inexact |= *digit != 0;
        }
    }
    Quantity::normalised(nanos + i128::from(inexact), excess, notation)
}

/// Whether the text is a unit or sign alone, such as `Mi`, which the server reads as 0.
pub fn has_no_digits(text: &str) -> bool {
    !text.split(['e', 'E']).next().is_some_and(|number| number.bytes().any(|b| b.is_ascii_digit()))
}

impl Quantity {
    /// Valid spellings of what `text` probably meant, the likeliest first.
    pub fn guesses(text: &str, is_cpu: bool) -> Vec<String> {
        let compact: String =
            text.chars().filter(|c| !c.is_whitespace() && !"_\"'“”‘’".contains(*c)).collect();
        let (number, unit) = compact.split_at(compact.find(char::is_alphabetic).unwrap_or(compact.len()));
        let is_thousands = number.split(',').skip(1).all(|group| group.len() == 3);
        let number = number.replace(',', if is_thousands { "" } else { "." });
        let unit = unit.to_lowercase();
        let units: Vec<String> = match (is_cpu, unit.as_str()) {
            (_, "") | (true, "c" | "core" | "cores" | "cpu" | "cpus" | "vcpu" | "vcpus") => {
                vec![String::new()]
            }
            (true, "m" | "mc" | "mi" | "mcpu" | "mcores" | "milli" | "millicore" | "millicores") => {
                vec!["m".into()]
            }
            (true, _) => vec![],
            (false, "b" | "byte" | "bytes") => vec![String::new()],
            (false, _) => byte_units(&unit),
        };
        let spellings = units.into_iter().map(|unit| format!("{number}{unit}"));
        spellings.filter(|spelling| !has_no_digits(spelling) && spelling.parse::<Self>().is_ok()).collect()
    }
}

fn byte_units(lower_case: &str) -> Vec<String> {
    let Some((prefix, rest)) = lower_case.split_at_checked(1) else { return vec![] };
    let upper = prefix.to_uppercase();
    let decimal = if prefix == "k" { prefix.to_owned() } else { upper.clone() };
    match rest {
        "i" | "ib" => vec![format!("{upper}i")],
        "" | "b" | "o" => vec![format!("{upper}i"), decimal],
        _ => vec![],
    }
}
