//! The parameters that an ApplicationSet's generators give. They are nested for Go templates, and otherwise flat,
//! with dots in their keys.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::template::{Engine, normalized};
use crate::documents;
use crate::follow::objects::Object;
use crate::follow::scope::Step;
use crate::path::{self, Star};
use crate::problem::Problem;
use crate::tree::{Listing, View};
use crate::values::{self, entries, given, items, text};

const MAX_APPLICATIONS: usize = 10_000;
const MAX_RENDERED_BYTES: usize = 256 << 10;
/// Argo CD allows one matrix or merge inside another.
const MAX_NESTING: usize = 2;
const CLUSTER_LABEL: &str = "argocd.argoproj.io/secret-type";
const CLUSTERS_HELP: &str =
    "add each cluster's Secret, with only its name, server and labels, as a `files` source in plimsoll.yaml";

pub(super) struct Generators<'s, 'a> {
    pub step: &'s mut Step<'a>,
    pub set: &'s Object,
    pub engine: Engine<'a>,
    /// Those of the tree that gave parameters.
    pub files: Vec<String>,
}

/// The clusters whose Secrets are in Git, without their credentials.
pub(in crate::follow) fn registered_clusters(step: &Step<'_>, from: &Object) -> Vec<Value> {
    let secrets = step.objects.of_kind(&from.holder.cluster, "Secret").into_iter();
    let cluster = |secret: &Object| {
        secret.text().contains(CLUSTER_LABEL).then_some(())?;
        let (value, data) = (secret.value(), secret.data());
        let get =
            |key: &str| data.iter().rfind(|(found, _, _)| found == key).and_then(|(_, _, text)| text.clone());
        let name = get("name").unwrap_or_else(|| secret.header.name.clone());
        let [labels, annotations] = ["labels", "annotations"]
            .map(|key| value["metadata"][key].as_object().cloned().unwrap_or_default());
        (labels.get(CLUSTER_LABEL)? == "cluster").then(|| {
            json!({
                "nameNormalized": normalized(&name),
                "server": get("server").unwrap_or_else(|| name.clone()),
                "name": name,
                "project": get("project").unwrap_or_default(),
                "metadata": {"labels": labels, "annotations": annotations},
            })
        })
    };
    secrets.filter_map(cluster).collect()
}

fn flat(value: &Value) -> Value {
    fn add(prefix: &str, value: &Value, all: &mut Map<String, Value>) {
        let key = |name: &str| if prefix.is_empty() { name.to_owned() } else { format!("{prefix}.{name}") };
        match value {
            Value::Object(entries) => entries.iter().for_each(|(name, value)| add(&key(name), value, all)),
            Value::Array(items) => {
                items.iter().enumerate().for_each(|(index, item)| add(&key(&index.to_string()), item, all))
            }
            _ => _ = all.insert(prefix.into(), text(value).into()),
        }
    }
    let mut all = Map::new();
    add("", value, &mut all);
    all.into()
}

fn selector(of: &Value) -> Result<impl Fn(&Value) -> bool, Problem> {
    let mut operators = items(&of["selector"]["matchExpressions"]).iter().map(|each| text(&each["operator"]));
    match operators.find(|name| !["In", "NotIn", "Exists", "DoesNotExist"].contains(&name.as_str())) {
        Some(name) => Err(Problem::failed(
            format!("its selector has the unknown operator `{name}`"),
            "write In, NotIn, Exists or DoesNotExist",
        )),
        None => Ok(|labels: &Value| selects(&of["selector"], labels)),
    }
}

pub(crate) fn selects(selector: &Value, labels: &Value) -> bool {
    let meets = |requirement: &Value| {
        let found = labels.get(text(&requirement["key"])).map(text);
        let is_listed = items(&requirement["values"]).iter().any(|value| Some(text(value)) == found);
        match requirement["operator"].as_str() {
            Some("In") => is_listed,
            Some("NotIn") => !is_listed,
            Some("Exists") => found.is_some(),
            _ => found.is_none(),
        }
    };
    entries(&selector["matchLabels"]).all(|(key, value)| labels.get(key).map(text) == Some(text(value)))
        && items(&selector["matchExpressions"]).iter().all(meets)
}

impl Generators<'_, '_> {
    fn shaped(&self, parameters: Value) -> Value {
        if self.engine.is_go { parameters } else { flat(&parameters) }
    }

