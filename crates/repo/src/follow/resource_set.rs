//! A ResourceSet of Flux's operator: its resources, once for each of its inputs. They are Go templates with Sprig's
//! functions, so helm runs them. See <https://fluxoperator.dev/docs/crd/resourceset/>.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::application_set::{dialect, selects};
use super::objects::Object;
use super::scope::Step;
use crate::build::{Builder, Release};
use crate::builds::OutputKind;
use crate::documents;
use crate::problem::Problem;
use crate::values::{self, entries, given, items, text};

const PROVIDER: &str = "ResourceSetInputProvider";
const RECONCILE: &str = "fluxcd.controlplane.io/reconcile";
const COPY_FROM: &str = "fluxcd.controlplane.io/copyFrom";
/// The operator's own bound.
const MAX_PERMUTATIONS: usize = 10_000;
const SLUGIFY: &str = r#"{{- define "slugify" }}
{{- $slug := regexReplaceAll "[^a-z0-9_]+" (lower . | replace "&" "and" | replace "@" "at") "-" | trimAll "-_" }}
{{- if gt (len $slug) 63 }}{{ $slug = regexReplaceAll "-[^-]*$" (trunc 64 $slug) "" | trunc 63 }}{{ end }}
{{- $slug }}{{ end }}"#;

pub(super) fn follow(step: &mut Step<'_>, set: &Object) -> Result<(), Problem> {
    let spec = set.spec();
    let mut made = objects(step, set, &spec).inspect_err(|_| {
        step.reach_named(set);
        step.taken.feed.values = Some(spec.to_string());
    })?;
    made.retain_mut(|object| copy_data(step, set, object));
    let mut manifests = String::new();
    for mut object in made {
        if spec["commonMetadata"].is_object() {
            values::merge(&mut object["metadata"], &spec["commonMetadata"]);
        }
        manifests.push_str(&format!("---\n{object}\n"));
    }
    step.emit(manifests.into(), Vec::new(), OutputKind::Program);
    Ok(())
}

fn objects(step: &mut Step<'_>, set: &Object, spec: &Value) -> Result<Vec<Value>, Problem> {
    let inputs = inputs(step, set, spec)?;
    if inputs.is_empty() && !spec["inputsFrom"].is_null() {
        return Ok(Vec::new());
    }
    let (builder, mut templates) = (&step.reader.builder, Vec::new());
    for part in std::iter::once(spec).chain(items(&spec["steps"])) {
        templates.extend(as_yaml(builder, items(&part["resources"]))?);
        templates.extend(given(&part["resourcesTemplate"]));
    }
    let (mut made, mut seen) = (Vec::new(), BTreeSet::new());
    for printed in fill(builder, &templates, if inputs.is_empty() { &[Value::Null] } else { &inputs })? {
        let is_valid = documents::each_object(&printed, |header, object, _| {
            let object = object.to_json();
            if object["metadata"]["annotations"][RECONCILE] != "disabled" && seen.insert(header) {
                made.push(object);
            }
        });
        if !is_valid {
            return Err(Problem::failed("its template does not give valid YAML", "correct the template"));
        }
    }
    Ok(made)
}

/// Its own and its providers', one after the other or in every combination.
fn inputs(step: &mut Step<'_>, set: &Object, spec: &Value) -> Result<Vec<Value>, Problem> {
    let mut lists = vec![(set, items(&spec["inputs"]).to_vec())];
    for provider in providers(step, set, spec)? {
        let spec = provider.spec();
        if spec["type"] != "Static" {
            return Err(Problem::unread(
                format!("its inputs come from {}, which asks a service for them", provider.header),
                "add what it makes as a source in plimsoll.yaml, and exclude its file",
            ));
        }
        // The real id comes from a UID that only the cluster knows.
        let mut input = json!({"id": id(&provider.header.name)});
        values::merge(&mut input, &values::map_or_empty(&spec["defaultValues"]));
        lists.push((provider, vec![input]));
    }
    for (Object { header, .. }, list) in &mut lists {
        let provider = json!({"apiVersion": "fluxcd.controlplane.io/v1", "kind": header.kind, "name": header.name, "namespace": header.namespace});
        for input in list {
            values::merge(input, &json!({"provider": provider}));
        }
    }
    if spec["inputStrategy"]["name"] != "Permute" {
        return Ok(lists.into_iter().flat_map(|(_, list)| list).collect());
    }
    lists.retain(|(_, list)| !list.is_empty() || spec["inputStrategy"]["includeEmptyProviders"] == true);
    let mut all = Vec::from_iter((!lists.is_empty()).then(|| (Vec::new(), values::empty())));
    for (provider, list) in lists {
        let words = provider.header.name.split(|c: char| !c.is_ascii_alphanumeric());
        let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_").to_lowercase();
        let with = |(path, inputs): &(Vec<String>, Value), (index, input): (usize, &Value)| {
            let mut inputs = inputs.clone();
            inputs[&name] = input.clone();
            ([&path[..], &[format!("{name}={index}")]].concat(), inputs)
        };
        let pairs = all.iter().flat_map(|before| list.iter().enumerate().map(|next| with(before, next)));
        all = pairs.take(MAX_PERMUTATIONS).collect();
    }
    let named = |(path, mut inputs): (Vec<String>, Value)| {
        inputs["id"] = id(&path.join("/")).into();
        inputs
    };
    Ok(all.into_iter().map(named).collect())
}

