//! The commands, and the flags that they share. Doc comments are the help text. A command's own flags are beside it.

use std::path::PathBuf;

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};
use plimsoll_core::rules::{Rule, Setting};
use plimsoll_core::{Code, Field, Severity};
use plimsoll_manifest::addon::Addon;

use crate::commands::{check, export, fit, plan, render, show, tofu};

const EXAMPLES: &str = "Examples:
  plimsoll check .
  plimsoll show --why -k overlays/prod
  plimsoll plan manifests/ --set limits.cpu=none

Exit status: 0 fine, 1 error findings, 2 could not run.";

/// Checks and sets the sizes of Kubernetes workloads, before they are deployed.
#[derive(Parser)]
#[command(name = "plimsoll", version, after_help = EXAMPLES, max_term_width = 100)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

impl Cli {
    /// Under the name `kubectl-plimsoll`, usage is worded as kubectl's.
    pub(crate) fn from_arguments() -> Self {
        let program = std::env::args_os().next().map(PathBuf::from).unwrap_or_default();
        let is_plugin = program.file_stem().is_some_and(|name| name == "kubectl-plimsoll");
        let matches =
            Self::command().bin_name(if is_plugin { "kubectl plimsoll" } else { "plimsoll" }).get_matches();
        Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
    }
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Report what will be refused or will misbehave
    #[command(
        after_help = "Examples:\n  helm template ./chart | plimsoll check -\n  plimsoll check manifests/ --deny warnings --allow no-request\n  plimsoll check -k overlays/dev -k overlays/prod --baseline baseline.json --format github"
    )]
    Check(check::CheckArgs),
    /// Print each workload's effective requests, limits and QoS class
    #[command(after_help = "Example:\n  plimsoll show --why manifests/")]
    Show(show::ShowArgs),
    /// Print what the rules would change
    #[command(after_help = "Example:\n  plimsoll plan manifests/ --set limits.cpu=none")]
    Plan(plan::PlanArgs),
    /// Print the input with the rules applied, or edit it in place
    #[command(
        after_help = "Examples:\n  plimsoll render manifests/ -r rules.yaml --write\n  helm template ./chart | plimsoll render - --default requests.memory=64Mi\n  plimsoll render -k prod -r rules.yaml --as patches --write"
    )]
    Render(render::RenderArgs),
    /// Work out the nodes that each pool needs, and why a pod does not fit
    #[command(
        after_help = "Examples:\n  plimsoll fit manifests/ -r capacity.yaml --scenario peak\n  plimsoll fit --live --compare m6i.2xlarge,c6i.4xlarge"
    )]
    Fit(fit::FitArgs),
    /// Write a ClusterCapacity as a module's arguments, or as the cluster autoscaler's flags
    #[command(after_help = "Example:\n  plimsoll export capacity.yaml --to gke > capacity.tf")]
    Export(export::ExportArgs),
    /// Run `tofu plan` or `tofu apply` without resetting autoscaled pools
    #[command(
        after_help = "Examples:\n  plimsoll tofu apply\n  plimsoll tofu -r capacity.yaml plan -out=tfplan"
    )]
    Tofu(tofu::TofuArgs),
    /// The same as `tofu`, with Terraform
    #[command(after_help = "Example:\n  plimsoll terraform apply")]
    Terraform(tofu::TofuArgs),
    /// Run as a KRM function for kustomize or kpt: a ResourceList in, and the sized one out
    #[command(
        after_help = "It also runs with no arguments, if its input is piped.\n\nExample:\n  kpt fn eval --exec plimsoll --fn-config rule.yaml"
    )]
    Fn,
    /// Size pods as a cluster creates them: the webhooks and controllers
    #[command(
        after_help = "The Helm chart runs this. Outside a cluster:\n  plimsoll operator -n plimsoll --listen 127.0.0.1:8443 --webhook-url https://127.0.0.1:8443"
    )]
    #[cfg(feature = "cluster")]
    Operator(crate::commands::operator::OperatorArgs),
    /// Print the CustomResourceDefinitions that the operator needs
    #[command(after_help = "Example:\n  plimsoll crds | kubectl apply --server-side -f -")]
    #[cfg(feature = "cluster")]
    Crds,
    /// Explain a finding's code, or list all codes
    #[command(after_help = "Example:\n  plimsoll explain zero-limit")]
    Explain {
        /// As in the brackets of `error[zero-limit]`
        code: Option<Code>,
    },
    /// Print the JSON Schema of Plimsoll's kinds, for an editor
    #[command(after_help = "Example:\n  plimsoll schema > plimsoll.schema.json")]
    Schema,
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(plimsoll completions bash)")]
    Completions {
        /// The shell to write it for
        shell: clap_complete::Shell,
    },
    /// Print the manual page
    #[command(after_help = "Example:\n  plimsoll man | man -l -")]
    Man,
}

