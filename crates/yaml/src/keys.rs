//! Quick answers about a map's keys. Looking them up is the hottest loop of a run, and most that are asked for are absent.

/// One bit for each key. Different keys may share one, so it only tells for sure what a map lacks.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Keys {
    bits: u64,
    pub may_repeat: bool,
}

#[inline]
fn bit(key: &str) -> u64 {
    let (Some(first), Some(last)) = (key.as_bytes().first(), key.as_bytes().last()) else { return 1 };
    1 << ((key.len() * 7 + usize::from(*first) * 3 + usize::from(*last)) % 64)
}

impl Keys {
    #[inline]
    pub(crate) fn add(&mut self, key: &str) {
        self.may_repeat |= self.may_hold(key);
        self.bits |= bit(key);
    }

    #[inline]
    pub(crate) fn may_hold(self, key: &str) -> bool {
        self.bits & bit(key) != 0
    }
}

/// `a == b`. Keys are so short that a call to `memcmp` costs more than the comparison.
#[inline]
pub(crate) fn is_same(a: &str, b: &str) -> bool {
    fn ends<const N: usize>(text: &[u8]) -> [Option<&[u8; N]>; 2] {
        [text.first_chunk(), text.last_chunk()]
    }
    let (a, b) = (a.as_bytes(), b.as_bytes());
    a.len() == b.len()
        && match a.len() {
            0..4 => a.iter().eq(b),
            4..8 => ends::<4>(a) == ends(b),
            8..=16 => ends::<8>(a) == ends(b),
            _ => a == b,
        }
}

#[cfg(test)]
mod tests {
    use super::is_same;

    #[test]
    fn every_byte_of_a_key_counts() {
        for length in 0..40 {
            let key = "a".repeat(length);
            assert!(is_same(&key, &key.clone()) && !is_same(&key, &format!("{key}a")));
            for at in 0..length {
                assert!(!is_same(&key, &format!("{}b{}", &key[..at], &key[at + 1..])), "{at} of {length}");
            }
        }
    }
}
