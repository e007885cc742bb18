//! Percentiles of CPU use in bounded memory.

/// A value keeps this many leading bits: it is exact up to 256m, and within 0.4% above that.
const BITS: u32 = 8;

/// Counts by millicores, in order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Histogram(Vec<(u32, u32)>);

impl Histogram {
    pub(crate) fn add(&mut self, cores: f64) {
        // Through microcores, so that the last digits of a float do not choose the bucket.
        let millis = (((cores * 1e6).round() as u64).saturating_add(500) / 1000).min(1 << 30) as u32;
        let dropped = (u32::BITS - millis.leading_zeros()).saturating_sub(BITS);
        self.count((millis + (1 << dropped >> 1)) >> dropped << dropped, 1);
    }

    fn count(&mut self, millis: u32, count: u32) {
        match self.0.binary_search_by_key(&millis, |(millis, _)| *millis) {
            Ok(at) => self.0[at].1 = self.0[at].1.saturating_add(count),
            Err(at) => self.0.insert(at, (millis, count)),
        }
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|(millis, count)| self.count(*millis, *count));
    }

    pub(crate) fn samples(&self) -> u64 {
        self.0.iter().map(|(_, count)| u64::from(*count)).sum()
    }

    /// In cores: the least value that this percentage of the samples does not exceed.
    pub(crate) fn percentile(&self, percent: f64) -> Option<f64> {
        let (wanted, mut seen) = ((self.samples() as f64 * percent / 100.0).ceil() as u64, 0);
        let bucket = self.0.iter().find(|(_, count)| {
            seen += u64::from(*count);
            seen >= wanted
        });
        bucket.map(|(millis, _)| f64::from(*millis) / 1000.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_percentile_is_near_the_exact_one_in_few_buckets() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut values: Vec<f64> = (0..50_000).map(|_| random.f64().powi(4) * 64.0).collect();
        let mut histogram = Histogram::default();
        for value in &values {
            histogram.add(*value);
        }
        values.sort_by(f64::total_cmp);
        for percent in [1, 25, 50, 95, 99, 100] {
            let (exact, near) = (values[500 * percent - 1], histogram.percentile(percent as f64).unwrap());
            assert!((near - exact).abs() <= exact * 0.004 + 0.0005, "p{percent}: {near} for {exact}");
        }
        assert!(histogram.0.len() < 1300);
        assert_eq!(Histogram::default().percentile(95.0), None);
    }
}
