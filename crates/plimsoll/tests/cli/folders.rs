//! Trees of files: what reaches where, and what is passed over.

use serde_json::Value;

use crate::support::{Folder, deployment, limit_range, rule};

fn limits(folder: &Folder, arguments: &str) -> Vec<Value> {
    let shown = folder.run(&format!("show {arguments} --format json")).exits(0).json();
    shown["workloads"].as_array().unwrap().iter().map(|workload| workload["limits"]["cpu"].clone()).collect()
}

#[test]
fn a_limit_range_reaches_its_own_folder_and_below() {
    let (web, range) = (deployment(""), limit_range("default: {cpu: 1}"));
    let folder = Folder::with(&[("a/range.yaml", &range), ("a/sub/web.yaml", &web), ("b/web.yaml", &web)]);
    assert_eq!(limits(&folder, "."), ["1".into(), Value::Null]);
    assert_eq!(limits(&folder, "b a/range.yaml"), ["1"]);
    assert_eq!(limits(&folder, "b -r a/range.yaml"), ["1"]);

    let with_namespace = range.replace("name: range", "name: range, namespace: default");
    folder.write("a/range.yaml", &with_namespace);
    assert_eq!(limits(&folder, "."), ["1", "1"]);

    folder.write("a/sub/range.yaml", with_namespace.replace("cpu: 1", "cpu: 2"));
    assert_eq!(limits(&folder, "."), ["2".into(), Value::Null]);
}

#[test]
fn overlays_keep_their_own_variant_of_a_rule() {
    let variant = |cpu| {
        deployment("") + &rule("SizeRule", "r", &format!("containers: [{{set: {{limits: {{cpu: {cpu}}}}}}}]"))
    };
    let folder = Folder::with(&[("dev/all.yaml", &variant(1)), ("prod/all.yaml", &variant(2))]);
    assert_eq!(limits(&folder, "."), ["1", "2"]);
    folder.run("show .").says("No totals, as Deployment default/web appears twice").says("--build");
    assert_eq!(limits(&folder, "prod/all.yaml dev/all.yaml"), ["2", "1"]);
    folder.write("dev/copy.yaml", variant(3));
    folder.run("show dev").exits(2).says("defined twice");
}

#[test]
fn a_patch_is_checked_and_never_given_what_it_lacks() {
    let patch = deployment("resources: {limits: {cpu: 1, memory: null}}");
    let files = [
        ("kustomization.yaml", "patches: [{path: p/listed.yaml}]"),
        ("p/listed.yaml", &patch),
        ("p/imageless.yaml", &patch.replace("image: app, ", "")),
    ];
    let folder = Folder::with(&files);
    folder.run("check p --deny warnings").exits(0);
    folder.run("render p --set limits.cpu=2,requests.memory=1Gi --write").exits(0);
    for (name, text) in &files[1..] {
        assert_eq!(folder.read(name), text.replace("cpu: 1", "cpu: 2"));
    }
    folder.write("p/listed.yaml", patch.replace("null", "1GB"));
    folder.run("check p/listed.yaml").exits(1).says("invalid-quantity");
}

#[test]
fn templates_and_ignored_files_are_passed_over() {
    let template = limit_range("min: {cpu: 9}") + "---\nname: {{ .name }}\n";
    let bad = deployment("resources: {limits: {cpu: -1}}");
    let good = deployment("resources: {limits: {cpu: 1}}");
    let folder = Folder::with(&[
        ("t.yaml", &template),
        (".gitignore", "out/"),
        ("out/bad.yaml", &bad),
        ("bad.txt", &bad),
        (".k8s/web.YML", &good),
    ]);
    folder.write("other.yaml", b"a: [\xe9");
    folder
        .run("check .")
        .exits(0)
        .says("skipped 1 template")
        .says("skipped 1 file")
        .says("other.yaml (line ")
        .says("1 workload in 1 file");
    folder.run("check t.yaml").exits(1).says("error[invalid-yaml]").says("helm template");
    folder.run("check bad.txt").exits(1);
}

