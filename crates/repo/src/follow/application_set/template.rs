//! Fills parameters into an ApplicationSet's strings. Plain references are filled here. Anything more is Go's
//! template language with Sprig's functions, which helm has exactly, so helm runs it.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::dialect::{self, MISSING};
use crate::build::{Builder, Release};
use crate::problem::Problem;
use crate::values::{self, items};

/// Argo CD's own functions, which helm lacks. See `applicationset/utils/template_functions.go`.
const HELPERS: &str = r#"
{{- define "normalize" }}{{ regexReplaceAll "[^-a-z0-9.]" (lower .) "-" | trunc 253 | trimAll "-." }}{{ end }}
{{- define "slugify" }}{{ regexReplaceAll "[^a-z0-9_]+" (lower .) "-" | trimAll "-_" | trunc 50 | trimAll "-" }}{{ end }}
{{- $rows := list }}
{{- range $parameters := (fromJson .Values.json).all }}
  {{- $row := list }}
  {{- range $index := until (int $.Values.count) }}{{ $row = append $row (include (print $index) $parameters) }}{{ end }}
  {{- $rows = append $rows $row }}
{{- end }}
rows: {{ toJson $rows }}
"#;

#[derive(Clone, Copy)]
pub(super) struct Engine<'a> {
    pub builder: &'a Builder,
    pub is_go: bool,
    /// A missing key is an error.
    pub is_strict: bool,
}

impl Engine<'_> {
    /// The template once for each set of parameters. Each string in it, and each key, is filled by itself.
    pub(super) fn render(self, template: &Value, parameters: &[Value]) -> Result<Vec<Value>, Problem> {
        let mut found = BTreeSet::new();
        map_strings(template, &mut |text| {
            found.extend(text.contains("{{").then(|| text.to_owned()));
            String::new()
        });
        let strings: Vec<String> = found.into_iter().collect();
        let row =
            |parameters| strings.iter().map(|text| self.fill(text, parameters)).collect::<Option<Vec<_>>>();
        let rows = match parameters.iter().map(row).collect() {
            Some(rows) => rows,
            None => self.by_helm(&strings, parameters)?,
        };
        let render = |row: Vec<String>| {
            let filled = |text: &str| {
                row.get(strings.binary_search_by(|other| other.as_str().cmp(text)).ok()?).cloned()
            };
            map_strings(template, &mut |text| filled(text).unwrap_or_else(|| text.into()))
        };
        Ok(rows.into_iter().map(render).collect())
    }

    /// `None` if it holds more than references to text.
    fn fill(self, mut text: &str, parameters: &Value) -> Option<String> {
        let mut result = String::new();
        while let Some((before, (tag, after))) =
            text.split_once("{{").and_then(|(before, rest)| Some((before, rest.split_once("}}")?)))
        {
            result.push_str(before);
            if self.is_go {
                let path = tag
                    .trim()
                    .strip_prefix('.')
                    .filter(|path| path.chars().all(|c| c.is_alphanumeric() || "._".contains(c)))?;
                match path.split('.').try_fold(parameters, |value, key| value.get(key))? {
                    Value::String(found) => result.push_str(found),
                    // Go prints a large or fractional number in a way of its own.
                    found if found.is_boolean() || found.as_u64().is_some_and(|n| n < 1_000_000) => {
                        result.push_str(&found.to_string())
                    }
                    _ => return None,
                }
            } else {
                result.push_str(
                    &parameters.get(tag.trim()).map_or_else(|| format!("{{{{{tag}}}}}"), values::text),
                );
            }
            text = after;
        }
        Some(result + text)
    }

    fn by_helm(self, strings: &[String], parameters: &[Value]) -> Result<Vec<Vec<String>>, Problem> {
        let define = |(index, text): (usize, &String)| {
            format!("{{{{- define \"{index}\" }}}}{}{{{{ end }}}}\n", dialect::for_helm(text, self.is_strict))
        };
        let template: String = strings.iter().enumerate().map(define).chain([HELPERS.into()]).collect();
        let values = json!({"count": strings.len(), "json": json!({"all": parameters}).to_string()});
        let printed = Release::evaluate(self.builder, &template, &values).map_err(|problem| {
            let said = problem.into_error().message;
            if let Some((_, field)) = said.rsplit_once(MISSING) {
                let help = "add the parameter to the generator, or correct the template";
                return Problem::failed(format!("{MISSING}{field}"), help);
            }
            let reason = format!("its template cannot be filled: {said}");
            Problem::unread(
                reason,
                "correct the template, or add the Applications that it makes as a source in plimsoll.yaml",
            )
        })?;
        Ok(items(&printed["rows"]).iter().map(|row| items(row).iter().map(values::text).collect()).collect())
    }
}

fn map_strings(value: &Value, change: &mut impl FnMut(&str) -> String) -> Value {
    match value {
        Value::String(text) => change(text).into(),
        Value::Array(items) => items.iter().map(|item| map_strings(item, change)).collect(),
        Value::Object(entries) => {
            entries.iter().map(|(key, value)| (change(key), map_strings(value, change))).collect()
        }
        _ => value.clone(),
    }
}

/// As the helper `normalize` does.
pub(super) fn normalized(name: &str) -> String {
    let name = name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && !"-.".contains(c), "-");
    name[..name.len().min(253)].trim_matches(['-', '.']).into()
}
