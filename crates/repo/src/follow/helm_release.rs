//! A Flux HelmRelease. See fluxcd/helm-controller, `api/v2/helmrelease_types.go`, and fluxcd/pkg,
//! `chartutil/values.go`.

use std::sync::Arc;

use plimsoll_base::{Feed, set_key};
use serde_json::{Value, json};

use super::flux_source::{self, Reference};
use super::objects::Object;
use super::scope::Step;
use super::{kustomization, substitute};
use crate::build::{Chart, RemoteChart, kustomize};
use crate::digest::Digest;
use crate::path;
use crate::problem::Problem;
use crate::values::{self, Layer, LayerSource, given, items, text};

const MAX_NAME: usize = 53;
const VALUES_HELP: &str =
    "add a copy with placeholder values to the environment, as a `files` source in plimsoll.yaml";

/// A ConfigMap or Secret of values that cannot be read.
struct Unknown {
    source: String,
    why: &'static str,
    may_hold_sizes: bool,
    feed: Feed,
}

pub(super) fn follow(step: &mut Step<'_>, object: &Object) -> Result<(), Problem> {
    let spec = object.spec();
    kustomization::aim(step, &spec);
    let Some(chart) = chart(step, object, &spec).transpose() else { return Ok(()) };
    let mut unknown = Vec::new();
    let layers = layers(step, object, &spec, &mut unknown);
    let target = given(&spec["targetNamespace"]);
    let namespace = target.clone().or(Some(object.header.namespace.clone()).filter(|name| !name.is_empty()));
    let name = given(&spec["releaseName"]).unwrap_or_else(|| match target {
        Some(target) => format!("{target}-{}", object.header.name),
        None => object.header.name.clone(),
    });
    let mut release = step.release(shortened(name), namespace, chart, layers)?;
    // A HelmChart that it refers to is the first object that was looked up. An artifact has a new digest each time.
    let template = match text(&spec["chartRef"]["kind"]).as_str() {
        "" => Some(spec["chart"]["spec"].clone()),
        "HelmChart" => step.taken.objects.get(1).map(Object::spec),
        _ => None,
    };
    release.packages_chart_once =
        template.is_some_and(|template| template["reconcileStrategy"] != "Revision");
    release.switches.skips_schema = spec["install"]["disableSchemaValidation"] == true;
    release.post_renderers = Some(object.field(step.taken.place.clone(), &["spec", "postRenderers"]));
    let renderers = items(&spec["postRenderers"]).iter().map(|renderer| &renderer["kustomize"]);
    let renderers = renderers.map(|renderer| json!({"patches": kustomize::inline_patches(renderer), "images": items(&renderer["images"])}));
    release.switches.post_renderers = renderers.collect();

    match (step.install(release), unknown.first()) {
        // The chart may need just what is unknown.
        (Err(Problem::Failed(error)), Some(Unknown { source, why, .. })) => {
            Err(Problem::unread(format!("{source} {why}, and without it {}", error.message), VALUES_HELP))
        }
        (Err(Problem::Failed(error)), None)
            if error.message.contains("${") && spec.to_string().contains("${") =>
        {
            Err(Problem::unread(
                format!("it holds an unknown variable, and {}", error.message),
                substitute::HELP,
            ))
        }
        (result, _) => {
            for Unknown { source, why, feed, .. } in unknown.iter().filter(|unknown| unknown.may_hold_sizes) {
                let what = format!("{source}, with values for {},", step.taken.label);
                step.part_gap(what, Problem::unread(format!("it {why}"), VALUES_HELP), feed.clone());
            }
            result
        }
    }
}

/// See fluxcd/helm-controller, `internal/release/name.go`.
fn shortened(name: String) -> String {
    match name.get(..MAX_NAME - 13).filter(|_| name.len() > MAX_NAME) {
        Some(start) => format!("{start}-{}", &Digest::of(name.as_bytes()).hex()[..12]),
        None => name,
    }
}

