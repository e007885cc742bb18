//! The releases of a helmfile. Helmfile says what each is, and Plimsoll builds it as any other Helm release. One that
//! needs more than a chart and values, such as patches or decryption, is left to `helmfile template`.

mod written;

use std::sync::Arc;

use plimsoll_base::{Feed, Place};
use plimsoll_yaml::{Document, Node};
use rayon::prelude::*;
use serde_json::Value;

use self::written::{Block, GoTemplate};
use super::scope::{Step, Taken};
use super::substitute::is_about_size;
use crate::build::helmfile::{Helmfile, Listed, Resolved};
use crate::build::{Chart, RemoteChart};
use crate::builds::OutputKind;
use crate::problem::Problem;
use crate::project::HelmfileSource;
use crate::values::{self, Layer, LayerSource, ObjectField, given, items, text};
use crate::{documents, path};

/// With one of these, a release is more than its chart and values.
const HELMFILES_OWN: [&str; 8] = [
    "dependencies",
    "env",
    "forceGoGetter",
    "forceNamespace",
    "jsonPatches",
    "postRenderer",
    "strategicMergePatches",
    "transformers",
];
/// How a value starts that SOPS has encrypted, or that helmfile would ask a vault for.
const SECRET_STARTS: [&str; 3] = ["ENC[", "ref+", "secretref+"];
const SECRETS_HELP: &str =
    "add the file, with placeholder values, or if it holds no sizes list it under `exclude` in plimsoll.yaml";

pub(super) fn read(step: &mut Step<'_>, source: &HelmfileSource) -> Result<(), Problem> {
    let (reader, environment) = (step.reader, source.environment.as_deref().unwrap_or("default"));
    step.taken.feed.environment = Some(environment.into());
    let helmfile = &Helmfile::new(&reader.builder, &reader.tree, source, &step.environment.variables)?;
    let (listed, absent) = helmfile.list()?;
    let resolved = helmfile.resolve(&listed.iter().collect::<Vec<_>>(), false);
    let mut releases: Vec<Declared> = (listed.iter().zip(resolved))
        .map(|(listed, resolved)| Declared { helmfile, environment, listed, resolved, embedded: None })
        .collect();
    for file in releases.iter().flat_map(|it| it.files("secrets")).filter(|it| helmfile.read(it).is_none()) {
        helmfile.add_empty(&file)?;
    }
    let templated: Vec<&mut Declared> = releases.iter_mut().filter(|it| it.has_templates()).collect();
    let embedded = helmfile.resolve(&templated.iter().map(|it| it.listed).collect::<Vec<_>>(), true);
    templated.into_iter().zip(embedded).for_each(|(release, embedded)| release.embedded = Some(embedded));

    let take = |release: &Declared| {
        let Listed { name, namespace, .. } = release.listed;
        let full = namespace.as_ref().map_or_else(|| name.clone(), |namespace| format!("{namespace}/{name}"));
        let file = release.resolved.as_ref().map_or(&source.file, |it| &it.file);
        let taken = Taken {
            id: format!("{} {full}", step.taken.id),
            label: format!("release {full}"),
            place: place(step, file, name),
            feed: Feed { files: vec![source.file.clone(), file.clone()], ..Feed::default() },
            ..Taken::default()
        };
        let mut own = Step { taken, ..*step };
        if let Err(problem) = release.build(&mut own) {
            own.taken.feed.environment = Some(environment.into());
            own.gap(problem);
        }
        own.taken
    };
    for mut own in releases.par_iter().with_max_len(1).map(take).collect::<Vec<_>>() {
        step.taken.outputs.append(&mut own.outputs);
        step.taken.gaps.append(&mut own.gaps);
        step.taken.reached.append(&mut own.reached);
        step.taken.missed_apis.append(&mut own.missed_apis);
        step.taken.apis.append(&mut own.apis);
        step.taken.secrets.extend(&own.secrets);
    }
    for file in &absent {
        note_absent(step, file);
    }
    step.taken.feed = Feed::default();
    Ok(())
}

fn place(step: &Step<'_>, file: &str, name: &str) -> Place {
    let written = step.reader.tree.read(file).unwrap_or_default();
    let names_it = |line: &str| {
        let rest = line.split_once("name: ").unwrap_or_default().1;
        rest.trim_start_matches(['"', '\'']).split([',', ' ', '}', '"', '\'']).next() == Some(name)
    };
    let start = written.find("releases:").map_or(1, |at| values::line_at(&written, at));
    let line = written.lines().zip(1..).find(|(line, number)| *number >= start && names_it(line));
    step.reader.tree.place(file, line.map_or(start, |(_, number)| number))
}

