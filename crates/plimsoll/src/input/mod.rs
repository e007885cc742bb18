//! The flags that every command with manifests takes, and the run that they ask for.

#[cfg(feature = "cluster")]
mod live;
mod terraform;

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::Args;
use plimsoll_analysis::load::{self, Request};
use plimsoll_analysis::{Choice, Input, Options, Progress, Run};
use plimsoll_core::rules::{Rule, Setting};
use plimsoll_core::{Code, Field, KubeVersion, Severity};
use plimsoll_manifest::addon::Addon;
use plimsoll_repo::{BuildSettings, Builder};
pub(crate) use terraform::TerraformArgs;

use crate::failure::{Failure, Status};
use crate::output::progress::Terminal;

/// What every command that reads manifests takes.
#[derive(Args)]
pub(crate) struct InputArgs {
    /// Files, folders, or - for standard input [default: what plimsoll.yaml lists]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,

    /// Read what kustomize builds from this folder
    #[arg(short, long, value_name = "DIR", help_heading = "Input")]
    pub kustomize: Vec<PathBuf>,

    /// Also read these rules, node pools, LimitRanges or CRDs. They are never edited or printed
    #[arg(short, long, value_name = "PATH", help_heading = "Input")]
    pub rules: Vec<PathBuf>,

    /// Set a size on every container, over all rules: limits.cpu=none
    #[arg(long, value_name = "FIELD=VALUE", value_parser = assignment, value_delimiter = ',', help_heading = "Rules")]
    pub set: Vec<(Field, Setting)>,

    /// Set a size only where there is none: requests.memory=64Mi
    #[arg(long, value_name = "FIELD=VALUE", value_parser = assignment, value_delimiter = ',', help_heading = "Rules")]
    pub default: Vec<(Field, Setting)>,

    /// Change or show only these workloads. * is a wildcard
    #[arg(long = "workload", value_name = "[NAMESPACE/]NAME", help_heading = "Rules")]
    workloads: Vec<String>,

    /// Read the input as the configurationValues of this EKS add-on
    #[arg(long, value_name = "NAME", value_parser = Addon::named, requires = "paths", help_heading = "Input")]
    pub addon: Option<&'static Addon>,

    /// The namespace of objects that name none. With --live and no PATH, the only namespace to read
    #[arg(short, long, value_parser = clap::builder::NonEmptyStringValueParser::new(), help_heading = "Input")]
    pub namespace: Option<String>,

    /// Do not report findings with this code
    #[arg(long, value_name = "CODE", value_delimiter = ',', help_heading = "Findings")]
    pub allow: Vec<Code>,

    /// Fail on warnings with this code. `--deny warnings` fails on all
    #[arg(long, value_name = "CODE", value_parser = denied, value_delimiter = ',', help_heading = "Findings")]
    pub deny: Vec<Deny>,

    /// Print every warning, not only the first few of each code
    #[arg(long, help_heading = "Findings")]
    pub all_warnings: bool,

    /// The cluster whose pools to use, if the input has several
    #[arg(long, value_name = "NAME", help_heading = "Nodes and cost")]
    pub cluster: Option<String>,

    #[command(flatten)]
    pub nodes: NodeArgs,

    #[command(flatten)]
    pub terraform: TerraformArgs,

    #[command(flatten)]
    pub project: ProjectArgs,

    #[command(flatten)]
    pub live: LiveArgs,
}

impl InputArgs {
    pub(crate) fn namespace(&self) -> &str {
        self.namespace.as_deref().unwrap_or("default")
    }

    pub(crate) fn options(&self) -> Options {
        Options {
            namespace: self.namespace().into(),
            set: self.set.clone(),
            default: self.default.clone(),
            addon: self.addon,
            cluster: self.cluster.clone(),
            region: self.nodes.region.clone(),
            machine: self.nodes.machine.clone(),
            workloads: Choice::new(&self.workloads),
            allow: self.allow.clone(),
            deny: Code::ALL.iter().copied().filter(|code| self.deny.contains(&Deny::Code(*code))).collect(),
            ..Options::default()
        }
    }

    pub(crate) fn request(&self) -> Request {
        let request = Request {
            paths: self.paths.clone(),
            kustomize: self.kustomize.clone(),
            rules: self.rules.clone(),
            build: self.project.build,
            environments: self.project.environments.clone(),
            exclude: self.project.programs.exclude.clone(),
            may_be_absent: false,
            terraform: self.terraform.settings(),
        };
        let is_cluster_the_input = self.live.live && self.paths.is_empty() && !self.project.build;
        if is_cluster_the_input { request } else { request.with_project() }
    }

    pub(crate) fn builder(&self) -> Result<Builder, Failure> {
        self.project.programs.builder(if self.live.live { live::version(self)? } else { None })
    }

    /// `has_nodes` asks for a live cluster's Nodes too.
    pub(crate) fn evaluate(&self, options: &Options, has_nodes: bool) -> Result<Run, Failure> {
        let mut run = evaluate(self.load(has_nodes)?, options)?;
        plimsoll_edit::trace::findings(&mut run);
        Ok(run)
    }

