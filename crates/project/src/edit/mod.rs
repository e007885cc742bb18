//! Writes sizes where a person would, and proves each edit by building again. Nothing here writes to the disk.

mod choose;
mod guard;
mod operations;
mod patches;
mod proof;
mod reach;
mod refusal;
mod scope;
mod search;
mod want;
mod writes;

use std::collections::{BTreeMap, HashMap, HashSet};

use choose::Chooser;
pub use patches::{into_kustomizations, patches};
use plimsoll_base::Error;
use plimsoll_core::{Code, Finding};
use plimsoll_repo::{Deployment, Tree};
use plimsoll_yaml::edit::{Edit, Path};
use reach::Reach;
use scope::Scope;
use search::Search;
use similar::TextDiff;
use want::Want;

use crate::evaluation::{Edited, Wanted};
use crate::options::Options;
use crate::run::Run;
use crate::source::Sources;
use crate::trace::place::Place;
use crate::trace::tracer::{At, Tracer};

#[derive(Default)]
pub struct Changes {
    pub files: Vec<Edited>,
    /// A build reads several of them, so they hold only if all are written.
    pub are_linked: bool,
}

/// What to write for a run that was evaluated with edits. Whatever is refused joins its findings.
pub fn changes(run: &mut Run, options: &Options) -> Result<Changes, Error> {
    let mut seen = HashSet::new();
    let mut files: Vec<Edited> =
        run.files().filter(|file| !file.edits.is_empty() && seen.insert(file.source)).cloned().collect();
    let are_linked = options.edits_at_source || guard::spare_builds(run, &mut files, options)?;
    for file in at_source(run)? {
        // One .tf file may hold both workloads and releases, which are on lines of their own.
        match files.iter_mut().find(|known| known.source == file.source) {
            Some(known) => {
                known.edits.extend(file.edits);
                known.edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
            }
            None => files.push(file),
        }
    }
    Ok(Changes { files, are_linked })
}

/// The edits to a project's files that give its builds the `wanted` sizes of each environment, and change nothing else.
///
/// An evaluation with [`Options::edits_at_source`] fills those from its rules or fixes, and a caller may add its
/// own. What cannot be proved is left out, and joins the run's findings as `cannot-edit`.
pub fn at_source(run: &mut Run) -> Result<Vec<Edited>, Error> {
    let wanted: Vec<Vec<Wanted>> =
        run.environments.iter_mut().map(|each| std::mem::take(&mut each.wanted)).collect();
    let Some(built) = wanted.iter().any(|list| !list.is_empty()).then(|| run.input.built()).flatten() else {
        return Ok(Vec::new());
    };
    let (scope, deployment) = Scope::around(&built)?;
    let tracer = Tracer::new(&built.tree, &built.builder, &deployment);
    let (mut wants, mut findings) = (Vec::new(), Vec::new());
    for ((chosen, outputs), wanted) in built.deployment.environments.iter().zip(&built.outputs).zip(&wanted) {
        let environment =
            deployment.environments.iter().position(|each| each.name == chosen.name).unwrap_or_default();
        let positions: HashMap<&str, usize> = deployment.environments[environment]
            .outputs
            .iter()
            .map(|each| each.id.as_str())
            .zip(0..)
            .collect();
        for wanted in wanted {
            let output = outputs
                .get(&wanted.span.source)
                .and_then(|index| positions.get(chosen.outputs[*index].id.as_str()));
            let at = output.map(|output| At { environment, output: *output });
            if let Some((at, object)) =
                at.and_then(|at| Some((at, tracer.object_at(at, wanted.span.range().start)?)))
            {
                wants.extend(wants_of(&tracer, wanted, at, object));
            } else {
                let finding = Finding::new(
                    Code::CannotEdit,
                    wanted.span,
                    "cannot change the sizes: no manifest holds them",
                );
                findings
                    .push((chosen.name.clone(), finding.about(&wanted.object).help("change them by hand")));
            }
        }
    }
    let foreign = scope::foreign_files(&built.tree, &deployment);
    let (texts, refused) = prove(&tracer, &wants, &|_| true, &foreign, &|tree| scope.read(tree))?;
    findings.extend(refused);
    for (environment, mut finding) in findings {
        finding.environment = Some(environment.into());
        run.findings.push(finding);
    }
    let files = texts.iter().map(|(file, new)| {
        let source = run.input.sources.add_from_tree(&built.tree, file);
        edited(&run.input.sources, source, new)
    });
    Ok(files.collect())
}

fn wants_of<'a>(tracer: &Tracer, wanted: &'a Wanted, at: At, object: usize) -> Vec<Want<'a>> {
    let block = Path(wanted.block.0.iter().skip(tracer.objects(at)[object].path.0.len()).cloned().collect());
    let mut by_resource: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for size in &wanted.sizes {
        by_resource.entry(&size.0.resource).or_default().push(size.clone());
    }
    by_resource.into_values().map(|sizes| Want { wanted, at, object, block: block.clone(), sizes }).collect()
}

type Texts = BTreeMap<String, String>;

/// The new text of each file, and a finding with its environment for each want that is left out.
fn prove(
    tracer: &Tracer,
    wants: &[Want],
    is_open: &dyn Fn(&Place) -> bool,
    foreign: &HashSet<String>,
    rebuild: &dyn Fn(&Tree) -> Result<Deployment, Error>,
) -> Result<(Texts, Vec<(String, Finding)>), Error> {
    let reach = Reach::new(tracer, wants);
    let found = Search::new(&Chooser { tracer, reach: &reach, wants, is_open, foreign }).run(rebuild)?;
    let findings = found.refused.iter().map(|(index, reason)| {
        let want = &wants[*index];
        (
            tracer.deployment.environments[want.at.environment].name.clone(),
            refusal::finding(tracer, want, reason),
        )
    });
    Ok((found.texts, findings.collect()))
}

/// Line by line, so that a printed diff takes no unchanged line, which may be a Secret's, from the new text.
fn edited(sources: &Sources, source: u32, new: &str) -> Edited {
    let file = &sources.all[source as usize];
    let [old, new] = [file.text(), new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let lines = TextDiff::from_slices(&old, &new);
    let changes = lines.ops().iter().filter(|change| change.tag() != similar::DiffTag::Equal);
    let edits = changes
        .map(|change| Edit::replace(file.bytes_of(change.old_range()), new[change.new_range()].concat()));
    Edited { source: source as usize, edits: edits.collect(), ..Edited::default() }
}
