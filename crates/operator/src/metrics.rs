//! What `/metrics` reports.

use std::time::Duration;

use plimsoll_live::kinds::{Kind, OWN, SIZING};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};

use super::leader::Reach;
use super::store::Store;
use super::stored::Stored;

type Labels<const N: usize, V = &'static str> = [(&'static str, V); N];

pub(crate) struct Metrics {
    registry: Registry,
    reviews: Family<Labels<2>, Counter>,
    review_seconds: Family<Labels<1>, Histogram, fn() -> Histogram>,
    objects: Family<Labels<2>, Gauge>,
    rule_pods: Family<Labels<4, String>, Gauge>,
    resizes: Family<Labels<1>, Counter>,
    watch_errors: Family<Labels<1>, Counter>,
    listed: Family<Labels<1>, Gauge>,
    registered: Family<Labels<1>, Gauge>,
    restorations: Family<Labels<1>, Counter>,
    reachable: Family<Labels<1>, Gauge>,
    pub leader: Gauge,
    pub certificate_expiry: Gauge,
}

impl Metrics {
    pub(crate) fn new() -> Self {
        fn add<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
            let metric = M::default();
            registry.register(name, help, metric.clone());
            metric
        }
        let buckets: fn() -> Histogram = || Histogram::new(exponential_buckets(0.000_05, 2.0, 16));
        let mut registry = Registry::with_prefix("plimsoll");
        let r = &mut registry;
        let reviews = add(r, "admission_reviews", "Reviews, by webhook and outcome");
        let review_seconds = Family::new_with_constructor(buckets);
        r.register("admission_review_duration_seconds", "Time to decide a review", review_seconds.clone());
        Self {
            reviews,
            review_seconds,
            objects: add(r, "objects", "Rules and profiles, by kind and validity"),
            rule_pods: add(
                r,
                "rule_pods",
                "The counts in each rule's status, and of the pods that missed it, that are not 0; on the leader",
            ),
            resizes: add(r, "resizes", "In-place resizes, by outcome"),
            watch_errors: add(r, "watch_errors", "Failed lists and watches, by kind"),
            listed: add(r, "kind_listed", "1 once a kind that bears on sizes has been listed"),
            registered: add(
                r,
                "webhook_configuration_present",
                "1 while the configuration exists and holds the webhooks, by kind",
            ),
            restorations: add(
                r,
                "webhook_configuration_restorations",
                "Deleted configurations that were made again, by kind",
            ),
            reachable: add(
                r,
                "webhook_reachable",
                "1 if a dry-run pod was reviewed, 0 if the API server cannot call the webhook; on the leader",
            ),
            leader: add(r, "leader", "1 on the replica that holds the Lease"),
            certificate_expiry: add(
                r,
                "certificate_expiry_timestamp_seconds",
                "When the served certificate expires",
            ),
            registry,
        }
    }

    pub(crate) fn text(&self) -> Result<String, std::fmt::Error> {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry).map(|()| text)
    }

    pub(crate) fn reviewed(&self, webhook: &'static str, outcome: &'static str, took: Duration) {
        self.reviews.get_or_create(&[("webhook", webhook), ("outcome", outcome)]).inc();
        self.review_seconds.get_or_create(&[("webhook", webhook)]).observe(took.as_secs_f64());
    }

    pub(crate) fn resized(&self, outcome: &'static str) {
        self.resizes.get_or_create(&[("outcome", outcome)]).inc();
    }

    pub(crate) fn watch_failed(&self, kind: Kind) {
        self.watch_errors.get_or_create(&[("kind", kind.name)]).inc();
    }

    pub(crate) fn saw_configuration(&self, kind: Kind, is_present: bool) {
        self.registered.get_or_create(&[("kind", kind.name)]).set(is_present.into());
        // A counter that starts at 1 shows no increase.
        drop(self.restorations.get_or_create(&[("kind", kind.name)]));
    }

    pub(crate) fn restored(&self, kind: Kind) {
        self.restorations.get_or_create(&[("kind", kind.name)]).inc();
    }

    pub(crate) fn probed(&self, reach: Option<&Reach>) {
        match reach {
            None | Some(Reach::Unknown(_)) => self.reachable.clear(),
            Some(known) => {
                self.reachable.get_or_create(&[("webhook", "pods")]).set((*known == Reach::Reached).into());
            }
        }
    }

    pub(crate) fn count_objects(&self, store: &Store) {
        for kind in SIZING {
            self.listed.get_or_create(&[("kind", kind.name)]).set((!store.unlisted().contains(&kind)).into());
        }
        let own = store.own();
        for kind in OWN {
            for (state, is_valid) in [("valid", true), ("invalid", false)] {
                let objects = own.iter().filter(|own| own.kind == kind && own.fault().is_none() == is_valid);
                let count = objects.count().try_into().unwrap_or(i64::MAX);
                self.objects.get_or_create(&[("kind", kind.name), ("state", state)]).set(count);
            }
        }
    }

    /// Replaces every rule's series.
    pub(crate) fn count_pods<'a>(
        &self,
        rules: impl IntoIterator<Item = (&'a Stored, [(&'static str, u32); 7])>,
    ) {
        self.rule_pods.clear();
        for (rule, counts) in rules {
            for (state, count) in counts.into_iter().filter(|(_, count)| *count > 0) {
                let labels = [
                    ("kind", rule.kind.name),
                    ("rule_namespace", &rule.key.0),
                    ("rule", &rule.key.1),
                    ("state", state),
                ];
                self.rule_pods
                    .get_or_create(&labels.map(|(key, value)| (key, value.into())))
                    .set(count.into());
            }
        }
    }
}
