//! The HTML page of `fit`, in a real browser.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Folder, Run};

const HOSTILE: &str = r#"<img src=x onerror="document.title=1">'&</script>"#;

/// Gives what `steps` returns. They are the body of a function, which has the loaded page as `page`.
fn in_browser(folder: &Folder, arguments: &str, steps: &str) -> Value {
    folder.write("page.html", folder.run(&format!("{arguments} --format html")).stdout);
    // The page runs no script but its own, so another drives it from outside.
    let driver = r#"<iframe src="page.html" width="1200" height="900"></iframe><script>onload = () => {
        const page = frames[0].document, all = (query) => [...page.querySelectorAll(query)];
        const click = (query, text) => all(query).find((each) => each.textContent === text).click();
        const table = () => page.querySelector("[data-workload]").closest("table");
        const rows = () => [...table().tBodies[0].rows].filter((row) => row.offsetHeight).map((row) => [...row.cells].map((cell) => cell.textContent));
        const type = (text) => { const input = table().previousSibling; input.value = text; input.dispatchEvent(new Event("input")); };
        let answer;
        try { answer = (() => { STEPS })(); } catch (error) { answer = error.stack; }
        document.body.textContent = "ANSWER" + encodeURIComponent(JSON.stringify(answer)) + "ANSWER";
    }</script>"#;
    folder.write("driver.html", driver.replace("STEPS", steps));
    // In a network namespace of its own, the browser reaches nothing.
    let mut chromium = Command::new("unshare");
    chromium.current_dir(folder.path()).args([
        "--net",
        "--map-root-user",
        "chromium",
        "--headless",
        "--no-sandbox",
    ]);
    chromium.args([
        "--disable-gpu",
        "--no-first-run",
        "--allow-file-access-from-files",
        "--user-data-dir=profile",
    ]);
    let shown = Run::of(chromium.args(["--disable-background-networking", "--dump-dom", "driver.html"]), "")
        .exits(0)
        .stdout;
    let answer = percent_encoding::percent_decode_str(shown.split("ANSWER").nth(1).unwrap());
    serde_json::from_str(&answer.decode_utf8().unwrap()).unwrap()
}

/// One line for each, as a namespace, a name and a request of cpu.
fn pods(all: impl IntoIterator<Item = (String, String, String)>) -> String {
    let pod = |(namespace, name, cpu)| {
        let spec =
            json!({"containers": [{"name": "c", "image": "c", "resources": {"requests": {"cpu": cpu}}}]});
        format!(
            "--- {}\n",
            json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": namespace, "name": name}, "spec": spec})
        )
    };
    all.into_iter().map(pod).collect()
}

fn capacity(pool: &Value) -> String {
    crate::support::rule("ClusterCapacity", "c", &format!("pools: [{pool}]"))
}

#[test]
#[ignore = "needs Chromium: run tools/e2e.sh"]
fn a_reader_goes_from_an_environment_to_a_workloads_line() {
    let own = [("shop", "web", "500m"), ("data", "web", "3"), ("shop", "cart", "2")];
    let folder = Folder::with(&[
        (
            "prod/pods.yaml",
            &pods(own.map(|(namespace, name, cpu)| (namespace.into(), name.into(), cpu.into()))),
        ),
        (
            "prod/db.yaml",
            "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: ledger}\nspec: {chart: {spec: {chart: db}}}\n",
        ),
        (
            "capacity.yaml",
            &capacity(
                &json!({"name": "rack", "machine": {"cpu": 4, "memory": "8Gi"}, "size": 5, "hourlyPrice": 1}),
            ),
        ),
        (
            "plimsoll.yaml",
            "apiVersion: plimsoll.dev/v1\nkind: Project\nmetadata: {name: shop}\nspec:\n  rules: [capacity.yaml]\n  environments:\n    - {name: prod eu, sources: [files: prod]}\n    - {name: test, sources: [files: prod/pods.yaml]}\n",
        ),
    ]);
    let steps = r#"
        const seen = { unread: page.body.innerText.includes("ledger"), green: page.querySelector("section h1").className };
        click("a", "prod eu");
        seen.section = page.querySelector(":target h1").textContent;
        const names = () => rows().map((row) => row[0]);
        seen.dearest = names();
        click("section th button", "Workload");
        seen.byName = names();
        [1, 2].forEach(() => [...table().querySelectorAll("th button")].find((each) => each.textContent === "CPU").click());
        seen.byCpu = names();
        click("td button", "shop");
        seen.shop = names();
        type("CART");
        seen.line = rows().map((row) => row[1]);
        return seen;"#;
    let [web, data, cart] = ["Pod shop/web", "Pod data/web", "Pod shop/cart"];
    assert_eq!(
        in_browser(&folder, "fit --offline", steps),
        json!({
            "unread": true, "green": "warning",
            "section": "prod eu: 3 pods can be packed on 5 nodes at steady state, but whether all will run is not known: \
                HelmRelease ledger is not read.",
            "dearest": [data, cart, web], "byName": [data, cart, web], "byCpu": [web, cart, data], "shop": [web, cart],
            "line": ["prod/pods.yaml:3"],
        })
    );
}

#[test]
#[ignore = "needs Chromium: run tools/e2e.sh"]
fn the_page_holds_5000_nodes_and_keeps_names_as_text() {
    let pod = |index: usize| (format!("team-{}", index % 20), format!("{HOSTILE}{index}"), "3".into());
    let pool = json!({"name": HOSTILE, "machine": {"cpu": 4, "memory": "8Gi"}, "autoscale": {"max": 5000}, "hourlyPrice": 1});
    let folder =
        Folder::with(&[("pods.yaml", &pods((0..5001).map(pod))), ("capacity.yaml", &capacity(&pool))]);
    let steps = r#"
        const seen = { title: page.title, nodes: all("[data-name=cpu]").length, foreign: all("img, script").length, atFirst: rows().length };
        seen.key = all(".key").map((each) => each.textContent.replace(/\d+/, "")).filter((name, at, all) => all.indexOf(name) === at);
        click("th button", "Workload");
        click("table + button", "Show all 5000");
        seen.all = rows().length;
        click("button", "team-1");
        seen.team = rows().length;
        type("script>4321");
        seen.found = rows().map((row) => row.slice(0, 2));
        return seen;"#;
    assert_eq!(
        in_browser(&folder, "fit pods.yaml capacity.yaml", steps),
        json!({
            "title": "Plimsoll: 5000 pods fit on 5000 nodes at steady state, and 1 more does not.",
            "nodes": 5000, "foreign": 1, "atFirst": 25, "key": ["reserved", "DaemonSets", "team-", "others", "free"],
            "all": 5000, "team": 250, "found": [[format!("Pod team-1/{HOSTILE}4321"), "pods.yaml:4322"]],
        })
    );
}
