//! `plan` and `apply` that leave an autoscaled pool its live size, and give a fixed pool its configured one.
//!
//! It plans; repairs the sizes with an override and plans again, if need be; guards the result; and applies
//! exactly the plan that it guarded.

mod arguments;
mod planning;
mod process;
mod repair;
mod scratch;
mod staleness;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::process::Command;

use arguments::{Arguments, VARIABLES};
use plimsoll_core::capacity::Capacity;
use plimsoll_core::{Code, Finding, Severity, Span};
use process::{Captured, Runner};
use scratch::{Layout, Scratch};
use serde_json::value::RawValue;

use crate::Problem;
use crate::plan::json::Document;
use crate::plan::{self, Plan};

const FAILED: u8 = 1;
/// What `plan -detailed-exitcode` exits with when there is something to do.
const HAS_CHANGES: u8 = 2;
const INHERITED: &str = "TF_CLI_ARGS";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    Tofu,
    Terraform,
}

impl Tool {
    fn program(self) -> &'static str {
        if self == Self::Tofu { "tofu" } else { "terraform" }
    }

    fn title(self) -> &'static str {
        if self == Self::Tofu { "OpenTofu" } else { "Terraform" }
    }
}

/// Where the wrapper's own words go.
pub trait Console {
    fn note(&self, text: &str);
    fn findings(&self, findings: &[Finding]);
    fn problem(&self, problem: &Problem);
}

pub struct Wrapper<'a> {
    pub tool: Tool,
    pub declared: &'a [Capacity],
    pub allowed: &'a [Code],
    pub console: &'a dyn Console,
}

/// Why a run ends early.
enum Stop {
    /// The reason has been printed.
    Exit(u8),
    Problem(Problem),
}

impl From<Problem> for Stop {
    fn from(problem: Problem) -> Self {
        Self::Problem(problem)
    }
}

fn inherited(command: &str) -> Vec<String> {
    let words =
        |name: &str| std::env::var(name).ok().and_then(|line| shlex::split(&line)).unwrap_or_default();
    [words(&format!("{INHERITED}_{command}")), words(INHERITED)].concat()
}

impl Wrapper<'_> {
    /// Returns the status to exit with: the tool's own, 1 for a refusal, or 2 if the tool could not be run.
    pub fn run(&self, words: &[String]) -> u8 {
        let arguments = Arguments::parse(words, inherited);
        match self.dispatch(words, &arguments) {
            Ok(status) | Err(Stop::Exit(status)) => status,
            Err(Stop::Problem(problem)) => {
                self.console.problem(&problem);
                // There, 2 says that all went well.
                if arguments.is_on("detailed-exitcode") { FAILED } else { 2 }
            }
        }
    }

    fn dispatch(&self, words: &[String], arguments: &Arguments) -> Result<u8, Stop> {
        let mut runner = Runner::new().map_err(|error| self.cannot_run(&error))?;
        let layout = Layout::of(&arguments.folder())?;
        layout.sweep()?;
        if !arguments.is_guarded() {
            return Ok(runner
                .run(Command::new(self.tool.program()).args(words))
                .map_err(|error| self.cannot_run(&error))?);
        }
        let mut run = Run {
            wrapper: self,
            arguments,
            scratch: layout.scratch()?,
            layout,
            runner,
            answers: BTreeMap::new(),
        };
        match (arguments.command.as_str(), arguments.operands.first()) {
            ("plan", _) => run.plan(),
            (_, None) => run.apply(),
            (_, Some(saved)) => run.apply_saved(saved),
        }
    }

    fn cannot_run(&self, error: &io::Error) -> Problem {
        let (program, title) = (self.tool.program(), self.tool.title());
        if error.kind() != io::ErrorKind::NotFound {
            return Problem::new(format!("cannot run {program}: {error}"), "check that it runs by itself");
        }
        let other = if self.tool == Tool::Tofu { Tool::Terraform } else { Tool::Tofu };
        let help = format!(
            "install {title} and put it on PATH, or use `plimsoll {}` for {}",
            other.program(),
            other.title()
        );
        Problem::new(format!("there is no `{program}` on PATH"), help)
    }
}

