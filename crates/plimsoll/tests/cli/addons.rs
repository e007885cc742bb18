//! The values of EKS managed add-ons.

use serde_json::{Value, json};

use crate::support::{Folder, container, files_in, object, plimsoll, repository, rule, sizes, upstream};

const NO_CPU_LIMIT: &str =
    r#"{"replicaCount": 4, "resources": {"requests": {"cpu": "300m"}, "limits": {"cpu": "0"}}}"#;

fn shown(addon: &str, values: &str) -> Value {
    plimsoll(&format!("show - --addon {addon} --format json --fargate"), values).exits(0).json()["workloads"]
        [0]
    .take()
}

fn codes(addon: &str, values: &str) -> String {
    plimsoll(&format!("check - --addon {addon} --format json"), values).codes().join(" ")
}

#[test]
fn a_zero_limit_means_none() {
    let pod = shown("coredns", NO_CPU_LIMIT);
    assert_eq!((&pod["replicas"], sizes(&pod).as_str()), (&json!(4), "300m/70Mi -/170Mi"));
    plimsoll("check - --addon coredns", NO_CPU_LIMIT)
        .exits(1)
        .says("error[zero-limit]")
        .says("EKS will refuse");
    let mended = r#"{"replicaCount": 4, "resources": {"requests": {"cpu": "300m"}}}"#;
    assert_eq!(plimsoll("render - --addon coredns", NO_CPU_LIMIT).exits(0).stdout, mended);

    let folder = Folder::with(&[("values.json", NO_CPU_LIMIT)]);
    folder.run("check values.json --addon coredns --fix").exits(0);
    assert_eq!(folder.read("values.json"), mended);
}

