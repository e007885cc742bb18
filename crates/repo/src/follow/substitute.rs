//! Flux's `postBuild`, which replaces variables in each object's text. See fluxcd/pkg,
//! `kustomize/kustomize_varsub.go` and `envsubst`. An unknown variable stays as `${NAME}`, which no size is.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use plimsoll_base::Feed;
use plimsoll_base::credentials::is_credential;
use plimsoll_base::text::list;
use plimsoll_yaml::Node;
use serde_json::Value;

use super::objects::Object;
use super::scope::Step;
use crate::builds::Variable;
use crate::documents::{self, Deployer, Header};
use crate::path::{self, Star};
use crate::problem::Problem;
use crate::values::{self, ObjectField};

pub(super) const HELP: &str = "set it under the environment's `variables` in plimsoll.yaml";
const SWITCH: &str = "kustomize.toolkit.fluxcd.io/substitute";
const MAX_NESTING: usize = 16;

#[derive(Default)]
struct Setting {
    /// `None` if it is encrypted, or was itself substituted from an unknown.
    value: Option<String>,
    field: Option<ObjectField>,
    is_secret: bool,
}

#[derive(Default)]
pub(super) struct Variables {
    /// What the Secrets among their sources hold, encrypted or not.
    feed: Feed,
    settings: BTreeMap<String, Setting>,
    /// The ConfigMaps and Secrets that are not in Git, and so may set anything.
    absent: Vec<String>,
    lacks_optional: bool,
}

/// Whether a key, or a word in a variable's name, may decide a size or a number of pods.
pub(super) fn is_about_size(key: &str) -> bool {
    let key = key.to_lowercase();
    ["resources", "replica", "cpu", "memory", "gpu"].iter().any(|word| key.contains(word))
        && !is_credential(&key)
        || ["hard", "limits", "requests", "parallelism", "instances", "enabled", "count"].contains(&&*key)
}

pub(super) fn gather(step: &mut Step<'_>, object: &Object, post_build: &Value) -> Variables {
    let mut variables = Variables::default();
    let known = |text: String| Some(text.replace('\n', "")).filter(|text| !text.contains("${"));
    for reference in values::items(&post_build["substituteFrom"]) {
        let [kind, name] = ["kind", "name"].map(|key| values::text(&reference[key]));
        let Some(source) = step.find(object, &kind, &object.header.namespace, &name) else {
            variables.absent.extend((reference["optional"] != true).then(|| format!("{kind} {name}")));
            variables.lacks_optional |= reference["optional"] == true;
            continue;
        };
        let (is_secret, place) = (kind == "Secret", step.reader.place(source));
        variables.feed.objects.extend(is_secret.then(|| source.content()));
        for (key, section, value) in source.data() {
            let field = Some(source.field(place.clone(), &[section, &key]));
            variables.settings.insert(key, Setting { value: value.and_then(known), field, is_secret });
        }
    }
    for (key, value) in values::entries(&post_build["substitute"]) {
        let field = Some(object.field(step.taken.place.clone(), &["spec", "postBuild", "substitute", key]));
        variables
            .settings
            .insert(key.clone(), Setting { value: known(values::text(value)), field, is_secret: false });
    }
    variables
}