/// What every command that reads manifests takes.
#[derive(Args)]
pub(crate) struct InputArgs {
    /// Files, folders (honouring .gitignore), or - for standard input
    #[arg(value_name = "PATH", required_unless_present_any = ["live", "kustomize"])]
    pub paths: Vec<PathBuf>,

    /// Read what `kubectl kustomize` builds from this folder. No build sees another's LimitRanges or quotas
    #[arg(short, long, value_name = "DIR")]
    pub kustomize: Vec<PathBuf>,

    #[command(flatten)]
    pub live: LiveArgs,

    /// Rules and other context, such as LimitRanges; never rewritten or printed
    #[arg(short, long, value_name = "PATH")]
    pub rules: Vec<PathBuf>,

    /// Set a size on every container, above all rules: limits.cpu=none
    #[arg(long, value_name = "FIELD=VALUE", value_parser = assignment, value_delimiter = ',')]
    pub set: Vec<(Field, Setting)>,

    /// Give a size to every container that lacks it: requests.memory=64Mi
    #[arg(long, value_name = "FIELD=VALUE", value_parser = assignment, value_delimiter = ',')]
    pub default: Vec<(Field, Setting)>,

    /// Read the input as the configurationValues of this EKS add-on
    #[arg(long, value_name = "NAME", value_parser = Addon::named, requires = "paths")]
    pub addon: Option<&'static Addon>,

    /// The namespace of objects that name none [default: default]; with --live alone, the one to read
    #[arg(short, long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub namespace: Option<String>,

    /// Do not report findings with this code
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    pub allow: Vec<Code>,

    /// Exit with status 1 on warnings too
    #[arg(long, value_name = "WHAT")]
    pub deny: Option<Deny>,

    /// Print every warning, not only the first few of each code
    #[arg(long)]
    pub all_warnings: bool,
}

impl InputArgs {
    pub(crate) fn namespace(&self) -> &str {
        self.namespace.as_deref().unwrap_or("default")
    }
}

#[derive(Args)]
pub(crate) struct LiveArgs {
    /// Read a cluster: as the input, or beside PATHs as context. Nothing is written to it
    #[arg(long)]
    pub live: bool,

    /// The kubeconfig file for --live [default: as kubectl]
    #[arg(long, value_name = "FILE", requires = "live")]
    pub kubeconfig: Option<PathBuf>,

    /// The kubeconfig's context for --live [default: its current one]
    #[arg(long, value_name = "NAME", requires = "live")]
    pub context: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Deny {
    Warnings,
}

fn assignment(text: &str) -> Result<(Field, Setting), String> {
    let (field, value) = text.split_once('=').ok_or("write FIELD=VALUE, such as limits.cpu=none")?;
    if value == "null" {
        return Err("write `none` to remove a value".into());
    }
    let assignment = [(field.parse()?, value.parse()?)];
    if let Some(fault) = Rule::from_flags(&assignment, &[])
        .faults()
        .into_iter()
        .find(|fault| fault.severity() == Severity::Error)
    {
        return Err(format!("{}: {}", fault.message, fault.help.unwrap_or_default()));
    }
    let [assignment] = assignment;
    Ok(assignment)
}
