//! An example of every finding code, in `tests/findings/CODE.txt`.
//!
//! Its first line is the command, and each `==> NAME <==` starts an input file. What follows `==> output <==` is
//! written by `PLIMSOLL_UPDATE=1 cargo test`: the text, the exit status, and each finding as JSON.

use std::collections::BTreeSet;
use std::fs;

use plimsoll_core::Code;
use serde_json::Value;

use crate::docs::assert_fresh;
use crate::support::{Folder, files_in, repository};

const EXAMPLES: &str = "crates/plimsoll/tests/findings";
const OUTPUT: &str = "==> output <==\n";

#[test]
fn every_code_has_an_example() {
    let files = files_in(&repository().join(EXAMPLES));
    let stored: BTreeSet<_> = files.iter().map(|file| file.display().to_string()).collect();
    let wanted: BTreeSet<_> = Code::ALL.iter().map(|code| format!("{code}.txt")).collect();
    let unpaired: Vec<_> = wanted.symmetric_difference(&stored).collect();
    assert!(unpaired.is_empty(), "{EXAMPLES} needs one file for each code, and no other: {unpaired:?}");
}

#[test]
fn every_example_gives_its_stored_output() {
    for code in Code::ALL {
        let path = format!("{EXAMPLES}/{code}.txt");
        let Ok(stored) = fs::read_to_string(repository().join(&path)) else { continue };
        let input = stored.split_once(OUTPUT).map_or(&*stored, |(input, _)| input);
        let output = run(input);
        assert!(output.contains(&format!("[{code}]")), "{path} does not raise its code:\n{output}");
        assert_fresh(&path, &format!("{input}{OUTPUT}{output}"));
    }
}

fn run(input: &str) -> String {
    let mut parts = input.split("==> ");
    let arguments = parts.next().unwrap().trim().strip_prefix("$ plimsoll ").expect("a command comes first");
    let folder = Folder::with(&parts.map(|part| part.split_once(" <==\n").unwrap()).collect::<Vec<_>>());
    let text = folder.run(arguments);
    let mut output = format!("{}{}==> status {} <==\n", text.stdout, text.stderr, text.status);
    // A run that stops, or a command without `--format json`, prints no report.
    let report: Value =
        serde_json::from_str(&folder.run(&format!("{arguments} --format json")).stdout).unwrap_or_default();
    for finding in report["findings"].as_array().into_iter().flatten() {
        output += &format!("{finding}\n");
    }
    output
}
