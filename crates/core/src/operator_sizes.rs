//! The sizes that an operator gives a container where its custom resource writes none.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Field, Quantity, Resource, Side, Sizes};

/// When an operator uses its defaults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Merge {
    /// Each request and each limit is filled in by itself.
    #[default]
    Key,
    /// As `key`, but 0 counts as not written, and a limit below its request is raised to it.
    KeyRaisingLimits,
    /// A resource's request and limit apply only if neither is written.
    Resource,
    /// They apply only if no size at all is written.
    Block,
}

/// Layers of defaults, the strongest first. Each sees what the earlier ones have filled in as written.
#[derive(Clone, Debug, Default)]
pub struct OperatorSizes(pub Vec<(Merge, Sizes)>);

impl Merge {
    fn fill(self, sizes: &mut Sizes, defaults: &Sizes) {
        let written = sizes.clone();
        for (side, resource, value) in defaults.values() {
            let applies = match self {
                Self::Key => written.get(side, resource).is_none(),
                Self::KeyRaisingLimits => {
                    written.get(side, resource).is_none_or(|own| own.known() == Some(Quantity::ZERO))
                }
                Self::Resource => Side::BOTH.iter().all(|side| written.get(*side, resource).is_none()),
                Self::Block => written.is_empty(),
            };
            if applies {
                sizes.put(side, resource, Some(value.clone()));
            }
        }
        for resource in Resource::COMPUTE.iter().filter(|_| self == Self::KeyRaisingLimits) {
            if let Some((request, limit)) = sizes.requests.get(resource).zip(sizes.limits.get_mut(resource))
                && limit.known().is_some_and(|limit| request.known() > Some(limit))
            {
                *limit = request.explained("raised to the request by the operator");
            }
        }
    }
}

impl OperatorSizes {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The container's sizes in the pod that the operator makes.
    pub fn made_from(&self, written: &Sizes) -> Sizes {
        let mut sizes = written.clone();
        self.0.iter().for_each(|(merge, defaults)| merge.fill(&mut sizes, defaults));
        sizes
    }

    /// The least to write, in place of `written`, for the operator to make `wanted`.
    ///
    /// A number that the operator would fill in again cannot be left out. It takes its value in `target`, the
    /// stored pod, or else stays as it was and is returned.
    pub(crate) fn spell(&self, written: &Sizes, mut wanted: Sizes, target: &Sizes) -> (Sizes, Vec<Field>) {
        let (before, mut kept) = (self.made_from(written), Vec::new());
        loop {
            let made = self.made_from(&wanted);
            let Some((side, resource, filled)) =
                made.values().find(|(side, resource, _)| wanted.get(*side, resource).is_none())
            else {
                break;
            };
            let value = target.get(side, resource).unwrap_or_else(|| {
                kept.push(side.of(resource));
                before.get(side, resource).unwrap_or(filled)
            });
            wanted.put(side, resource, Some(value.clone()));
        }
        let made = self.made_from(&wanted);
        if made == before {
            return (written.clone(), kept);
        }
        // Defaults may apply to both sides or to neither, so the pair is tried first.
        for resource in made.resources() {
            for sides in [&Side::BOTH[..], &[Side::Request], &[Side::Limit]] {
                let mut fewer = wanted.clone();
                for side in sides {
                    fewer.put(*side, resource, written.get(*side, resource).cloned());
                }
                if self.made_from(&fewer) == made {
                    wanted = fewer;
                }
            }
        }
        (wanted, kept)
    }
}
