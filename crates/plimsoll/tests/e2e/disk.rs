//! Writing to a disk that is really full.

use crate::support::{Folder, deployment};

#[test]
#[ignore = "needs root, to mount a small disk: run tools/e2e.sh"]
fn a_full_disk_loses_nothing() {
    let text = deployment("resources: {requests: {cpu: 1}, limits: {cpu: 0}}") + &"# note\n".repeat(6000);
    let folder = Folder::with(&[("a.yaml", &text), ("disk/.keep", "")]);
    for writer in ["render --write --set limits.cpu=none", "check --fix"] {
        // The mount ends with its namespace.
        let steps = format!(
            "mount -t tmpfs -o size=64k tmpfs disk && cp a.yaml disk && \"$0\" {writer} disk; \
             status=$?; cmp a.yaml disk/a.yaml && [ $(ls -A disk) = a.yaml ] || exit 9; exit $status"
        );
        folder
            .on_one_thread(&format!("unshare --mount sh -c '{steps}' \"$0\""))
            .exits(2)
            .says("No space left on device");
    }
}
