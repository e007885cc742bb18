//! The example shop's whole output, as a user reads it.

use std::process::Command;

use crate::support::{Folder, Run, files_in, repository};

fn shop() -> Folder {
    Folder::copy_of(&repository().join("examples/shop"))
}

#[test]
fn check() {
    insta::assert_snapshot!(shop().run("check manifests mistakes.yaml").exits(1).stdout);
}

#[test]
fn show() {
    insta::assert_snapshot!(shop().run("show manifests").exits(0).stdout);
}

#[test]
fn show_why() {
    insta::assert_snapshot!(shop().run("show --why manifests -r rules.yaml").exits(0).stdout);
}

#[test]
fn plan() {
    insta::assert_snapshot!(
        shop().run("plan manifests --set limits.cpu=none,requests.cpu=200m").exits(0).stdout
    );
}

#[test]
fn plan_json() {
    insta::assert_snapshot!(shop().run("plan manifests -r rules.yaml --format json").exits(0).stdout);
}

#[test]
fn the_diff_is_what_write_does() {
    let (written, patched) = (shop(), shop());
    let diff = patched.run("render manifests -r rules.yaml --diff --exit-code").exits(1).stdout;
    insta::assert_snapshot!(diff);
    Run::of(Command::new("git").arg("apply").current_dir(patched.path()), &diff).exits(0);
    written.run("render manifests -r rules.yaml --write").exits(0).says("Changed 2 of 4 files");
    for file in files_in(written.path()) {
        assert_eq!(written.read(&file), patched.read(&file));
    }
    written.run("plan manifests -r rules.yaml --exit-code").exits(0).says("No changes");
}
