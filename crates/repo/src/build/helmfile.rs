//! Runs helmfile in a copy of the tree, to learn its releases. Their charts are then built as any other.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::sync::OnceLock;
use std::{env, fs};

use rayon::prelude::*;
use serde_json::Value;
use tempfile::TempDir;

use super::builder::{Builder, Job};
use super::chart::{self, Chart};
use super::exec::copy_of;
use super::schema::Schemas;
use super::scratch::{cannot_stage, scratch, write};
use crate::problem::Problem;
use crate::project::HelmfileSource;
use crate::tree::Tree;
use crate::{path, values};

const MAX_ABSENT_SECRETS: usize = 16;

/// `helmfile build` needs no chart, and would download some all the same.
const HELM: &str = r#"#!/bin/sh
case " $* " in
  *" pull "* | *" fetch "*) ;;
  *) exec "$PLIMSOLL_HELM" "$@" ;;
esac
while [ $# -gt 1 ] && [ "$1" != --destination ] && [ "$1" != -d ]; do shift; done
mkdir -p "${2:?}/none" && echo '{apiVersion: v2, name: none, version: 0.0.0}' >"$2/none/Chart.yaml"
"#;

const SECRETS_PLUGIN: &str = "{name: secrets, version: 4.0.0, command: $HELM_PLUGIN_DIR/run}";
/// A file that the user's own plugin cannot decrypt still has its keys. That is enough, unless one is a switch or a number.
const SECRETS: &str = r#"#!/bin/sh
export HELM_PLUGINS="$PLIMSOLL_HELM_PLUGINS"
[ -n "$HELM_PLUGINS" ] || unset HELM_PLUGINS
"$PLIMSOLL_HELM" secrets "$@" || { ! grep -qE ',type:(bool|int|float)]' "$2" && cat "$2"; }
"#;

/// Hooks prepare a cluster, and there is none. What would change one is dropped, and what would read one fails.
const KUBECTL: &str = r#"#!/bin/sh
case " $* " in
  *" --dry-run"*) ;;
  *" annotate "* | *" apply "* | *" create "* | *" delete "* | *" label "* | *" patch "* | *" rollout "* | *" wait "*)
    cat >/dev/null; exit 0 ;;
esac
PATH=${PATH#*:} exec kubectl "$@"
"#;

/// A release that is switched on, as `helmfile list` gives it.
pub(crate) struct Listed {
    pub name: String,
    pub namespace: Option<String>,
    pub chart: String,
}

/// A release with its templates filled in, and the rest of the helmfile that holds it.
pub(crate) struct Resolved {
    /// A path in the tree.
    pub file: String,
    pub state: Value,
    pub release: Value,
}

pub(crate) struct Helmfile<'a> {
    builder: &'a Builder,
    source: &'a HelmfileSource,
    variables: &'a BTreeMap<String, Value>,
    copy: TempDir,
    tools: TempDir,
    repositories: OnceLock<Result<Vec<u8>, Problem>>,
}

impl<'a> Helmfile<'a> {
    pub(crate) fn new(
        builder: &'a Builder,
        tree: &Tree,
        source: &'a HelmfileSource,
        variables: &'a BTreeMap<String, Value>,
    ) -> Result<Self, Problem> {
        if !builder.settings().allow_exec {
            return Err(Problem::needs_exec("helmfile, whose templates can run any program"));
        }
        builder.program(&["helmfile"]).and(builder.program(&["helm"]))?;
        let tools = scratch()?;
        write(tools.path(), "helm", HELM.as_bytes(), true)?;
        write(tools.path(), "bin/kubectl", KUBECTL.as_bytes(), true)?;
        write(tools.path(), "plugins/secrets/plugin.yaml", SECRETS_PLUGIN.as_bytes(), false)?;
        write(tools.path(), "plugins/secrets/run", SECRETS.as_bytes(), true)?;
        Ok(Self { builder, source, variables, copy: copy_of(tree)?, tools, repositories: OnceLock::new() })
    }

