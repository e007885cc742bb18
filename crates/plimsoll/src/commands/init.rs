//! `plimsoll init`: writes a Project with an environment for each cluster.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use plimsoll_analysis::load::{self, Request};
use plimsoll_analysis::{Evaluation, Options, Progress, Run, machine};
use plimsoll_core::text;
use plimsoll_repo::{Draft, PROJECT_FILE, Tree, path};
use plimsoll_terraform::config::applied_roots;

use crate::failure::{Failure, Status};
use crate::input::{BuildArgs, NodeArgs};
use crate::output::document::{Block, Document, Table, Tone};
use crate::output::groups::some;
use crate::output::progress::Terminal;
use crate::output::{self, terminal};

const MAX_ROWS: usize = 12;
const MAX_CAUSES: usize = 3;

#[derive(Args)]
#[command(mut_arg("region", |arg| arg.requires("machine")))]
pub(crate) struct InitArgs {
    /// The folder to search. plimsoll.yaml is written there
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,

    #[command(flatten)]
    nodes: NodeArgs,

    #[command(flatten)]
    build: BuildArgs,
}

pub(crate) fn run(args: &InitArgs) -> Result<Status, Failure> {
    let tree = Tree::working(&args.folder)?;
    let folder = tree.path_of(&args.folder);
    let file = path::join(&folder, PROJECT_FILE);
    let shown = tree.shown(&file);
    if !tree.is_folder(&folder) {
        return Err(Failure::new(format!("{} is not a folder", args.folder.display()), "name a folder"));
    }
    if tree.exists(&file) {
        return Err(Failure::new(format!("{shown} exists already"), "edit it, or remove it to start again"));
    }
    let builder = args.build.builder(None)?;
    Terminal.stage("Looking for environments", 0);
    args.nodes.machine.as_deref().map(machine::cloud_of).transpose()?;
    let mut draft = plimsoll_repo::draft(&tree, &folder, &args.build.exclude, &builder, applied_roots)?;
    (draft.machine, draft.region) = (args.nodes.machine.clone(), args.nodes.region.clone());
    if draft.is_empty() {
        let nothing = format!("{} holds no manifest, chart or kustomization", args.folder.display());
        return Err(match draft.unread.first() {
            Some(unread) => Failure::new(format!("{nothing}, and {} is not read", unread.what), &unread.help),
            None => Failure::new(nothing, "run this in a repository that deploys to Kubernetes"),
        });
    }
    // The file is tried before it is written, so what is reported is what it will give.
    let request = Request { paths: vec![args.folder.clone()], build: true, ..Request::default() };
    let input = load::load_from(&tree.with_edits([(file, draft.text(false))]), &request, None, &builder)?;
    let options = Options { namespace: "default".into(), ..Options::default() };
    let run = crate::input::evaluate(input, &options)?;
    draft.notes.iter().for_each(|note| output::note(note));

    let is_complete = run.unread().next().is_none();
    create(Path::new(&shown), &draft.text(is_complete)).map_err(|error| {
        Failure::new(format!("cannot write {shown}: {error}"), "make its folder writable")
    })?;
    output::to_stdout(&report(&run, &draft, &shown, &args.folder))?;
    Ok(Status::Fine)
}

fn create(file: &Path, text: &str) -> std::io::Result<()> {
    let mut new = crate::write::beside(file)?;
    new.write_all(text.as_bytes())?;
    new.as_file().sync_all()?;
    new.persist_noclobber(file)?;
    Ok(())
}

/// At most a screen. `check` gives the rest.
fn report(run: &Run, draft: &Draft, file: &str, folder: &Path) -> String {
    let has_pools = |each: &Evaluation| !each.capacities.is_empty() || !each.node_pools.is_empty();
    let row = |each: &Evaluation| {
        let pools = each.capacities.iter().map(|it| it.pools.len()).sum::<usize>() + each.node_pools.len();
        [
            each.name.clone(),
            each.workloads.len().to_string(),
            pools.to_string(),
            each.unread.len().to_string(),
        ]
    };
    let rows = run.environments.iter().take(MAX_ROWS).map(row);
    let hidden = run.environments.len().checked_sub(MAX_ROWS).filter(|more| *more > 0);
    let table = Table::new(&["Environment", "Workloads", "Pools", "Not read"], 1).rows(rows);

    let mut by_help: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for (_, unread) in run.unread() {
        by_help.entry(&unread.help).or_default().insert(&unread.what);
    }
    let mut causes: Vec<_> = by_help.into_iter().collect();
    causes.sort_by_key(|(_, all)| Reverse(all.len()));
    let mut lines: Vec<String> = hidden.map(|more| format!("And {more} more.")).into_iter().collect();
    lines.extend(causes.iter().take(MAX_CAUSES).map(|(help, all)| {
        let names = some(&all.iter().collect::<Vec<_>>(), 1);
        format!("{names} {} not read: {help}.", if all.len() == 1 { "is" } else { "are" })
    }));
    if draft.left_out().len() > 0 {
        lines
            .push(format!("Left out {}. The file says why.", some(&draft.left_out().collect::<Vec<_>>(), 2)));
    }
    let strictness = if causes.is_empty() {
        "All in it was read, so it has `deny: [not-read]`: a check fails if that changes."
    } else {
        "Once all is read, add `deny: [not-read]` to its `spec`, so that a check fails if that changes."
    };
    lines.push(format!(
        "Wrote {file} with {}. {strictness}",
        text::count(run.environments.len(), "environment")
    ));
    if draft.has_doubt() {
        lines.push("If several of them are one cluster, move their `sources` into one.".into());
    }
    if !run.environments.iter().any(has_pools) {
        lines.push("No node pools were found. For nodes and cost, add `machine: TYPE` to its `spec`, or pass --machine.".into());
    }
    let place = if folder == Path::new(".") { String::new() } else { format!(" {}", folder.display()) };
    lines.push(format!("Next: plimsoll check{place}"));
    terminal::text(&Document::from_iter([Block::from(table), Tone::Plain.lines(lines).into()]))
}
