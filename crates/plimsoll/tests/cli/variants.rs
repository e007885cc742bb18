//! A file as people save or type it gives the clean file's result, or a message that names the cause.

use plimsoll_yaml as yaml;
use serde_json::Value;

use crate::support::{Folder, deployment, object, plimsoll, repository};

/// A file of each format, with the arguments that go with it.
const SAMPLES: [(&str, &str); 9] = [
    ("workloads.yaml", "--set limits.cpu=none,requests.memory=100Mi"),
    ("pod.json", "--set limits.cpu=none,requests.memory=100Mi"),
    ("rules.yaml", "workloads.yaml -r profiles.yaml"),
    ("profiles.yaml", "workloads.yaml -r rules.yaml"),
    ("capacity.yaml", ""),
    ("coredns.json", "--addon coredns"),
    ("plan.json", ""),
    ("main.tf", ""),
    ("prod.tfvars", ""),
];

fn each_line(text: &str, change: impl Fn(&str) -> String) -> String {
    text.lines().map(|line| change(line) + "\n").collect()
}

fn reversed(value: &Value) -> Value {
    match value {
        Value::Object(map) => map.iter().rev().map(|(key, value)| (key, reversed(value))).collect(),
        Value::Array(items) => items.iter().map(reversed).collect(),
        _ => value.clone(),
    }
}

fn variants(name: &str, text: &str) -> Vec<(&'static str, String)> {
    let (_, ending) = name.rsplit_once('.').unwrap();
    let mut texts = vec![
        ("CRLF", text.replace('\n', "\r\n")),
        ("BOM", format!("\u{feff}{text}")),
        ("no final newline", text.trim_end().into()),
        ("blank lines and trailing spaces", each_line(text, |line| format!("\n{line}  "))),
    ];
    if ending != "json" {
        texts.push(("accents", each_line(text, |line| format!("# déjà vu 🚢\n{line} # ñ"))));
    }
    if ending == "yaml" {
        let indent = |line: &str| line.len() - line.trim_start().len();
        texts.push((
            "wider",
            each_line(text, |line| " ".repeat(indent(line)) + &line.replacen("- ", "-   ", 1)),
        ));
        texts.push(("other quotes", text.replace('"', "'")));
    } else {
        texts.push(("tabs", text.replace("  ", "\t")));
    }
    if ["yaml", "json"].contains(&ending) {
        let documents = yaml::split(text, 0).into_iter().flat_map(|chunk| yaml::parse(chunk).unwrap());
        let values: Vec<_> =
            documents.map(|document| reversed(&document.root().to_json()).to_string()).collect();
        texts.push(("quoted, on one line, with the keys reversed", values.join("\n---\n")));
    }
    texts
}

fn without_places(value: &Value) -> Value {
    match value {
        Value::Object(map) => {
            let kept = map.iter().filter(|(key, _)| !["line", "column"].contains(&key.as_str()));
            kept.map(|(key, value)| (key, without_places(value))).collect()
        }
        Value::Array(items) => {
            let mut items: Vec<_> = items.iter().map(without_places).collect();
            items.sort_by_cached_key(Value::to_string);
            items.into()
        }
        _ => value.clone(),
    }
}

/// What `check` finds, and what `show` sees once `render` and `--fix` have written.
fn results(folder: &Folder, name: &str, arguments: &str) -> [Value; 2] {
    let json = |line: String| without_places(&folder.run(&format!("{line} --format json")).json());
    let findings = json(format!("check {name} {arguments}"));
    folder.run(&format!("render --write {name} {arguments}")).exits(0);
    folder.run(&format!("check --fix {name} {arguments}"));
    [findings, json(format!("show {name} {}", arguments.split("--set").next().unwrap()))]
}

