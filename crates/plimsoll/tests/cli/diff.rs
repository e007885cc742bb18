//! `diff` on plain files. `tests/cases/diff` has those that need builds.

use serde_json::json;

use crate::support::{Folder, deployment, rule};

const GIT: &str = "git -c user.name=test -c user.email=test@example.com";

fn committed(files: &[(&str, &str)]) -> Folder {
    let folder = Folder::with(files);
    folder.shell(&format!("git init -q -b main; git add -A; {GIT} commit -qm first")).exits(0);
    folder
}

fn web(cpu: &str) -> String {
    deployment(&format!("resources: {{requests: {{cpu: {cpu}, memory: 1Gi}}, limits: {{memory: 1Gi}}}}"))
}

#[test]
fn it_compares_with_the_merge_base() {
    let folder = committed(&[("web.yaml", &web("1"))]);
    folder.write("web.yaml", web("5"));
    folder.shell(&format!("git branch work; {GIT} commit -qam later; git switch -q work")).exits(0);
    folder.run("diff main").exits(0).says("No sizes change.");
    folder.write("web.yaml", web("2"));
    for format in ["text", "markdown", "html"] {
        folder
            .run(&format!("diff main --format {format}"))
            .exits(0)
            .says("1 workload changes.")
            .says("1 → 2 (+1)");
    }
}

#[test]
fn each_side_has_its_own_rules() {
    let setting =
        |cpu| rule("SizeRule", "r", &format!("containers: [{{set: {{requests: {{cpu: {cpu}}}}}}}]"));
    let folder = committed(&[("app/web.yaml", &web("1")), ("rules.yaml", &setting(2))]);
    folder.write("rules.yaml", setting(3));
    let change = &folder.run("diff main app -r rules.yaml --format json").exits(0).json()["changes"][0];
    assert_eq!([&change["before"], &change["after"]], ["2", "3"]);
}

#[test]
fn what_does_not_parse_is_unknown_and_not_removed() {
    let folder = committed(&[("web.yaml", &web("1"))]);
    folder.write("web.yaml", web("[1"));
    let run = folder.run("diff main --format json").exits(1);
    assert_eq!(run.codes(), ["invalid-yaml"]);
    assert_eq!([&run.json()["changes"], &run.json()["complete"]], [&json!([]), &json!(false)]);
}

#[test]
fn only_markup_has_backticks_around_names() {
    let folder =
        committed(&[("web.yaml", &web("1")), ("rule.yaml", &rule("SizeRule", "r", "contaners: []"))]);
    folder.shell("rm rule.yaml").exits(0);
    for format in ["text", "github"] {
        folder.run(&format!("diff main --format {format}")).says("Compared with main at");
    }
    folder.run("diff main").says(" at rule.yaml:");
    folder.run("diff main --format markdown").says("Compared with `main` at").says(" at `rule.yaml:");
}

#[test]
fn a_change_that_fixes_the_older_side_passes() {
    let folder =
        committed(&[("web.yaml", &web("1")), ("rule.yaml", &rule("SizeRule", "r", "contaners: []"))]);
    folder.shell("rm rule.yaml").exits(0);
    let report = folder.run("diff main --format json").exits(0).json();
    assert_eq!([&report["changes"], &report["unread"][0]["side"]], [&json!([]), &json!("before")]);
}

#[test]
fn what_git_cannot_give_is_named() {
    Folder::with(&[("web.yaml", &web("1"))]).run("diff main").exits(2).says("not in a Git repository");
    let folder = committed(&[("web.yaml", &web("1"))]);
    folder.run("diff mian").exits(2).says("mian");
    folder.run("diff main wbe.yaml").exits(2).says("wbe.yaml is on neither side");
    let shallow = format!(
        "git branch old; {GIT} commit -q --allow-empty -m second
        git clone -q --depth 1 --no-single-branch file://$PWD copy; cd copy; plimsoll diff origin/old"
    );
    folder.shell(&shallow).exits(2).says("shallow");
}

#[test]
fn a_comment_stays_short_and_names_stay_text() {
    let fleet = |cpu: &str| -> String {
        let named = |index| web(cpu).replace("name: web", &format!("name: '<img src=x> @team `{index}'"));
        (0..600).map(named).collect()
    };
    let folder = committed(&[("all.yaml", &fleet("1"))]);
    folder.write("all.yaml", fleet("1Gb"));
    let comment =
        folder.run("diff main --format markdown").exits(1).says("600 new errors").says("more rows").stdout;
    let outside_code: String = comment.split('`').step_by(2).collect();
    assert!(
        comment.len() < 65_536
            && !outside_code.replace("\\<", "").contains("<img")
            && !outside_code.contains("@team")
    );
    assert!(!folder.run("diff main --format html").exits(1).stdout.contains("<img"));
}

#[test]
fn it_says_why_nodes_are_not_known() {
    let pools = |machine| {
        let spec = format!("cloud: eks, pools: [{{name: a, machine: {{type: {machine}}}, size: 1}}]");
        crate::support::object("plimsoll.dev/v1", "ClusterCapacity", "prod", &spec)
    };
    let folder = committed(&[("web.yaml", &web("1")), ("pools.yaml", &pools("m5.large"))]);
    folder.write("pools.yaml", pools("z9.huge"));
    folder.run("diff main").says("1 → ?").says("Nodes are not known").says("`z9.huge`");
}

#[test]
fn the_pools_of_every_cluster_are_compared() {
    let module = "variable \"max\" {}\nresource \"aws_eks_node_group\" \"web\" {\n  cluster_name = \"main\"\n  \
        instance_types = [\"m6i.large\"]\n  scaling_config {\n    min_size = 1\n    desired_size = 1\n    max_size = var.max\n  }\n}\n";
    let folder = committed(&[("main.tf", module), ("dev.tfvars", "max = 2\n"), ("prod.tfvars", "max = 9\n")]);
    folder.write("prod.tfvars", "max = 3\n");
    for format in ["text", "markdown", "html"] {
        folder.run(&format!("diff main --format {format}")).exits(0).says("1 pool changes.").says("9 → 3");
    }
    let pools = || folder.run("diff main --format json").json()["pools"].clone();
    let change = json!({"environment": "default", "cluster": "main (prod.tfvars)", "pool": "web", "field": "max", "before": "9", "after": "3"});
    assert_eq!(pools(), json!([change]));
    folder.write("main.tf", "resource {");
    assert_eq!(pools(), json!([]), "a pool that is not read is not removed");
}
