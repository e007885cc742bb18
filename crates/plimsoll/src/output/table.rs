//! Aligned columns without borders, as kubectl prints them.

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::printable;

#[derive(Default)]
pub(crate) struct Table {
    rows: Vec<(Style, Vec<String>)>,
}

impl Table {
    pub(crate) fn row(&mut self, style: Style, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        self.rows
            .push((style, cells.into_iter().map(|cell| printable(cell.as_ref()).into_owned()).collect()));
    }

    /// A column that is empty in every row takes no room, and a row's last cell widens nothing.
    pub(crate) fn text(&self, indent: &str) -> String {
        let mut widths: Vec<usize> = Vec::new();
        for (_, cells) in &self.rows {
            widths.resize(widths.len().max(cells.len()), 0);
            for (width, cell) in widths.iter_mut().zip(cells).take(cells.len().saturating_sub(1)) {
                *width = cell.width().max(*width);
            }
        }
        let mut text = String::new();
        for (style, cells) in &self.rows {
            let mut line = String::from(indent);
            for (cell, width) in cells.iter().zip(&widths) {
                line += cell;
                line.extend(std::iter::repeat_n(
                    ' ',
                    width.saturating_sub(cell.width()) + if *width == 0 { 0 } else { 2 },
                ));
            }
            text += &format!("{style}{}{style:#}\n", line.trim_end());
        }
        text
    }
}