#[test]
fn every_format_as_people_save_it() {
    let files = repository().join("crates/plimsoll/tests/compatibility/files");
    for (name, arguments) in SAMPLES {
        let clean = Folder::copy_of(&files);
        let text = clean.read(name);
        let expected = results(&clean, name, arguments);
        assert!(["workloads", "capacities"].iter().any(|key| expected[1][key][0].is_object()), "{name}");
        for (variant, saved) in variants(name, &text) {
            let folder = Folder::copy_of(&files);
            folder.write(name, &saved);
            assert_eq!(results(&folder, name, arguments), expected, "{name} with {variant}");
            // Where a variant does not depend on what the lines hold, it holds for the new lines too.
            if ["CRLF", "BOM"].contains(&variant) {
                let written = (variant, folder.read(name));
                assert!(variants(name, &clean.read(name)).contains(&written), "{name} loses its {variant}");
            }
        }
    }
}

#[test]
fn a_slip_is_named() {
    let (web, hcl) = (deployment(""), "locals {\n  a = 1\n}\n");
    let plan = "{\"format_version\": \"1.2\", \"resource_changes\": [], \"a\": \"hunter2\"}";
    let cases = [
        ("a.yaml", web.replace("\n  ", "\n\t").into_bytes(), "a tab indents this line"),
        ("a.yaml", web.replace("kind: ", "kind:\u{a0}").into(), "no-break space"),
        ("a.yaml", web.replace("  ", "\u{a0}\u{a0}").into(), "no-break space"),
        ("a.yaml", web.replace("      containers", "    \u{a0}\u{a0}containers").into(), "no-break space"),
        ("a.yaml", format!("```yaml\n{web}```\n").into(), "Markdown fence"),
        ("a.yaml", web.encode_utf16().flat_map(u16::to_le_bytes).collect(), "seems to be UTF-16"),
        ("a.json", b"// note\n{\n  \"a\": 1\n}\n".into(), "`//` comments"),
        (
            "a.json",
            format!("[command]/bin/tofu show -json\n{plan}").into(),
            "other text stands before its JSON",
        ),
        ("a.tf", hcl.replace(" =", "\u{a0}=").into(), "no-break space"),
        ("a.tf", hcl.replace('\n', "\r").into(), "carriage return"),
        ("a.tfvars", b"\x1b[1ma\x1b[0m = 1\n".into(), "colour codes"),
    ];
    for (name, bytes, cause) in cases {
        let folder = Folder::with(&[]);
        folder.write(name, bytes);
        assert_ne!(folder.run(&format!("check {name}")).says(cause).status, 0);
        assert!(!folder.run(&format!("render {name}")).exits(2).says(cause).stderr.contains("hunter2"));
    }
    plimsoll("render - --set limits.cpu=1", &web.replace('\n', "\r")).exits(1).says("carriage return alone");
    plimsoll("check -", &deployment("args: [\u{a0}a\u{a0}b]")).exits(0);
}

#[test]
fn a_kind_that_is_nearly_a_known_one() {
    for (version, kind, meant) in [
        ("apps/v1", "deployment", "Deployment"),
        ("apps/v1", "Statefulset", "StatefulSet"),
        ("batch/v1", "CronJobs", "CronJob"),
        ("v1", "' Pod '", "Pod"),
        ("v1", "limitrange", "LimitRange"),
    ] {
        plimsoll("check -", &object(version, kind, "a", ""))
            .exits(1)
            .says(&format!("did you mean `{meant}`?"));
    }
    for (version, kind) in [
        ("v1", "Node"),
        ("v1", "PodList"),
        ("v1", "ReplicationControllerList"),
        ("example.com/v1", "deployment"),
    ] {
        plimsoll("check -", &object(version, kind, "a", "")).exits(0);
    }
}

#[test]
fn a_wrong_resource_name_is_what_is_underlined() {
    plimsoll("check -", &deployment("resources: {limits: {memroy: 1Gi}}"))
        .says("invalid-resource-name")
        .says(" ^^^^^^\n");
}
