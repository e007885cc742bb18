//! The places that decide a field of a Helm release: its values, layer by layer, or a patch after them.

use std::sync::Arc;

use plimsoll_repo::{Layer, LayerSource, ObjectField, Release, Written, path};
use plimsoll_yaml::edit::{Path, Step};
use serde_json::Value;

use super::deployed::OutputId;
use super::history::History;
use super::kustomize::Walk;
use super::marks::{Marks, Probe, Values};
use super::site::{Barrier, EditSite, Effort, Form, NodePath, Reader};
use super::tracer::{Carriers, Tracer};
use plimsoll_analysis::objects::{self, Built, Route, key, starts_with_names, text};

/// An output that is a Helm release.
#[derive(Clone, Copy)]
pub(crate) struct Helm<'t> {
    pub tracer: &'t Tracer<'t>,
    pub at: OutputId,
    pub release: &'t Release,
}

impl<'t> Helm<'t> {
    pub(crate) fn text(&self) -> &'t str {
        &self.tracer.output(self.at).text
    }

    pub(crate) fn objects(&self) -> &'t [Built] {
        self.tracer.objects(self.at)
    }

    pub(crate) fn values(&self) -> &'t Values {
        self.tracer.known(self.at).values.get_or_init(|| Values::of(self.release, self.text()))
    }

    /// The first call for a probe builds it.
    pub(crate) fn marks(&self, probe: &Probe) -> Arc<Marks> {
        self.tracer.known(self.at).marks.get(probe.clone(), || Arc::new(Marks::build(self, probe)))
    }

    /// Its build once more, past the cache. Empty if that fails.
    pub(crate) fn second_build(&self) -> &'t str {
        let build = || self.release.build(&self.tracer.builder.uncached(), &serde_json::json!({}));
        self.tracer.known(self.at).second_build.get_or_init(|| build().unwrap_or_default())
    }

    pub(super) fn places(&self, object: usize, route: &Route, probe: &Probe) -> Vec<EditSite> {
        let built = &self.objects()[object];
        let patched = self.in_post_renderers(built, route);
        if patched.iter().any(|place| place.effort == Effort::Replace) {
            return patched;
        }
        let mut places = match self.marks(probe).key(object, route) {
            Some(key) => self.in_values(key),
            None => self.in_template(built, route).into_iter().collect(),
        };
        // A patch is no place for what the values can say.
        places.extend(patched.into_iter().map(|place| EditSite { effort: Effort::AddPatch, ..place }));
        places
    }

    fn in_post_renderers(&self, built: &Built, route: &Route) -> Vec<EditSite> {
        let mut all = vec![History::new(built.data.clone())];
        let carriers = self.post_render(&mut Walk::new(self.tracer.tree), &mut all);
        let places = all.first().map(|history| history.places(route)).unwrap_or_default();
        // The chart may give the field too, which this history cannot know.
        places
            .into_iter()
            .map(|place| EditSite { carriers: carriers.clone(), is_set_below: true, ..place })
            .collect()
    }

    /// Returns the objects that carry the patches.
    pub(super) fn post_render(&self, walk: &mut Walk, all: &mut Vec<History>) -> Carriers {
        let found =
            self.release.post_renderers.as_ref().and_then(|field| self.tracer.patch_list(self.at, field));
        let Some((mut list, carriers)) = found else { return Vec::new() };
        let (renderers, spot) = (list.items.take(), list.spot.clone());
        for (index, renderer) in objects::items(&renderers).iter().enumerate() {
            list.spot = spot.then([Step::Index(index), key("kustomize"), key("patches")]);
            list.items = renderer["kustomize"]["patches"].clone();
            walk.apply(&list, "", all);
        }
        carriers
    }

    /// The layer that has the last word on a key, and then every higher one.
    pub(crate) fn in_values(&self, keys: &Path) -> Vec<EditSite> {
        let (release, values) = (self.release, self.values());
        let route = Route::of(&values.merged, &keys.0);
        // A list is replaced whole, so its layer decides all that is in it.
        let list = keys.0.iter().position(|step| matches!(step, Step::Index(_)));
        let decisive = &keys.0[..list.unwrap_or(keys.0.len())];
        let mut places = self.in_own_chart(&route);
        let (mut is_set, mut holder) = (route.is_set_in(&values.defaults), None);
        for layer in &release.layers {
            let (holds, is_parameter) =
                (route.is_set_in(&layer.values), matches!(layer.source, LayerSource::Parameter { .. }));
            if is_parameter && !holds {
                continue;
            }
            let needs_null = is_set && list.is_none();
            let own = if objects::at(&layer.values, decisive).is_some() {
                (places, holder) = (Vec::new(), Some(layer));
                self.in_layer(layer, &route)
            } else if let Some(list) = list {
                self.in_copy(holder, layer, &route, list)
            } else {
                self.in_layer(layer, &route)
            };
            places.extend(own.into_iter().map(|place| EditSite { needs_null, ..place }));
            is_set |= holds;
        }
        let application = release.layers.iter().find_map(|layer| match &layer.source {
            LayerSource::Map(field) if field.kind == "Application" && list.is_none() => Some(field),
            _ => None,
        });
        let has_parameter = places.iter().any(|place| place.reader == Reader::Parameter);
        places.extend(application.filter(|_| !has_parameter).and_then(|it| self.in_new_parameter(it, keys)));
        places
    }

    /// Where a layer would get a copy of the list that a lower one holds, or with none the chart's defaults.
    fn in_copy(&self, lower: Option<&Layer>, layer: &Layer, route: &Route, depth: usize) -> Vec<EditSite> {
        let to_list = Route(route.0[..depth].to_vec());
        let places = self.in_layer(layer, &to_list);
        // As it is written, so that no variable's value, which may be a Secret's, is copied.
        let written = |lower| self.in_layer(lower, &to_list).into_iter().next();
        let list = match lower.filter(|_| !places.is_empty()) {
            Some(lower) => {
                written(lower).filter(|place| place.barrier.is_none()).and_then(|place| place.held)
            }
            None => to_list.follow(&self.values().defaults).and_then(|found| found.value),
        };
        let inside = list.as_ref().and_then(|list| Route(route.0[depth..].to_vec()).follow(list));
        let Some((list, inside)) = list.zip(inside) else { return Vec::new() };
        let is_set_below = inside.held().is_some();
        let form = Form::ListCopy { list: Arc::new(list), inside: inside.path };
        let copy = |place| EditSite { form: form.clone(), effort: Effort::CopyList, is_set_below, ..place };
        places.into_iter().filter(|place| place.node().is_some() && place.held.is_none()).map(copy).collect()
    }

    /// A null in an Application's `parameters` arrives, where one in its `valuesObject` does not.
    fn in_new_parameter(&self, values: &ObjectField, keys: &Path) -> Option<EditSite> {
        let mut field = values.clone();
        "parameters".clone_into(field.keys.last_mut()?);
        let place =
            self.tracer.in_field(self.at, &field, &[]).into_iter().find(|place| place.node().is_some())?;
        let names =
            keys.0.iter().map(|step| Path(vec![step.clone()]).below(&Path::default()).replace('.', "\\."));
        let form =
            Form::NewItem { name: names.collect::<Vec<_>>().join("."), inside: Path(vec![key("value")]) };
        Some(EditSite { form, reader: Reader::Parameter, effort: Effort::AddOperation, held: None, ..place })
    }

    fn in_file(&self, file: &str, route: &Route) -> Option<EditSite> {
        let roots = &self.tracer.file(file).roots;
        let holder = roots.iter().rposition(|root| route.is_set_in(root));
        let document = holder.or_else(|| roots.iter().rposition(Value::is_object)).unwrap_or_default();
        let root = roots.get(document).unwrap_or(&Value::Null);
        let place =
            EditSite::found(&NodePath::root(&self.tracer.tree.target(file), document), &route.follow(root)?);
        Some(place.read_only_if(root["sops"].is_object()))
    }

    fn in_own_chart(&self, route: &Route) -> Vec<EditSite> {
        let (release, defaults) = (self.release, &self.values().defaults);
        let files = release.chart.values_files.iter();
        let mut places: Vec<EditSite> = files.filter_map(|file| self.in_file(file, route)).collect();
        let holder = places.iter().rposition(|place| place.held.is_some());
        let place = holder.map(|index| places.remove(index)).or_else(|| places.pop()).map(|place| {
            // A subchart may hold the default.
            let needs_null = place.held.is_none() && route.is_set_in(defaults);
            in_chart(release, EditSite { needs_null, ..place })
        });
        // Someone else's chart is only pointed at, for a number that it holds.
        place.filter(|place| release.chart.is_own() || place.held.is_some()).into_iter().collect()
    }

    fn in_layer(&self, layer: &Layer, route: &Route) -> Vec<EditSite> {
        let Some(found) = route.follow(&layer.values) else { return Vec::new() };
        let inside =
            |lead: Option<Step>| lead.into_iter().chain(found.path.0.iter().cloned()).collect::<Vec<_>>();
        let mut places = match &layer.source {
            LayerSource::File(file) => {
                let folder = self.release.chart.folder.as_deref().filter(|_| !self.release.chart.is_own());
                let is_the_charts = folder.is_some_and(|folder| path::under(folder, file).is_some());
                return self.in_file(file, route).filter(|_| !is_the_charts).into_iter().collect();
            }
            LayerSource::Parameter { field, .. } => {
                let places = self.tracer.in_field(self.at, field, &[]).into_iter();
                return places.map(|place| EditSite { reader: Reader::Parameter, ..place }).collect();
            }
            LayerSource::Computed(all) => return self.in_computed(all, &found.path).into_iter().collect(),
            LayerSource::Packaged(_) => Vec::new(),
            LayerSource::Map(field) => {
                let reader = if field.kind == "Application" { Reader::Applied } else { Reader::Yaml };
                let read = |place: EditSite| EditSite {
                    reader: if place.reader.takes_text() { place.reader } else { reader },
                    ..place
                };
                self.tracer.in_field(self.at, field, &inside(None)).into_iter().map(read).collect()
            }
            LayerSource::Text(field) => self.tracer.in_field(self.at, field, &inside(Some(Step::Embedded))),
        };
        let is_empty = layer.values.as_object().is_none_or(serde_json::Map::is_empty);
        for place in places.iter_mut().filter(|place| is_empty && place.effort == Effort::AddKey) {
            place.effort = Effort::AddValues;
        }
        places
    }

    fn in_computed(&self, all: &[Written], path: &Path) -> Option<EditSite> {
        let written =
            all.iter().find(|it| it.keys.len() == path.0.len() && starts_with_names(&path.0, &it.keys))?;
        let text = self.tracer.tree.read(&written.file).ok()?;
        let place = EditSite::text(&written.file, written.range.clone(), text.get(written.range.clone())?);
        Some(place.read_only_if(!written.is_literal))
    }

    /// The template of the repository's own chart that made an object.
    pub(super) fn template(&self, built: &Built) -> Option<String> {
        let before = self.text().get(..built.range.start)?;
        let source =
            before.rsplit("\n---").next()?.lines().find_map(|line| line.strip_prefix("# Source: "))?;
        let (_, inside) = source.trim().split_once('/')?;
        let (tree, chart) = (self.tracer.tree, &self.release.chart);
        let file = path::join(chart.folder.as_deref().filter(|_| chart.is_own())?, inside);
        (inside.starts_with("templates/") && tree.is_file(&file)).then(|| tree.target(&file))
    }

    /// A size that such a template spells out, if only one of its lines can be it.
    fn in_template(&self, built: &Built, route: &Route) -> Option<EditSite> {
        let held = text(route.follow(&built.data)?.held()?)?;
        let [.., (Step::Key(side), _), (Step::Key(resource), _)] = &route.0[..] else { return None };
        let container = route.0.iter().rev().find_map(|(_, name)| name.as_deref()).unwrap_or_default();
        let file = self.template(built)?;
        let template = self.tracer.tree.read(&file).ok()?;
        let mut starts: Vec<usize> = template.match_indices(&held).map(|(start, _)| start).collect();
        starts.retain(|start| {
            let (before, after) = (&template[..*start], &template[start + held.len()..]);
            let nearest_side = ["requests:", "limits:"].into_iter().max_by_key(|side| before.rfind(side));
            before.trim_end_matches([' ', '"', '\'']).ends_with(&format!("{resource}:"))
                && !after.starts_with(|c: char| c.is_alphanumeric() || c == '.')
                && nearest_side.is_some_and(|nearest| nearest.starts_with(side.as_str()))
        });
        if starts.len() > 1 {
            let named = template
                .lines()
                .find(|line| line.trim().trim_start_matches("- ") == format!("name: {container}"))?;
            let from = template.find(named)?;
            starts.retain(|start| *start > from);
        }
        let start = *starts.first()?;
        Some(in_chart(self.release, EditSite::text(&file, start..start + held.len(), &held)))
    }
}

fn in_chart(release: &Release, place: EditSite) -> EditSite {
    let place = place.read_only_if(!release.chart.is_own());
    let barrier = place.barrier.or(release.packages_chart_once.then_some(Barrier::OldChart));
    EditSite { effort: Effort::ChartDefault, barrier, ..place }
}
