//! `plimsoll fn`: a KRM function, for kustomize and kpt.

use std::io::{BufRead, IsTerminal};

use clap::Parser;
use plimsoll_analysis::source::Sources;
use plimsoll_analysis::{Edits, Options, load};
use plimsoll_core::rules::API_GROUP;
use plimsoll_core::{Finding, text};
use plimsoll_manifest::read::{Object, RESOURCE_LIST};
use plimsoll_yaml::{self as yaml, Node, edit};
use serde_json::{Value, json};

use super::view;
use crate::failure::{Failure, Status};
use crate::input::{self, InputArgs};
use crate::output;

/// The flags that a ConfigMap's keys can stand for. That is how kpt passes arguments.
const SETTINGS: [&str; 5] = ["set", "default", "namespace", "allow", "deny"];

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    shared: InputArgs,
}

/// An orchestrator starts a function with no arguments. With empty input, as in a container or a script, the help is wanted.
pub(crate) fn is_implied() -> bool {
    let mut input = std::io::stdin().lock();
    std::env::args_os().len() == 1
        && !input.is_terminal()
        && input.fill_buf().is_ok_and(|start| !start.is_empty())
}

pub(crate) fn run() -> Result<Status, Failure> {
    let input = load::files(&["-".into()], &[])?;
    let shared = flags(&input.sources)?;
    let run =
        input::evaluate(input, &Options { edits: Edits::Rules, keeps_workloads: false, ..shared.options() })?;
    let sources = &run.input.sources;
    let places = plimsoll_analysis::places(sources, &run.findings, place);
    let results = run.findings.iter().zip(places).map(|(finding, place)| result(finding, place));
    let edits = run.files().next().map_or(&[][..], |file| &file.edits);
    let list = with_results(edit::apply(sources.all[0].text(), edits), results.collect());
    // kustomize does not show results.
    view::remarks_to_stderr(&run, &shared);
    output::raw_to_stdout(list.as_bytes())?;
    Ok(shared.finish(run))
}

fn flags(sources: &Sources) -> Result<InputArgs, Failure> {
    let parsed: Result<Vec<_>, _> = sources.all[0].chunks().into_iter().map(yaml::parse).collect();
    let unreadable = |error: yaml::SyntaxError| {
        Failure::new(
            format!("{} is not valid YAML: {}", sources.place(error.span), error.message),
            error.help,
        )
    };
    let documents = parsed.map_err(unreadable)?.concat();
    let roots: Vec<Node> =
        documents.iter().map(yaml::Document::root).filter(|root| !root.is_null()).collect();
    let list = roots.first().filter(|list| roots.len() == 1 && list.text_at("kind") == Some(RESOURCE_LIST));
    let list = list.ok_or_else(|| {
        Failure::new(
            "standard input is no ResourceList, as kustomize and kpt send to a function",
            "for manifests, try `plimsoll check -` or `plimsoll render -`; `plimsoll --help` lists the commands",
        )
    })?;
    let mut arguments = vec!["plimsoll".to_owned(), "-".to_owned()];
    let is_ours =
        |config: &Node| config.text_at("apiVersion").is_some_and(|group| group.starts_with(API_GROUP));
    if let Some(config) =
        list.get("functionConfig").filter(|config| !is_ours(config) && config.get("kind").is_some())
    {
        if config.text_at("kind") != Some("ConfigMap") {
            let help = "give a SizeRule or a ClusterSizeRule of plimsoll.dev/v1, or a ConfigMap";
            return Err(Failure::new("the functionConfig is of a kind that Plimsoll does not know", help));
        }
        for entry in config.entries_at("data") {
            let key = entry.name();
            if !SETTINGS.contains(&&*key) {
                return Err(Failure::new(
                    format!("unknown key `{key}` in the functionConfig"),
                    text::suggestion(&key, &SETTINGS),
                ));
            }
            arguments.push(format!("--{key}={}", entry.value.text().unwrap_or_default()));
        }
    }
    Flags::try_parse_from(arguments).map(|flags| flags.shared).map_err(|error| {
        let error = error.to_string();
        let cause = error.lines().next().unwrap_or_default().trim_start_matches("error: ");
        Failure::new(
            format!("in the functionConfig: {cause}"),
            "each key takes what the flag of its name takes",
        )
    })
}

fn place(object: &Object, field: String) -> Value {
    let id = &object.id;
    let mut place = json!({
        "resourceRef": {"apiVersion": object.api_version, "kind": id.kind, "name": id.name},
    });
    if !field.is_empty() {
        place["field"] = json!({"path": Value::String(field)});
    }
    if !id.namespace.is_empty() {
        place["resourceRef"]["namespace"] = id.namespace.as_str().into();
    }
    let annotation = |name: &str| {
        let annotations = object.node.at("metadata.annotations")?;
        ["internal.", ""]
            .iter()
            .find_map(|prefix| annotations.get(&format!("{prefix}config.kubernetes.io/{name}")))
    };
    if let Some(path) = annotation("path").and_then(Node::text) {
        place["file"] =
            json!({"path": path, "index": annotation("index").and_then(Node::as_count).unwrap_or(0)});
    }
    place
}

fn result(finding: &Finding, place: Option<Value>) -> Value {
    let mut result = place.unwrap_or_else(|| json!({}));
    result["message"] = finding.paragraph().join("; ").into();
    result["severity"] = json!(finding.severity());
    result["tags"] = json!({"code": finding.code});
    result
}

/// A list in block style keeps its text, and so its comments.
fn with_results(list: String, results: Vec<Value>) -> String {
    if results.is_empty() {
        return list;
    }
    let Some(document) = yaml::first_map(&list) else { return list };
    let root = document.root();
    let first_key = root.written_entries().next().map_or(0, |entry| entry.key.span().range().start);
    let is_open_ended = (first_key == 0 || list[..first_key].ends_with('\n'))
        && list[first_key..].starts_with(char::is_alphabetic)
        && root.span().range().start == first_key
        && !["\n---", "\n..."].iter().any(|marker| list[first_key..].contains(marker));
    if is_open_ended && root.entry("results").is_none() {
        let gap = if list.ends_with('\n') { "" } else { "\n" };
        return format!("{list}{gap}{}", output::yaml(&json!({"results": results})));
    }
    let mut value = root.to_json();
    value["results"] = root.items_at("results").map(Node::to_json).chain(results).collect();
    if document.chunk.is_json { format!("{value:#}\n") } else { output::yaml(&value) }
}
