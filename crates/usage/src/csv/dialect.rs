//! The ways in which spreadsheets save a table: encodings, separators and numbers.

use std::io::{self, Read};

use encoding_rs_io::DecodeReaderBytes;

/// Longer lines are refused, so that a file of another kind is not read into memory whole.
pub(super) const LONGEST_LINE: usize = 1 << 16;

/// The text as UTF-8 with `\n` at each line's end, and without a byte order mark.
pub(super) struct Text<R> {
    input: DecodeReaderBytes<R, Vec<u8>>,
    follows_return: bool,
    line_length: usize,
}

impl<R: Read> Text<R> {
    pub(super) fn new(input: R) -> Self {
        Self { input: DecodeReaderBytes::new(input), follows_return: false, line_length: 0 }
    }
}

impl<R: Read> Read for Text<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            let (count, mut kept) = (self.input.read(out)?, 0);
            for at in 0..count {
                let byte = out[at];
                if !(std::mem::replace(&mut self.follows_return, byte == b'\r') && byte == b'\n') {
                    out[kept] = if byte == b'\r' { b'\n' } else { byte };
                    self.line_length = if out[kept] == b'\n' { 0 } else { self.line_length + 1 };
                    kept += 1;
                }
            }
            if self.line_length > LONGEST_LINE {
                return Err(io::Error::other("a line is longer than 64 KiB"));
            }
            if kept > 0 || count == 0 {
                return Ok(kept);
            }
        }
    }
}

/// The separator that the heading has most of.
pub(super) fn separator(heading: &str) -> u8 {
    let count = |separator: &u8| heading.bytes().filter(|byte| byte == separator).count();
    [b'|', b'\t', b';', b','].into_iter().max_by_key(count).unwrap_or(b',')
}

/// Takes a decimal comma and grouped digits. `is_whole` settles `1,024` and `1.024`: bytes and seconds have no fraction.
pub(super) fn number(cell: &str, is_whole: bool) -> Option<f64> {
    if let Ok(number) = cell.parse::<f64>()
        && !(is_whole && is_grouped(cell, '.'))
    {
        return Some(number);
    }
    let mut cell = cell.replace([' ', '\u{a0}', '\u{202f}', '\u{fffd}', '\'', '’'], "");
    for (group, point) in [(',', '.'), ('.', ',')] {
        let whole = cell.split(point).next().unwrap_or_default();
        if is_grouped(whole, group) && (is_whole || whole.len() < cell.len()) {
            cell = cell.replace(group, "");
            break;
        }
    }
    cell.replace(',', ".").parse().ok()
}

fn is_grouped(digits: &str, mark: char) -> bool {
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    digits.split_once(mark).is_some_and(|(first, rest)| {
        (1..=3).contains(&first.len())
            && is_digits(first)
            && !first.starts_with('0')
            && rest.split(mark).all(|group| group.len() == 3 && is_digits(group))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_as_spreadsheets_write_them() {
        for cell in [
            "1,048,576",
            "1.048.576",
            "1 048 576",
            "1'048'576",
            "1.048576E+06",
            "1,048576E+06",
            "1.048.576,00",
        ] {
            assert_eq!(number(cell, true), Some(1_048_576.0), "{cell}");
        }
        assert_eq!([number("225.280", true), number("225,280", true)], [Some(225_280.0); 2]);
        assert_eq!([number("1.250", false), number("1,250", false)], [Some(1.25); 2]);
        assert_eq!([number("250m", false), number("1,2,3", true)], [None; 2]);
    }
}
