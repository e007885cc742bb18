//! Moves Helm values to the only key that can be meant, and proves that this changes those sizes alone.

use std::collections::{BTreeMap, HashSet};

use plimsoll_analysis::objects::Route;
use plimsoll_analysis::{Run, Wanted};
use plimsoll_base::Error;
use plimsoll_core::{Code, Field, Resource, Side, Span};
use plimsoll_manifest::patch::field_path;
use plimsoll_yaml::edit::Path;

use crate::changes::{Changes, edited};
use crate::proof;
use crate::refusal::Reason;
use crate::scope::Scope;
use crate::trace::deployed::OutputId;
use crate::trace::marks::Probe;
use crate::trace::site::EditSite;
use crate::trace::tracer::Tracer;
use crate::want::{Want, blocks_in};
use crate::writes::{self, Texts, Write};

/// The move of one block in one file, and what that gives each release which reads it.
#[derive(Clone, Default)]
struct Move {
    writes: Vec<(OutputId, Write)>,
    wanted: Vec<(OutputId, usize, Wanted)>,
}

/// For the findings that a run has. One that cannot be moved just stays.
pub fn moves(run: &mut Run) -> Result<Changes, Error> {
    let is_needed = run.has_finding(Code::SizeHasNoEffect);
    let Some(scope) = is_needed.then(|| Scope::around(&run.input, true)).transpose()?.flatten() else {
        return Ok(Changes::default());
    };
    let (tracer, mut by_place) = (Tracer::new(&scope.all), BTreeMap::<_, Move>::new());
    let reported = run.findings.iter().filter(|finding| finding.code == Code::SizeHasNoEffect);
    let reported: HashSet<_> = reported.map(|it| (it.environment.as_deref(), &it.message)).collect();
    for (at, site, fault) in super::faults(&run.input, &tracer) {
        let name = tracer.builds.environments[at.environment].name.as_str();
        let own =
            planned(&tracer, at, &fault.moves).filter(|_| reported.contains(&(Some(name), &fault.message)));
        let is_free = |(_, write): &(_, Write)| Reason::against(&tracer, &scope.held, &write.place).is_none();
        if let Some((site, own)) = site.zip(own.filter(|own| own.writes.iter().all(is_free))) {
            let all = by_place.entry(site.spot).or_default();
            all.writes.extend(own.writes);
            all.wanted.extend(own.wanted);
        }
    }
    let (mut proved, mut texts) = (Move::default(), BTreeMap::new());
    for next in by_place.into_values() {
        let mut tried = proved.clone();
        tried.writes.extend(next.writes);
        tried.wanted.extend(next.wanted);
        if let Some(new) = prove(&scope, &tracer, &tried)? {
            (proved, texts) = (tried, new);
        }
    }
    Ok(Changes { files: edited(&mut run.input.sources, &texts), are_linked: true, ..Changes::default() })
}

/// `None` unless each new key sizes some container, and can stand where the old one does.
fn planned(tracer: &Tracer, at: OutputId, keys: &[(Path, Path, String)]) -> Option<Move> {
    let helm = tracer.helm(at)?;
    let fields: Vec<Field> =
        Side::BOTH.iter().flat_map(|side| Resource::COMPUTE.map(|it| side.of(&it))).collect();
    let marks = keys.first().map(|_| helm.marks(&Probe::Blocks(fields.iter().cloned().collect())))?;
    let mut blocks = Vec::new();
    for (object, built) in tracer.objects(at).iter().enumerate() {
        blocks.extend(blocks_in(&built.data).map(|block| (object, built, block)));
    }
    let mut own = Move::default();
    for (from, to, size) in keys {
        let old = helm.in_values(from).into_iter().find(|site| site.held.is_some())?;
        let new = helm.in_values(to).into_iter().find(|site| site.layer() == old.layer());
        let new = new.or_else(|| beside(&old, from, to))?;
        // A variable must move as it is written.
        let written = old.held.as_ref().and_then(plimsoll_analysis::objects::text)?;
        old.node()?;
        own.writes.extend([Write::new(&new, Some(&written))?, Write::removal(old)].map(|write| (at, write)));
        let known = own.wanted.len();
        for ((object, built, block), field) in
            blocks.iter().flat_map(|it| fields.iter().map(move |field| (it, field)))
        {
            if marks.key(*object, &Route::of(&built.data, &field_path(block, field).0)) == Some(to) {
                let (sizes, block) = (vec![(field.clone(), Some(size.clone()))], block.clone());
                let (id, container) = (built.id.clone(), String::new());
                let wanted =
                    Wanted { object: id, container, span: Span::NONE, block, sizes, takes_text: false };
                own.wanted.push((at, *object, wanted));
            }
        }
        (own.wanted.len() > known).then_some(())?;
    }
    Some(own)
}

/// Where a chart of Applications passes a whole map on, only the keys that are there can be traced.
fn beside(old: &EditSite, from: &Path, to: &Path) -> Option<EditSite> {
    let mut spot = old.node()?;
    spot.path = Path([spot.path.0.strip_suffix(&from.0[..])?, &to.0].concat());
    Some(EditSite { spot, held: None, ..old.clone() })
}

fn prove(scope: &Scope, tracer: &Tracer, all: &Move) -> Result<Option<Texts>, Error> {
    let Ok(texts) = writes::texts(tracer.tree, all.writes.iter().map(|(_, write)| write)) else {
        return Ok(None);
    };
    let wants = all.wanted.iter().flat_map(|(at, object, wanted)| Want::each_of(wanted, *at, *object));
    let (wants, new): (Vec<_>, _) = (wants.collect(), scope.rebuild(&tracer.tree.with_edits(&texts))?);
    Ok(proof::faults(tracer, &new, &wants.iter().collect::<Vec<_>>(), &all.writes)
        .is_empty()
        .then_some(texts))
}