/// A file of secrets is often kept out of Git. It may hold sizes, unless the user says otherwise.
fn note_absent(step: &mut Step<'_>, file: &str) {
    if !step.reader.exclude.covers(file, false) {
        let shown = step.reader.tree.shown(file);
        let what = format!("{shown}, with secrets for {},", step.taken.label);
        let feed = Feed { files: vec![shown], ..Feed::default() };
        step.part_gap(what, Problem::unread("it is absent", SECRETS_HELP), feed);
    }
}

/// Whether a value that is not known here may be a size, or switch pods on.
fn has_unknown_size(value: &Value, is_size: bool) -> bool {
    match value {
        Value::String(text) if SECRET_STARTS.iter().any(|start| text.starts_with(start)) => {
            is_size || text.starts_with("ENC[") && !text.ends_with(",type:str]")
        }
        Value::Array(all) => all.iter().any(|item| has_unknown_size(item, is_size)),
        _ => {
            values::entries(value).any(|(key, inner)| has_unknown_size(inner, is_size || is_about_size(key)))
        }
    }
}

struct Declared<'a> {
    helmfile: &'a Helmfile<'a>,
    environment: &'a str,
    listed: &'a Listed,
    resolved: Result<Resolved, Problem>,
    /// The same with its files of values rendered, if one is a template.
    embedded: Option<Result<Resolved, Problem>>,
}

impl Resolved {
    fn path(&self, entry: &Value) -> Option<String> {
        let given = text(&self.release["valuesPathPrefix"]) + entry.as_str()?;
        Some(path::join(path::parent(&self.file), &given))
    }

    fn is_plain(&self) -> bool {
        let sets = ["set", "setString"].iter().flat_map(|key| items(&self.release[key]));
        let files = ["values", "secrets"].iter().flat_map(|key| items(&self.release[key])).map(text);
        let is_local = |file: String| !file.starts_with('/') && !file.contains(['*', '?', '[', ':']);
        HELMFILES_OWN.iter().all(|key| self.release[key].is_null())
            && self.state["helmDefaults"]["postRenderer"].is_null()
            && !["--set", "--values", "--post-renderer", "\"-f"]
                .iter()
                .any(|flag| self.state["helmDefaults"]["args"].to_string().contains(flag))
            && sets.into_iter().all(|set| set["file"].is_null())
            && files.into_iter().all(is_local)
    }
}