/// The text as Flux applies it. `used` gets the variables that it names.
pub(super) fn apply(
    step: &mut Step<'_>,
    object: &Object,
    mut variables: Variables,
    post_build: &Value,
    text: Arc<str>,
    used: &mut Vec<Variable>,
) -> Result<Arc<str>, Problem> {
    let has_sources =
        !values::items(&post_build["substituteFrom"]).is_empty() && !step.environment.variables.is_empty();
    if variables.settings.is_empty()
        && variables.absent.is_empty()
        && !has_sources
        && post_build["substituteStrategy"] != "Always"
    {
        return Ok(text);
    }
    let is_name =
        |name: &str| name_length(name) == name.len() && !name.starts_with(|c: char| c.is_ascii_digit());
    if let Some(name) = variables.settings.keys().find(|name| !is_name(name)) {
        let message = format!("Flux refuses `{name}` as the name of a variable");
        return Err(Problem::failed(message, "use only letters, digits and `_`"));
    }
    for (name, value) in &step.environment.variables {
        if variables.settings.get(name).is_none_or(|setting| setting.value.is_none()) {
            variables
                .settings
                .insert(name.clone(), Setting { value: Some(values::text(value)), ..Setting::default() });
        }
    }
    let (mut expansion, mut edits, mut broken) = (Expansion::new(&variables), Vec::new(), None);
    documents::each_object(&text, |header, node, range| {
        let is_off = |section| {
            node.at(section).and_then(|map| map.get(SWITCH)).and_then(Node::text) == Some("disabled")
        };
        if !text[range.clone()].contains("${") || is_off("metadata.labels") || is_off("metadata.annotations")
        {
            return;
        }
        (expansion.sizes, expansion.object) = (size_variables(&header, node), header.clone());
        let new = expansion.expand(&text[range.clone()], 0);
        if !documents::each_object(&new, |_, _, _| {}) {
            broken.get_or_insert(header);
        }
        edits.push((range, new));
    });
    let Expansion { names, unknown, refused, unset, .. } = expansion;
    for name in names {
        let Setting { value, field, is_secret } = variables.settings.remove(&name).unwrap_or_default();
        if is_secret {
            step.taken.secrets.add(&value.clone().into());
        }
        used.push(Variable {
            name,
            field: field.filter(|_| value.is_some()),
            value: value.filter(|_| !is_secret),
        });
    }
    if let Some((header, name)) = refused {
        // A Secret's text may be a password that only looks like a variable.
        let start = if header.kind == "Secret" { String::new() } else { name };
        let message = format!("Flux cannot parse an expression that starts `${{{start}` in {header}");
        let help = format!(
            "write a default as `${{NAME:=1}}`; keep a script's own with `$${{`, or annotate the object with `{SWITCH}: disabled`"
        );
        return Err(Problem::failed(message, help));
    }
    // A variable in its own spec is one that its parent may have set.
    let are_all_known = || {
        variables.absent.is_empty() && !variables.lacks_optional && !object.spec().to_string().contains("${")
    };
    if let Some((header, name)) = unset.filter(|_| are_all_known() && is_strict(step, object)) {
        let name = if header.kind == "Secret" { "a variable".into() } else { format!("`${{{name}}}`") };
        let message =
            format!("{name} in {header} is not set and has no default, which this cluster's Flux refuses");
        return Err(Problem::failed(
            message,
            "set it, write a default as `${NAME:=1}`, or keep a script's own with `$${`",
        ));
    }
    if let Some(header) = broken {
        let message = format!("{header} is not valid YAML once its variables are replaced");
        return Err(Problem::failed(message, "quote the variable, or correct its value"));
    }
    if !unknown.is_empty() {
        let why = match &variables.absent[..] {
            [] => "it is encrypted, not set, or used in a form that Plimsoll does not know".to_owned(),
            absent => format!("it is not in Git, and may come from {}", list(absent, "or")),
        };
        for name in unknown {
            step.part_gap(
                format!("the variable {name} of {}", step.taken.label),
                Problem::unread(&why, HELP),
                variables.feed.clone(),
            );
        }
    }
    Ok(documents::spliced(&text, edits).into())
}

/// Whether the environment shows a kustomize-controller that fails on an unset variable, as it does from 1.9 (Flux 2.9).
fn is_strict(step: &mut Step<'_>, from: &Object) -> bool {
    let installers = [("Deployment", "kustomize-controller"), ("FluxInstance", "flux")];
    let Some(installer) = installers.iter().find_map(|(kind, name)| step.find(from, kind, "", name)) else {
        return false;
    };
    let spec = installer.spec();
    if let Some((_, setting)) = spec.to_string().rsplit_once("StrictPostBuildSubstitutions=") {
        return setting.starts_with("true");
    }
    let image = values::text(&spec["template"]["spec"]["containers"][0]["image"]);
    let version = image
        .split_once("kustomize-controller:")
        .map_or_else(|| values::text(&spec["distribution"]["version"]), |(_, tag)| tag.into());
    version.split('.').nth(1).and_then(|minor| minor.parse::<u32>().ok()) >= Some(9)
}

/// The variables on which an object's sizes may depend.
fn size_variables(header: &Header, object: Node<'_>) -> BTreeSet<String> {
    fn visit(node: Node<'_>, is_size: bool, found: &mut BTreeSet<String>) {
        let text = node.text().unwrap_or_default();
        for line in text.lines() {
            // Values and patches may be YAML in a string.
            let is_size = is_size || line.split_once(": ").is_some_and(|(key, _)| is_about_size(key.trim()));
            let names = line.split("${").skip(1).map(|rest| &rest[..name_length(rest)]);
            found.extend(names.filter(|name| is_size || is_about_size(name)).map(str::to_owned));
        }
        node.items().for_each(|item| visit(item, is_size, found));
        for entry in node.entries() {
            let key = entry.name();
            let is_volume =
                ["storage", "volumeClaimTemplates", "persistence", "annotations", "env"].contains(&&*key);
            if !is_volume {
                visit(entry.value, is_size && !is_credential(&key) || is_about_size(&key), found);
            }
        }
    }
    let mut found = BTreeSet::new();
    // A Kustomization's own variables are judged where they are used.
    if header.deployer() == Some(Deployer::Kustomization) {
        object.items_at("spec.patches").for_each(|patch| visit(patch, false, &mut found));
    } else if !["CustomResourceDefinition", "Secret"].contains(&&*header.kind) {
        visit(object, false, &mut found);
    }
    found
}

