//! Input past a limit is refused in so many words, within 512 MiB.

use std::os::unix::fs::symlink;

use crate::support::{Folder, Run, deployment, object, rule};

const LEVELS: usize = 100_000;

/// The cap is on address space, of which resident memory is a part. Only Linux enforces it.
fn capped(folder: &Folder, arguments: &str) -> Run {
    let cap = if cfg!(target_os = "linux") { "ulimit -v 524288 && unset RAYON_NUM_THREADS &&" } else { "" };
    folder.on_one_thread(&format!("{cap} exec \"$0\" {arguments}"))
}

fn check(name: &str, text: &str) -> Run {
    capped(&Folder::with(&[(name, text)]), &format!("check {name}"))
}

fn nested(open: &str, inside: &str, close: &str) -> String {
    [&open.repeat(LEVELS), inside, &close.repeat(LEVELS)].concat()
}

#[test]
fn alias_bombs() {
    for (first, open, close) in [("[x]", "[", "]"), ("{x: 1}", "{<<: [", "]}")] {
        let levels = (1..30).map(|i| format!("a{i}: &a{i} {open}*a{0}, *a{0}, *a{0}{close}\n", i - 1));
        let text = format!("a0: &a0 {first}\n{}", levels.collect::<String>());
        check("a.yaml", &text).exits(1).says("aliases expand to over 100 times");
    }
    let containers = format!("{{name: &s {}}}{}", "x".repeat(LEVELS), ", {name: *s, image: *s}".repeat(5000));
    check("a.yaml", &object("v1", "Pod", "p", &format!("containers: [{containers}]")))
        .exits(1)
        .says("aliases expand to over 32 MiB of text");
    check("a.yaml", "a: &a [*a]").exits(1).says("alias to itself");
}

#[test]
fn deep_yaml_and_json() {
    const TOO_DEEP: &str = "nests deeper than 200 levels";
    let json = nested("{\"a\":", "1", "}");
    let indented: String = (0..300).map(|level| " ".repeat(level) + "a:\n").collect();
    for text in [&json, &indented, &nested("[", "", "]"), &nested("{a: ", "", "}"), &nested("- ", "x", "")] {
        check("a.yaml", text).exits(1).says(TOO_DEEP);
    }
    check("a.tfvars.json", &json).exits(1).says(TOO_DEEP);
    capped(&Folder::with(&[("a.json", &json)]), "check a.json --addon coredns").exits(1).says(TOO_DEEP);
    let addons = format!("addons: [{{name: coredns, configurationValues: '{json}'}}]");
    check("a.yaml", &(object("eksctl.io/v1alpha5", "ClusterConfig", "c", "") + &addons))
        .exits(1)
        .says(TOO_DEEP);

    let change = format!(r#"{{"actions": ["create"], "after": {{"tags": {json}}}}}"#);
    let resource = format!(r#"{{"address": "a", "type": "aws_eks_node_group", "change": {change}}}"#);
    check("plan.json", &format!(r#"{{"format_version": "1.2", "resource_changes": [{resource}]}}"#))
        .exits(2)
        .says("nests deeper than 127 levels");
}

#[test]
fn deep_hcl() {
    const TOO_DEEP: &str = "at most 64 nested levels";
    let pairs = [
        ("[", "]"),
        ("(", ")"),
        ("{a = ", "}"),
        ("f(", ")"),
        ("a[", "]"),
        ("\"${", "}\""),
        ("<<E\n${", "}\nE\n"),
        ("[for a in ", " : a]"),
        ("a ? b : ", ""),
        ("!", ""),
        ("-", ""),
    ];
    for (open, close) in pairs {
        check("a.tf", &format!("a = {}\n", nested(open, "a", close))).exits(1).says(TOO_DEEP);
    }
    for (open, close) in [("%{if a}", "%{endif}"), ("%{for a in b}", "%{endfor}")] {
        check("a.tfvars", &format!("a = \"{}\"\n", nested(open, "", close))).exits(1).says(TOO_DEEP);
    }
    let keys = (0..LEVELS).map(|i| format!("k{i} = 1\n")).collect::<Vec<_>>().concat();
    check("a.tfvars", &format!("a = {{\n{keys}}}\n")).exits(1).says("over 10000 keys");
    check("a.tf", &nested("a {\n", "", "}\n")).exits(1).says(TOO_DEEP);
    check("a.tf", &format!("a = {}\n", nested("1 + ", "1", ""))).exits(1).says("at most 128 chained");
}

#[test]
fn hcl_that_explodes() {
    let padding = (0..1000).map(|i| format!("a{i} = 1\n")).collect::<Vec<_>>().concat();
    let calls = format!("module \"m\" {{\n  source = \"./\"\n  count = 9\n}}\nlocals {{\n{padding}}}\n");
    check("a.tf", &calls).exits(1).says("takes over 2000000 steps");
    let shared = format!("a = {}\"s\"{}\n", "[for x in [".repeat(25), "] : [x, x, x, x]][0]".repeat(25));
    check("a.tfvars", &shared).exits(0);
}

#[test]
fn a_huge_quantity() {
    check("a.yaml", &deployment("resources: {limits: {cpu: 1e999999999}}"))
        .exits(1)
        .says("exponent beyond ±1000");
}

#[test]
fn an_endless_stream() {
    for arguments in ["check /dev/zero", "render - </dev/zero"] {
        capped(&Folder::with(&[]), arguments).exits(2).says("it is larger than 256 MiB");
    }
}

#[test]
fn a_wildcard_built_to_backtrack() {
    let pod = object("v1", "Pod", "p", &format!("containers: [{{name: {}}}]", "a".repeat(LEVELS)));
    for (end, changes) in [("*b", 0), ("*a", 1)] {
        let entry =
            format!("containers: [{{names: ['{}{end}'], set: {{requests: {{cpu: 1}}}}}}]", "*a".repeat(5000));
        let folder = Folder::with(&[("a.yaml", &(rule("SizeRule", "r", &entry) + &pod))]);
        let plan = capped(&folder, "plan a.yaml --format json").exits(0).json();
        assert_eq!(plan["changes"].as_array().unwrap().len(), changes);
    }
}

#[test]
fn a_loop_of_links() {
    let folder = Folder::with(&[("a.yaml", &deployment(""))]);
    for (target, link) in [(".", "again"), ("b.yaml", "c.yaml"), ("c.yaml", "b.yaml")] {
        symlink(target, folder.path().join(link)).unwrap();
    }
    capped(&folder, "check .").exits(0).says("1 workload in 1 file");
    capped(&folder, "check b.yaml").exits(2).says("cannot read b.yaml").says("check where the link leads");
}

#[test]
fn columns_in_a_long_line_count_characters() {
    let text = deployment(&format!("args: [{}], resources: {{limits: {{cpu: -1}}}}", "é🚢".repeat(1000)));
    let column = text.lines().last().unwrap().split("-1").next().unwrap().chars().count() + 1;
    let report =
        Folder::with(&[("a.yaml", &text)]).run("check a.yaml --format json --allow no-request").json();
    assert_eq!(report["findings"][0]["column"], column);
}
