//! Content and its hash, which is what the cache is keyed by.

use std::sync::Arc;

use sha2::{Digest as _, Sha256};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Digest(pub [u8; 32]);

impl Digest {
    pub(crate) fn of(bytes: &[u8]) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// Each part's length is hashed too, so that no two lists give the same bytes.
    pub(crate) fn of_parts(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        let mut hasher = Sha256::new();
        for part in parts {
            hasher.update(part.as_ref().len().to_le_bytes());
            hasher.update(part);
        }
        Self(hasher.finalize().into())
    }

    pub(crate) fn hex(self) -> String {
        self.0.map(|byte| format!("{byte:02x}")).concat()
    }
}

#[derive(Clone)]
pub(crate) struct Blob {
    pub bytes: Arc<[u8]>,
    pub digest: Digest,
}

impl Blob {
    pub(crate) fn new(bytes: impl AsRef<[u8]>) -> Self {
        Self { digest: Digest::of(bytes.as_ref()), bytes: bytes.as_ref().into() }
    }

    pub(crate) fn text(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.bytes)
    }
}

impl std::fmt::Debug for Blob {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.digest.hex())
    }
}
