//! `helm template`.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use plimsoll_base::{Error, KubeVersion};
use serde_json::Value;

use super::builder::{Builder, Job, Keep};
use super::cache::Shelf;
use super::chart::{self, Chart};
use super::schema::Schemas;
use super::{apis, kustomize};
use crate::digest::{Blob, Digest};
use crate::problem::Problem;
use crate::secrets::Secrets;
use crate::values::{self, Layer, ObjectField};
use crate::{documents, path};

const MAX_RETRIES: usize = 3;

#[derive(Clone, Debug, Default)]
pub struct Release {
    pub name: String,
    pub namespace: Option<String>,
    pub chart: Arc<Chart>,
    /// The user's values, the lowest first. The chart's defaults are below them all.
    pub layers: Vec<Layer>,
    /// A HelmRelease's `postRenderers`, whether or not it is set.
    pub post_renderers: Option<ObjectField>,
    /// Flux packages a chart from Git again only when its version changes, so an edit to the chart would not arrive.
    pub packages_chart_once: bool,
    pub(crate) switches: Switches,
}

/// What else shapes a release's manifests.
#[derive(Clone, Debug, Default)]
pub(crate) struct Switches {
    pub kube_version: Option<String>,
    /// The chart refuses the version that is assumed without one, so it is told Helm's own.
    pub needs_other_version: bool,
    pub api_versions: Vec<String>,
    pub skips_schema: bool,
    pub skips_tests: bool,
    /// Kustomizations without their `resources`, applied in order.
    pub post_renderers: Vec<Value>,
    /// A chart's error may quote its values.
    pub secrets: Secrets,
}

impl Release {
    /// The map that one Go template prints for some values.
    pub(crate) fn evaluate(builder: &Builder, template: &str, values: &Value) -> Result<Value, Problem> {
        let files =
            [("Chart.yaml", "{apiVersion: v2, name: set, version: 1.0.0}"), ("templates/all.yaml", template)];
        let chart =
            Arc::new(Chart::of_files("set", files.map(|(file, text)| (file.into(), Blob::new(text))).into()));
        let printed = Self { name: "set".into(), chart, ..Self::default() }.template(builder, values)?;
        Ok(values::parse(&printed, "helm's output")?)
    }

    /// The layers, merged.
    pub fn values(&self) -> Value {
        values::merged(&self.layers)
    }

    /// Its manifests with `extra` merged over all its values. They are for probing, so no schema checks them.
    /// `{}` gives the text of its output.
    pub fn build(&self, builder: &Builder, extra: &Value) -> Result<Arc<str>, Error> {
        self.render(builder, extra).map_err(Problem::into_error)
    }

    pub(crate) fn render(&self, builder: &Builder, extra: &Value) -> Result<Arc<str>, Problem> {
        let build = || {
            let mut text = self.template(builder, extra)?;
            for renderer in &self.switches.post_renderers {
                text = kustomize::post_render(builder, &text, renderer, &self.name)?;
            }
            Ok(documents::with_namespace(text, self.namespace.as_deref()))
        };
        build().map_err(|problem: Problem| {
            let mut secrets = self.switches.secrets.clone();
            secrets.add_manifests(&format!("{:#}", self.values()));
            problem.map_message(|message| secrets.hidden_in(message))
        })
    }

    /// A chart may stop unless the cluster has some API, such as Prometheus's. Its values ask for that, so the
    /// cluster has it, and the chart is told of each one that its error names.
    pub(crate) fn render_with_apis(&mut self, builder: &Builder) -> Result<Arc<str>, Problem> {
        let mut result = self.render(builder, &Value::Null);
        for _ in 0..MAX_RETRIES {
            let Err(Problem::Failed(error)) = &result else { break };
            let is_named = |api: &&String| apis::named_in(&error.message).any(|named| api.starts_with(named));
            let known = &mut self.switches.api_versions;
            let asked = self.chart.apis().asked.iter();
            let new: Vec<String> =
                asked.filter(is_named).filter(|api| !known.contains(api)).cloned().collect();
            let is_version = self.switches.kube_version.is_none()
                && !self.switches.needs_other_version
                && error.message.contains("requires kubeVersion");
            if new.is_empty() && !is_version {
                break;
            }
            known.extend(new);
            self.switches.needs_other_version |= is_version;
            result = self.render(builder, &Value::Null);
        }
        result
    }

    fn flags(&self, values: &Value) -> Vec<String> {
        let Switches { kube_version, needs_other_version, api_versions, skips_tests, .. } = &self.switches;
        let mut flags = vec![format!("--namespace={}", self.namespace.as_deref().unwrap_or("default"))];
        let assumed = (!needs_other_version).then(|| format!("{}.0", KubeVersion::default()));
        flags.extend(
            kube_version.iter().chain(&assumed).next().map(|version| format!("--kube-version={version}")),
        );
        flags.push(format!("--api-versions={}", apis::built_in().collect::<Vec<_>>().join(",")));
        flags.extend(api_versions.iter().map(|version| format!("--api-versions={version}")));
        flags.extend(skips_tests.then(|| "--skip-tests".into()));
        // A number from a file is a float, which a template prints as 1e+06. One from `--set` is an integer.
        for (key, value) in self.layers.iter().filter_map(Layer::set).filter(|(_, value)| value.is_i64()) {
            if !key.contains([',', '='])
                && values::slot(&mut values.clone(), key).is_some_and(|last| *last == value)
            {
                flags.push(format!("--set={key}={value}"));
            }
        }
        flags
    }

