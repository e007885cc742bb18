//! What an unquoted scalar means to kubectl, which reads YAML 1.1 and converts it to JSON.

use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar<'t> {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(&'t str),
}

impl<'t> Scalar<'t> {
    pub(crate) fn is_null_word(text: &str) -> bool {
        matches!(text, "" | "~" | "null" | "Null" | "NULL")
    }

    pub fn from_plain(text: &'t str) -> Self {
        match text {
            _ if Self::is_null_word(text) => Self::Null,
            "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => {
                Self::Bool(true)
            }
            "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => {
                Self::Bool(false)
            }
            _ if text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) => {
                number(text).unwrap_or(Self::Text(text))
            }
            _ => Self::Text(text),
        }
    }

    /// The JSON that kubectl sends, without a string's quotes.
    pub fn to_text(self) -> Cow<'t, str> {
        match self {
            Self::Text(text) => text.into(),
            Self::Null => "null".into(),
            Self::Bool(value) => value.to_string().into(),
            Self::Int(value) => value.to_string().into(),
            Self::Float(value) if value == 0.0 || (1e-6..1e21).contains(&value.abs()) => {
                value.to_string().into()
            }
            Self::Float(value) => format!("{value:e}").into(),
        }
    }
}

fn number<'t>(text: &str) -> Option<Scalar<'t>> {
    // A quantity's unit settles it at once.
    text.ends_with(|c: char| c.is_ascii_hexdigit() || "._".contains(c)).then_some(())?;
    let text: Cow<str> = if text.contains('_') { text.replace('_', "").into() } else { text.into() };
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let (radix, digits) = match unsigned.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (16, digits),
        Some(("0o" | "0O", digits)) => (8, digits),
        Some(("0b" | "0B", digits)) => (2, digits),
        _ if unsigned.starts_with('0') => (8, unsigned),
        _ => (10, unsigned),
    };
    if !digits.starts_with(['+', '-'])
        && let Ok(magnitude) = i128::from_str_radix(digits, radix)
        && let Ok(value) = i64::try_from(if text.starts_with('-') { -magnitude } else { magnitude })
    {
        return Some(Scalar::Int(value));
    }
    // This leaves `.inf` and `.nan` as text. JSON has neither, so kubectl refuses them too.
    text.parse().ok().filter(|value: &f64| value.is_finite()).map(Scalar::Float)
}
