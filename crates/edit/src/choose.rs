//! Picks the place for each size: the least effort among those that reach nothing which is to stay as it is.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use plimsoll_manifest::patch::field_path;
use plimsoll_repo::OutputKind;
use plimsoll_repo::kustomization::Kustomization;
use plimsoll_yaml::edit::Path;

use crate::reach::Reach;
use crate::refusal::Reason;
use crate::scope::Scope;
use crate::trace::site::{EditSite, Effort, Form, Reader, SiteKey};
use crate::trace::tracer::Tracer;
use crate::want::{Slot, Want, is_same_size, sizes_in};
use crate::writes::Write;
use plimsoll_analysis::objects::Route;

/// By want, a write for each of its sizes.
pub(crate) type Choices = BTreeMap<usize, Vec<Write>>;

pub(crate) struct Chooser<'a> {
    pub tracer: &'a Tracer<'a>,
    pub reach: &'a Reach<'a>,
    pub wants: &'a [Want<'a>],
    /// With `-k`, a build's own kustomization file is the only one that is edited.
    pub keeps_to_kustomization: bool,
    pub scope: &'a Scope,
    /// The kustomization files that are components.
    pub components: HashSet<String>,
}

pub(crate) fn components(tracer: &Tracer) -> HashSet<String> {
    let files = tracer.all().flat_map(|at| &tracer.output(at).files);
    let files: HashSet<&String> = files.filter(|file| Kustomization::is_file(file)).collect();
    let is_component =
        |file: &&String| Kustomization::at(tracer.tree, file).is_some_and(|it| it.is_component());
    files.into_iter().filter(is_component).map(|file| tracer.tree.target(file)).collect()
}

/// What one round of choosing knows.
struct Round<'r> {
    targets: HashMap<Slot, Option<&'r str>>,
    chosen: HashMap<Slot, SiteKey>,
    /// With the size that each gets.
    taken: HashMap<SiteKey, Option<String>>,
    banned: &'r HashSet<(usize, SiteKey)>,
}

