//! From an evaluation's wanted sizes to the new text of the user's files.

use std::collections::{BTreeMap, HashSet};

use plimsoll_analysis::source::Sources;
use plimsoll_analysis::{Edited, Edits, InputMode, Options, Run, Wanted};
use plimsoll_base::Error;
use plimsoll_core::{Code, Finding, text};
use plimsoll_yaml::edit::Edit;
use similar::TextDiff;

use crate::choose::{self, Chooser};
use crate::reach::Reach;
use crate::refusal::{self, Reason};
use crate::scope::Scope;
use crate::search::{Found, Search};
use crate::trace::tracer::Tracer;
use crate::want::Want;
use crate::{guard, hcl_fixes};

#[derive(Default)]
pub struct Changes {
    pub files: Vec<Edited>,
    /// A build reads several of them, so they hold only if all are written.
    pub are_linked: bool,
    /// What the user must know once they are written.
    pub consequences: Vec<String>,
}

/// What to write for a run that was evaluated with edits. Whatever is refused joins its findings.
pub fn changes(run: &mut Run, options: &Options) -> Result<Changes, Error> {
    let consequences = if options.edits == Edits::Fixes { hcl_fixes::add(run) } else { Vec::new() };
    let mut seen = HashSet::new();
    let mut files: Vec<Edited> =
        run.files().filter(|file| !file.edits.is_empty() && seen.insert(file.source)).cloned().collect();
    let are_linked = guard::spare_builds(run, &mut files, options)? || run.input.mode != InputMode::Files;
    for file in place_and_prove(run)? {
        // One .tf file may get both a fix and sizes, which are on lines of their own.
        match files.iter_mut().find(|known| known.source == file.source) {
            Some(known) => {
                known.edits.extend(file.edits);
                known.edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
            }
            None => files.push(file),
        }
    }
    Ok(Changes { files, are_linked, consequences })
}

/// The edits that give each environment its wanted sizes, and change nothing else. What cannot be proved is left out.
fn place_and_prove(run: &mut Run) -> Result<Vec<Edited>, Error> {
    let wanted: Vec<Vec<Wanted>> =
        run.environments.iter_mut().map(|each| std::mem::take(&mut each.wanted)).collect();
    if wanted.iter().all(Vec::is_empty) {
        return Ok(Vec::new());
    }
    // Other environments are built only if a size finds no place outside their files.
    for builds_all in [false, true] {
        let Some(scope) = Scope::around(&run.input, builds_all)? else { break };
        let (tracer, mut wants, mut lost) = (&Tracer::new(&scope.all), Vec::new(), Vec::new());
        for (environment, wanted) in
            wanted.iter().enumerate().flat_map(|(at, all)| all.iter().map(move |it| (at, it)))
        {
            let at = scope.output_of(environment, wanted.span.source);
            match at.and_then(|at| Some((at, tracer.object_at(at, wanted.span.range().start)?))) {
                Some((at, object)) => wants.extend(Want::each_of(wanted, at, object)),
                None => lost.push((environment, wanted)),
            }
        }
        let (reach, keeps_to_kustomization) =
            (&Reach::new(tracer, &wants), run.input.mode == InputMode::Kustomize);
        let (scope, components) = (&scope, choose::components(tracer));
        let chooser = Chooser { tracer, reach, wants: &wants, keeps_to_kustomization, scope, components };
        let found = Search::new(&chooser).run()?;
        if found.refused.is_empty() || scope.is_whole() {
            for (environment, wanted) in lost {
                let message = "cannot change the sizes: no file of the repository holds them";
                let finding =
                    Finding::new(Code::CannotEdit, wanted.span, message).help("change them by hand");
                let environment = run.label(&run.environments[environment]).map(Into::into);
                run.findings.push(Finding { environment, ..finding.about(&wanted.object) });
            }
            report(run, tracer, &wants, &found);
            return Ok(edited(&mut run.input.sources, &found.texts));
        }
    }
    Ok(Vec::new())
}

/// Most charts give their tests no sizes, and those pods run only for `helm test`, so they get a note and no error.
fn report(run: &mut Run, tracer: &Tracer, wants: &[Want], found: &Found) {
    let mut tests = HashSet::new();
    let is_alike = |(a, why_a): &(usize, Reason), (b, why_b): &(usize, Reason)| {
        std::ptr::eq(wants[*a].wanted, wants[*b].wanted) && why_a == why_b
    };
    // One finding for a container's resources that fail for one reason.
    for alike in found.refused.chunk_by(is_alike) {
        let sizes = alike.iter().flat_map(|(index, _)| wants[*index].sizes.clone()).collect();
        let (want, reason) = (&Want { sizes, ..wants[alike[0].0].clone() }, &alike[0].1);
        if tracer.objects(want.at)[want.object].is_test() {
            tests.insert((want.at, want.object, want.block.clone()));
            continue;
        }
        let mut finding = refusal::finding(tracer, want, reason);
        let name = tracer.builds.environments[want.at.environment].name.as_str();
        finding.environment = run.names_environments().then(|| name.into());
        plimsoll_analysis::terraform::place_in_hcl(&run.input.sources, &mut finding);
        // No line of its values will do, and tracing one would take another build.
        if tracer.helm(want.at).is_some() {
            finding.place.span = run.input.sources.span_at(&tracer.output(want.at).place);
        }
        run.findings.push(finding);
    }
    if !tests.is_empty() {
        run.notes
            .push(format!("no edit was found for {} of Helm tests", text::count(tests.len(), "container")));
    }
}

/// Line by line, so that a printed diff takes no unchanged line, which may be a Secret's, from the new text.
pub(crate) fn edited(sources: &mut Sources, texts: &BTreeMap<String, String>) -> Vec<Edited> {
    texts.iter().map(|(file, new)| by_lines(sources, file, new)).collect()
}

fn by_lines(sources: &mut Sources, file: &str, new: &str) -> Edited {
    let source = sources.add_from_tree(file);
    let file = &sources.all[source as usize];
    let [old, new] = [file.text(), new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let lines = TextDiff::from_slices(&old, &new);
    let changes = lines.ops().iter().filter(|change| change.tag() != similar::DiffTag::Equal);
    let edits = changes
        .map(|change| Edit::replace(file.bytes_of(change.old_range()), new[change.new_range()].concat()));
    Edited { source: source as usize, edits: edits.collect(), ..Edited::default() }
}
