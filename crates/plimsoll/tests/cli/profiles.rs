//! One budget for a pod with many containers.

use serde_json::Value;

use crate::support::{Folder, container, limit_range, object, plimsoll, repository, rule, sizes};

fn pod(more: &str) -> String {
    let spec = "initContainers: [{name: log, restartPolicy: Always, resources: {requests: {cpu: 100m, memory: 10Mi}}}, {name: init}], \
                containers: [{name: db}, {name: pool}]";
    object("v1", "Pod", &format!("p, annotations: {{plimsoll.dev/profile: small, {more}}}"), spec)
}

fn profile(spec: &str) -> String {
    rule("SizeProfile", "small", spec)
}

/// The first pod, and the findings' codes. Rendering must give that pod, and change nothing the second time.
#[track_caller]
fn outcome(input: &str) -> (Value, Vec<String>) {
    let show = plimsoll("show - --format json", input);
    let pod = show.json()["workloads"][0].take();
    let rendered = plimsoll("render -", input).stdout;
    assert_eq!(plimsoll("render -", &rendered).stdout, rendered);
    let plain =
        rendered.replace("apiVersion: plimsoll.dev/v1\nkind: ", "apiVersion: example.com/v1\nkind: Old");
    assert_eq!(
        plimsoll("show - --format json", &plain).json()["workloads"][0]["containers"],
        pod["containers"]
    );
    (pod, show.codes())
}

#[test]
fn the_example() {
    let folder = Folder::copy_of(&repository().join("examples/database-pod"));
    folder.run("check . --deny warnings").exits(0);
    insta::assert_snapshot!(folder.run("show --why database.yaml -r profile.yaml").exits(0).stdout);
}

#[test]
fn the_main_container_gets_what_the_others_leave() {
    let total = "requests: {cpu: 2, memory: 1Gi}";
    let cases = [
        ("", "db", "1900m/1014Mi -/-"),
        ("main: pool", "pool", "1900m/1014Mi -/-"),
        ("requestsFor: Main", "db", "2/1Gi -/-"),
        ("limits: {cpu: 0, memory: 2Gi}", "db", "1900m/1014Mi -/2Gi"),
        (
            "containers: {pool: {requests: {cpu: {share: 0.01%}, memory: {share: 33.3%}}}}",
            "pool",
            "1m/341Mi -/-",
        ),
        (
            "containers: {pool: {requests: {cpu: {share: 1%, min: 50m}, memory: {share: 50%, max: 64Mi}}}}",
            "db",
            "1850m/950Mi -/-",
        ),
        (
            "containers: {'*': {requests: {cpu: 1m, memory: 1Mi}}, pool: {requests: {cpu: 2m}}}",
            "db",
            "1997m/1022Mi -/-",
        ),
        ("limits: {cpu: 4}, containers: {pool: {limits: {cpu: {share: 25%}}}}", "db", "900m/1014Mi 4/-"),
        // The sidecar is already running, so all of the total would lift the pod above it.
        ("initContainers: {'*': {requests: {cpu: {share: 100%}}}}", "init", "1900m/- -/-"),
    ];
    for (more, name, expected) in cases {
        let (pod, codes) = outcome(&(pod("") + &profile(&format!("{total}, {more}"))));
        assert_eq!((sizes(container(&pod, name)).as_str(), codes.len()), (expected, 0), "{more}");
        assert_eq!(sizes(&pod).starts_with("2/1Gi"), more != "requestsFor: Main", "{more}");
    }
    let (pod, _) = outcome(&(pod("kubectl.kubernetes.io/default-container: pool") + &profile(total)));
    assert_eq!(container(&pod, "pool")["requests"]["cpu"], "1900m");
}

#[test]
fn others_are_resolved_fully_before_the_subtraction() {
    let base = pod("") + &profile("requests: {cpu: 2}");
    let main = |more: &str| container(&outcome(&(base.clone() + more)).0, "db")["requests"]["cpu"].clone();
    assert_eq!(main(&limit_range("defaultRequest: {cpu: 300m}")), "1600m");
    assert_eq!(
        main(&rule(
            "SizeRule",
            "r",
            "containers: [{default: {requests: {cpu: 1m}}, min: {requests: {cpu: 200m}}}]"
        )),
        "1600m"
    );
}

