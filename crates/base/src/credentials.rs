//! Finds passwords and tokens by the keys that they are written under, in YAML, JSON, HCL and `KEY=value` alike.
//! It reads text, since they also stand in strings of YAML and in files that do not parse.

use std::ops::Range;

const KEY_ENDINGS: [&str; 13] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "licensekey",
    "encryptionkey",
    "signingkey",
    "credentials",
];
/// A key with one of these names a Secret, and does not hold one.
const REFERENCES: [&str; 3] = ["existing", "pullsecret", "tlssecret"];
/// No more than this is read for one value or key, so that the cost stays linear.
const MAX_BYTES: usize = 16 << 10;
const QUOTES: [char; 2] = ['"', '\''];

pub fn is_credential(key: &str) -> bool {
    let letters = || key.bytes().filter(u8::is_ascii_alphabetic).map(|letter| letter.to_ascii_lowercase());
    let last = letters().next_back();
    let ends_with =
        |end: &&str| end.bytes().next_back() == last && letters().rev().take(end.len()).eq(end.bytes().rev());
    KEY_ENDINGS.iter().any(ends_with) && {
        let word: String = letters().map(char::from).collect();
        !REFERENCES.iter().any(|reference| word.contains(reference))
    }
}

fn is_harmless(value: &str) -> bool {
    ["", "true", "false", "null", "~"].contains(&value)
        || ["{{", "${", "ENC[", "var.", "local."].iter().any(|start| value.starts_with(start))
}

/// The places of the values, in order and apart.
pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    // Whether the last key was a `name` such as DB_PASSWORD.
    let mut is_announced = false;
    let mut sensitive = text.match_indices("set_sensitive").map(|(at, _)| at).peekable();
    let mut sensitive_end = 0;
    let mut line = 0;
    for (at, byte) in text.bytes().enumerate().filter(|(_, byte)| matches!(byte, b':' | b'=' | b'\n')) {
        if byte == b'\n' {
            line = at + 1;
            continue;
        }
        if found.last().is_some_and(|last| at < last.end) {
            continue;
        }
        while let Some(start) = sensitive.next_if(|start| *start < at) {
            sensitive_end = end_of_brackets(text, start);
        }
        let before = text[line..at].trim_end_matches([' ', '"', '\'']);
        let start = before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "_-.".contains(c)).len();
        let value = || value_at(text, line, line + start, at + 1);
        let key = &before[start..];
        let was_announced = std::mem::take(&mut is_announced);
        let place = match key {
            _ if text[at..].starts_with("://") => password_in_url(text, at + 3),
            "name" => {
                is_announced = is_credential(&text[value()]);
                None
            }
            "value" => (was_announced || at < sensitive_end).then(value),
            _ => is_credential(key).then(value),
        };
        found.extend(place.filter(|place| !is_harmless(&text[place.clone()])));
    }
    found
}

fn near(text: &str, start: usize) -> &str {
    &text[start..text.floor_char_boundary(start + MAX_BYTES)]
}

fn end_of_brackets(text: &str, start: usize) -> usize {
    let mut depth = 0;
    let closes = |c| {
        depth += i32::from(matches!(c, '{' | '[')) - i32::from(matches!(c, '}' | ']'));
        depth <= 0 && matches!(c, '}' | ']')
    };
    start + near(text, start).find(closes).unwrap_or(MAX_BYTES)
}

fn password_in_url(text: &str, start: usize) -> Option<Range<usize>> {
    let authority = near(text, start).split(|c: char| c.is_whitespace() || "/\"'".contains(c)).next()?;
    let (user, password) = authority.rsplit_once('@')?.0.split_once(':')?;
    Some(start + user.len() + 1..start + user.len() + 1 + password.len())
}

/// The scalar after a separator, without its quotes. It is empty for a map or a list.
fn value_at(text: &str, line: usize, key: usize, after: usize) -> Range<usize> {
    let rest = near(text, after).trim_start_matches([' ', '\t']);
    let start = after + near(text, after).len() - rest.len();
    if let Some(quote) = rest.chars().next().filter(|first| QUOTES.contains(first)) {
        let mut is_escaped = false;
        let closes = |c| {
            !std::mem::replace(&mut is_escaped, false) && {
                is_escaped = c == '\\' && quote == '"';
                c == quote
            }
        };
        return start + 1..start + rest[1..].find(closes).map_or(rest.len(), |end| end + 1);
    }
    let own = rest.split(['\r', '\n']).next().unwrap_or_default();
    if own.starts_with(['|', '>']) {
        let is_inside =
            |next: &&str| next.trim().is_empty() || next.bytes().take(key - line + 1).all(|b| b == b' ');
        let mut lines = rest.split_inclusive('\n');
        let first = start + lines.next().map_or(0, str::len);
        return first..first + lines.take_while(is_inside).map(str::len).sum::<usize>();
    }
    let is_flow =
        text[text.floor_char_boundary(key.saturating_sub(MAX_BYTES)).max(line)..key].contains(['{', '[']);
    let own = own.split(" #").next().unwrap_or_default();
    let own = own.split(|c| is_flow && ",]}".contains(c)).next().unwrap_or_default();
    start..start + if own.starts_with(['{', '[']) { 0 } else { own.trim_end().len() }
}

#[cfg(test)]
mod tests {
    fn found(text: &str) -> Vec<&str> {
        super::find(text).into_iter().map(|place| text[place].trim()).collect()
    }

    #[test]
    fn finds_credentials_in_every_syntax() {
        for text in [
            "auth:\n  rootPassword: é1 # note\r\n  user: me\n",
            "auth: {api_key: é1, cpu: 1}",
            r#"{"token": "é1", "cpu": "1"}"#,
            "- DB_PASSWORD=é1\n",
            "- name: DB_PASSWORD\n  value: 'é1'\n- name: MODE\n  value: fast\n",
            "  privateKey: |\n    é1\n  cpu: 1\n",
            "url: postgres://me:é1@db:5432/shop",
            "set_sensitive {\n name = \"a\"\n value = \"é1\"\n}\nset {\n name = \"b\"\n value = \"2\"\n}",
            "set_sensitive = [{ value = \"é1\", name = \"a\" }]\nset = [{ value = \"2\" }]",
        ] {
            assert_eq!(found(text), ["é1"], "{text}");
            // A text may end anywhere.
            text.char_indices().for_each(|(end, _)| _ = found(&text[..end]));
        }
        assert_eq!(found(r#"password: "a\"b""#), [r#"a\"b"#]);
    }

    #[test]
    fn leaves_references_and_switches() {
        let text = "existingSecret: db\nsecretName: tls\nautomountServiceAccountToken: false\nsecret:\n  name: a\n\
                    password: ${PASSWORD}\nsecret: {secretName: a}\nurl: https://host:80/a@b\n";
        assert_eq!(found(text), [""; 0]);
    }
}