#[test]
fn a_rules_file_inside_the_input_is_not_rewritten_or_printed() {
    let context = deployment("") + &rule("SizeRule", "r", "containers: [{set: {limits: {cpu: 1}}}]");
    let folder = Folder::with(&[("rules.yaml", &context), ("web.yaml", &deployment(""))]);
    assert_eq!(
        folder.run("render . -r rules.yaml").stdout,
        deployment("resources: {limits: {cpu: \"1\"}}, ")
    );
    folder.run("render . -r rules.yaml --write").exits(0);
    assert_eq!(folder.read("rules.yaml"), context);
}

#[test]
fn a_patch_is_not_edited_against_its_base() {
    let base = deployment("resources: {requests: {cpu: 100m}}");
    let patch = deployment("resources: {requests: {cpu: 900m}}").replace("{labels: {app: web}}", "{}");
    let folder = Folder::with(&[
        ("k/kustomization.yaml", "patches: [{path: patch.yaml}]"),
        ("k/base.yaml", &base),
        ("k/patch.yaml", &patch),
    ]);
    folder
        .run("render k --default limits.cpu=500m --write")
        .exits(1)
        .says("would request 900m cpu above a limit of 500m");

    let spec = "exclude: [{selector: {matchLabels: {app: web}}}], containers: [{set: {requests: {cpu: 1m}}}]";
    folder.write("rule.yaml", rule("SizeRule", "r", spec));
    folder.run("render k -r rule.yaml --write").exits(0).says("warning[undecided-match]");
    assert_eq!([folder.read("k/base.yaml"), folder.read("k/patch.yaml")], [base, patch]);
}

#[test]
fn the_tfvars_that_tofu_loads_are_read_even_if_git_ignores_them() {
    let main = "variable \"max\" {\n  default = 1\n}\nresource \"aws_autoscaling_group\" \"a\" {\n  min_size = 2\n  max_size = var.max\n}\n";
    let folder = Folder::with(&[("main.tf", main), (".gitignore", "*.tfvars")]);
    folder.run("check .").exits(1).says("min-above-max");
    folder.write("terraform.tfvars", "max = 5\n");
    folder.run("check .").exits(0);
    folder.run("check main.tf").exits(0);
}

#[test]
fn a_charts_template_is_no_manifest_even_if_it_parses() {
    let template = deployment("").replace("name: web", "name: '{{ .Release.Name }}'");
    let folder = Folder::with(&[("web/Chart.yaml", "name: web"), ("web/templates/tests/a.yaml", &template)]);
    folder.run("render . --write --set limits.cpu=1").exits(0).says("skipped 1 template");
    assert_eq!(folder.read("web/templates/tests/a.yaml"), template);
    folder.run("check -").exits(0).says("standard input is empty");
}

#[test]
fn a_patch_that_adds_a_container_is_warned_of_the_request_that_moves() {
    let patch = deployment("resources: {limits: {cpu: 200m}}");
    let folder = Folder::with(&[("kustomization.yaml", "patches: [{path: a.yaml}]"), ("a.yaml", &patch)]);
    let plan = "plan . --set limits.cpu=none --format json";
    assert_eq!(folder.run(plan).says("goes from 200m to none").codes(), ["patch-moves-request"]);
    folder.write("a.yaml", patch.replace("image: app, ", ""));
    assert_eq!(folder.run(plan).codes(), [""; 0]);
}

#[test]
fn environments_below_a_configuration_are_read_and_fit_takes_one() {
    let configuration = "variable \"most\" {}\nmodule \"eks\" {\n  source = \"terraform-aws-modules/eks/aws\"\n  \
        eks_managed_node_groups = {\n    web = {\n      instance_types = [\"m6i.large\"]\n      min_size = 3\n      \
        desired_size = 3\n      max_size = var.most\n    }\n  }\n}\n";
    let folder = Folder::with(&[
        ("eks/main.tf", configuration),
        ("eks/envs/dev.tfvars", "most = 2\n"),
        ("eks/envs/prod/terraform.tfvars", "most = 9\n"),
        ("web.yaml", &deployment("")),
    ]);
    folder.run("check eks").exits(1).says("error[min-above-max]");
    folder.run("check eks eks/envs/prod/terraform.tfvars").exits(0);
    folder.run("fit web.yaml -r eks").exits(2).says("pool web is in two clusters");
    folder.run("fit web.yaml -r eks -r eks/envs/prod/terraform.tfvars").exits(0).says("3 of 3-9");
}