#[test]
fn a_profile_ranks_below_its_own_kinds_set() {
    let base = pod("") + &profile("requests: {cpu: 2}") + &rule("SizeProfile", "large", "requests: {cpu: 8}");
    let (large, set) = ("profile: {name: large}", "containers: [{names: [db], set: {requests: {cpu: 3}}}]");
    let main = |cluster, team| {
        let input = base.clone() + &rule("ClusterSizeRule", "c", cluster) + &rule("SizeRule", "t", team);
        container(&outcome(&input).0, "db")["requests"]["cpu"].clone()
    };
    assert_eq!(
        [
            main("", large),
            main(large, set),
            main(set, large),
            main("", set),
            main(large, "profile: {name: small}")
        ],
        ["7900m", "7900m", "3", "3", "7900m"]
    );
}

#[test]
fn guaranteed() {
    let others = "qos: Guaranteed, containers: {pool: {requests: {cpu: 400m, memory: 14Mi}}}";
    let init = "initContainers: {init: {requests: {cpu: 1, memory: 1Mi}}}";
    let (shown, codes) =
        outcome(&(pod("") + &profile(&format!("requests: {{cpu: 2500m, memory: 1Gi}}, {others}, {init}"))));
    assert_eq!(
        (sizes(container(&shown, "db")).as_str(), &shown["qos"], codes.len()),
        ("2/1000Mi 2/1000Mi", &"Guaranteed".into(), 0)
    );
    assert_eq!(
        outcome(&(pod("") + &profile(&format!("requests: {{cpu: 2, memory: 1Gi}}, {others}, {init}")))).1,
        ["no-exclusive-cpus"]
    );
    assert_eq!(
        outcome(&(pod("") + &profile(&format!("requests: {{cpu: 2, memory: 1Gi}}, {others}")))).1,
        ["profile-unmet"]
    );
}

#[test]
fn guaranteed_also_holds_for_a_request_that_is_copied_from_a_default_limit() {
    let bounded = rule(
        "SizeRule",
        "r",
        "containers: [{default: {limits: {memory: 6Gi}}, max: {requests: {memory: 1Gi}}}]",
    );
    let (pod, _) = outcome(&(pod("") + &profile("qos: Guaranteed") + &bounded));
    assert_eq!(sizes(container(&pod, "pool")), "-/1Gi -/1Gi");
}

#[test]
fn what_falls_short_is_reported() {
    let cases = [
        ("requests: {cpu: 2}, limits: {cpu: 1}", "profile-unmet", "1/- 1/-"),
        ("requests: {cpu: 2}, main: postgres", "profile-unmet", "-/- -/-"),
        ("requests: {cpu: 100m}, limits: {memory: 1Gi}", "profile-exhausted", "-/- -/-"),
        ("limits: {cpu: 1, hugepages-2Mi: 4Mi}", "huge-pages-unmounted", "1/- 1/-"),
    ];
    for (spec, code, expected) in cases {
        let (pod, codes) = outcome(&(pod("") + &profile(spec)));
        assert_eq!(
            (codes.join(" ").as_str(), sizes(container(&pod, "db")).as_str()),
            (code, expected),
            "{spec}"
        );
    }
}

#[test]
fn bad_profiles() {
    let cases = [
        ("requests: {cpu: 2}, containers: {a: {requests: {cpu: {share: 101%}}}}", "use at most 100%"),
        ("requests: {cpu: 2}, containers: {a: {requests: {cpu: {share: 5}}}}", "a percentage"),
        ("requests: {cpu: 2}, containers: {a: {requests: {cpu: 5%}}}", "{share: 5%}"),
        ("requests: {cpu: 2}, containers: {a: {requests: {cpu: {shar: 5%}}}}", "did you mean `share`?"),
        (
            "requests: {cpu: 2}, containers: {a: {requests: {cpu: {share: 5%, min: 2, max: 1}}}}",
            "above its max",
        ),
        ("limits: {cpu: none}, containers: {a: {limits: {cpu: {share: 5%}}}}", "which it does not have"),
        ("qos: Guaranteed, limits: {cpu: 1}", "already decides"),
        ("main: a, containers: {a: {}}", "is the main container"),
        ("requestFor: Main", "did you mean `requestsFor`?"),
    ];
    for (spec, message) in cases {
        plimsoll("check -", &profile(spec)).exits(2).says(message).says("<stdin>:5:");
    }
}

#[test]
fn a_missing_profile() {
    plimsoll("check -", &pod("")).exits(0).says("warning[profile-not-given]");
    plimsoll("render -", &(pod("") + &rule("SizeProfile", "smal", "")))
        .exits(1)
        .says("<stdin>:4:")
        .says("did you mean `smal`?");
    plimsoll("plan -", &(pod("") + &rule("SizeRule", "r", "profile: {name: big}")))
        .exits(1)
        .says("error[missing-profile]");
}
