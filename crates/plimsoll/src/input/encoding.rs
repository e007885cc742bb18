//! The encodings that kubectl reads: UTF-8, and UTF-16 with a byte-order mark, which PowerShell's `>` writes.

use std::io::{self, Write};

#[derive(Clone, Copy)]
pub(crate) enum Encoding {
    Utf8,
    Utf16 { is_big_endian: bool },
}

impl Encoding {
    /// From a file's first bytes.
    pub(crate) fn of(bytes: &[u8]) -> Self {
        match bytes {
            [0xff, 0xfe, ..] => Self::Utf16 { is_big_endian: false },
            [0xfe, 0xff, ..] => Self::Utf16 { is_big_endian: true },
            _ => Self::Utf8,
        }
    }

    pub(crate) fn write(self, text: &str, out: &mut impl Write) -> io::Result<()> {
        let Self::Utf16 { is_big_endian } = self else { return out.write_all(text.as_bytes()) };
        let bytes = if is_big_endian { u16::to_be_bytes } else { u16::to_le_bytes };
        text.encode_utf16().try_for_each(|unit| out.write_all(&bytes(unit)))
    }
}

/// A byte-order mark stays in the text, so that writing the text gives the same bytes.
pub(crate) fn decode(bytes: Vec<u8>) -> io::Result<String> {
    let invalid = |message: String| io::Error::new(io::ErrorKind::InvalidData, message);
    let Encoding::Utf16 { is_big_endian } = Encoding::of(&bytes) else {
        return String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            invalid(format!("line {} is not UTF-8", memchr::memchr_iter(b'\n', valid).count() + 1))
        });
    };
    let (pairs, rest) = bytes.as_chunks();
    let units =
        pairs.iter().copied().map(if is_big_endian { u16::from_be_bytes } else { u16::from_le_bytes });
    let text = char::decode_utf16(units).collect::<Result<String, _>>().ok().filter(|_| rest.is_empty());
    text.ok_or_else(|| invalid("it starts as UTF-16 and goes on as something else".into()))
}