impl Declared<'_> {
    /// Those in a list of the release, as paths in the tree.
    fn files(&self, key: &str) -> Vec<String> {
        let Ok(resolved) = &self.resolved else { return Vec::new() };
        let paths = items(&resolved.release[key]).iter().filter_map(|entry| resolved.path(entry));
        paths.filter(|file| !path::is_outside(file) && !file.contains(['*', ':'])).collect()
    }

    fn has_templates(&self) -> bool {
        self.resolved.as_ref().is_ok_and(Resolved::is_plain)
            && self.files("values").iter().any(|file| path::has_extension(file, &["gotmpl"]))
    }

    fn build(&self, step: &mut Step<'_>) -> Result<(), Problem> {
        let tree = &step.reader.tree;
        let resolved = match &self.resolved {
            Ok(resolved) => resolved,
            Err(problem) => {
                // Nothing says which of the helmfile's files are its own.
                step.taken.feed.roots = step.taken.feed.files.clone();
                let is_failed = matches!(problem, Problem::Failed(_));
                return if is_failed { self.by_helmfile(step, None) } else { Err(problem.clone()) };
            }
        };
        let (secrets, settings) = (self.files("secrets"), self.settings(resolved));
        step.taken.feed.roots = [self.files("values"), secrets.clone()].concat();
        step.taken.feed.files.extend(settings.iter().cloned());
        step.taken.feed.objects.push(resolved.release.to_string());
        let absent: Vec<&String> = secrets.iter().filter(|file| !tree.is_file(file)).collect();

        let chart = self.chart(step, resolved);
        let layers = resolved.is_plain().then(|| self.layers(step, resolved, &settings));
        let layers =
            layers.filter(|all| !all.iter().any(|all| has_unknown_size(&values::merged(all), false)));
        let result = match (chart, layers) {
            // Helmfile may have the password.
            (Some(Err(Problem::Failed(_))), _) if self.has_login(resolved) => self.by_helmfile(step, None),
            (Some(chart), Some(layers)) => self.install(step, resolved, chart, layers),
            (chart, _) => {
                step.taken.feed.roots.push(resolved.file.clone());
                self.by_helmfile(step, chart.transpose()?.as_deref())
            }
        };
        match (result, absent.first()) {
            // The chart may need just what is absent.
            (Err(Problem::Failed(error)), Some(file)) => {
                let reason = format!("{} is absent, and without it {}", tree.shown(file), error.message);
                Err(Problem::unread(reason, SECRETS_HELP))
            }
            (result, _) => result.map(|()| absent.iter().for_each(|file| note_absent(step, file))),
        }
    }

    /// The files of the environment's values, the lowest first.
    fn settings(&self, resolved: &Resolved) -> Vec<String> {
        let lists = [&resolved.state["values"], &resolved.state["environments"][self.environment]["values"]];
        let files = lists.into_iter().flat_map(items).filter_map(Value::as_str);
        let files = files.map(|file| path::join(path::parent(&resolved.file), file));
        files.filter(|file| self.helmfile.read(file).is_some()).collect()
    }

    fn repository<'r>(&self, resolved: &'r Resolved) -> Option<&'r Value> {
        let (name, _) = self.listed.chart.split_once('/')?;
        items(&resolved.state["repositories"]).iter().find(|it| it["name"] == name)
    }

    fn has_login(&self, resolved: &Resolved) -> bool {
        self.repository(resolved).is_some_and(|it| {
            let variable = format!("{}_PASSWORD", text(&it["name"]).to_uppercase().replace('-', "_"));
            ["password", "certFile", "caFile", "managed"].iter().any(|key| given(&it[key]).is_some())
                || std::env::var_os(variable).is_some()
        })
    }

    /// `None` if only helmfile can make a chart of it: a folder of manifests, a Git URL, or what a hook writes.
    fn chart(&self, step: &mut Step<'_>, resolved: &Resolved) -> Option<Result<Arc<Chart>, Problem>> {
        let (reader, given, version) = (step.reader, &self.listed.chart, &text(&resolved.release["version"]));
        let (tree, local) = (&reader.tree, path::join(path::parent(&resolved.file), given));
        if given.starts_with(['.', '/']) || tree.exists(&local) {
            path::join_inside("", &local).ok()?;
            step.reach(&reader.view(), &local);
            let has_hooks = !resolved.state["hooks"].is_null() || !resolved.release["hooks"].is_null();
            let is_chart = tree.is_file(&local) || tree.is_file(&path::join(&local, "Chart.yaml"));
            let is_known = is_chart && (!has_hooks || self.helmfile.is_untouched(tree, &local));
            return is_known.then(|| reader.charts.local(&reader.view(), &local));
        }
        let (alias, name) = given.split_once('/')?;
        let remote = match self.repository(resolved) {
            _ if given.starts_with("oci://") => RemoteChart::at(given, version),
            _ if given.contains(':') => return None,
            Some(it) if it["oci"] == true => {
                let registry = text(&it["url"]);
                let registry = registry.trim_start_matches("oci://").trim_end_matches('/');
                RemoteChart::at(&format!("oci://{registry}/{name}"), version)
            }
            Some(it) if !text(&it["url"]).starts_with("http") && !reader.charts.has_local_copy(name) => {
                return None;
            }
            Some(it) => RemoteChart::new(&text(&it["url"]), name, version),
            None => RemoteChart::new(&format!("@{alias}"), name, version),
        };
        Some(reader.charts.remote(&remote))
    }

    /// In helmfile's order: `values`, `secrets`, `set` and `setString`.
    fn layers(
        &self,
        step: &mut Step<'_>,
        resolved: &Resolved,
        settings: &[String],
    ) -> Result<Vec<Layer>, Problem> {
        let (tree, view, release) = (&step.reader.tree, step.reader.view(), &resolved.release);
        let own = GoTemplate::read(tree, &resolved.file, self.environment);
        let settings: Vec<GoTemplate> =
            settings.iter().map(|file| GoTemplate::read(tree, file, self.environment)).collect();
        let (parts, parsed) =
            (own.documents(), settings.iter().map(GoTemplate::documents).collect::<Vec<_>>());
        let parts = || parts.iter().map(Document::root);
        let in_own = |node| (&own, node);
        let declared = parts().filter_map(|part| part.get("environments")?.get(self.environment));
        let mut environment: Vec<Block> =
            parts().chain(declared).flat_map(|it| it.items_at("values")).map(in_own).collect();
        environment.extend(
            settings.iter().zip(&parsed).flat_map(|(it, all)| all.iter().map(move |one| (it, one.root()))),
        );
        let is_it = |it: &Node| it.text_at("name") == Some(&self.listed.name);
        let named = parts().flat_map(|part| part.items_at("releases")).filter(is_it);
        let inline: Vec<Block> = named.flat_map(|it| it.items_at("values")).map(in_own).collect();
        let computed = |values: &Value, blocks: &[Block]| Layer {
            source: LayerSource::Computed(written::written(values, blocks, &environment).into()),
            values: values.clone(),
        };

        let embedded = self.embedded.as_ref().map(Result::as_ref).transpose().map_err(Clone::clone)?;
        let mut embedded = embedded.into_iter().flat_map(|it| items(&it.release["values"]));
        let handler = given(&release["missingFileHandler"]);
        let mut layers = Vec::new();
        for entry in items(&release["values"]) {
            let file = resolved.path(entry).map(|file| path::join_inside("", &file)).transpose()?;
            let content = file.as_ref().map(|file| self.helmfile.read(file));
            if content == Some(None) && handler.as_ref().is_some_and(|handler| handler != "Error") {
                continue;
            }
            layers.push(match (file, content.flatten(), embedded.next()) {
                (None, ..) => computed(entry, &inline),
                (Some(file), _, Some(values)) if path::has_extension(&file, &["gotmpl"]) => {
                    let template = GoTemplate::read(tree, &file, self.environment);
                    let documents = template.documents();
                    let values = &values::map_or_empty(values);
                    computed(values, &documents.iter().map(|it| (&template, it.root())).collect::<Vec<_>>())
                }
                (Some(file), Some(content), _) if tree.bytes(&file).ok().as_ref() != Some(&content) => {
                    computed(&values::parse(&String::from_utf8_lossy(&content), &tree.shown(&file))?, &[])
                }
                (Some(file), ..) => step.values_file(&view, &file)?,
            });
        }
        for entry in items(&release["secrets"]) {
            let mut values = match resolved.path(entry) {
                Some(file) if tree.is_file(&file) => values::parse(&tree.text(&file)?, &tree.shown(&file))?,
                Some(_) => continue,
                None => entry.clone(),
            };
            values.as_object_mut().map(|entries| entries.remove("sops"));
            step.taken.secrets.add(&values);
            layers.push(computed(&values, &[]));
        }
        for (key, typed) in [("set", values::typed as fn(&str) -> Value), ("setString", |it| it.into())] {
            for set in items(&release[key]) {
                let list =
                    set["values"].as_array().map(|all| all.iter().map(|it| typed(&text(it))).collect());
                let Some(value) = given(&set["value"]).map(|it| typed(&it)).or(list) else { continue };
                layers.push(Layer::parameter(ObjectField::default(), &text(&set["name"]), value)?);
            }
        }
        Ok(layers)
    }

    fn install(
        &self,
        step: &mut Step<'_>,
        Resolved { state, release: declared, .. }: &Resolved,
        chart: Result<Arc<Chart>, Problem>,
        layers: Result<Vec<Layer>, Problem>,
    ) -> Result<(), Problem> {
        let mut release =
            step.release(self.listed.name.clone(), self.listed.namespace.clone(), chart, layers)?;
        let switches = &mut release.switches;
        let own = given(&declared["kubeVersion"]).filter(|_| step.environment.kube_version.is_none());
        switches.kube_version = own.or(switches.kube_version.take());
        switches.api_versions.extend(items(&declared["apiVersions"]).iter().map(text));
        switches.skips_schema = !declared["secrets"].is_null()
            || [declared, &state["helmDefaults"]].iter().any(|it| it["skipSchemaValidation"] == true);
        let files = self.known_files(step);
        step.install(release)?;
        for output in &mut step.taken.outputs {
            output.files.extend(
                files.iter().filter(|file| !output.files.contains(file)).cloned().collect::<Vec<_>>(),
            );
        }
        Ok(())
    }

    fn by_helmfile(&self, step: &mut Step<'_>, chart: Option<&Chart>) -> Result<(), Problem> {
        let (reader, name) = (step.reader, &self.listed.chart);
        let is_local = name.starts_with(['.', '/']) || step.taken.reached.iter().any(|it| it.ends_with(name));
        let copy = (chart.is_none() && !is_local && reader.charts.has_local_copy(name))
            .then(|| reader.charts.remote(&RemoteChart::new("", name, "")))
            .transpose()?;
        let chart = chart.or(copy.as_deref());
        if chart.is_none() && !is_local && reader.builder.settings().offline {
            let help = "run without --offline, or name a local copy under `charts` in plimsoll.yaml";
            return Err(Problem::unread(format!("the chart {name} is remote"), help));
        }
        let printed = self.helmfile.template(self.listed, chart, step.kube_version().as_deref())?;
        let mut files = self.known_files(step);
        files.extend(chart.iter().flat_map(|chart| &chart.read).cloned());
        let folders = step.taken.reached.iter().filter(|it| chart.is_none() && reader.tree.is_folder(it));
        files.extend(folders.flat_map(|folder| reader.tree.files(folder)));
        let text = documents::with_namespace(printed.into(), self.listed.namespace.as_deref());
        step.emit(text, files, OutputKind::Program);
        Ok(())
    }

    /// All that shapes it, but for its chart.
    fn known_files(&self, step: &Step<'_>) -> Vec<String> {
        let mut files = [self.files("values"), self.files("secrets"), step.taken.feed.files.clone()].concat();
        files.retain(|file| step.reader.tree.is_file(file));
        files.dedup();
        files
    }
}
