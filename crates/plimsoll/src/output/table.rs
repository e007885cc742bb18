//! Aligned columns without borders, as kubectl prints them.

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::printable;

const GAP: usize = 2;
/// No column is squeezed below this, so a very narrow terminal wraps the lines itself.
const NARROWEST: usize = 10;

#[derive(Default)]
pub(crate) struct Table {
    rows: Vec<(Style, Vec<String>)>,
}

impl Table {
    pub(crate) fn row(&mut self, style: Style, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        self.rows
            .push((style, cells.into_iter().map(|cell| printable(cell.as_ref()).into_owned()).collect()));
    }

    /// On a terminal, cells wrap until the table fits. Anywhere else, a row is always one line.
    pub(crate) fn text(&self, indent: &str) -> String {
        self.fitted(indent, super::style::terminal_width().unwrap_or(usize::MAX))
    }

    fn fitted(&self, indent: &str, room: usize) -> String {
        let widths = self.widths(room.saturating_sub(indent.width()));
        let mut text = String::new();
        for (style, cells) in &self.rows {
            let cells: Vec<_> =
                cells.iter().zip(&widths).map(|(cell, width)| wrapped(cell, *width)).collect();
            for index in 0..cells.iter().map(Vec::len).max().unwrap_or(1) {
                let mut line = String::from(indent);
                for (lines, width) in cells.iter().zip(&widths).filter(|(_, width)| **width > 0) {
                    let part = lines.get(index).map_or("", AsRef::as_ref);
                    line += part;
                    line.extend(std::iter::repeat_n(' ', width.saturating_sub(part.width()) + GAP));
                }
                text += &format!("{style}{}{style:#}\n", line.trim_end());
            }
        }
        text
    }

    /// The widest columns give way first. One that is empty in every row takes no room.
    fn widths(&self, room: usize) -> Vec<usize> {
        let mut widths: Vec<usize> = Vec::new();
        for (_, cells) in &self.rows {
            widths.resize(widths.len().max(cells.len()), 0);
            for (width, cell) in widths.iter_mut().zip(cells) {
                *width = cell.width().max(*width);
            }
        }
        let fits = |most: &usize| {
            let taken = widths.iter().filter(|width| **width > 0).map(|width| width.min(most) + GAP);
            taken.sum::<usize>().saturating_sub(GAP) <= room
        };
        let widest = widths.iter().copied().max().unwrap_or_default().min(room);
        let most = (NARROWEST..=widest.max(NARROWEST)).rev().find(fits).unwrap_or(NARROWEST);
        widths.iter().map(|width| most.min(*width)).collect()
    }
}

fn wrapped(cell: &str, width: usize) -> Vec<std::borrow::Cow<'_, str>> {
    if cell.width() <= width {
        return vec![cell.into()];
    }
    let separator = textwrap::WordSeparator::Custom(|cell| {
        Box::new(cell.split_inclusive([' ', '/']).map(textwrap::core::Word::from))
    });
    textwrap::wrap(cell, textwrap::Options::new(width).word_separator(separator).subsequent_indent(" "))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::output::style::PLAIN;

    #[test]
    fn the_widest_column_wraps_and_nothing_is_lost() {
        let mut table = Table::default();
        table.row(PLAIN, ["Deployment payments/ledger-reconciler", "", "250m"]);
        table.row(PLAIN, ["Pod 倉庫/a", "", "1"]);
        assert_eq!(
            table.fitted("", usize::MAX),
            "Deployment payments/ledger-reconciler  250m\nPod 倉庫/a                             1\n"
        );
        assert_eq!(
            table.fitted("", 26),
            "Deployment payments/  250m\n ledger-reconciler\nPod 倉庫/a            1\n"
        );
    }
}
