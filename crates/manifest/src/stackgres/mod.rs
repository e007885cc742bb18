//! StackGres's objects: profiles, and the clusters whose pods they size.

mod clusters;
mod groups;
mod profile;

pub(crate) use clusters::{is_cluster, read_cluster, vertical_scaler};
pub(crate) use profile::read_profile;

pub(crate) const API_GROUP: &str = "stackgres.io";
pub(crate) const PROFILE_KIND: &str = "SGInstanceProfile";
