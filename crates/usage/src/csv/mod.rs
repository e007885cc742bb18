//! Samples as CSV: `time,namespace,kind,name,container,cpu,memory`, and optionally `pod`, `throttled` and `oom`.

mod dialect;
mod read;
mod write;

pub use read::{last_time, read};
pub use write::Writer;

/// The first seven are required.
const COLUMNS: [&str; 10] =
    ["time", "namespace", "kind", "name", "container", "cpu", "memory", "pod", "throttled", "oom"];
const REQUIRED: usize = 7;
/// In the column `oom`.
const UNKNOWN: &str = "unknown";