/// `None` if the user excludes it.
fn chart(step: &mut Step<'_>, object: &Object, spec: &Value) -> Result<Option<Arc<Chart>>, Problem> {
    if !spec["chartRef"].is_object() {
        return templated(step, object, &spec["chart"]["spec"]);
    }
    let reference = Reference::new(&spec["chartRef"], object);
    if reference.kind == "ExternalArtifact" {
        return templated(step, object, &json!({"chart": ".", "sourceRef": spec["chartRef"]}));
    }
    let source = match reference.find(step) {
        // A source is nearly always named after its chart.
        Err(_) if step.reader.charts.has_local_copy(&reference.name) => {
            return step.reader.charts.remote(&RemoteChart::new("", &reference.name, "")).map(Some);
        }
        found => found?,
    };
    let spec = source.spec();
    if reference.kind == "HelmChart" {
        return templated(step, source, &spec);
    }
    let version =
        ["digest", "semver", "tag"].iter().find_map(|key| given(&spec["ref"][key])).unwrap_or_default();
    // A tag cannot hold the `+` of a version.
    let mut remote = RemoteChart::at(&text(&spec["url"]), &version.replace('_', "+"));
    remote.is_plain_http = spec["insecure"] == true;
    if remote.version == "latest" {
        remote.version.clear();
    }
    step.reader.charts.remote(&remote).map(Some)
}

/// The chart of a HelmChart's `spec`.
fn templated(step: &mut Step<'_>, object: &Object, spec: &Value) -> Result<Option<Arc<Chart>>, Problem> {
    let (reference, name) = (Reference::new(&spec["sourceRef"], object), text(&spec["chart"]));
    let files: Vec<String> =
        [&spec["valuesFile"]].into_iter().chain(items(&spec["valuesFiles"])).filter_map(given).collect();
    let (chart, view) = if reference.kind == "HelmRepository" {
        let source = match reference.find(step) {
            Err(_) if step.reader.charts.has_local_copy(&name) => Value::Null,
            found => found?.spec(),
        };
        let mut remote = RemoteChart::new(&text(&source["url"]), &name, &text(&spec["version"]));
        remote.is_plain_http = source["insecure"] == true;
        (step.reader.charts.remote(&remote)?, None)
    } else {
        match reference.files(step) {
            Err(_) if step.reader.charts.has_local_copy(&name) => {
                (step.reader.charts.remote(&RemoteChart::new("", &name, ""))?, None)
            }
            found => {
                let view = found.inspect_err(|_| step.may_reach(&name))?.0;
                let folder = flux_source::inside(&name);
                step.taken.feed.roots.extend(files.iter().map(|file| view.real(&path::join("", file))));
                if !view.is_folder(&folder) && !view.is_file(&folder) {
                    return Err(step.missing(&view, &folder));
                }
                if !step.reach(&view, &folder) {
                    return Ok(None);
                }
                (step.reader.charts.local(&view, &folder)?, Some(view))
            }
        }
    };
    if files.is_empty() {
        return Ok(Some(chart));
    }
    // These replace the chart's values.yaml. In Git they start at the source's root.
    let (mut defaults, mut read) = (values::empty(), Vec::new());
    for file in files {
        let file = flux_source::inside(&file);
        let is_there = view.as_ref().map_or_else(|| chart.file(&file).is_some(), |view| view.is_file(&file));
        if !is_there && spec["ignoreMissingValuesFiles"] == true {
            continue;
        }
        let layer = match &view {
            Some(view) => step.values_file(view, &file)?.values,
            None => chart.values_in(&file)?,
        };
        read.extend(
            view.as_ref()
                .map(|view| view.real(&file))
                .or(chart.folder.as_ref().map(|folder| path::join(folder, &file))),
        );
        values::merge(&mut defaults, &layer);
    }
    Ok(Some(Arc::new(chart.with_defaults(&defaults, read))))
}

