//! Compares a rebuild with the old build: it may differ by the wanted sizes, and by nothing that counts.

use std::collections::{BTreeSet, HashMap, HashSet};

use plimsoll_core::{Field, ObjectRef, Resource, Side};
use plimsoll_repo::Builds;
use plimsoll_yaml::edit::{Path, Step};
use rayon::prelude::*;
use serde_json::Value;

use crate::refusal::Reason;
use crate::trace::deployed::OutputId;
use crate::trace::tracer::Tracer;
use crate::want::{Slot, Want, is_same_size, sizes_in};
use crate::writes::Write;
use plimsoll_analysis::objects::{self, Built, embedded, key};

/// The shortest piece of a hash that charts put into names.
const MIN_HASH: usize = 5;
/// kustomize adds ten of these to a generated name. See kubernetes-sigs/kustomize, `api/hasher/hasher.go`.
const SUFFIX_LETTERS: &str = "2456789bcdfghkmt";

pub(crate) struct Fault {
    pub at: OutputId,
    /// The object, block and resource of a size that did not come out as wanted.
    pub size: Option<(usize, Path, Resource)>,
    pub reason: Reason,
}

impl Fault {
    pub(crate) fn is_in_block_of(&self, want: &Want) -> bool {
        let Some((object, block, _)) = &self.size else { return false };
        (want.at, want.object, &want.block) == (self.at, *object, block)
    }

    pub(crate) fn is_about(&self, want: &Want) -> bool {
        let Some((.., resource)) = &self.size else { return false };
        self.is_in_block_of(want) && want.sizes.iter().any(|(field, _)| field.resource == *resource)
    }
}

/// The objects that take edited values to a build, by environment and output.
type Carriers<'a> = HashSet<(usize, &'a str, &'a ObjectRef)>;

/// Each of the `writes` comes with the output that it is for.
pub(crate) fn faults(
    tracer: &Tracer,
    new: &Builds,
    wants: &[&Want],
    writes: &[(OutputId, Write)],
) -> Vec<Fault> {
    let carriers = writes.iter().flat_map(|(at, write)| {
        write.place.carriers.iter().map(|(output, id)| (at.environment, output.as_str(), id))
    });
    let carriers: &Carriers = &carriers.collect();
    let mut by_output: HashMap<OutputId, Vec<&Want>> = HashMap::new();
    for want in wants {
        by_output.entry(want.at).or_default().push(want);
    }
    let changing: HashSet<usize> = wants.iter().map(|want| want.at.environment).collect();
    let rebuilt = new.environments.iter().map(|each| {
        let texts: HashMap<&str, &str> = each.outputs.iter().map(|it| (&*it.id, &*it.text)).collect();
        (each.name.as_str(), (each, texts))
    });
    let rebuilt: HashMap<_, _> = rebuilt.collect();
    let compare = |at: OutputId| {
        let (old, output) = (&tracer.builds.environments[at.environment], tracer.output(at));
        let environment = rebuilt.get(old.name.as_str());
        let Some(text) = environment.and_then(|(_, texts)| texts.get(output.id.as_str())) else {
            // A child is absent because its parent is, and that one has the fault.
            let is_orphan = output
                .parent
                .as_deref()
                .zip(environment)
                .is_some_and(|(parent, (_, texts))| !texts.contains_key(parent));
            let unread = environment.into_iter().flat_map(|(new, _)| &new.unread);
            let new: Vec<_> = unread.filter(|new| !old.unread.contains(new)).collect();
            let own = new.iter().find(|failure| failure.what == output.label).or(new.first());
            let reason = Reason::FailsToBuild(
                own.map_or_else(|| format!("{} is gone", output.label), |failure| failure.reason.clone()),
            );
            return (!is_orphan).then_some(Fault { at, size: None, reason }).into_iter().collect();
        };
        let wants = by_output.get(&at).map_or(&[][..], Vec::as_slice);
        if wants.is_empty() && **text == *output.text {
            return Vec::new();
        }
        Comparison { tracer, at, wants, carriers, allows_hashes: changing.contains(&at.environment) }
            .faults(text)
    };
    tracer.all().collect::<Vec<_>>().into_par_iter().flat_map_iter(compare).collect()
}

