//! Gets patches into a kustomization file, without harm to those that it has.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use plimsoll_project::source::Sources;
use plimsoll_project::{Edited, load};
use plimsoll_yaml::edit::{self, Edit, lines};
use plimsoll_yaml::{self as yaml};
use serde_json::Value;

use super::patches;
use crate::failure::{Failure, Status};
use crate::output;

const KEY: &str = "patches";

pub(super) fn print_patches(sources: &Sources, files: &[Edited], namespace: &str) -> Result<(), Failure> {
    let items = patches::items(sources, files, namespace)?;
    let source = files.first().map(|file| &sources.all[file.source]);
    let patched = source.and_then(|source| source.build.as_ref()).filter(|build| build.has_patches_key);
    if let Some(build) = patched {
        let message = format!("{} has a `patches` key already", build.file.display());
        let help = "--write adds to its list; of two such keys, kustomize would drop the first";
        if is_stdout(&build.file).unwrap_or(false) {
            return Err(Failure::new(message, help));
        }
        output::note(&format!("{message}: {help}"));
    } else if source.is_some_and(|piped| {
        piped.path.is_none() && piped.build.is_none() && !piped.text().contains("# Source: ")
    }) {
        output::note(
            "if the kustomization has `patches`, `namePrefix` or `nameSuffix` already, use -k DIR --write",
        );
    }
    let text =
        if items.is_empty() { format!("{KEY}: []\n") } else { format!("{KEY}:\n{}", indented(&items, "  ")) };
    output::raw_to_stdout(|out| out.write_all(text.as_bytes()))
}

/// As after `>> kustomization.yaml`.
fn is_stdout(file: &Path) -> io::Result<bool> {
    let (stdout, file) =
        (File::from(io::stdout().as_fd().try_clone_to_owned()?).metadata()?, file.metadata()?);
    Ok((stdout.dev(), stdout.ino()) == (file.dev(), file.ino()))
}

pub(super) fn add_patches(
    sources: &Sources,
    changed: &[&Edited],
    namespace: &str,
) -> Result<Status, Failure> {
    let (mut files, mut edited) = (Sources::default(), Vec::new());
    let builds = changed.iter().filter_map(|file| Some((*file, sources.all[file.source].build.as_ref()?)));
    for (file, build) in builds {
        let items = patches::items(sources, std::slice::from_ref(file), namespace)?;
        let source = load::add_file(&mut files, &build.file)?;
        let edit = addition(source.text(), &items).ok_or_else(|| {
            let message = format!("cannot add to the `patches` of {}", source.name);
            Failure::new(message, "write that list and the file with dashes and indentation, or add the printed patches by hand")
        })?;
        edited.push(Edited { source: source.id as usize, edits: vec![edit], ..Edited::default() });
    }
    Ok(super::write_and_report(
        &files,
        &edited,
        sources.all.iter().filter(|source| source.build.is_some()).count(),
    ))
}

fn indented(text: &str, indent: &str) -> String {
    text.split_inclusive('\n').flat_map(|line| [indent, line]).collect()
}

/// `None` unless the edited text parses to the old data, with `items` after its patches.
fn addition(text: &str, items: &str) -> Option<Edit> {
    let document = yaml::first_map(text)?;
    let root = document.root();
    let keyed = format!("{KEY}:\n{}", indented(items, "  "));
    let mut edit = match root.entry(KEY) {
        None => Edit::insert(text.len(), keyed),
        Some(entry) if entry.value.items().next().is_none() => Edit::replace(
            entry.key.span().range().start..lines::next(text, entry.value.span().range().end),
            keyed,
        ),
        Some(entry) => {
            let list = entry.value.span().range();
            let (indent, _) = text[lines::start(text, list.start)..list.start].split_once('-')?;
            Edit::insert(lines::next(text, list.end), indented(items, indent))
        }
    };
    if edit.range.start == text.len() && !text.ends_with('\n') {
        edit.text.insert(0, '\n');
    }
    if text.contains("\r\n") {
        edit.text = edit.text.replace('\n', "\r\n");
    }
    let mut wanted = root.to_json();
    let all = root.items_at(KEY).map(yaml::Node::to_json).chain(data(items)?.as_array()?.clone());
    wanted[KEY] = all.collect();
    (data(&edit::apply(text, std::slice::from_ref(&edit)))? == wanted).then_some(edit)
}

fn data(text: &str) -> Option<Value> {
    let parsed: Result<Vec<_>, _> = yaml::split(text, 0).into_iter().map(yaml::parse).collect();
    parsed.ok()?.concat().iter().map(|document| document.root().to_json()).find(|value| !value.is_null())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patches_join_those_that_are_there() {
        let added = |text| addition(text, "- path: new\n").map(|edit| edit::apply(text, &[edit]));
        for (old, new) in [
            ("a: 1", "a: 1\npatches:\n  - path: new\n"),
            ("patches: []\r\na: 1\r\n", "patches:\r\n  - path: new\r\na: 1\r\n"),
            (
                "patches:\n- patch: |\n    x\n\n# c\na: 1\n",
                "patches:\n- patch: |\n    x\n- path: new\n\n# c\na: 1\n",
            ),
            ("patches:\n    - path: old # c", "patches:\n    - path: old # c\n    - path: new\n"),
        ] {
            assert_eq!(added(old).as_deref(), Some(new));
        }
        assert_eq!([added("patches: [{path: old}]\n"), added("{a: 1}\n")], [None, None]);
    }
}
