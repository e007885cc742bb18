//! Settles who owns a pool's size: what its resource proves, else what is declared, else what seems so.

use plimsoll_capacity::{Capacity, Cloud, Owner, guard};

use crate::pools::Reading;

/// Returns whether the owner is only presumed.
pub(crate) fn settle(reading: &mut Reading, cloud: Cloud, declared: &[Capacity]) -> bool {
    let pool = &mut reading.pool;
    if let Some(declared) = guard::declared(declared, &reading.names, Some(cloud)) {
        if pool.owner == Owner::Unknown {
            pool.owner = declared.owner;
        }
        // An OKE pool has no bounds of its own.
        if cloud == Cloud::Oke && pool.owner == Owner::Autoscaler && pool.bounds.is_unset() {
            (pool.bounds, reading.bounds) = (declared.bounds, declared.bounds);
        }
    }
    let is_presumed = pool.owner == Owner::Unknown && reading.seems_fixed;
    if is_presumed {
        pool.owner = Owner::User;
    }
    is_presumed
}