    pub(super) fn run(&mut self, generator: &Value, depth: usize) -> Result<Vec<Value>, Problem> {
        let (kind, settings) = entries(generator)
            .find(|(kind, _)| *kind != "selector")
            .map_or(("", &Value::Null), |(kind, settings)| (kind, settings));
        let mut parameters = match kind {
            "list" => self.list(settings)?,
            "git" => self.git(settings)?,
            "clusters" => self.clusters(settings)?,
            "matrix" if depth < MAX_NESTING => self.matrix(items(&settings["generators"]), depth)?,
            "merge" if depth < MAX_NESTING => self.merge(settings, depth)?,
            _ => {
                let help = "add the Applications that it makes as a source in plimsoll.yaml";
                return Err(Problem::unread(
                    format!("its `{kind}` generator cannot be worked out from the repository"),
                    help,
                ));
            }
        };
        if settings["values"].is_object() {
            let more = self.engine.render(&json!({"values": settings["values"]}), &parameters)?;
            parameters.iter_mut().zip(more).for_each(|(own, more)| values::merge(own, &self.shaped(more)));
        }
        if kind == "clusters" && settings["flatList"] == true {
            parameters = vec![json!({"clusters": parameters})];
        }
        let selects = selector(generator)?;
        parameters.retain(|parameters| selects(&flat(parameters)));
        Ok(parameters)
    }

    fn list(&self, settings: &Value) -> Result<Vec<Value>, Problem> {
        let more = given(&settings["elementsYaml"]).map(|text| parse_list(&text, "`elementsYaml`"));
        let more = more.transpose()?.unwrap_or_default();
        Ok(items(&settings["elements"])
            .iter()
            .cloned()
            .chain(more)
            .map(|element| self.shaped(element))
            .collect())
    }

    fn clusters(&mut self, settings: &Value) -> Result<Vec<Value>, Problem> {
        let mut clusters = registered_clusters(self.step, self.set);
        let is_blind = clusters.is_empty();
        if is_blind {
            self.step.miss(self.set, "Secret", &format!("{CLUSTER_LABEL}: cluster"));
        }
        let selects = selector(settings)?;
        clusters.retain(|cluster| selects(&cluster["metadata"]["labels"]));
        // The cluster that Argo CD runs in needs no Secret, and without one has no label.
        let home = "https://kubernetes.default.svc";
        let is_open = entries(&settings["selector"])
            .all(|(_, part)| entries(part).next().is_none() && items(part).is_empty());
        if is_open && !clusters.iter().any(|cluster| cluster["server"] == home) {
            let metadata = json!({"labels": {}, "annotations": {}});
            clusters.push(json!({"name": "in-cluster", "nameNormalized": "in-cluster", "server": home, "project": "", "metadata": metadata}));
        }
        let problem = Problem::unread("the clusters that Argo CD knows are not in Git", CLUSTERS_HELP);
        match (is_blind, clusters.is_empty()) {
            (true, true) => return Err(problem),
            (true, false) => {
                self.step.reach_named(self.set);
                let feed = self.step.feed();
                self.step.part_gap(
                    format!("{}, for other clusters than its own,", self.step.taken.label),
                    problem,
                    feed,
                )
            }
            _ => {}
        }
        Ok(clusters.into_iter().map(|cluster| self.shaped(cluster)).collect())
    }

    /// The second generator may use the first's parameters.
    fn matrix(&mut self, generators: &[Value], depth: usize) -> Result<Vec<Value>, Problem> {
        let [first, second] = generators else {
            return Err(Problem::failed(
                "its matrix does not have two generators",
                "nest a matrix to combine more",
            ));
        };
        // Its `values` may use its own parameters too, so they are filled once it has run.
        let mut second = second.clone();
        let mut settings =
            second.as_object_mut().into_iter().flat_map(Map::values_mut).filter_map(Value::as_object_mut);
        let late = settings.find_map(|settings| settings.remove("values"));
        let (firsts, mut pairs) = (self.run(first, depth + 1)?, Vec::new());
        // Each gets a copy of the second generator, so few are made before the count is looked at.
        for firsts in firsts.chunks(MAX_RENDERED_BYTES.div_ceil(second.to_string().len())) {
            for (own, second) in firsts.iter().zip(self.engine.render(&second, firsts)?) {
                for mut pair in self.run(&second, depth + 1)? {
                    values::merge(&mut pair, own);
                    pairs.push(pair);
                }
                if pairs.len() > MAX_APPLICATIONS {
                    return Err(Problem::failed(
                        format!("it makes more than {MAX_APPLICATIONS} Applications"),
                        "split it",
                    ));
                }
            }
        }
        if let Some(late) = late {
            let more = self.engine.render(&json!({"values": late}), &pairs)?;
            pairs.iter_mut().zip(more).for_each(|(pair, more)| values::merge(pair, &self.shaped(more)));
        }
        Ok(pairs)
    }

