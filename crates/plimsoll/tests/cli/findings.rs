//! What `check` reports, and what it must not.

use crate::support::{Folder, deployment, limit_range, object, plimsoll};

#[track_caller]
fn codes(input: &str) -> Vec<String> {
    plimsoll("check - --format json --allow no-request", input).codes()
}

fn sized(resources: &str) -> String {
    deployment(&format!("resources: {{{resources}}}"))
}

#[test]
fn faults_in_a_container() {
    let cases = [
        ("resources: {limits: {memory: 1GB}}", "invalid-quantity"),
        ("resources: {limits: {cpu: -1}}", "negative-quantity"),
        ("resources: {requests: {memory: 1Gi}, limits: {memory: 1G}}", "request-above-limit"),
        ("resources: {requests: {cpu: 1m}, limits: {cpu: '0'}}", "zero-limit"),
        ("resources: {limit: {cpu: 1}}", "unknown-field"),
        ("resources: {cpu: 1}", "unknown-field"),
        ("resource: {limits: {cpu: 1}}", "unknown-field"),
        ("limits: {cpu: 1}", "unknown-field"),
        ("resources: {limits: [{cpu: 1}]}", "invalid-value"),
        ("resources: {claims: [{name: gpu}]}", "invalid-value"),
        ("resizePolicy: [{resourceName: disk}]", "invalid-value"),
        ("resources: {limits: {memroy: 1Gi}}", "invalid-resource-name"),
        ("resources: {limits: {nvidia.com/gpu: 0.5}}", "fractional-resource"),
        ("resources: {requests: {nvidia.com/gpu: 1}}", "request-not-limit"),
        ("resources: {limits: {hugepages-2Mi: 2Mi}}", "huge-pages-alone"),
        ("resources: {limits: {memory: 400m}}", "memory-unit"),
        ("resources: {limits: {memory: 512}}", "memory-unit"),
        ("resources: {limits: {cpu: 500Mi}}", "cpu-unit"),
        ("resources: {limits: {memory: Mi}}", "quantity-misread"),
        ("resources: {limits: {cpu: null}}", "null-quantity"),
        ("resources: {limits: {cpu: 1, cpu: 2}}", "duplicate-key"),
        ("resources: {limits: {memory: 1Gi}}, args: [-Xmx1024m]", "heap-above-limit"),
        (
            "resources: {limits: {memory: 1Gi}}, env: [{name: JAVA_OPTS, value: -Xms1g -Xmx2G -server}]",
            "heap-above-limit",
        ),
        ("resources: {limits: {memory: 1G}}, env: [{name: GOMEMLIMIT, value: 1GiB}]", "heap-above-limit"),
        ("resources: {limits: {memory: 1Gi}}, env: [{name: JAVA_OPTS, value: -Xmx2g}], args: [-Xmx768m]", ""),
        ("resources: {limits: {memory: 1.1Gi, cpu: 0}}", ""),
        ("resources: {requests: {cpu: 2, memory: '{{ .m }}'}, limits: {cpu: '${CPU}', memory: $(M)}}", ""),
    ];
    for (container, code) in cases {
        assert_eq!(codes(&deployment(container)).join(" "), code, "{container}");
    }
}

#[test]
fn faults_beside_other_objects() {
    let hpa = |more| {
        object(
            "autoscaling/v2",
            "HorizontalPodAutoscaler",
            "h",
            &format!("scaleTargetRef: {{kind: Deployment, name: web}}, {more}"),
        )
    };
    let keda = object("keda.sh/v1alpha1", "ScaledObject", "k", "scaleTargetRef: {name: web}");
    let one_cpu = sized("requests: {cpu: 1}");
    let counted = one_cpu.replacen("spec:\n", "spec:\n  replicas: 2\n", 1);
    let by_value =
        "metrics: [{type: Resource, resource: {name: cpu, target: {type: AverageValue, averageValue: 1}}}]";
    let cases = [
        (one_cpu.clone() + &limit_range("default: {cpu: 500m}"), "limit-range-default"),
        (one_cpu.clone() + &limit_range("min: {cpu: 2}"), "outside-limit-range"),
        (limit_range("min: {cpu: 2}, max: {cpu: 1}"), "invalid-limit-range"),
        (one_cpu.clone() + &object("v1", "ResourceQuota", "q", "hard: {limits.cpu: 9}"), "quota-needs-value"),
        (
            one_cpu.clone()
                + &object("v1", "ResourceQuota", "q", "hard: {limits.cpu: 9}, scopes: [Terminating]"),
            "",
        ),
        (one_cpu.clone() + "      resources: {requests: {cpu: 500m}}\n", "pod-budget-exceeded"),
        (one_cpu.clone() + "      resources: {}\n", "empty-pod-resources"),
        (one_cpu.clone() + "      overhead: {cpu: 1}\n", "overhead-mismatch"),
        (one_cpu.clone() + "  resources: {}\n", "unknown-field"),
        // The template is refused before the LimitRange can give its pods the cpu.
        (sized("limits: {hugepages-2Mi: 2Mi}") + &limit_range("default: {cpu: 1}"), "huge-pages-alone"),
        (counted.clone() + &hpa(""), "replicas-fight-autoscaler"),
        (hpa("minReplicas: 5, maxReplicas: 3"), "min-above-max"),
        (counted + &keda, "replicas-fight-autoscaler"),
        (sized("requests: {memory: 1Gi}") + &hpa(""), "autoscaler-needs-request"),
        (sized("requests: {memory: 1Gi}") + &hpa(by_value), ""),
        (sized("limits: {cpu: 1}") + &hpa(""), ""),
    ];
    for (input, code) in cases {
        assert_eq!(codes(&input).join(" "), code, "{input}");
    }
}

