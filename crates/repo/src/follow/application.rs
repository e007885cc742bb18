//! An Argo CD Application. See argoproj/argo-cd, `reposerver/repository/repository.go`.

use std::collections::HashSet;
use std::sync::Arc;

use plimsoll_base::Feed;
use serde_json::{Value, json};

use super::application_tool::{self as tool, Tool};
use super::objects::{Applied, Object, cluster_named};
use super::scope::Step;
use super::substitute;
use crate::build::{Chart, RemoteChart, kustomize};
use crate::builds::{Output, OutputKind};
use crate::path::{self, Star};
use crate::problem::Problem;
use crate::project::PROJECT_FILE;
use crate::tree::{Listing, View};
use crate::values::{self, Layer, LayerSource, ObjectField, given, items, text};
use crate::{documents, unbuilt};

/// One of an Application's sources.
struct Source<'a> {
    application: &'a Object,
    all: &'a [Value],
    spec: Value,
    /// Its place in the Application's `spec`, as keys joined by dots.
    keys: String,
    namespace: Option<String>,
    /// Its chart's repository and folder, unless the chart is remote.
    home: Option<(View, String)>,
}

pub(super) fn follow(step: &mut Step<'_>, application: &Object) {
    let spec = application.spec();
    if let Some(cluster) = cluster_named(&destination(step, application, &spec["destination"])) {
        step.taken.cluster = Some(cluster);
    }
    let all = items(&spec["sources"]);
    let sources = match &spec["sourceHydrator"]["drySource"] {
        dry if dry.is_object() => vec![("sourceHydrator.drySource".into(), dry.clone())],
        _ if all.is_empty() => vec![("source".into(), spec["source"].clone())],
        _ => (0..).map(|index: usize| format!("sources.{index}")).zip(all.to_vec()).collect(),
    };
    let namespace = given(&spec["destination"]["namespace"]);
    let options = items(&spec["syncPolicy"]["syncOptions"]);
    if !options.iter().any(|option| sends_whole(&text(option))) {
        step.taken.applied = Applied::ClientSide;
    }
    for (keys, mut spec) in sources {
        // Argo CD tidies only a source that stands alone.
        if all.is_empty() {
            tool::drop_empty_blocks(&mut spec);
        }
        let source = Source { application, all, spec, keys, namespace: namespace.clone(), home: None };
        if let Err(problem) = source.read(step) {
            step.gap(problem);
        }
        step.taken.feed.roots.clear();
    }
    keep_last(&mut step.taken.outputs);
}

fn sends_whole(sync_options: &str) -> bool {
    sync_options.split(',').any(|option| ["ServerSideApply=true", "Replace=true"].contains(&option.trim()))
}

/// The first null that may take a size away.
fn null_size(values: &Value, is_size: bool) -> Option<String> {
    values::entries(values).find_map(|(key, inner)| {
        let is_size = is_size || substitute::is_about_size(key);
        let rest = null_size(inner, is_size).map(|rest| format!("{key}.{rest}"));
        rest.or_else(|| (is_size && inner.is_null()).then(|| key.clone()))
    })
}

/// One cluster may be named by its name in one Application, and by its server in another.
fn destination(step: &Step<'_>, application: &Object, destination: &Value) -> String {
    let Some(server) = given(&destination["server"]) else { return text(&destination["name"]) };
    if cluster_named(&server).is_none() {
        return server;
    }
    let known = super::application_set::registered_clusters(step, application);
    known
        .iter()
        .find(|cluster| cluster["server"] == *server)
        .and_then(|cluster| given(&cluster["name"]))
        .unwrap_or(server)
}

fn inside(path: &str) -> Result<String, plimsoll_base::Error> {
    path::join_inside("", path.trim_start_matches('/'))
}

/// A file counts where it is first named, or if it is not named where a pattern first matches it.
fn each_once(entries: &[Value], found: &[Vec<Layer>]) -> Vec<Layer> {
    let all = || {
        let is_pattern = entries.iter().map(|entry| text(entry).contains(['*', '?', '[']));
        is_pattern
            .zip(found)
            .flat_map(|(is_pattern, layers)| layers.iter().map(move |layer| (is_pattern, layer)))
    };
    let named: HashSet<&String> =
        all().filter(|(is_pattern, _)| !is_pattern).filter_map(|(_, it)| it.file()).collect();
    let mut seen = HashSet::new();
    let counts = |(is_pattern, layer): &(bool, &Layer)| {
        layer.file().is_none_or(|file| !(*is_pattern && named.contains(file)) && seen.insert(file.clone()))
    };
    all().filter(counts).map(|(_, layer)| layer.clone()).collect()
}

