//! `plimsoll export`

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use plimsoll_analysis::source::Sources;
use plimsoll_analysis::{load, rulebook, terraform};
use plimsoll_base::Unread;
use plimsoll_capacity::{Capacity, Dialect};
use plimsoll_core::{Severity, text};
use plimsoll_manifest::admission_policy;
use plimsoll_terraform::export::{self, ExportTarget};

use crate::failure::{Failure, Status};
use crate::input::TerraformArgs;
use crate::output::{self, findings};

#[derive(Clone, Copy, ValueEnum)]
enum To {
    /// `locals` for terraform-google-modules/kubernetes-engine
    Gke,
    /// `locals` for terraform-aws-modules/eks
    Eks,
    /// `locals` for oracle-terraform-modules/oke
    Oke,
    /// The cluster autoscaler's flags, one on each line
    ClusterAutoscaler,
    /// Rules as MutatingAdmissionPolicies, which the API server runs by itself
    AdmissionPolicy,
}

#[derive(Args)]
pub(crate) struct ExportArgs {
    /// Files or folders with a ClusterCapacity or with rules, or - for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// `admission-policy` writes rules as MutatingAdmissionPolicies. `gke`, `eks` and `oke` write a ClusterCapacity as `locals` for that cloud's Terraform module, and `cluster-autoscaler` as its flags
    #[arg(long, value_name = "TARGET", hide_possible_values = true)]
    to: To,

    /// The cluster whose pools to use, if the input has several
    #[arg(long, value_name = "NAME", alias = "name")]
    cluster: Option<String>,

    /// The policies' version: v1 from Kubernetes 1.36, v1beta1 on 1.34 and 1.35
    #[arg(long, value_name = "VERSION", value_parser = ["v1", "v1beta1"], default_value = "v1")]
    api_version: String,

    #[command(flatten)]
    terraform: TerraformArgs,
}

pub(crate) fn run(args: &ExportArgs) -> Result<Status, Failure> {
    let mut input = load::files(&[], &args.paths)?;
    let target = match args.to {
        To::Gke => ExportTarget::Gke,
        To::Eks => ExportTarget::Eks,
        To::Oke => ExportTarget::Oke,
        To::ClusterAutoscaler => ExportTarget::ClusterAutoscaler,
        To::AdmissionPolicy => return policies(input.sources, args),
    };
    input.terraform.settings = args.terraform.settings();
    let (sources, capacities, unread) = terraform::capacities(input)?;
    for Unread { place, what, reason, .. } in unread {
        output::note(&format!("{place}: {what} is not read: {reason}"));
    }
    let capacity = choose(&capacities, args.cluster.as_deref())?;
    let faults = capacity.faults();
    output::to_stderr(&findings::text(&sources, &faults, true));
    if faults.iter().any(|fault| fault.severity() == Severity::Error) {
        return Ok(Status::Found);
    }
    let export = export::export(capacity, target)?;
    print(&export.text, &export.notes)
}

fn policies(sources: Sources, args: &ExportArgs) -> Result<Status, Failure> {
    if args.cluster.is_some() {
        return Err(Failure::new(
            "rules belong to no cluster that --cluster could pick",
            "name one cluster's files",
        ));
    }
    let rules = rulebook(&sources).and_then(|rules| {
        let obstacles = admission_policy::obstacles(rules.iter());
        if obstacles.is_empty() { Ok(rules) } else { Err(obstacles) }
    });
    let rules = rules.map_err(|faults| Failure::Findings(Box::new(sources), faults))?;
    let policies = admission_policy::export(rules.iter(), &args.api_version)?;
    print(&policies.yaml, &policies.notes)
}

fn print(text: &str, notes: &[String]) -> Result<Status, Failure> {
    for note in notes {
        output::note(note);
    }
    output::raw_to_stdout(text.as_bytes())?;
    Ok(Status::Fine)
}

/// Other dialects count only where there is no ClusterCapacity, or by name.
fn choose<'a>(capacities: &'a [Capacity], name: Option<&str>) -> Result<&'a Capacity, Failure> {
    let is_declared = |capacity: &Capacity| capacity.dialect == Dialect::ClusterCapacity;
    let has_declared = capacities.iter().any(is_declared);
    let is_wanted = |capacity: &&Capacity| {
        name.map_or(is_declared(capacity) || !has_declared, |name| {
            capacity.name == name || capacity.cluster.as_deref() == Some(name)
        })
    };
    let names = || text::list(capacities.iter().map(|capacity| format!("`{}`", capacity.name)), "or");
    match capacities.iter().filter(is_wanted).collect::<Vec<_>>()[..] {
        [only] => Ok(only),
        [] if capacities.is_empty() => {
            Err(Failure::new("the input has no ClusterCapacity", "name a file that has one"))
        }
        [] => Err(Failure::new("no cluster has that name", format!("give --cluster {}", names()))),
        _ => Err(Failure::new(
            "the input has several clusters",
            format!("name one file, or give --cluster {}", names()),
        )),
    }
}