/// By name.
fn providers<'a>(step: &mut Step<'a>, set: &Object, spec: &Value) -> Result<Vec<&'a Object>, Problem> {
    let (namespace, mut all) = (&set.header.namespace, Vec::new());
    for reference in items(&spec["inputsFrom"]) {
        let mut names = Vec::from_iter(given(&reference["name"]));
        if names.is_empty() {
            let known = step.objects.of_kind(&set.holder.cluster, PROVIDER).into_iter();
            let is_selected = |it: &&Object| {
                it.header.namespace == *namespace
                    && selects(&reference["selector"], &it.value()["metadata"]["labels"])
            };
            names.extend(known.filter(is_selected).map(|it| it.header.name.clone()));
            if names.is_empty() {
                step.miss(set, PROVIDER, PROVIDER);
                names.push("that its selector matches".into());
            }
        }
        for name in names {
            all.push(step.find(set, PROVIDER, namespace, &name).ok_or_else(|| {
                Problem::unread(
                    format!("no {PROVIDER} {name} is among this environment's objects"),
                    "add the file that holds the provider to the environment in plimsoll.yaml",
                )
            })?);
        }
    }
    all.sort_by_key(|provider| &provider.header);
    all.dedup_by_key(|provider| &provider.header);
    Ok(all)
}

/// Adler-32.
fn id(name: &str) -> String {
    let (low, high) = name.bytes().fold((1, 0), |(low, high), byte| {
        let low = (low + u32::from(byte)) % 65_521;
        (low, (high + low) % 65_521)
    });
    (high << 16 | low).to_string()
}

/// The operator fills in each resource's YAML, so the quotes in that decide what becomes a number.
fn as_yaml(builder: &Builder, resources: &[Value]) -> Result<Vec<String>, Problem> {
    if resources.is_empty() {
        return Ok(Vec::new());
    }
    let template = "all:{{ range .Values.all }}\n- {{ fromJson . | toYaml | toJson }}{{ end }}";
    printed(builder, template, &json!({"all": resources.iter().map(Value::to_string).collect::<Vec<_>>()}))
}

/// Each template with each input.
fn fill(builder: &Builder, templates: &[String], inputs: &[Value]) -> Result<Vec<String>, Problem> {
    let mut program = format!("{SLUGIFY}{{{{- $inputs := {} }}}}", literal(&inputs.into()));
    program.push_str("all:");
    for (index, template) in templates.iter().enumerate() {
        let template = dialect::for_helm(&with_braces(template), true);
        program.push_str(&format!("{{{{ define \"{index}\" }}}}{template}\n{{{{ end }}}}"));
        program.push_str(&format!(
            "{{{{ range $inputs }}}}\n- {{{{ include \"{index}\" . | toJson }}}}{{{{ end }}}}"
        ));
    }
    printed(builder, &program, &Value::Null).map_err(|problem| {
        let said = problem.into_error().message;
        match said.rsplit_once(dialect::MISSING) {
            Some((_, field)) => Problem::failed(
                format!("no input fills{}", field.replacen('$', "inputs", 1)),
                "add the key to each of its inputs, or correct the template",
            ),
            None => Problem::unread(
                format!("its template cannot be filled: {said}"),
                "correct the template, or add what it makes as a source in plimsoll.yaml",
            ),
        }
    })
}

fn printed(builder: &Builder, template: &str, values: &Value) -> Result<Vec<String>, Problem> {
    Ok(items(&Release::evaluate(builder, template, values)?["all"]).iter().map(text).collect())
}

/// As an expression. Through helm's values, a whole number would become a float.
fn literal(value: &Value) -> String {
    match value {
        Value::Null => "(first list)".into(),
        Value::Array(all) => format!("(list {})", all.iter().map(literal).collect::<Vec<_>>().join(" ")),
        Value::Object(_) => {
            let pairs = entries(value).map(|(key, inner)| format!("{} {}", json!(key), literal(inner)));
            format!("(dict {})", pairs.collect::<Vec<_>>().join(" "))
        }
        _ => value.to_string(),
    }
}

/// From `<< inputs.name >>` to `{{ $.name }}`.
fn with_braces(template: &str) -> String {
    let escaped = |text: &str| text.replace('{', "{{ \"{\" }}");
    let (mut result, mut rest) = (String::new(), template);
    while let Some((before, (mut action, after))) =
        rest.split_once("<<").and_then(|(before, rest)| Some((before, rest.split_once(">>")?)))
    {
        result.push_str(&(escaped(before) + "{{"));
        while !action.is_empty() {
            let (token, later) = action.split_at(dialect::token_length(action));
            match token.strip_prefix("inputs").filter(|keys| keys.is_empty() || keys.starts_with('.')) {
                Some(keys) => result.push_str(&format!("${keys}")),
                None => result.push_str(token),
            }
            action = later;
        }
        result.push_str("}}");
        rest = after;
    }
    result + &escaped(rest)
}

/// False if the object copies a ConfigMap or Secret that is not in Git, so that it is not taken for an empty one.
fn copy_data(step: &mut Step<'_>, set: &Object, object: &mut Value) -> bool {
    let Some(from) = given(&object["metadata"]["annotations"][COPY_FROM]) else { return true };
    let (namespace, name) = from.split_once('/').unwrap_or_default();
    let Some(original) = step.find(set, &text(&object["kind"]), namespace, name) else { return false };
    step.taken.secrets.extend(&original.holder.secrets);
    for (key, data) in
        entries(&original.value()).filter(|(key, _)| ["data", "stringData"].contains(&key.as_str()))
    {
        object[key] = data.clone();
    }
    true
}