    /// With the environment's files of secrets that are absent, and so were taken as empty.
    pub(crate) fn list(&self) -> Result<(Vec<Listed>, Vec<String>), Problem> {
        let mut absent = Vec::new();
        let printed = loop {
            let problem = match self.run("list", &["--skip-charts".into(), "--output=json".into()]) {
                Ok(printed) => break printed,
                Err(problem) => problem,
            };
            match self.absent_secrets(&problem) {
                Some(file) if absent.len() < MAX_ABSENT_SECRETS && !absent.contains(&file) => {
                    self.add_empty(&file)?;
                    absent.push(file);
                }
                _ => return Err(problem),
            }
        };
        let Ok(Value::Array(all)) = serde_json::from_slice(&printed) else {
            return Err(Problem::failed("helmfile lists no release", "check the name of its environment"));
        };
        let wanted =
            all.iter().filter(|release| release["enabled"] != false && release["installed"] != false);
        let listed = |release: &Value| Listed {
            name: values::text(&release["name"]),
            namespace: values::given(&release["namespace"]),
            chart: values::text(&release["chart"]),
        };
        Ok((wanted.map(listed).collect(), absent))
    }

    /// Helmfile's error is the same for values and for secrets, so the file's name must tell.
    fn absent_secrets(&self, problem: &Problem) -> Option<String> {
        let said = problem.clone().into_error().message;
        let quoted: Vec<&str> = said.split_once("environment values file matching ")?.1.split('"').collect();
        let (name, folder) = (quoted.get(1)?, quoted.get(3)?);
        let folder =
            self.in_tree(folder).unwrap_or_else(|| path::join(path::parent(&self.source.file), folder));
        let is_secret = ["secret", "sops", ".enc"].iter().any(|word| name.to_lowercase().contains(word));
        is_secret.then(|| path::join(&folder, name))
    }

    pub(crate) fn add_empty(&self, file: &str) -> Result<(), Problem> {
        Ok(write(self.copy.path(), file, b"{}\n", false)?)
    }

    /// A file as helmfile sees it, which a hook may have written.
    pub(crate) fn read(&self, file: &str) -> Option<Vec<u8>> {
        fs::read(self.copy.path().join(path::join_inside("", file).ok()?)).ok()
    }

    /// Whether no hook has written to a chart, but for its dependencies.
    pub(crate) fn is_untouched(&self, tree: &Tree, folder: &str) -> bool {
        files_in(&self.copy.path().join(folder)).filter_map(|file| self.in_tree(&file.to_string_lossy())).all(
            |file| {
                let own = path::under(folder, &file).unwrap_or_default();
                own.starts_with("charts/")
                    || own == "Chart.lock"
                    || self.read(&file) == tree.bytes(&file).ok()
            },
        )
    }

    fn in_tree(&self, full: &str) -> Option<String> {
        let roots = [self.copy.path().canonicalize().ok()?, self.copy.path().into()];
        roots.iter().find_map(|root| Some(path::join("", path::under(&root.to_string_lossy(), full)?)))
    }

    /// One result for each. With `embeds`, their `values` hold the content of each file in place of its name.
    pub(crate) fn resolve(&self, releases: &[&Listed], embeds: bool) -> Vec<Result<Resolved, Problem>> {
        if releases.is_empty() {
            return Vec::new();
        }
        let flags: Vec<String> =
            releases.iter().map(|it| selector(it)).chain(embeds.then(|| "--embed-values".into())).collect();
        let printed = match self.run("build", &flags) {
            Ok(printed) => format!("\n{}", String::from_utf8_lossy(&printed)),
            Err(problem) if releases.len() == 1 => return vec![Err(problem)],
            // One release that fails stops the rest.
            Err(_) => return releases.par_chunks(1).flat_map(|alone| self.resolve(alone, embeds)).collect(),
        };
        let mut all = Vec::new();
        for (full, text) in printed.split("\n#  Source: ").skip(1).filter_map(|part| part.split_once('\n')) {
            let (Some(file), Ok(mut state)) = (self.in_tree(full), values::parse(text, "")) else { continue };
            for release in
                values::items(&state["releases"].take()).iter().filter(|it| it["installed"] != false)
            {
                all.push(Resolved { file: file.clone(), state: state.clone(), release: release.clone() });
            }
        }
        let take = |listed: &&Listed| {
            let is_it = |it: &Resolved| {
                let namespace =
                    values::given(&it.state["namespace"]).or(values::given(&it.release["namespace"]));
                values::text(&it.release["name"]) == listed.name
                    && values::text(&it.release["chart"]) == listed.chart
                    && namespace == listed.namespace
            };
            let found = all.iter().position(is_it).map(|index| all.remove(index));
            found.ok_or_else(|| Problem::failed("`helmfile build` does not print it", "run that to see why"))
        };
        releases.iter().map(take).collect()
    }