#[test]
fn a_variable_that_reads_a_removed_limit() {
    let input = deployment(
        "resources: {limits: {cpu: 2}}, env: [{name: GOMAXPROCS, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}]",
    );
    assert_eq!(
        plimsoll("check - --format json --set limits.cpu=none", &input).codes(),
        ["env-reads-removed-limit"]
    );
    plimsoll("render - --set limits.cpu=none", &input).exits(0).says("GOMAXPROCS reads the cpu limit");
    assert!(codes(&input).is_empty());
}

#[test]
fn each_printed_rule_mends_its_finding() {
    let inputs = [
        sized("requests: {cpu: 2}, limits: {cpu: 1}"),
        sized("requests: {cpu: 2}, limits: {cpu: 0}"),
        sized("requests: {nvidia.com/gpu: 1, cpu: 1}"),
        sized("requests: {cpu: 2}") + &limit_range("default: {cpu: 1}"),
        sized("limits: {cpu: 2}") + &limit_range("max: {cpu: 1}"),
        sized(""),
    ];
    for input in inputs {
        let finding = plimsoll("check - --format json", &input).json()["findings"][0].take();
        let folder = Folder::with(&[("in.yaml", &input), ("rule.yaml", finding["rule"].as_str().unwrap())]);
        folder.run("render in.yaml -r rule.yaml --write").exits(0);
        folder.run("check in.yaml --deny warnings").exits(0);
    }
}

#[test]
fn fix_removes_zero_limits_and_reports_the_rest() {
    let broken = sized("requests: {cpu: 1, memory: 2Gi}, limits: {cpu: 0, memory: 1Gi}");
    let folder = Folder::with(&[("a.yaml", &broken)]);
    folder.run("check a.yaml --fix --allow zero-limit").exits(1);
    assert_eq!(folder.read("a.yaml"), broken);
    assert_eq!(folder.run("check a.yaml --fix --format json").exits(1).codes(), ["request-above-limit"]);
    assert_eq!(folder.read("a.yaml"), broken.replace("cpu: 0, ", ""));
}

#[test]
fn exit_status_follows_deny_and_allow() {
    plimsoll("check -", &sized("")).exits(0).says("warning[no-request]");
    plimsoll("check - --deny warnings", &sized("")).exits(1);
    plimsoll("check - --deny warnings --allow no-request", &sized("")).exits(0);
    let allowed = sized("limits: {cpu: -1}")
        .replace("name: web", "name: web, annotations: {plimsoll.dev/allow: 'cpu-unit, negative-quantity'}");
    plimsoll("check -", &allowed).exits(0);
}

#[test]
fn many_warnings_are_summed_up_and_errors_come_last() {
    let input = sized("limits: {cpu: -1}") + &sized("").repeat(50);
    let report =
        plimsoll("check -", &input).exits(1).says("48 more like this").says("1 error and 50 warnings").stdout;
    assert!(report.lines().count() < 60 && report.rfind("warning[") < report.find("error["), "{report}");
    assert_eq!(plimsoll("check - --all-warnings", &input).stdout.matches("warning[no-request]").count(), 50);
}

#[test]
fn json_has_the_place_and_the_object() {
    let finding =
        plimsoll("check - --format json -n shop", &deployment("é: é, resources: {limits: {cpu: x}}")).json()
            ["findings"][0]
            .take();
    let keys = ["code", "severity", "file", "line", "column", "object"];
    let object =
        serde_json::json!({"apiGroup": "apps", "kind": "Deployment", "namespace": "shop", "name": "web"});
    assert_eq!(
        serde_json::json!(keys.map(|key| &finding[key])),
        serde_json::json!(["invalid-quantity", "error", "<stdin>", 11, 67, object])
    );
}
