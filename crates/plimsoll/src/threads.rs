//! How many threads a run gets.

use rustix::process::{Resource, getrlimit};

/// With its stack and the allocators' reservations, a thread takes this much address space, and uses little of it.
const ROOM_FOR_ONE: u64 = 256 << 20;

/// One for each core, unless `ulimit -v` leaves no room for that many.
pub(crate) fn fit_to_address_space() {
    let Some(limit) = getrlimit(Resource::As).current else { return };
    let most = usize::try_from(limit / ROOM_FOR_ONE).unwrap_or(usize::MAX).max(1);
    if std::thread::available_parallelism().is_ok_and(|cores| cores.get() > most) {
        // If this fails, so does the first use of the threads, which tells of it.
        let _ = rayon::ThreadPoolBuilder::new().num_threads(most).build_global();
    }
}