#[test]
fn render_writes_strings_and_keeps_other_keys() {
    let cases = [
        (
            "kube-proxy",
            "",
            "mode: ipvs # fast\nresources:\n  requests:\n    cpu: 0.5\n  limits:\n    cpu: 1\n    memory: null\n",
            "mode: ipvs # fast\nresources:\n  requests:\n    cpu: 500m\n  limits:\n    cpu: \"1\"\n",
        ),
        ("kube-proxy", "", "mode: ipvs\nresources:\n  limits: null\n", "mode: ipvs\n"),
        ("kube-proxy", "", r#"{"resources": {"limits": {"memory": 0}}}"#, "{}"),
        ("coredns", "--set requests.cpu=100m", "{}", "{}"),
        (
            "coredns",
            "--set requests.memory=1Gi",
            "{}",
            r#"{"resources": {"requests": {"memory": "1Gi"}, "limits": {"memory": "1Gi"}}}"#,
        ),
        // The sidecars inherit it, so they need no blocks of their own.
        ("vpc-cni", "--set requests.cpu=1", "{}", r#"{"resources": {"requests": {"cpu": "1"}}}"#),
    ];
    for (addon, flags, values, expected) in cases {
        assert_eq!(plimsoll(&format!("render - --addon {addon} {flags}"), values).exits(0).stdout, expected);
        assert_eq!(codes(addon, expected), "");
    }
}

#[test]
fn a_default_that_no_document_removes_needs_a_rule() {
    let values = r#"{"resources": {"requests": {"memory": "300Mi"}, "limits": {"memory": "0"}}}"#;
    assert_eq!(sizes(&shown("coredns", values)), "100m/300Mi -/-");
    let folder = Folder::with(&[("values.json", values)]);
    let render = folder
        .run("render values.json --addon coredns")
        .exits(1)
        .says("addon-keeps-default")
        .says("kind: ClusterSizeRule");
    assert_eq!(render.stdout, values.replace("\"0\"", "\"300Mi\""));
    folder.run("render values.json --addon coredns --write").exits(1);
    assert_eq!(folder.read("values.json"), values);

    let finding = folder.run("plan values.json --addon coredns --format json").json()["findings"][0].take();
    folder.write("rule.yaml", finding["rule"].as_str().unwrap());
    folder.write("values.json", render.stdout);
    assert_eq!(
        sizes(
            &folder.run("show values.json --addon coredns -r rule.yaml --format json").json()["workloads"][0]
        ),
        "100m/300Mi -/-"
    );
}

#[test]
fn sidecars_inherit_until_they_have_a_block() {
    let values = "controller: {resources: {requests: {cpu: 20m}}}\nsidecars: {attacher: {resources: {requests: {cpu: 5m}}}}\n";
    let pod = shown("aws-ebs-csi-driver", values);
    let expected = ["20m/40Mi -/256Mi", "5m/- -/-", "10m/32Mi -/32Mi"];
    assert_eq!(
        ["csi-resizer", "csi-attacher", "liveness-probe"].map(|name| sizes(container(&pod, name))),
        expected
    );
    plimsoll("show - --addon aws-ebs-csi-driver", values)
        .says("Assumed for Deployment kube-system/ebs-csi-controller");

    let folder = Folder::with(&[
        ("v.yaml", "{}\n"),
        (
            "r.yaml",
            &rule("ClusterSizeRule", "r", "containers: [{names: [aws-node], set: {requests: {cpu: 1}}}]"),
        ),
    ]);
    let pod = shown("vpc-cni", &folder.run("render v.yaml --addon vpc-cni -r r.yaml").exits(0).stdout);
    assert_eq!(
        ["aws-node", "aws-eks-nodeagent"].map(|name| sizes(container(&pod, name))),
        ["1/- -/-", "25m/- -/-"]
    );

    folder.write(
        "r.yaml",
        rule(
            "ClusterSizeRule",
            "r",
            "match: {workloads: [{kind: DaemonSet}]}, containers: [{set: {requests: {cpu: 1}}}]",
        ),
    );
    folder
        .run("render v.yaml --addon aws-ebs-csi-driver -r r.yaml")
        .exits(1)
        .says("one block sizes `liveness-probe` in two workloads");
}

#[test]
fn what_eks_refuses() {
    let cases = [
        ("coredns", r#"resources: {limits: {memory: ".25Gi"}, requests: {cpu: 250m, memory: ".25Gi"}}"#, ""),
        ("coredns", "resources: {requests: {cpu: 1}}", "invalid-value"),
        ("aws-ebs-csi-driver", "node: {resources: {requests: {cpu: 1}}}", ""),
        ("coredns", "resources: {limits: {cpu: null}}", "invalid-value"),
        ("coredns", "resources: {limits: {ephemeral-storage: 1Gi}}", "invalid-value"),
        ("coredns", "resources: {limits: {cpu: '0'}}", "zero-limit"),
        ("coredns", "resources: {requests: {memory: 171Mi}}", "request-above-limit"),
        ("coredns", "resources: {limit: {}}", "unknown-field"),
        ("coredns", "resorces: {}", "unknown-field"),
        ("coredns", "replicas: 3", "unknown-field"),
        ("aws-ebs-csi-driver", "resources: {}", "unknown-field"),
        ("metrics-server", "replicas: 0", "invalid-value"),
        ("coredns", "[]", "invalid-value"),
    ];
    for (addon, values, code) in cases {
        assert_eq!(codes(addon, values), code, "{values}");
    }
    plimsoll("check - --addon core-dns", "").exits(2).says("did you mean `coredns`?");
}

#[test]
fn values_inside_eksctl_are_found_and_edited_in_their_own_style() {
    let config = |values: &str| {
        object("eksctl.io/v1alpha5", "ClusterConfig", "c", "")
            + "addons:\n- name: other\n- name: coredns\n  configurationValues: "
            + values
            + "\n"
    };
    let styles: [fn(&str) -> String; 4] = [
        |json| format!("'{json}'"),
        |json| Value::from(json).to_string(),
        |json| format!("|-\n    {json}"),
        |json| format!("|\n      # sizes\n      {json}\n  version: latest"),
    ];
    for (style, line) in styles.into_iter().zip([9, 9, 10, 11]) {
        let input = config(&style(NO_CPU_LIMIT));
        plimsoll("check -", &input).exits(1).says("zero-limit").says(&format!("<stdin>:{line}:"));
        let expected = config(&style(&NO_CPU_LIMIT.replace(r#", "limits": {"cpu": "0"}"#, "")));
        assert_eq!(plimsoll("render -", &input).exits(0).stdout, expected);
        assert_eq!(plimsoll("render -", &input.replace('\n', "\r\n")).stdout, expected.replace('\n', "\r\n"));
    }
    Folder::copy_of(&repository().join("examples/eks-addons"))
        .run("check cluster.yaml --deny warnings")
        .exits(0)
        .says("2 workloads");
}

#[test]
fn fargate_rounds_up() {
    let cases = [
        ("250m", ".25Gi", "250m 512Mi 0 0"),
        ("250m", "512Mi", "250m 1Gi 0 256Mi"),
        ("300m", "170Mi", "500m 1Gi 200m 598Mi"),
        ("1", "8Gi", "2 9Gi 1 768Mi"),
        ("5", "17Gi", "8 20Gi 3 2816Mi"),
        ("17", "1Gi", "   "),
    ];
    for (cpu, memory, expected) in cases {
        let size = shown(
            "metrics-server",
            &json!({"resources": {"requests": {"cpu": cpu, "memory": memory}}}).to_string(),
        )["fargate"]
            .take();
        let cells = [&size["cpu"], &size["memory"], &size["wasted"]["cpu"], &size["wasted"]["memory"]];
        assert_eq!(cells.map(|cell| cell.as_str().unwrap_or_default()).join(" "), expected);
    }
}

#[test]
#[ignore = "needs upstream's files: see docs/testing.md"]
fn rendered_values_pass_the_real_schemas() {
    let block = json!({"requests": {"cpu": 1, "memory": "10Mi"}, "limits": {"cpu": "0", "memory": 1e9}});
    let folder = upstream("eks-addon-schemas");
    let schemas: Vec<_> = files_in(&folder)
        .into_iter()
        .filter(|file| file.extension().is_some_and(|ending| ending == "json"))
        .collect();
    assert_eq!(schemas.len(), 5);
    for file in schemas {
        let schema: Value = serde_json::from_slice(&std::fs::read(folder.join(&file)).unwrap()).unwrap();
        let validator = jsonschema::validator_for(&schema).unwrap();
        let addon = file.to_str().unwrap().rsplit_once("-v").unwrap().0;
        let is_ebs = addon == "aws-ebs-csi-driver";
        let values =
            if is_ebs { json!({"controller": {"resources": block}}) } else { json!({"resources": block}) };
        assert_eq!(validator.is_valid(&values), is_ebs);

        // A rule for the last container alone gives the sidecars blocks of their own.
        let rules = rule(
            "ClusterSizeRule",
            "r",
            "containers: [{set: {requests: {cpu: 2}}}, {names: [aws-node, ebs-plugin], set: {requests: {cpu: 3}}}]",
        );
        let files = Folder::with(&[("values.json", &values.to_string()), ("rules.yaml", &rules)]);
        for flags in ["", "-r rules.yaml"] {
            let rendered = files.run(&format!("render values.json --addon {addon} {flags}")).exits(0);
            assert!(validator.is_valid(&rendered.json()), "{addon}: {}", rendered.stdout);
            assert_eq!(codes(addon, &rendered.stdout), "");
        }
        assert!(!codes(addon, &every_key(&schema, &schema).to_string()).contains("unknown-field"), "{addon}");
    }
}

/// A document with every key that a schema names.
fn every_key(schema: &Value, root: &Value) -> Value {
    if let Some(reference) = schema["$ref"].as_str() {
        return every_key(root.pointer(&reference[1..]).unwrap(), root);
    }
    schema["properties"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, inner)| (key.clone(), every_key(inner, root)))
        .collect()
}
