//! A Flux Kustomization. See fluxcd/pkg, `kustomize/kustomize_generator.go`.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::flux_source::{self, Reference};
use super::objects::Object;
use super::scope::Step;
use super::substitute;
use crate::build::kustomize;
use crate::builds::OutputKind;
use crate::exclude::Exclude;
use crate::kustomization::Kustomization;
use crate::path;
use crate::problem::Problem;
use crate::project::PROJECT_FILE;
use crate::tree::{Listing, View};
use crate::values::{self, given, items, text};

/// The YAML that Flux leaves out of every source. See fluxcd/pkg, `sourceignore/sourceignore.go`.
const NEVER_IN_SOURCES: [&str; 13] = [
    ".github/",
    ".circleci/",
    ".travis.yml",
    ".gitlab-ci.yml",
    "appveyor.yml",
    ".drone.yml",
    "cloudbuild.yaml",
    "codeship-services.yml",
    "codeship-steps.yml",
    ".goreleaser.yml",
    ".goreleaser.yaml",
    ".sops.yaml",
    ".flux.yaml",
];

/// Those of a kustomization. See kubernetes-sigs/kustomize, `api/types/kustomization.go`.
const KEYS: &str = "apiVersion kind metadata openapi namePrefix nameSuffix namespace commonLabels labels commonAnnotations \
    patchesStrategicMerge patchesJson6902 patches images imageTags replacements replicas vars sortOptions resources components \
    crds bases configMapGenerator secretGenerator helmGlobals helmCharts helmChartInflationGenerator generatorOptions \
    configurations generators transformers validators buildMetadata";

pub(super) fn locate(step: &mut Step<'_>, object: &Object, spec: &Value) -> Result<(View, String), Problem> {
    let (view, _) = Reference::new(&spec["sourceRef"], object).files(step)?;
    Ok((view, flux_source::inside(&text(&spec["path"]))))
}

/// The cluster that a Kustomization or HelmRelease applies to, if it is not its own.
pub(super) fn aim(step: &mut Step<'_>, spec: &Value) {
    if let Some(name) =
        ["secretRef", "configMapRef"].iter().find_map(|key| given(&spec["kubeConfig"][key]["name"]))
    {
        step.taken.cluster = Some(name.trim_end_matches("-kubeconfig").into());
    }
}

pub(super) fn follow(step: &mut Step<'_>, object: &Object) -> Result<(), Problem> {
    let spec = object.spec();
    aim(step, &spec);
    let variables = substitute::gather(step, object, &spec["postBuild"]);
    let (view, ignored) = Reference::new(&spec["sourceRef"], object)
        .files(step)
        .inspect_err(|_| step.may_reach(&text(&spec["path"])))?;
    let folder = flux_source::inside(&text(&spec["path"]));
    if folder.contains("${") && !view.is_folder(&folder) {
        step.reach_named(object);
        return Err(Problem::unread(
            format!("its path, {folder}, holds an unknown variable"),
            substitute::HELP,
        ));
    }
    if !view.is_folder(&folder) {
        return Err(step.missing(&view, &folder));
    }
    if !step.reach(&view, &folder) {
        return Ok(());
    }
    // Flux edits the folder's kustomization. Wrapping it in another would apply things in another order.
    let mut kustomization = own_or_generated(step, &view, &folder, &ignored)?;
    for (ours, theirs) in
        [("targetNamespace", "namespace"), ("namePrefix", "namePrefix"), ("nameSuffix", "nameSuffix")]
    {
        if let Some(value) = given(&spec[ours]) {
            kustomization[theirs] = value.into();
        }
    }
    kustomize::append(&mut kustomization, "patches", kustomize::inline_patches(&spec));
    kustomize::append(&mut kustomization, "images", items(&spec["images"]).iter().cloned());
    kustomize::add_components(&mut kustomization, &spec, &view, &folder);
    let labels = Some(&spec["commonMetadata"]["labels"]).filter(|labels| labels.is_object());
    kustomize::append(&mut kustomization, "labels", labels.map(|labels| json!({"pairs": labels})));

    let (built, mut overlay) = step.kustomize(&view, &folder, &kustomization)?;
    let has_charts = |file: &&String| {
        let text = step.reader.tree.read(file).unwrap_or_default();
        text.contains("helmCharts")
            && values::parse(&text, file).is_ok_and(|own| !items(&own["helmCharts"]).is_empty())
    };
    if let Some(file) = overlay.kustomizations.iter().find(has_charts) {
        let message = format!("{} has `helmCharts`, which Flux refuses", step.reader.tree.shown(file));
        return Err(Problem::failed(message, "install the chart with a HelmRelease"));
    }
    overlay.patches = Some(step.field(object, &["spec", "patches"]));
    let text =
        substitute::apply(step, object, variables, &spec["postBuild"], built.text, &mut overlay.variables)?;
    step.emit(text, built.files, OutputKind::Kustomize(overlay));
    Ok(())
}

/// Flux reads it into its own type, which drops unknown keys, and gives an empty one something to do.
fn mended(mut kustomization: Value) -> Value {
    if let Some(entries) = kustomization.as_object_mut() {
        entries.retain(|key, value| {
            !value.is_null() && KEYS.split(' ').any(|known| known.eq_ignore_ascii_case(key))
        });
        if !entries.keys().any(|key| key.eq_ignore_ascii_case("resources")) {
            entries.insert("buildMetadata".into(), json!(["originAnnotations"]));
        }
    }
    kustomization
}

/// Without a kustomization, Flux takes every YAML file below, but a folder that has one whole.
pub(super) fn own_or_generated(
    step: &Step<'_>,
    view: &View,
    folder: &str,
    ignored: &str,
) -> Result<Value, Problem> {
    if view.kustomization_in(folder).is_some() {
        return Ok(mended(view.kustomization(folder)?));
    }
    let mut files = view.list(folder, Listing::NotIgnored);
    let mut ignore = Exclude::default();
    ignore.add("", NEVER_IN_SOURCES.into_iter().chain([PROJECT_FILE]))?;
    let mut lists: Vec<String> =
        path::ancestors(folder).map(|above| path::join(above, ".sourceignore")).collect();
    lists.reverse();
    lists.extend(files.iter().filter(|file| path::name(file) == ".sourceignore").cloned());
    let mut by_folder = Vec::new();
    for list in lists.iter().filter(|list| view.is_file(list)) {
        let mut patterns = Exclude::default();
        patterns.add("", view.blob(list)?.text().lines())?;
        by_folder.push((path::parent(list), patterns));
    }
    ignore.add("", ignored.lines())?;
    files.retain(|file| {
        let is_listed = |(home, patterns): &(&str, Exclude)| {
            path::under(home, file).is_some_and(|rest| patterns.covers(rest, false))
        };
        !ignore.covers(file, false)
            && !by_folder.iter().any(is_listed)
            && !step.reader.exclude.covers(&view.real(file), false)
    });
    let whole: BTreeSet<&str> =
        files.iter().filter(|file| Kustomization::is_file(file)).map(|file| path::parent(file)).collect();
    let resources = files.iter().filter_map(|file| {
        let outermost = path::ancestors(file).filter(|above| whole.contains(above)).last();
        outermost.or(path::has_extension(file, &["yaml", "yml"]).then_some(file))
    });
    let resources: BTreeSet<String> =
        resources.map(|resource| format!("./{}", path::relative(folder, resource))).collect();
    Ok(json!({"resources": resources}))
}