struct Comparison<'a> {
    tracer: &'a Tracer<'a>,
    at: OutputId,
    wants: &'a [&'a Want<'a>],
    carriers: &'a Carriers<'a>,
    /// Elsewhere, a new checksum would restart pods that nobody asked to change.
    allows_hashes: bool,
}

impl Comparison<'_> {
    fn faults(&self, text: &str) -> Vec<Fault> {
        let (at, output) = (self.at, self.tracer.output(self.at));
        let (old, new) = (self.tracer.objects(at), objects::built(text));
        let pairs: Option<Vec<usize>> = objects::pair(old, &new).into_iter().collect();
        let Some(pairs) = pairs.filter(|_| old.len() == new.len()) else {
            return vec![Fault { at, size: None, reason: Reason::ChangesObjects(at) }];
        };
        let mut by_object: HashMap<usize, Vec<&Want>> = HashMap::new();
        self.wants.iter().for_each(|want| by_object.entry(want.object).or_default().push(want));
        let (mut faults, mut changed) = (Vec::new(), Vec::new());
        for (object, (old, new)) in
            old.iter().zip(pairs.into_iter().map(|index| &new[index].data)).enumerate()
        {
            let wants = by_object.remove(&object).unwrap_or_default();
            let is_carrier = self.carriers.contains(&(at.environment, output.id.as_str(), &old.id));
            if wants.is_empty() && is_carrier && !self.tracer.feeding().contains_key(&(at, object)) {
                continue;
            }
            let blocks: BTreeSet<&Path> = wants.iter().map(|want| &want.block).collect();
            for block in &blocks {
                for (field, got) in wrong_sizes(&old.data, new, block, &wants) {
                    let got = got.map_or_else(|| format!("no {field}"), |got| format!("{field} {got}"));
                    let size = Some((object, (*block).clone(), field.resource));
                    faults.push(Fault { at, size, reason: Reason::Gives(got) });
                }
            }
            let mut differ = Differ { blocks: &blocks, allows_hashes: self.allows_hashes, found: Vec::new() };
            differ.walk(Some(&old.data), Some(new), &mut Vec::new());
            changed.extend(differ.found.into_iter().map(|path| Slot { at, object, path }));
        }
        let is_size = |slot: &Slot| slot.path.0.contains(&key("resources"));
        if !changed.is_empty() && !changed.iter().any(is_size) {
            let noise = self.noise(old);
            changed.retain(|slot| {
                !noise.iter().any(|(object, path)| *object == slot.object && slot.path.0.starts_with(&path.0))
            });
        }
        let worst = changed.iter().find(|slot| is_size(slot)).or(changed.first());
        faults.extend(worst.map(|slot| Fault { at, size: None, reason: Reason::Changes(slot.clone()) }));
        faults
    }

    /// What differs between two builds of the same text, such as a generated password.
    fn noise(&self, old: &[Built]) -> Vec<(usize, Path)> {
        let Some(helm) = self.tracer.helm(self.at) else { return Vec::new() };
        let (again, mut noise) = (objects::built(helm.second_build()), Vec::new());
        for (object, partner) in objects::pair(old, &again).into_iter().enumerate() {
            let mut differ = Differ { blocks: &BTreeSet::new(), allows_hashes: false, found: Vec::new() };
            if let Some(index) = partner {
                differ.walk(Some(&old[object].data), Some(&again[index].data), &mut Vec::new());
            }
            noise.extend(differ.found.into_iter().map(|path| (object, path)));
        }
        noise
    }
}

/// The fields of a block that are not its old ones with the wants applied, each with what it is.
fn wrong_sizes(old: &Value, new: &Value, block: &Path, wants: &[&Want]) -> Vec<(Field, Option<String>)> {
    let mut expected: HashMap<Field, Option<String>> =
        sizes_in(old, block).into_iter().map(|(field, size)| (field, Some(size))).collect();
    expected
        .extend(wants.iter().filter(|want| want.block == *block).flat_map(|want| want.sizes.iter().cloned()));
    let got: HashMap<Field, String> = sizes_in(new, block).into_iter().collect();
    let fields: BTreeSet<&Field> = expected.keys().chain(got.keys()).collect();
    let is_wrong = |field: &&Field| {
        !is_same_size(expected.get(field).and_then(Option::as_deref), got.get(field).map(String::as_str))
    };
    fields.into_iter().filter(is_wrong).map(|field| (field.clone(), got.get(field).cloned())).collect()
}