    fn template(&self, builder: &Builder, extra: &Value) -> Result<Arc<str>, Problem> {
        let helm = builder.program(&["helm"])?;
        let mut given = self.values();
        if extra.is_object() {
            values::merge(&mut given, extra);
        }
        let (flags, values) = (self.flags(&given), given.to_string());
        let is_probe = values::entries(extra).next().is_some();
        let schemas =
            if self.switches.skips_schema || is_probe { Schemas::Skipped } else { Schemas::Checked };
        let (content, files) = self.chart.inputs(&values);
        let staged = |schemas| Digest::of_parts([&content.0[..], &[schemas as u8]]);
        let parts = ["helm", &helm.identity, &staged(schemas).hex(), &self.name, &values];
        let key = Digest::of_parts(parts.into_iter().chain(flags.iter().map(String::as_str)));
        let make = || {
            let home = path::name(&self.chart.name).trim_start_matches('.');
            let is_needed = schemas == Schemas::Checked && !self.chart.surely_takes(&given);
            let schemas = if is_needed { Schemas::Checked } else { Schemas::Skipped };
            let folder = builder.shared_folder(staged(schemas), || {
                let files = chart::for_helm(files, schemas)?;
                Ok(files.into_iter().map(|(file, blob)| (format!("chart/{file}"), blob)).collect())
            })?;
            let mut command = Command::new(&helm.file);
            command
                .args(["template", "--values=-"])
                .args(&flags)
                .args(["--", &self.name])
                .arg(folder.path().join("chart"));
            let help = "fix the chart or its values; if it needs a version or an API of the cluster, set \
                        `kubeVersion` or `apiVersions` in plimsoll.yaml";
            let (input, scratch) = (values.as_bytes(), folder.path());
            let job =
                Job { name: "helm template", subject: &self.name, command, input, scratch, host: None, help };
            let printed = builder
                .run_keyed(job, Some(key))
                .map_err(|problem| problem.map_message(|message| self.with_real_paths(message, home)))?;
            if is_needed {
                _ = self.chart.has_passed.set(());
            }
            Ok(with_steady_tests(&String::from_utf8_lossy(&printed), &scratch.join("chart")).into_bytes())
        };
        if !builder.is_cached() {
            return Ok(String::from_utf8_lossy(&make()?).into());
        }
        Ok(String::from_utf8_lossy(&builder.remember(Shelf::Builds, key, Keep::Always, make)?).into())
    }

    /// Helm names a template by the chart's name, which may not be its folder's.
    fn with_real_paths(&self, message: &str, name: &str) -> String {
        let Some(folder) = &self.chart.folder else { return message.into() };
        let real = path::join(folder, "templates");
        [' ', '(', '"'].iter().fold(message.into(), |message: String, before| {
            message.replace(&format!("{before}{name}/templates/"), &format!("{before}{real}/"))
        })
    }
}

/// A test pod's name often ends in random letters, which would make it a new workload in every build. They become `x`s.
fn with_steady_tests(text: &str, chart: &Path) -> String {
    let random_length = |document: &str| {
        let (_, file) = document.lines().find_map(|line| line.strip_prefix("# Source: "))?.split_once('/')?;
        let template = std::fs::read_to_string(chart.join(path::join_inside("", file).ok()?)).ok()?;
        let name = template.lines().find(|line| line.trim_start().starts_with("name:"))?;
        let (_, call) = name.split_once("randAlphaNum ").or(name.split_once("randAlpha "))?;
        let is_last = call.split_once("}}")?.1.trim_matches([' ', '"', '\'']).is_empty();
        call.split([' ', '|', '}', ')']).next()?.parse::<usize>().ok().filter(|_| is_last)
    };
    let mut edits = Vec::new();
    if text.contains("helm.sh/hook") {
        documents::each_object(text, |header, object, range| {
            let hook = object
                .at("metadata.annotations")
                .and_then(|annotations| annotations.get("helm.sh/hook")?.text());
            if hook.is_some_and(|hook| hook.starts_with("test"))
                && let Some(length) = random_length(&text[range])
                && let Some(kept) =
                    header.name.len().checked_sub(length).and_then(|end| header.name.get(..end))
                && let Some(name) = object.at("metadata.name")
            {
                edits.push((name.span().range(), format!("{kept}{}", "x".repeat(length))));
            }
        });
    }
    documents::spliced(text, edits)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_tests_random_letters_are_replaced() {
        let chart = tempfile::tempdir().unwrap();
        std::fs::write(chart.path().join("t.yaml"), "metadata:\n  name: a-{{ randAlphaNum 5 | lower }}\n")
            .unwrap();
        let pod = |name: &str, hook: &str| {
            format!(
                "---\n# Source: web/t.yaml\napiVersion: v1\nkind: Pod\nmetadata: {{name: {name}, annotations: {{helm.sh/hook: {hook}}}}}\n"
            )
        };
        let steady = super::with_steady_tests(
            &(pod("a-7zqoo", "test") + &pod("a-4qpec", "pre-install")),
            chart.path(),
        );
        assert_eq!(steady, pod("a-xxxxx", "test") + &pod("a-4qpec", "pre-install"));
    }
}
