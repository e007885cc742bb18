//! The answer to tofu-controller's post-planning webhook.
//!
//! The request is the Terraform object with its plan at `status.tfplan` (`payloadType: SpecAndPlan`), or the
//! plan alone. The controller wants status 200 whatever the verdict, and reads the verdict from the body.

use std::collections::BTreeMap;

use plimsoll_base::Error;
use plimsoll_capacity::{Capacity, Pool, PoolOwner};
use plimsoll_core::{ALLOW_ANNOTATION, Code, Finding, Severity, Span};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::plan;

const AUTOSCALED: &str = "plimsoll.dev/autoscaled-pools";
const FIXED: &str = "plimsoll.dev/fixed-pools";
/// The message ends up in a condition, which has a limited length.
const FINDINGS_IN_MESSAGE: usize = 5;

/// Holds addresses, pool names and counts, and nothing that the plan marks as sensitive.
#[derive(Debug, Serialize)]
pub struct Reply {
    pub passed: bool,
    pub message: String,
    pub findings: Vec<PlanRefusal>,
}

#[derive(Debug, Serialize)]
pub struct PlanRefusal {
    pub code: Code,
    pub address: String,
    pub message: String,
}

#[derive(Deserialize)]
struct Request<'a> {
    metadata: Option<Metadata>,
    #[serde(borrow)]
    status: Option<Status<'a>>,
}

#[derive(Deserialize)]
struct Metadata {
    annotations: Option<BTreeMap<String, String>>,
}

#[derive(Deserialize)]
struct Status<'a> {
    #[serde(borrow)]
    tfplan: Option<&'a RawValue>,
}

/// A request that cannot be read does not pass: an unchecked plan may be applied the moment this returns.
pub fn answer(body: &[u8]) -> Reply {
    match refusals(body) {
        Ok(findings) if findings.is_empty() => {
            Reply { passed: true, message: "no pool is reset or replaced".into(), findings }
        }
        Ok(findings) => {
            let lines = findings
                .iter()
                .take(FINDINGS_IN_MESSAGE)
                .map(|f| format!("{}: {}: {}", f.code, f.address, f.message));
            let rest = findings.len().saturating_sub(FINDINGS_IN_MESSAGE);
            let lines: Vec<_> = lines.chain((rest > 0).then(|| format!("and {rest} more"))).collect();
            Reply { passed: false, message: lines.join("; "), findings }
        }
        Err(problem) => Reply {
            passed: false,
            message: format!("cannot check the plan: {problem}; {}", problem.help),
            findings: Vec::new(),
        },
    }
}

fn refusals(body: &[u8]) -> Result<Vec<PlanRefusal>, Error> {
    let no_plan = || Error::new("the request holds no plan", "set the webhook's payloadType to SpecAndPlan");
    let text = str::from_utf8(body).map_err(|_| no_plan())?;
    let request: Request = serde_json::from_str(text).map_err(|_| no_plan())?;
    let plan = match (request.status.and_then(|status| status.tfplan), &request.metadata) {
        (Some(plan), _) => plan.get(),
        (None, None) => text,
        (None, Some(_)) => return Err(no_plan()),
    };
    let annotations = request.metadata.and_then(|metadata| metadata.annotations).unwrap_or_default();
    let listed =
        |key| annotations.get(key).into_iter().flat_map(|list: &String| list.split(',')).map(str::trim);
    let pools = [(AUTOSCALED, PoolOwner::Autoscaler), (FIXED, PoolOwner::User)].into_iter().flat_map(
        |(key, owner)| listed(key).map(move |name| Pool { name: name.into(), owner, ..Pool::default() }),
    );
    let plan = plan::read(plan, Span::NONE, &[Capacity { pools: pools.collect(), ..Capacity::default() }])?;

    let is_refused = |f: &&Finding| {
        f.severity() == Severity::Error && !listed(ALLOW_ANNOTATION).any(|code| code == f.code.name())
    };
    let unowned: Vec<_> = plan
        .pools
        .iter()
        .filter(|(pool, _)| pool.owner == PoolOwner::Unknown)
        .map(|(pool, _)| &pool.address)
        .collect();
    let refusal = |finding: &Finding| {
        let address = finding.address.clone().unwrap_or_default();
        let help = match finding.code {
            Code::PoolSizeReset if unowned.contains(&&address) => {
                format!("name it in the annotation {AUTOSCALED} or {FIXED}")
            }
            Code::PoolSizeReset => "run `plimsoll check --fix` on the configuration".into(),
            code => format!("to accept that, add {code} to the annotation {ALLOW_ANNOTATION}"),
        };
        PlanRefusal { code: finding.code, address, message: format!("{} ({help})", finding.message) }
    };
    Ok(plan.findings.iter().filter(is_refused).map(refusal).collect())
}