/// Of two equal objects in one Application, the last is applied.
fn keep_last(outputs: &mut [Output]) {
    let mut seen = HashSet::new();
    for output in outputs.iter_mut().rev() {
        let mut objects = Vec::new();
        documents::each_object(&output.text, |header, _, range| objects.push((header, range)));
        let is_alone =
            |range: &std::ops::Range<usize>| objects.iter().filter(|(_, other)| other == range).count() == 1;
        let repeated = objects.iter().rev().filter(|(header, range)| {
            !header.name.is_empty() && !seen.insert(header.clone()) && is_alone(range)
        });
        let edits: Vec<_> = repeated.map(|(_, range)| (range.clone(), String::new())).collect();
        if !edits.is_empty() {
            output.text = documents::spliced(&output.text, edits).into();
            if let OutputKind::File { is_as_written, .. } = &mut output.made {
                *is_as_written = false;
            }
        }
    }
}

impl Source<'_> {
    fn field(&self, step: &Step<'_>, keys: &str) -> ObjectField {
        let keys: Vec<&str> = ["spec", &self.keys, keys].into_iter().flat_map(|it| it.split('.')).collect();
        self.application.field(step.taken.place.clone(), &keys)
    }

    fn read(mut self, step: &mut Step<'_>) -> Result<(), Problem> {
        let [url, revision, folder] = ["repoURL", "targetRevision", "path"].map(|key| text(&self.spec[key]));
        if url.is_empty() {
            return Err(Problem::failed("it names no source", "set `repoURL` under its `source`"));
        }
        let is_chart = given(&self.spec["chart"]).is_some();
        // A local copy of its chart saves a fetch.
        let is_copied = step.reader.charts.has_local_copy(&folder) && step.reader.repository(&url).is_err();
        let checkout = step.repository(&url, (!is_chart && !is_copied).then_some(&revision));
        if let Some(name) = given(&self.spec["chart"]) {
            // Argo CD writes a registry without its scheme.
            let url = if url.contains("://") { url } else { format!("oci://{url}") };
            let is_named = url.starts_with("oci://")
                && text(&self.spec["repoURL"]).starts_with("oci://")
                && path::name(&url) == name;
            let remote = if is_named {
                RemoteChart::at(&url, &revision)
            } else {
                RemoteChart::new(&url, &name, &revision)
            };
            return self.helm(step, step.reader.charts.remote(&remote));
        }
        if folder.is_empty() && !self.spec["ref"].is_null() {
            return Ok(());
        }
        let (view, folder) = match checkout {
            Err(_)
                if url.starts_with("oci://")
                    && (self.spec["helm"].is_object() || step.reader.charts.has_local_copy(&url)) =>
            {
                return self.helm(step, step.reader.charts.remote(&RemoteChart::at(&url, &revision)));
            }
            Err(_) if step.reader.charts.has_local_copy(&folder) => {
                return self.helm(step, step.reader.charts.remote(&RemoteChart::new("", &folder, "")));
            }
            Err(problem) => {
                step.may_reach(&folder);
                self.home = (!step.taken.is_elsewhere).then(|| (step.reader.view(), path::join("", &folder)));
                return self.helm(step, Err(problem));
            }
            Ok(view) => (view, path::join_inside("", &folder)?),
        };
        if !view.is_folder(&folder) {
            return Err(step.missing(&view, &folder));
        }
        if !step.reach(&view, &folder) {
            return Ok(());
        }
        let overrides =
            [".argocd-source.yaml".into(), format!(".argocd-source-{}.yaml", self.application.header.name)];
        for file in overrides.iter().map(|name| path::join(&folder, name)).filter(|file| view.is_file(file)) {
            values::merge(&mut self.spec, &step.values_file(&view, &file)?.values);
        }
        let has_kustomization = view.kustomization_in(&folder).is_some();
        let found = match view.is_file(&path::join(&folder, "Chart.yaml")) {
            _ if has_kustomization => Tool::Kustomize,
            true => Tool::Helm,
            false => Tool::Directory,
        };
        self.home = Some((view.clone(), folder.clone()));
        match tool::named(&self.spec)?.unwrap_or(found) {
            Tool::Plugin => self.plugin(step, &view, &folder),
            Tool::Helm => self.helm(step, step.reader.charts.local(&view, &folder)),
            Tool::Kustomize => self.kustomize(step, &view, &folder),
            Tool::Directory => self.directory(step, &view, &folder),
        }
    }

    /// A plugin is set up on the server. One that wraps kustomize nearly always adds only charts or secrets.
    fn plugin(&self, step: &mut Step<'_>, view: &View, folder: &str) -> Result<(), Problem> {
        let (plugin, name) = (&self.spec["plugin"], text(&self.spec["plugin"]["name"]));
        let has_settings = ["env", "parameters"].iter().any(|key| !items(&plugin[key]).is_empty());
        if has_settings || !name.contains("kustomize") || view.kustomization_in(folder).is_none() {
            let reason = format!("Argo CD builds it with the plugin {name}");
            return Err(Problem::unread(reason.trim_end(), unbuilt::NOT_FOLLOWED));
        }
        // The plugin may write the files that the kustomization names.
        self.kustomize(step, view, folder).map_err(|problem| {
            let why = problem.into_error().message;
            Problem::unread(
                format!("Argo CD builds it with the plugin {name}, and without that {why}"),
                unbuilt::NOT_FOLLOWED,
            )
        })?;
        let problem = Problem::unread("plain kustomize was run in its place", unbuilt::NOT_FOLLOWED);
        let feed = Feed { objects: vec![plugin.to_string()], ..Feed::default() };
        step.part_gap(format!("the plugin {name} of {}", step.taken.label), problem, feed);
        Ok(())
    }

    /// Argo CD's build environment, which it fills into parameters and paths.
    fn expanded(&self, given: &str) -> String {
        tool::expand(given, |name| match name.strip_prefix("ARGOCD_APP_").unwrap_or_default() {
            "NAME" => self.application.header.name.clone(),
            "NAMESPACE" => self.namespace.clone().unwrap_or_default(),
            "PROJECT_NAME" => values::given(&self.application.spec()["project"]).unwrap_or("default".into()),
            "SOURCE_PATH" => text(&self.spec["path"]),
            "SOURCE_REPO_URL" => text(&self.spec["repoURL"]),
            "SOURCE_TARGET_REVISION" => text(&self.spec["targetRevision"]),
            // The commit would make every build a new one.
            "REVISION" | "REVISION_SHORT" | "REVISION_SHORT_8" => "unknown".into(),
            _ => String::new(),
        })
    }

    /// A path may start with `$REF/`, which is no variable.
    fn expanded_path(&self, given: &Value) -> String {
        let path = text(given);
        match path.split_once('/').filter(|(start, _)| start.starts_with('$') && !start.contains("ARGOCD_")) {
            Some((reference, rest)) => format!("{reference}/{}", self.expanded(rest)),
            None => self.expanded(&path),
        }
    }

    /// `valuesObject` as it is stored in the cluster.
    fn values_object(&self, step: &mut Step<'_>) -> Value {
        let mut values = values::map_or_empty(&self.spec["helm"]["valuesObject"]);
        let options = &self.application.value()["metadata"]["annotations"]["argocd.argoproj.io/sync-options"];
        match self.application.holder.applied {
            Applied::ClientSide if !sends_whole(&text(options)) => values::drop_nulls(&mut values),
            Applied::Unknown => {
                if let Some(key) = null_size(&values, false) {
                    let problem = Problem::unread(
                        "it reaches Helm only if the Application is applied server-side",
                        "set it as a parameter with the value \"null\", or in a values file",
                    );
                    let feed = Feed { objects: vec![key.clone()], ..Feed::default() };
                    step.part_gap(format!("the null at `{key}` of {}", step.taken.label), problem, feed);
                }
            }
            _ => {}
        }
        values
    }

    /// The source's view and the path in it, or `None` for a file inside a remote chart.
    fn locate(&self, step: &mut Step<'_>, file: &str) -> Result<Option<(View, String)>, Problem> {
        if let Some((name, rest)) = file.strip_prefix('$').and_then(|file| file.split_once('/')) {
            let source = self.all.iter().find(|source| source["ref"] == name);
            let source = source.ok_or_else(|| {
                Problem::failed(format!("no source has `ref: {name}`"), format!("correct `{file}`"))
            })?;
            let view = step
                .repository(&text(&source["repoURL"]), Some(&text(&source["targetRevision"])))
                .inspect_err(|_| step.may_reach(rest))?;
            return Ok(Some((view, inside(rest)?)));
        }
        let Some((view, folder)) = &self.home else { return Ok(None) };
        Ok(Some((
            view.clone(),
            if file.starts_with('/') { inside(file)? } else { path::join_inside(folder, file)? },
        )))
    }

    /// The layers for one entry of `valueFiles`.
    fn values_files(
        &self,
        step: &mut Step<'_>,
        chart: Option<&Chart>,
        index: usize,
    ) -> Result<Vec<Layer>, Problem> {
        let file = self.expanded_path(&self.spec["helm"]["valueFiles"][index]);
        let may_be_missing = self.spec["helm"]["ignoreMissingValueFiles"] == true;
        if let Some((_, rest)) = file.split_once("://") {
            let problem =
                Problem::unread("it is remote or encrypted", "keep the sizes in a plain values file in Git");
            // As in `secrets://prod.yaml`.
            let own = self.home.as_ref().map(|(view, folder)| view.shown(&path::join(folder, rest)));
            let feed = Feed { files: own.into_iter().collect(), ..Feed::default() };
            step.part_gap(format!("the values file {file} of {}", step.taken.label), problem, feed);
            return Ok(Vec::new());
        }
        let Some((view, file)) = self.locate(step, &file)? else {
            let is_there = |chart: &&Chart| !may_be_missing || chart.file(&path::join("", &file)).is_some();
            let Some(chart) = chart.filter(is_there) else { return Ok(Vec::new()) };
            let source = LayerSource::Packaged(self.field(step, &format!("helm.valueFiles.{index}")));
            return Ok(vec![Layer { source, values: chart.values_in(&file)? }]);
        };
        let mut files = Vec::new();
        if let Some(wildcard) = file.find(['*', '?', '[']) {
            let glob = path::glob(&file, Star::OneName)?;
            files = view.list(path::parent(&file[..=wildcard]), Listing::NotIgnored);
            files.retain(|file| glob.is_match(file));
        }
        if files.is_empty() && (!may_be_missing || view.is_file(&file)) {
            files.push(file);
        }
        Ok(files.iter().map(|file| step.values_file(&view, file)).collect::<Result<_, _>>()?)
    }

    fn layers(&self, step: &mut Step<'_>, chart: Option<&Chart>) -> Result<Vec<Layer>, Problem> {
        let helm = &self.spec["helm"];
        // All are read, as each feeds the release even if an earlier one is at fault.
        let files = (0..items(&helm["valueFiles"]).len()).map(|at| self.values_files(step, chart, at));
        let files = files.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>, _>>()?;
        let mut layers = each_once(items(&helm["valueFiles"]), &files);
        // With `valuesObject`, Argo CD drops `values` whole.
        if let Some(written) = helm["values"].as_str().filter(|_| !helm["valuesObject"].is_object()) {
            let source = LayerSource::Text(self.field(step, "helm.values"));
            layers.push(Layer { source, values: values::parse(written, "its `values`")? });
        } else {
            let source = LayerSource::Map(self.field(step, "helm.valuesObject"));
            layers.push(Layer { source, values: self.values_object(step) });
        }
        // Helm applies `--set-string` after `--set`.
        let mut parameters: Vec<_> = items(&helm["parameters"]).iter().enumerate().collect();
        parameters.sort_by_key(|(_, parameter)| parameter["forceString"] == true);
        for (index, parameter) in parameters {
            let given = self.expanded(&text(&parameter["value"]));
            let value = if parameter["forceString"] == true { given.into() } else { values::typed(&given) };
            let field = self.field(step, &format!("helm.parameters.{index}.value"));
            layers.push(Layer::parameter(field, &text(&parameter["name"]), value)?);
        }
        for (index, parameter) in items(&helm["fileParameters"]).iter().enumerate() {
            let file = self.expanded_path(&parameter["path"]);
            let blob = match self.locate(step, &file)? {
                Some((view, file)) => {
                    step.taken.feed.roots.push(view.real(&file));
                    Some(view.blob(&file)?)
                }
                None => chart.and_then(|chart| chart.file(&path::join("", &file))),
            };
            let field = self.field(step, &format!("helm.fileParameters.{index}.path"));
            layers.push(Layer::parameter(
                field,
                &text(&parameter["name"]),
                blob.map(|blob| blob.text().into_owned()).into(),
            )?);
        }
        Ok(layers)
    }

    fn helm(&self, step: &mut Step<'_>, chart: Result<Arc<Chart>, Problem>) -> Result<(), Problem> {
        let (helm, layers) = (&self.spec["helm"], self.layers(step, chart.as_deref().ok()));
        let name = given(&helm["releaseName"]).unwrap_or_else(|| self.application.header.name.clone());
        let mut release =
            step.release(name, given(&helm["namespace"]).or(self.namespace.clone()), chart, layers)?;
        let switches = &mut release.switches;
        switches.kube_version = given(&helm["kubeVersion"]).or(switches.kube_version.take());
        switches.api_versions.extend(items(&helm["apiVersions"]).iter().map(text));
        (switches.skips_schema, switches.skips_tests) =
            (helm["skipSchemaValidation"] == true, helm["skipTests"] == true);
        step.install(release)
    }

    /// Like Flux, Argo CD edits the folder's kustomization. See `util/kustomize/kustomize.go`.
    fn kustomize(&self, step: &mut Step<'_>, view: &View, folder: &str) -> Result<(), Problem> {
        let (block, mut kustomization) = (&self.spec["kustomize"], view.kustomization(folder)?);
        for key in ["namePrefix", "nameSuffix", "namespace"] {
            if let Some(value) = given(&block[key]) {
                kustomization[key] = value.into();
            }
        }
        if block["commonAnnotations"].is_object() {
            values::merge(&mut kustomization["commonAnnotations"], &block["commonAnnotations"]);
        }
        let labels = Some(&block["commonLabels"]).filter(|labels| labels.is_object()).map(|labels| {
            json!({"pairs": labels, "includeSelectors": block["labelWithoutSelector"] != true, "includeTemplates": block["labelIncludeTemplates"] == true})
        });
        kustomize::append(&mut kustomization, "labels", labels);
        let count =
            |entry: &Value| json!({"name": entry["name"], "count": values::typed(&text(&entry["count"]))});
        kustomize::append(&mut kustomization, "replicas", items(&block["replicas"]).iter().map(count));
        kustomize::append(&mut kustomization, "patches", items(&block["patches"]).iter().cloned());
        kustomize::add_components(&mut kustomization, block, view, folder);

        let (built, mut overlay) = step.kustomize(view, folder, &kustomization)?;
        overlay.patches = Some(self.field(step, "kustomize.patches"));
        step.emit(
            documents::with_namespace(built.text, self.namespace.as_deref()),
            built.files,
            OutputKind::Kustomize(overlay),
        );
        Ok(())
    }

    fn directory(&self, step: &mut Step<'_>, view: &View, folder: &str) -> Result<(), Problem> {
        let block = &self.spec["directory"];
        // Here `**` means no more than `*`, so `**/` needs a folder.
        let pattern = |key| {
            given(&block[key])
                .map(|pattern| path::glob(&pattern.replace("**", "*"), Star::AnyText))
                .transpose()
        };
        let (include, exclude) = (pattern("include")?, pattern("exclude")?);
        let mut is_empty = true;
        for file in view.list(folder, Listing::NotIgnored) {
            let (name, real) = (path::under(folder, &file).unwrap_or(&file), view.real(&file));
            let is_wanted = (block["recurse"] == true || !name.contains('/'))
                && include.as_ref().is_none_or(|glob| glob.is_match(name))
                && !exclude.as_ref().is_some_and(|glob| glob.is_match(name))
                && path::name(name) != PROJECT_FILE;
            is_empty &= !is_wanted;
            let is_wanted = is_wanted && !step.reader.exclude.covers(&real, false);
            if is_wanted && path::has_extension(name, &["jsonnet"]) {
                step.file_gap(&real, Problem::unread("it is Jsonnet", unbuilt::NOT_FOLLOWED));
            } else if is_wanted
                && path::is_manifest(name)
                && !view.blob(&file)?.text().contains("+argocd:skip-file-rendering")
            {
                step.emit_file(&real, self.namespace.as_deref(), true)?;
            }
        }
        // With no output it would pass for one that the user excludes, whose files no edit may touch.
        if is_empty {
            step.emit("".into(), Vec::new(), OutputKind::Program);
        }
        Ok(())
    }
}
