//! Helm's own output, piped in.

use std::process::Command;

use crate::support::{Folder, Run, plimsoll};

#[test]
#[ignore = "needs Helm: run tools/e2e.sh"]
fn helm_template_is_checked_and_sized() {
    let folder = Folder::with(&[]);
    let helm = |arguments: &str| {
        Run::of(Command::new("helm").current_dir(folder.path()).args(arguments.split(' ')), "")
            .exits(0)
            .stdout
    };
    helm("create web");

    let broken = helm("template web --set resources.requests.cpu=300m --set resources.limits.cpu=0");
    let line = broken.lines().position(|line| line.trim() == "cpu: 0").unwrap() + 1;
    plimsoll("check -", &broken).exits(1).says("error[zero-limit]").says(&format!("<stdin>:{line}:"));

    let sized = plimsoll("render - --default requests.memory=64Mi", &helm("template web")).exits(0).stdout;
    assert!(
        sized.contains("          resources:\n            requests:\n              memory: 64Mi\n"),
        "{sized}"
    );
    plimsoll("check - --deny warnings", &sized).exits(0);
    folder.run("check web").exits(0).says("skipped");
}