fn layers(
    step: &mut Step<'_>,
    object: &Object,
    spec: &Value,
    unknown: &mut Vec<Unknown>,
) -> Result<Vec<Layer>, Problem> {
    let mut layers = Vec::new();
    // All are looked up first, as each feeds the release even if an earlier one is at fault.
    let references = items(&spec["valuesFrom"]).iter().map(|reference| {
        let [kind, name] = ["kind", "name"].map(|key| text(&reference[key]));
        (reference, step.find(object, &kind, &object.header.namespace, &name), kind, name)
    });
    for (reference, source, kind, name) in references.collect::<Vec<_>>() {
        let key = given(&reference["valuesKey"]).unwrap_or_else(|| "values.yaml".into());
        let (target, is_optional) = (given(&reference["targetPath"]), reference["optional"] == true);
        let entry = source.and_then(|source| source.data().into_iter().rfind(|(found, _, _)| *found == key));
        let (source, section, content) = match (source, entry) {
            (Some(source), Some((_, section, Some(content)))) => (source, section, content),
            (_, None) if is_optional => continue,
            (Some(source), None) => {
                return Err(Problem::failed(
                    format!("{} has no key `{key}`", source.header),
                    "correct `valuesKey`",
                ));
            }
            (source, _) => {
                let why = if source.is_some() { "is encrypted" } else { "is not in Git" };
                let harmless = target.filter(|target| !target.split('.').any(substitute::is_about_size));
                unknown.push(Unknown {
                    source: format!("{kind} {name}"),
                    why,
                    may_hold_sizes: harmless.is_none(),
                    feed: Feed {
                        objects: source.map(Object::content).into_iter().collect(),
                        ..Feed::default()
                    },
                });
                // A password or the like, which a chart may require.
                if let Some(target) = harmless {
                    layers.push(Layer::parameter(
                        step.field(object, &["spec", "valuesFrom"]),
                        &target,
                        "unknown".into(),
                    )?);
                }
                continue;
            }
        };
        let field = step.field(source, &[section, &key]);
        let layer = match target {
            Some(target) => {
                let unquoted =
                    ['"', '\''].iter().find_map(|quote| content.strip_prefix(*quote)?.strip_suffix(*quote));
                let is_literal = reference["literal"] == true;
                let value = if is_literal {
                    content.as_str().into()
                } else {
                    unquoted.map_or_else(|| values::typed(&content), Value::from)
                };
                Layer::parameter(field, &target, value)?
            }
            None => Layer {
                source: LayerSource::Text(field),
                values: values::parse(&content, &format!("`{key}` of {}", source.header))?,
            },
        };
        step.taken.secrets.extend(&source.holder.secrets);
        if kind == "Secret" {
            step.taken.secrets.add(&layer.values);
        }
        layers.push(layer);
    }
    let values = values::map_or_empty(&spec["values"]);
    let source = LayerSource::Map(object.field(step.taken.place.clone(), &["spec", "values"]));
    Ok(in_order(layers, Layer { source, values }))
}

/// Flux merges the inline values in, sets a `targetPath`, and merges them in again at the end. The target survives that
/// only if it was set in a map or list of the inline values' own, and not in a merged copy. See fluxcd/pkg,
/// `chartutil/values.go`.
fn in_order(referenced: Vec<Layer>, inline: Layer) -> Vec<Layer> {
    let (mut merged, mut below, mut above) = (values::empty(), Vec::new(), Vec::new());
    for layer in referenced {
        let LayerSource::Parameter { key, .. } = &layer.source else {
            values::merge(&mut merged, &layer.values);
            below.push(layer);
            continue;
        };
        let steps = set_key::steps(key).unwrap_or_default();
        let (mut own, mut other, mut is_shared) = (&inline.values, &merged, false);
        for step in &steps[..steps.len().saturating_sub(1)] {
            let set_key::KeyStep::Key(name) = step else { break };
            (own, other) = (&own[name.as_str()], &other[name.as_str()]);
            is_shared |= own.is_array() || (own.is_object() && !other.is_object());
        }
        values::merge(&mut merged, &inline.values);
        values::merge(&mut merged, &layer.values);
        if is_shared { &mut above } else { &mut below }.push(layer);
    }
    below.into_iter().chain([inline]).chain(above).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_long_name_is_cut_and_hashed() {
        let name = super::shortened("a".repeat(54));
        assert_eq!((name.len(), &name[39..41]), (53, "a-"));
        assert_eq!(super::shortened("a".repeat(53)), "a".repeat(53));
    }
}