    fn merge(&mut self, settings: &Value, depth: usize) -> Result<Vec<Value>, Problem> {
        let key_of = |parameters: &Value| {
            let flat = flat(parameters);
            items(&settings["mergeKeys"]).iter().map(|key| text(&flat[text(key)])).collect::<Vec<_>>()
        };
        let Some((first, later)) = items(&settings["generators"]).split_first() else {
            return Ok(Vec::new());
        };
        let mut all = self.run(first, depth + 1)?;
        let keys: Vec<_> = all.iter().map(key_of).collect();
        for generator in later {
            for over in self.run(generator, depth + 1)? {
                let key = key_of(&over);
                all.iter_mut()
                    .zip(&keys)
                    .filter(|(_, own)| **own == key)
                    .for_each(|(base, _)| values::merge(base, &over));
            }
        }
        Ok(all)
    }

    fn git(&mut self, settings: &Value) -> Result<Vec<Value>, Problem> {
        let view = self.step.repository(&text(&settings["repoURL"]), Some(&text(&settings["revision"])))?;
        let (files, prefix) = (view.list("", Listing::NotIgnored), given(&settings["pathParamPrefix"]));
        let is_visible =
            |folder: &&str| !folder.is_empty() && !folder.split('/').any(|name| name.starts_with('.'));
        let mut all = Vec::new();
        if !items(&settings["directories"]).is_empty() {
            let folders: BTreeSet<&str> =
                files.iter().flat_map(|file| path::ancestors(file)).filter(is_visible).collect();
            for folder in self.matching(&view, &settings["directories"], Star::OneName, folders)? {
                all.push(self.path_parameters(folder, None, prefix.as_deref()));
            }
            return Ok(all);
        }
        // These are Git's patterns, unless the controller is told otherwise.
        for file in
            self.matching(&view, &settings["files"], Star::AnyText, files.iter().map(String::as_str))?
        {
            self.files.push(view.real(file));
            self.step.taken.reached.push(view.real(file));
            for parameters in parse_list(&view.blob(file)?.text(), &view.shown(file))? {
                let mut parameters = self.shaped(parameters);
                values::merge(
                    &mut parameters,
                    &self.path_parameters(path::parent(file), Some(path::name(file)), prefix.as_deref()),
                );
                all.push(parameters);
            }
        }
        Ok(all)
    }

    fn matching<'p>(
        &mut self,
        view: &View,
        patterns: &Value,
        star: Star,
        paths: impl IntoIterator<Item = &'p str>,
    ) -> Result<Vec<&'p str>, Problem> {
        let compile = |entry: &Value| {
            // Git tidies a pattern for files. One for folders is matched as written, so `a/` matches none.
            let written = text(&entry["path"]).replace("**", "*");
            let pattern = if star == Star::AnyText { path::join("", &written) } else { written };
            Ok((path::glob(&pattern, star)?, entry["exclude"] == true))
        };
        let globs = items(patterns).iter().map(compile).collect::<Result<Vec<_>, Problem>>()?;
        let has = |path: &str, is_exclusion| {
            globs.iter().any(|(glob, kind)| *kind == is_exclusion && glob.is_match(path))
        };
        let (excluded, wanted): (Vec<&str>, _) =
            paths.into_iter().filter(|path| has(path, false)).partition(|path| has(path, true));
        // What is switched off here is no environment of its own.
        self.step.taken.reached.extend(excluded.into_iter().map(|path| view.real(path)));
        Ok(wanted)
    }

    fn path_parameters(&self, folder: &str, file: Option<&str>, prefix: Option<&str>) -> Value {
        let folder = if folder.is_empty() { "." } else { folder };
        let mut about =
            json!({"basename": path::name(folder), "basenameNormalized": normalized(path::name(folder))});
        if let Some(file) = file {
            values::merge(&mut about, &json!({"filename": file, "filenameNormalized": normalized(file)}));
        }
        let mut parameters = if self.engine.is_go {
            values::merge(
                &mut about,
                &json!({"path": folder, "segments": folder.split('/').collect::<Vec<_>>()}),
            );
            json!({"path": about})
        } else {
            let segments =
                folder.split('/').enumerate().map(|(index, name)| (format!("path[{index}]"), name.into()));
            let about = entries(&about).map(|(key, value)| (format!("path.{key}"), value.clone()));
            about.chain(segments).chain([("path".into(), Value::from(folder))]).collect()
        };
        if let Some(prefix) = prefix {
            parameters = json!({prefix: parameters});
        }
        self.shaped(parameters)
    }
}

/// A list of maps, or one map.
fn parse_list(text: &str, name: &str) -> Result<Vec<Value>, Problem> {
    let first = documents::parsed(text).into_iter().find(|document| !document.root().is_null());
    match first.map(|document| document.root().to_json()) {
        Some(Value::Array(items)) if items.iter().all(Value::is_object) => Ok(items),
        _ => Ok(vec![values::parse(text, name)?]),
    }
}
