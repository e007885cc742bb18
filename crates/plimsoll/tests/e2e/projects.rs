//! Charts from a Helm repository and a real OCI registry on loopback, with Helm 3 and 4, and a real helmfile.

use std::io::{BufRead, BufReader};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Folder, Run, deployment, files_in, object, repository};

struct Server(Child, u16);

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

fn helm_repository(folder: &Path) -> Server {
    let mut command = Command::new(repository().join("tools/chart_server.py"));
    command.arg(folder).arg("me:hunter2").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    let port = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    Server(child, port.parse().unwrap())
}

fn registry(folder: &Folder) -> Server {
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let storage = json!({"filesystem": {"rootdirectory": folder.path().join("blobs")}});
    folder.write(
        "registry.yml",
        json!({"version": "0.1", "storage": storage, "http": {"addr": address}}).to_string(),
    );
    let mut command = Command::new("docker-registry");
    command
        .args(["serve", "registry.yml"])
        .current_dir(folder.path())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let server = Server(command.spawn().unwrap(), address.port());
    let is_up = |_| {
        TcpStream::connect(address).inspect_err(|_| std::thread::sleep(Duration::from_millis(50))).is_ok()
    };
    assert!((0..600).any(is_up), "the registry does not start");
    server
}

fn chart(folder: &Folder, path: &str, more: &str) {
    let name = path.rsplit('/').next().unwrap();
    folder.write(
        &format!("{path}/Chart.yaml"),
        format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n{more}"),
    );
    let template =
        deployment("resources: {requests: {cpu: \"{{ .Values.cpu | default .Chart.AppVersion }}\"}}");
    folder.write(
        &format!("{path}/templates/all.yaml"),
        template.replace("name: web", "name: '{{ .Release.Name }}-{{ .Chart.Name }}'"),
    );
}

fn project(sources: &str) -> String {
    object(
        "plimsoll.dev/v1",
        "Project",
        "test",
        &format!("environments: [{{name: prod, sources: [{sources}]}}]"),
    )
}

fn sizes(run: &Run) -> Value {
    let report = run.json();
    let workloads = report["workloads"].as_array().unwrap().iter();
    let name = |object: &Value| {
        format!("{}/{}", object["namespace"].as_str().unwrap(), object["name"].as_str().unwrap())
    };
    workloads.map(|workload| (name(&workload["object"]), workload["requests"]["cpu"].clone())).collect()
}

