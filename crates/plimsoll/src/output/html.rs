//! Pages with no script and nothing to fetch, in which users' text stays text.

/// Safe in text and in a quoted attribute.
pub(crate) fn escaped(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace('\'', "&#39;")
}

/// Nothing at all if there are no items.
pub(crate) fn wrapped(open: &str, items: impl Iterator<Item = String>, close: &str) -> String {
    let items: String = items.collect();
    if items.is_empty() { items } else { format!("{open}{items}{close}\n") }
}

/// `title` is text, and `body` is HTML.
pub(crate) fn page(title: &str, body: &str) -> String {
    format!(
        "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <title>Plimsoll: {}</title>\n<style>\n{}</style>\n{body}",
        escaped(title),
        include_str!("page.css"),
    )
}

pub(crate) fn heading(text: &str, is_bad: bool) -> String {
    format!("<h1{}>{}</h1>\n", if is_bad { " class=\"bad\"" } else { "" }, escaped(text))
}

/// Nothing if there are no rows. The cells are text.
pub(crate) fn table<const N: usize>(
    title: &str,
    headings: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> String {
    let row = |tag: &str, cells: [&str; N]| {
        wrapped("<tr>", cells.iter().map(|cell| format!("<{tag}>{}</{tag}>", escaped(cell))), "</tr>")
    };
    let rows = rows.map(|cells| row("td", cells.each_ref().map(String::as_str)));
    wrapped(&format!("<h2>{}</h2><table>{}", escaped(title), row("th", headings)), rows, "</table>")
}