    /// Has helmfile build a release by itself, from `chart` if that is given.
    pub(crate) fn template(
        &self,
        release: &Listed,
        chart: Option<&Chart>,
        kube_version: Option<&str>,
    ) -> Result<String, Problem> {
        let work = scratch()?;
        let (home, output) = (work.path().join("chart"), work.path().join("output"));
        let mut flags =
            vec![selector(release), "--skip-deps".into(), format!("--output-dir={}", output.display())];
        flags.extend(kube_version.map(|version| format!("--kube-version={version}")));
        if let Some(chart) = chart {
            for (file, blob) in chart::for_helm(&chart.files, Schemas::Checked)? {
                write(&home, &file, &blob.bytes, false)?;
            }
            flags.push(format!("--chart={}", home.display()));
        } else if !self.builder.settings().offline {
            self.repositories.get_or_init(|| self.run("repos", &[])).clone()?;
        }
        self.run("template", &flags)?;
        let texts =
            files_in(&output).map(|file| Ok(format!("{}\n", String::from_utf8_lossy(&fs::read(file)?))));
        Ok(texts.collect::<Result<_, _>>().map_err(|error| cannot_stage(&error))?)
    }

    fn run(&self, verb: &str, flags: &[String]) -> Result<Vec<u8>, Problem> {
        let (file, scratch, tools) = (&self.source.file, self.copy.path(), self.tools.path());
        let mut command = Command::new(self.builder.program(&["helmfile"])?.file);
        command.current_dir(scratch.join(path::parent(file)));
        command.envs(self.variables.iter().map(|(name, value)| (name, values::text(value))));
        let folders = format!("{}/bin:{}", tools.display(), env::var("PATH").unwrap_or_default());
        command.env("PATH", folders).env("HELMFILE_UPGRADE_NOTICE_DISABLED", "true");
        if ["list", "build"].contains(&verb) {
            let plugins = env::var("HELM_PLUGINS").unwrap_or_default();
            command.env("PLIMSOLL_HELM", self.builder.program(&["helm"])?.file);
            command.env("PLIMSOLL_HELM_PLUGINS", plugins).env("HELM_PLUGINS", tools.join("plugins"));
            // The charts that are not downloaded must stay out of the user's cache.
            command.env("HELMFILE_CACHE_HOME", tools.join("cache"));
            command.arg(format!("--helm-binary={}/helm", tools.display()));
        }
        command.args(["--no-color", "--quiet", &format!("--file={}", path::name(file))]);
        command.args(self.source.environment.iter().map(|name| format!("--environment={name}")));
        command.arg(verb).args(flags);
        let name = &format!("helmfile {verb}");
        let help = "run `helmfile template` to see more; here it gets no cluster, so a hook or template that reads one fails";
        let job = Job { name, subject: file, command, input: &[], scratch, host: None, help };
        self.builder.run(job).map_err(|problem| out_of_reach(&problem).unwrap_or(problem))
    }
}

/// A variable or a key that this machine lacks is no fault of the files.
fn out_of_reach(problem: &Problem) -> Option<Problem> {
    let (Problem::Failed(error) | Problem::Unread(error)) = problem;
    if let Some((name, _)) =
        error.message.split_once("required env var `").and_then(|(_, rest)| rest.split_once('`'))
    {
        let help = "export it, or give it a value or a placeholder under the environment's `variables` in plimsoll.yaml";
        return Some(Problem::unread(format!("the environment variable `{name}` is not set"), help));
    }
    let signs = ["plugin secrets", "\"secrets\"", "decrypt", "sops", "ref+", "expand "];
    signs.iter().any(|sign| error.message.contains(sign)).then(|| {
        let reason = format!("its secrets may hold sizes, and {}", error.message);
        Problem::unread(reason, "run this where helmfile can read them, or keep only passwords in them")
    })
}

fn selector(release: &Listed) -> String {
    let namespace = release.namespace.as_ref().map(|name| format!(",namespace={name}")).unwrap_or_default();
    format!("--selector=name={}{namespace}", release.name)
}

fn files_in(folder: &Path) -> impl Iterator<Item = std::path::PathBuf> + use<> {
    let walk = ignore::WalkBuilder::new(folder).standard_filters(false).sort_by_file_name(Ord::cmp).build();
    walk.flatten().map(ignore::DirEntry::into_path).filter(|file| file.is_file())
}
