//! `plimsoll crds`

use crate::failure::{Failure, Status};
use crate::output;

pub(crate) fn run() -> Result<Status, Failure> {
    for definition in plimsoll_cluster::crds::all() {
        output::to_stdout(&format!("---\n{}", output::yaml(&definition)))?;
    }
    Ok(Status::Fine)
}