fn remote_charts(helm: &str) {
    let folder = Folder::with(&[]);
    chart(&folder, "web", "");
    let run =
        |script: &str| folder.shell(&format!("export PATH=$HOME/bin:$PATH KUBECONFIG=/dev/null; {script}"));
    run(&format!("mkdir bin served; ln -s {helm} bin/helm")).exits(0);
    let (repository, registry) = (helm_repository(&folder.path().join("served")), registry(&folder));
    let (http, oci) =
        (format!("http://127.0.0.1:{}", repository.1), format!("oci://127.0.0.1:{}/charts", registry.1));
    run(&format!(
        "helm package web -d served --app-version 100m; helm package web -d served --version 1.1.0 --app-version 110m
         helm repo index served --url {http}; for chart in served/*.tgz; do helm push $chart {oci} --plain-http; done"
    ))
    .exits(0);

    let source = |kind, name, spec: &str| object("source.toolkit.fluxcd.io/v1", kind, name, spec);
    let release = |name, spec| object("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, spec);
    let argo = format!(
        "destination: {{namespace: argo}}, source: {{repoURL: '{}', chart: web, targetRevision: 1.1.0}}",
        &oci[6..]
    );
    let objects = [
        source("HelmRepository", "http", &format!("url: '{http}'")),
        source("OCIRepository", "oci", &format!("url: '{oci}/web', insecure: true, ref: {{semver: '<1.1'}}")),
        release(
            "range",
            "chart: {spec: {chart: web, version: 1.x, sourceRef: {kind: HelmRepository, name: http}}}",
        ),
        release("oci", "chartRef: {kind: OCIRepository, name: oci}"),
        object("argoproj.io/v1alpha1", "Application", "app", &argo),
    ];
    folder.write("repo/cluster.yaml", objects.concat());
    chart(
        &folder,
        "repo/wrapper",
        &format!("appVersion: 5m\ndependencies: [{{name: web, version: 1.x, repository: '{http}'}}]"),
    );
    folder.write("repo/wrapper/Chart.lock", "dependencies: [{name: web, version: 1.0.0}]");
    folder
        .write("repo/plimsoll.yaml", project("files: cluster.yaml, helm: {chart: wrapper, release: locked}"));
    let show = |flags: &str| run(&format!("cd repo; plimsoll show --format json {flags}"));
    let before = files_in(&folder.path().join("repo"));

    assert_eq!(show("--offline").exits(0).json()["unread"].as_array().unwrap().len(), 4);
    let from_registry = json!({"default/oci-web": "100m", "argo/app-web": "110m"});
    assert_eq!(sizes(&show("").says("401")), from_registry);

    run(&format!("helm repo add private {http} --username me --password hunter2")).exits(0);
    let all = json!({
        "default/oci-web": "100m", "argo/app-web": "110m", "default/range-web": "110m",
        "default/locked-web": "100m", "default/locked-wrapper": "5m",
    });
    assert_eq!(sizes(&show("").exits(0)), all);
    assert_eq!(files_in(&folder.path().join("repo")), before);

    drop((repository, registry));
    assert_eq!(sizes(&show("--offline").exits(0)), all);
    let unreachable = run("rm -r .cache/plimsoll; cd repo; plimsoll check")
        .exits(1)
        .says("error[build-failed]")
        .says("refused");
    assert!(!unreachable.stdout.contains("hunter2"));
}

#[test]
#[ignore = "needs Helm and a registry: run tools/e2e.sh"]
fn helm_4_pulls_charts() {
    remote_charts("$(command -v helm)");
}

#[test]
#[ignore = "needs Helm and a registry: run tools/e2e.sh"]
fn helm_3_pulls_charts() {
    remote_charts("$PLIMSOLL_HELM3");
}

#[test]
#[ignore = "needs helmfile: run tools/e2e.sh"]
fn a_helmfile_is_read_release_by_release() {
    let helmfile = "environments:\n  prod: {values: [cpu: 300m]}\n---\nreleases:
  - {name: a, namespace: shop, chart: ./charts/wrapper, values: [web: {cpu: {{ .Values.cpu }} }]}
  - {name: b, chart: ./charts/web, values: [cpu: {{ requiredEnv \"CPU\" }} ]}
  - {name: absent, chart: ./charts/web, installed: false}
  - {name: broken, chart: ./charts/broken}
  - {name: remote, chart: stable/db}\n";
    let folder = Folder::with(&[
        ("repo/helmfile.yaml.gotmpl", helmfile),
        ("repo/charts/broken/templates/x.yaml", "{{ fail \"no\" }}"),
    ]);
    chart(&folder, "repo/charts/web", "");
    chart(&folder, "repo/charts/broken", "");
    chart(
        &folder,
        "repo/charts/wrapper",
        "appVersion: 5m\ndependencies: [{name: web, version: 1.0.0, repository: 'file://../web'}]",
    );
    let before = files_in(&folder.path().join("repo"));
    let show = |start: &str, flags: &str| {
        folder.shell(&format!("cd repo; {start} plimsoll show --build --offline --format json {flags}"))
    };

    assert_eq!(sizes(&show("CPU=2", "").exits(0).says("--allow-exec")), json!({}));
    show("", "--allow-exec").says("`CPU` is not set");
    let run = show("CPU=2", "--allow-exec");
    assert_eq!(sizes(&run), json!({"shop/a-web": "300m", "shop/a-wrapper": "5m", "default/b-web": "2"}));
    let mut lines: Vec<_> =
        run.json()["unread"].as_array().unwrap().iter().map(|unread| unread["line"].as_u64()).collect();
    lines.sort_unstable();
    assert_eq!(lines, [Some(8), Some(9)]);
    assert_eq!(files_in(&folder.path().join("repo")), before);
}
