//! Sizes in a YAML patch.

use plimsoll_core::{Amount, Field};
use plimsoll_yaml::edit::{Patch, Path, Step};

fn keys(field: &Field) -> [&str; 2] {
    [field.side.key(), field.resource.as_str()]
}

/// From a `resources` block to one of its numbers.
pub fn field_path(block: &Path, field: &Field) -> Path {
    keys(field).into_iter().fold(block.clone(), |path, key| path.with(Step::Key(key.into())))
}

/// Sets or removes one number in the `resources` block at `block`.
pub fn put_size(patch: &mut Patch, block: &Path, field: &Field, value: Option<&Amount>) {
    patch.put(block, keys(field), value.map(ToString::to_string), false);
}

/// The same, for a reader that takes only strings.
pub fn put_text(patch: &mut Patch, block: &Path, field: &Field, value: Option<&Amount>) {
    patch.put(block, keys(field), value.map(ToString::to_string), true);
}