    pub(crate) fn load(&self, has_nodes: bool) -> Result<Input, Failure> {
        // On a terminal, the user is typing the input.
        if !(self.paths.iter().any(|path| load::is_stdin(path)) && io::stdin().is_terminal()) {
            Terminal.stage("Reading the input", 0);
        }
        let request = self.request();
        if request.paths.is_empty() && request.kustomize.is_empty() && !self.live.live {
            let help = "run `plimsoll init` to set up this repository, or name files or folders";
            return Err(Failure::new("no PATH is given, and there is no plimsoll.yaml here", help));
        }
        let input = load::load(&request, &self.builder()?)?;
        if self.live.live { live::add(input, self, has_nodes) } else { Ok(input) }
    }

    /// The status that a run's findings give.
    pub(crate) fn status(&self, run: &Run) -> Status {
        let is_denied = |code| {
            self.deny.contains(&Deny::Warnings)
                || self.deny.contains(&Deny::Code(code))
                || run.input.deny.contains(&code)
        };
        Status::found_if(
            run.findings.iter().any(|each| each.severity() == Severity::Error || is_denied(each.code)),
        )
    }

    /// The same, for a run that the process ends with. Freeing it would take a tenth of a large run's time.
    pub(crate) fn finish(&self, run: Run) -> Status {
        let status = self.status(&run);
        std::mem::forget(run);
        status
    }
}

/// Prints the run's notes.
pub(crate) fn evaluate(input: Input, options: &Options) -> Result<Run, Failure> {
    let run = plimsoll_analysis::evaluate(input, options, &Terminal)?;
    run.notes.iter().for_each(|note| crate::output::note(note));
    Ok(run)
}

#[cfg(not(feature = "cluster"))]
mod live {
    use super::{Failure, Input, InputArgs, KubeVersion};

    pub(super) fn version(_: &InputArgs) -> Result<Option<KubeVersion>, Failure> {
        Ok(None)
    }

    pub(super) fn add(_: Input, _: &InputArgs, _: bool) -> Result<Input, Failure> {
        Err(Failure::new("this build cannot read a cluster", "build it with its default features"))
    }
}

#[derive(Args)]
pub(crate) struct NodeArgs {
    /// Where no pools are declared, assume an autoscaled pool of this type, such as m7i.xlarge
    #[arg(long, value_name = "TYPE", help_heading = "Nodes and cost")]
    pub machine: Option<String>,

    /// The region whose prices apply, such as eu-west-1 [default: the one in the input, or for --machine a region in the US]
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new(), help_heading = "Nodes and cost")]
    pub region: Option<String>,
}

#[derive(Args)]
pub(crate) struct ProjectArgs {
    /// Read folders through Helm, kustomize, Flux and Argo CD, as a plimsoll.yaml does
    #[arg(long, help_heading = "Projects")]
    build: bool,

    /// Read only these environments. * is a wildcard
    #[arg(long = "env", value_name = "NAME", help_heading = "Projects")]
    environments: Vec<String>,

    #[command(flatten)]
    pub programs: BuildArgs,
}

/// What a build may read and do.
#[derive(Args)]
pub(crate) struct BuildArgs {
    /// Leave out the files that match, as a line of .gitignore would
    #[arg(long, value_name = "PATTERN", help_heading = "Projects")]
    pub exclude: Vec<String>,

    /// Download nothing. What is not in the cache is reported as not read
    #[arg(long, help_heading = "Projects")]
    pub offline: bool,

    /// Run helmfile, kustomize plugins and the commands in plimsoll.yaml
    #[arg(long, help_heading = "Projects")]
    allow_exec: bool,
}

impl BuildArgs {
    pub(crate) fn builder(&self, kube_version: Option<KubeVersion>) -> Result<Builder, Failure> {
        let Self { offline, allow_exec, .. } = *self;
        crate::signals::watch();
        let builder = Builder::new(BuildSettings {
            offline,
            allow_exec,
            kube_version,
            ..BuildSettings::from_environment()?
        });
        Ok(builder
            .with_progress(|build| Terminal.stage(&format!("Build {}: {}", build.started, build.running), 0)))
    }
}

#[derive(Args)]
pub(crate) struct LiveArgs {
    /// Read a cluster, and add any PATHs to what runs there. It is never changed
    #[arg(long, help_heading = "Live cluster")]
    pub live: bool,

    /// The kubeconfig file for --live [default: as kubectl]
    #[arg(long, value_name = "FILE", requires = "live", help_heading = "Live cluster")]
    pub kubeconfig: Option<PathBuf>,

    /// The kubeconfig's context for --live [default: its current one]
    #[arg(long, value_name = "NAME", requires = "live", help_heading = "Live cluster")]
    pub context: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Deny {
    Warnings,
    Code(Code),
}

fn denied(text: &str) -> Result<Deny, String> {
    if text == "warnings" { Ok(Deny::Warnings) } else { text.parse().map(Deny::Code) }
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