/// Finds the paths at which two objects differ, apart from the sizes in `blocks`.
struct Differ<'a> {
    blocks: &'a BTreeSet<&'a Path>,
    allows_hashes: bool,
    found: Vec<Path>,
}

impl Differ<'_> {
    fn walk(&mut self, old: Option<&Value>, new: Option<&Value>, path: &mut Vec<Step>) {
        if old == new {
            return;
        }
        let (depth, below) = (path.len(), self.blocks.iter().find(|block| block.0.starts_with(path)));
        let is_map = |value: Option<&Value>| {
            value.is_some_and(Value::is_object) || (below.is_some() && value.is_none_or(Value::is_null))
        };
        let mut inside = |differ: &mut Self, step, old: Option<&Value>, new: Option<&Value>| {
            path.push(step);
            differ.walk(old, new, path);
            path.pop();
        };
        match (old, new) {
            _ if is_map(old) && is_map(new) => {
                let maps = [old, new].into_iter().filter_map(|map| map?.as_object());
                let mut names: BTreeSet<&str> = maps.flatten().map(|(name, _)| name.as_str()).collect();
                if below.is_some_and(|block| block.0.len() == depth) {
                    names.retain(|name| !Side::BOTH.iter().any(|side| side.key() == *name));
                }
                for name in names {
                    let [old, new] = [old, new].map(|map| map?.get(name));
                    inside(self, key(name), old, new);
                }
            }
            (Some(Value::Array(old)), Some(Value::Array(new))) if old.len() == new.len() => {
                for (index, (old, new)) in old.iter().zip(new).enumerate() {
                    inside(self, Step::Index(index), Some(old), Some(new));
                }
            }
            (Some(old @ Value::String(_)), Some(new)) if below.is_some() => {
                inside(self, Step::Embedded, embedded(old).as_ref(), embedded(new).as_ref());
            }
            (Some(Value::String(old)), Some(Value::String(new)))
                if self.allows_hashes && differs_by_hashes(path, old, new) => {}
            _ => self.found.push(Path(path.clone())),
        }
    }
}

fn differs_by_hashes(path: &[Step], old: &str, new: &str) -> bool {
    let is_named_so = matches!(path.last(), Some(Step::Key(name)) if ["checksum", "hash"].iter().any(|word| name.to_lowercase().contains(word)));
    let is_hash = |word: &str| {
        word.chars().all(|c| c.is_ascii_hexdigit())
            || (word.len() == 10 && word.chars().all(|c| SUFFIX_LETTERS.contains(c)))
    };
    let are_hashes = |old: &str, new: &str| {
        // A size in bytes is made of hexadecimal digits too.
        let has_letter = old.chars().chain(new.chars()).any(|c| c.is_ascii_alphabetic());
        old.len() >= MIN_HASH && old.len() == new.len() && is_hash(old) && is_hash(new) && has_letter
    };
    let [old_words, new_words] =
        [old, new].map(|text| text.split_inclusive(|c: char| !c.is_ascii_alphanumeric()));
    let is_alike = |(old, new): (&str, &str)| {
        let [bare_old, bare_new] =
            [old, new].map(|word| word.trim_end_matches(|c: char| !c.is_ascii_alphanumeric()));
        old == new || (are_hashes(bare_old, bare_new) && old[bare_old.len()..] == new[bare_new.len()..])
    };
    let is_one_word = !old.contains(char::is_whitespace) && !new.contains(char::is_whitespace);
    (is_named_so && is_one_word && path.contains(&key("metadata")))
        || (old.len() == new.len() && old_words.zip(new_words).all(is_alike))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hash_does_not_count_and_a_derived_number_does() {
        let path = |keys| Path::default().join(keys).0;
        for (keys, old, new, is_hash) in [
            ("metadata.annotations.checksum/config", "1234567", "987654", true),
            ("metadata.name", "migrate-3fa9c1", "migrate-77b0e2", true),
            ("name", "values-6ct58987ht", "values-kgb2h9md4f", true),
            ("value", "1073741824", "2147483648", false),
            ("value", "-Xmx512m", "-Xmx768m", false),
            ("data.hash_memory", "64MB", "96MB", false),
        ] {
            assert_eq!(differs_by_hashes(&path(keys), old, new), is_hash, "{old}");
        }
    }
}