fn name_length(text: &str) -> usize {
    text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len())
}

struct Expansion<'a> {
    variables: &'a Variables,
    /// The one at hand, and the variables on which its sizes may depend.
    object: Header,
    sizes: BTreeSet<String>,
    names: BTreeSet<String>,
    /// Those that are unknown and may decide a size.
    unknown: BTreeSet<String>,
    /// The name in the first expression that Flux cannot parse.
    refused: Option<(Header, String)>,
    /// The first that has neither a setting nor a default.
    unset: Option<(Header, String)>,
}

impl<'a> Expansion<'a> {
    fn new(variables: &'a Variables) -> Self {
        let (object, sizes, names, unknown) = Default::default();
        Self { variables, object, sizes, names, unknown, refused: None, unset: None }
    }
    fn expand(&mut self, mut text: &str, depth: usize) -> String {
        let mut result = String::with_capacity(text.len());
        while let Some((before, rest)) = text.split_once('$') {
            result.push_str(before);
            let Some(inner) = rest.strip_prefix('{').filter(|_| depth < MAX_NESTING) else {
                result.push('$');
                text = rest.strip_prefix('$').filter(|_| depth == 0).unwrap_or(rest);
                continue;
            };
            let end = closing_brace(inner).filter(|end| is_expression(&inner[..*end]));
            if let Some(end) = end {
                result.push_str(&self.evaluate(&inner[..end], depth));
            } else {
                self.refused.get_or_insert_with(|| (self.object.clone(), inner[..name_length(inner)].into()));
                result.push_str("${");
            }
            text = &inner[end.map_or(0, |end| end + 1)..];
        }
        result + text
    }

    fn evaluate(&mut self, inner: &str, depth: usize) -> String {
        let (is_length, expression) = inner.strip_prefix('#').map_or((false, inner), |rest| (true, rest));
        let (name, operation) = expression.split_at(name_length(expression));
        self.names.insert(name.into());
        let setting = self.variables.settings.get(name);
        let default = [":=", ":-", ":?", ":+", "="].iter().find_map(|sign| operation.strip_prefix(sign));
        let is_size = self.sizes.contains(name);
        if setting.is_none() && default.is_none() {
            self.unset.get_or_insert_with(|| (self.object.clone(), name.into()));
        }
        match (setting.and_then(|setting| setting.value.as_deref()), default) {
            (Some(value), _) if is_length => value.len().to_string(),
            (Some(""), Some(default)) => self.expand(default, depth + 1),
            (Some(value), Some(_)) => value.into(),
            (Some(value), None) => match operate(value, &self.expand(operation, depth + 1)) {
                Some(result) => result,
                None => self.left_as_unknown(name),
            },
            // A default that may be overridden is good enough for anything but a size.
            (None, Some(default)) if !is_size || (setting.is_none() && self.variables.absent.is_empty()) => {
                self.expand(default, depth + 1)
            }
            (None, _) => self.left_as_unknown(name),
        }
    }

    fn left_as_unknown(&mut self, name: &str) -> String {
        self.unknown.extend(self.sizes.contains(name).then(|| name.to_owned()));
        format!("${{{name}}}")
    }
}

/// Whether Flux can parse what stands between the braces.
fn is_expression(inner: &str) -> bool {
    let expression = inner.strip_prefix('#').unwrap_or(inner);
    let (name, operation) = expression.split_at(name_length(expression));
    !name.is_empty()
        && match operation.chars().next() {
            None => true,
            Some(_) if expression != inner => false,
            Some('/') => operation.get(2..).is_some_and(|rest| rest.contains('/')),
            Some(',' | '^') => operation.len() <= 2 && operation.trim_matches([',', '^']).is_empty(),
            Some(sign) => ":=#%".contains(sign),
        }
}