impl Chooser<'_> {
    /// The places for the `active` wants, or else the reasons why some have none.
    pub(crate) fn choose(
        &self,
        active: &[usize],
        banned: &HashSet<(usize, SiteKey)>,
    ) -> Result<Choices, Vec<(usize, Reason)>> {
        let sizes = active
            .iter()
            .map(|index| &self.wants[*index])
            .flat_map(|want| want.sizes.iter().map(move |(field, size)| (want.slot(field), size.as_deref())));
        let mut round =
            Round { targets: sizes.collect(), chosen: HashMap::new(), taken: HashMap::new(), banned };
        // Those with the fewest places go first, so that the others can share theirs.
        let mut waiting = active.to_vec();
        waiting.sort_by_cached_key(|index| {
            let want = &self.wants[*index];
            want.sizes.iter().map(|(field, _)| self.reach.places(&want.slot(field)).len()).min()
        });
        let mut choices = Choices::new();
        // An overlay that has taken a patch of its own frees its base for the others.
        loop {
            let mut stuck = Vec::new();
            for index in &waiting {
                match self.writes(*index, &mut round) {
                    Ok(writes) => _ = choices.insert(*index, writes),
                    Err(reason) => stuck.push((*index, reason)),
                }
            }
            match stuck.len() {
                0 => return Ok(choices),
                count if count == waiting.len() => return Err(stuck),
                _ => waiting = stuck.into_iter().map(|(index, _)| index).collect(),
            }
        }
    }

    fn writes(&self, index: usize, round: &mut Round) -> Result<Vec<Write>, Reason> {
        let want = &self.wants[index];
        let mut writes = Vec::new();
        for (field, size) in &want.sizes {
            writes.push(self.write(index, &want.slot(field), size.as_deref(), round)?);
        }
        for ((field, size), write) in want.sizes.iter().zip(&writes) {
            round.chosen.insert(want.slot(field), write.place.key());
            round.taken.insert(write.place.key(), size.clone());
        }
        Ok(writes)
    }

    fn write(&self, index: usize, slot: &Slot, size: Option<&str>, round: &Round) -> Result<Write, Reason> {
        let mut places: Vec<(usize, EditSite)> = self.reach.places(slot).into_iter().enumerate().collect();
        if let (true, OutputKind::Kustomize(overlay)) =
            (self.keeps_to_kustomization, &self.tracer.output(slot.at).made)
        {
            let own = overlay.kustomization.as_ref().map(|file| self.tracer.tree.target(file));
            places.retain(|(_, place)| own.as_ref() == Some(&place.spot.file));
        }
        places.sort_by_cached_key(|(height, place)| {
            // A new patch goes next to what it patches. Anything else goes to the narrowest layer.
            let is_patch = place.effort == Effort::AddPatch;
            let height = if is_patch { *height } else { usize::MAX - height };
            // A component is made to be shared, so it is the last place for a patch of one workload.
            let height = (is_patch && self.components.contains(&place.spot.file), height);
            // One new key in a base is a smaller change than the same key in each overlay.
            let is_new_key = place.effort == Effort::AddKey && matches!(place.form, Form::Value);
            let served = if is_new_key { self.reach.of(place).len().max(1) } else { 1 };
            (!round.taken.contains_key(&place.key()), place.effort, Reverse(served), place.missing, height)
        });
        let mut reason = None;
        for (_, mut place) in places {
            if self.wants[index].wanted.takes_text && !place.reader.takes_text() && size.is_some() {
                place.reader = Reader::Variable;
            }
            let Some(write) =
                Write::new(&place, size).filter(|_| !round.banned.contains(&(index, place.key())))
            else {
                continue;
            };
            if round.taken.get(&place.key()).is_some_and(|taken| is_same_size(taken.as_deref(), size)) {
                return Ok(write);
            }
            let shared = || {
                let is_harmed =
                    |other: &&Slot| *other != slot && !self.goes_along(other, &place, size, round);
                let other = self.reach.of(&place).iter().find(is_harmed).cloned()?;
                Some(Reason::Shared(place.spot.file.clone(), other))
            };
            let Some(obstacle) = Reason::against(self.tracer, &self.scope.held, &place).or_else(shared)
            else {
                return Ok(write);
            };
            reason.get_or_insert(obstacle);
        }
        Err(reason.unwrap_or(Reason::NoPlace))
    }

    /// Whether another size is to be the same, or has been given a place above this one.
    fn goes_along(&self, other: &Slot, place: &EditSite, size: Option<&str>, round: &Round) -> bool {
        let is_above = |chosen: &SiteKey| {
            let keys = self.reach.places(other).into_iter().map(|place| place.key());
            keys.skip_while(|key| *key != place.key()).skip(1).any(|key| key == *chosen)
        };
        round.targets.get(other).is_some_and(|target| is_same_size(*target, size))
            || round.chosen.get(other).is_some_and(is_above)
    }

    /// The container's other sizes, where a first value in its block would drop them, as it drops a chart's preset.
    pub(crate) fn companions(&self, want: &Want, writes: &[Write]) -> Vec<Write> {
        let Some(helm) = self.tracer.helm(want.at) else { return Vec::new() };
        let (data, values) = (&helm.objects()[want.object].data, helm.values());
        let marks = helm.marks(&self.reach.probe(want.at));
        let route = |field| Route::of(data, &want.slot(field).path.0);
        let is_unset = |keys: &Path| !Route::of(&values.merged, &keys.0).is_set_in(&values.merged);
        let first = want.sizes.iter().zip(writes).find_map(|((field, _), write)| {
            let keys = marks.key(want.object, &route(field)).filter(|keys| is_unset(keys))?;
            Some((
                Path(keys.0.strip_suffix(&field_path(&Path::default(), field).0[..])?.to_vec()),
                &write.place,
            ))
        });
        let Some((block, first)) = first else { return Vec::new() };
        let others = sizes_in(data, &want.block);
        let dropped = others.iter().filter_map(|(field, size)| {
            let (keys, route) = (field_path(&block, field), route(field));
            let is_dropped =
                marks.value(want.object, &route).is_none() || marks.key(want.object, &route) == Some(&keys);
            let places = (is_dropped && is_unset(&keys)).then(|| helm.in_values(&keys))?;
            let place = places
                .iter()
                .rfind(|place| place.layer() == first.layer() && place.effort == first.effort)?;
            Write::new(place, Some(size))
        });
        dropped.collect()
    }
}