struct Run<'a> {
    wrapper: &'a Wrapper<'a>,
    arguments: &'a Arguments,
    layout: Layout,
    scratch: Scratch,
    runner: Runner,
    /// What the user typed at the tool's prompts for variables, so that it asks only once.
    answers: BTreeMap<String, String>,
}

/// A saved plan, judged.
struct Judged {
    plan: Plan,
    variables: BTreeMap<String, Option<Box<RawValue>>>,
    /// The variables without a default.
    required: Vec<String>,
    /// From 1.11, both tools take variables beside a saved plan, and ephemeral ones must be given there.
    takes_variables: bool,
}

impl Run<'_> {
    fn command(&self, name: &str, words: &[&[String]]) -> Command {
        let mut command = Command::new(self.wrapper.tool.program());
        command.args(&self.arguments.global).arg(name).args(words.concat());
        command.env_remove(INHERITED).env_remove(format!("{INHERITED}_{name}"));
        command.envs(self.answers.iter().map(|(name, value)| (format!("TF_VAR_{name}"), value)));
        command
    }

    fn stop_if_interrupted(&mut self) -> Result<(), Stop> {
        if self.runner.is_interrupted() { Err(Stop::Exit(FAILED)) } else { Ok(()) }
    }

    fn attached(&mut self, mut command: Command) -> Result<u8, Stop> {
        self.stop_if_interrupted()?;
        Ok(self.runner.run(&mut command).map_err(|error| self.wrapper.cannot_run(&error))?)
    }

    fn captured(&mut self, mut command: Command) -> Result<Captured, Stop> {
        self.stop_if_interrupted()?;
        Ok(self.runner.capture(&mut command).map_err(|error| self.wrapper.cannot_run(&error))?)
    }

    /// A saved plan's JSON. OpenTofu may need variables to decrypt it.
    fn show(&mut self, file: &str) -> Result<String, Stop> {
        let variables =
            self.arguments.words(|name| self.wrapper.tool == Tool::Tofu && VARIABLES.contains(&name));
        let shown = self.captured(self.command("show", &[&["-json".into()], &variables, &[file.into()]]))?;
        if shown.status != 0 {
            Captured { stdout: String::new(), ..shown }.replay();
            return Err(Stop::Exit(FAILED));
        }
        Ok(shown.stdout)
    }

    fn judge(&mut self, file: &str) -> Result<Judged, Stop> {
        let json = self.show(file)?;
        let document = Document::parse(&json)?;
        let version: Vec<u64> =
            document.terraform_version.split('.').map_while(|part| part.parse().ok()).collect();
        let variables = document
            .variables
            .iter()
            .flatten()
            .map(|(name, variable)| (name.clone(), variable.value.map(ToOwned::to_owned)));
        Ok(Judged {
            plan: plan::judge(&document, Span::NONE, self.wrapper.declared)?,
            variables: variables.collect(),
            required: document.required_variables(),
            takes_variables: version[..] >= [1, 11][..],
        })
    }

    fn guard(&self, findings: &[Finding]) -> Result<(), Stop> {
        let findings: Vec<Finding> = findings
            .iter()
            .filter(|finding| !self.wrapper.allowed.contains(&finding.code))
            .cloned()
            .collect();
        self.wrapper.console.findings(&findings);
        if findings.iter().any(|finding| finding.severity() == Severity::Error) {
            self.wrapper.console.note("refused this plan; nothing was saved or applied");
            return Err(Stop::Exit(FAILED));
        }
        Ok(())
    }

    /// Reads the live sizes again, with the variables that the plan was made with.
    fn guard_freshness(&mut self, judged: &Judged) -> Result<(), Stop> {
        if staleness::at_risk(&judged.plan).next().is_none() {
            return Ok(());
        }
        self.wrapper.console.note("reading the live sizes again");
        let (values, file) = (self.scratch.path("saved.tfvars.json"), self.scratch.path("refreshed"));
        let json = serde_json::to_vec(&judged.variables).map_err(io::Error::from);
        json.and_then(|json| std::fs::write(&values, json))
            .map_err(|error| scratch::failed(values.as_ref(), &error))?;
        let own = [
            "-refresh-only".into(),
            "-input=false".into(),
            format!("-out={file}"),
            format!("-var-file={values}"),
        ];
        let shared = ["lock", "lock-timeout", "state", "no-color", "parallelism"];
        let given = self.arguments.words(|name| VARIABLES.contains(&name) || shared.contains(&name));
        let refreshed = self.captured(self.command("plan", &[&own, &given]))?;
        if refreshed.status != 0 {
            Captured { stdout: String::new(), ..refreshed }.replay();
            self.wrapper.console.note("refused this plan, because the live sizes could not be read");
            return Err(Stop::Exit(FAILED));
        }
        let json = self.show(&file)?;
        self.guard(&staleness::stale(&judged.plan, &Document::parse(&json)?)?)
    }

    fn plan(&mut self) -> Result<u8, Stop> {
        let out = self.arguments.value("out");
        let planned = self.plan_and_repair(out)?;
        if let Some(out) = out {
            let path = self.arguments.folder().join(out);
            std::fs::copy(&planned.file, &path).map_err(|error| scratch::failed(&path, &error))?;
        }
        Ok(if self.arguments.is_on("detailed-exitcode") { planned.status } else { 0 })
    }

    fn apply(&mut self) -> Result<u8, Stop> {
        let planned = self.plan_and_repair(None)?;
        let must_ask = planned.status == HAS_CHANGES && !self.arguments.is_on("auto-approve");
        if must_ask {
            self.ask()?;
        }
        if must_ask || self.arguments.switch("refresh") == Some(false) {
            self.guard_freshness(&planned.judged)?;
        }
        let options = self.arguments.for_applying(planned.judged.takes_variables);
        self.attached(self.command("apply", &[&options, &[planned.file]]))
    }

    fn apply_saved(&mut self, file: &str) -> Result<u8, Stop> {
        let judged = self.judge(file)?;
        self.guard(&judged.plan.findings)?;
        self.guard_freshness(&judged)?;
        self.attached(self.command("apply", &[&self.arguments.words(|_| true), &[file.into()]]))
    }

    fn may_prompt(&self) -> bool {
        let is_off =
            std::env::var("TF_INPUT").is_ok_and(|value| value == "0" || value.eq_ignore_ascii_case("false"));
        self.arguments.switch("input").unwrap_or(!is_off) && !self.arguments.is_on("json")
    }

    /// The tool does not ask about a saved plan, so this asks in its words, which scripts wait for.
    fn ask(&mut self) -> Result<(), Stop> {
        if !self.may_prompt() {
            self.wrapper.console.note("cannot ask for approval while input is off; pass -auto-approve");
            return Err(Stop::Exit(FAILED));
        }
        let question = if self.arguments.is_on("destroy") {
            "really want to destroy all resources"
        } else {
            "want to perform these actions"
        };
        let say =
            |text: &str| drop(io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()));
        say(&format!(
            "\nDo you {question}?\n  {} will perform the actions described above.\n  \
             Only 'yes' will be accepted to approve.\n\n  Enter a value: ",
            self.wrapper.tool.title()
        ));
        let is_approved = self.runner.read_line().is_some_and(|answer| answer.trim() == "yes");
        say(if is_approved { "\n" } else { "\nApply cancelled.\n" });
        if is_approved { Ok(()) } else { Err(Stop::Exit(FAILED)) }
    }
}