/// Kustomize folds long lines, so an expression may span a few.
fn closing_brace(text: &str) -> Option<usize> {
    let mut depth = 0_usize;
    for (at, byte) in text.bytes().enumerate().take(4096) {
        match byte {
            b'{' if text[..at].ends_with('$') => depth += 1,
            b'}' if depth == 0 => return Some(at),
            b'}' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// Bash's operations on a variable's value. `None` for one that is not known here.
fn operate(value: &str, operation: &str) -> Option<String> {
    let first = |change: fn(&str) -> String| {
        let (head, tail) = value.split_at(value.chars().next().map_or(0, char::len_utf8));
        change(head) + tail
    };
    let cuts = || (0..=value.len()).filter(|at| value.is_char_boundary(*at));
    let matcher = |pattern: &str| {
        let glob = path::glob(pattern, Star::AnyText).ok();
        move |text: &str| glob.as_ref().is_some_and(|glob| glob.is_match(text))
    };
    let Some((sign, rest)) = ["^^", "^", ",,", ",", "##", "#", "%%", "%", "//", "/#", "/%", "/", ":"]
        .into_iter()
        .find_map(|sign| Some((sign, operation.strip_prefix(sign)?)))
    else {
        return operation.is_empty().then(|| value.into());
    };
    let escaped = rest.replace("\\\\", "\u{1}").replace("\\/", "\u{2}");
    let unescaped = |part: &str| part.replace('\u{1}', "\\").replace('\u{2}', "/");
    let (old, new) = escaped.split_once('/').unwrap_or((&escaped, ""));
    let (old, new) = (&*unescaped(old), &*unescaped(new.trim_start_matches('/')));
    Some(match sign {
        "^^" => value.to_uppercase(),
        "^" => first(str::to_uppercase),
        ",," => value.to_lowercase(),
        "," => first(str::to_lowercase),
        "#" | "##" => {
            let is_match = matcher(rest);
            let mut ends = cuts().filter(|at| is_match(&value[..*at]));
            value[if sign == "#" { ends.next() } else { ends.next_back() }.unwrap_or(0)..].into()
        }
        "%" | "%%" => {
            let is_match = matcher(rest);
            let mut starts = cuts().filter(|at| is_match(&value[*at..]));
            value[..if sign == "%%" { starts.next() } else { starts.next_back() }.unwrap_or(value.len())]
                .into()
        }
        "//" => value.replace(old, new),
        "/" => value.replacen(old, new, 1),
        "/#" => value.strip_prefix(old).map_or_else(|| value.into(), |tail| format!("{new}{tail}")),
        "/%" => value.strip_suffix(old).map_or_else(|| value.into(), |head| format!("{head}{new}")),
        _ => {
            let mut numbers = rest.split(':').map(|number| number.trim().parse().ok());
            let (start, length) = (numbers.next()??, numbers.next().unwrap_or(Some(usize::MAX))?);
            value.chars().skip(start).take(length).collect()
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expands_as_flux_does() {
        let mut variables = Variables::default();
        for (name, value) in [("A", Some("eu-west-1")), ("EMPTY", Some("")), ("SEALED", None)] {
            variables
                .settings
                .insert(name.into(), Setting { value: value.map(Into::into), ..Setting::default() });
        }
        let sizes = ["SEALED", "B"].map(String::from).into();
        let mut expansion = Expansion { sizes, ..Expansion::new(&variables) };
        for (text, wanted) in [
            ("$A $${A} $$${A} ${A/-/\\/}", "$A ${A} $eu-west-1 eu/west-1"),
            ("${B:=1Gi} ${EMPTY:-x} ${A:=x} ${B:=${A}}", "1Gi x eu-west-1 eu-west-1"),
            ("${SEALED:=1Gi} ${C} ${A: -2}", "${SEALED} ${C} ${A}"),
            (
                "${A^^} ${A^} ${#A} ${A:3:4} ${A//-/_} ${A/-/_}",
                "EU-WEST-1 Eu-west-1 9 west eu_west_1 eu_west-1",
            ),
            ("${A#*-} ${A##*-} ${A%-*} ${A%%-*}", "west-1 1 eu-west eu"),
        ] {
            assert_eq!(expansion.expand(text, 0), wanted);
        }
        assert_eq!(expansion.refused, None);
        for text in ["${", "${}", "${A-2}", "${A[@]}", "${A@Q}", "${A/x}", "${A^x}", "${a.b}", "${#A:1}"] {
            expansion.expand(text, 0);
            assert!(expansion.refused.take().is_some(), "{text}");
        }
        assert_eq!(expansion.unknown, ["SEALED".to_owned()].into());
    }
}
