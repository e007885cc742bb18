//! Sizes from measured use: each environment without the advice, against itself with it.

mod briefing;
mod money;
mod nodes;
mod quotas;
mod vertical;
mod without_input;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use plimsoll_core::scenario::Scenario;
use plimsoll_core::{Qos, Sizes, Workload};
use plimsoll_usage::advice::Advised;
use plimsoll_usage::{ContainerKey, Measured, Tune};
pub use vertical::targets;

use crate::advisor::{Advisor, Survey};
use crate::diff::{Summary, summary};
use crate::evaluation::Evaluation;
use crate::{BeforeAfter, Edits, Failure, Input, Options, Progress, Reported, Run, evaluate};

/// What one source measured, and the environments that run where it measures.
pub struct Usage {
    pub environments: Vec<usize>,
    pub measured: Measured,
}

pub struct Recommendations {
    /// With the advice applied.
    pub run: Run,
    /// Every container of every workload. Those that change come first, by what they save.
    pub entries: Vec<Recommendation>,
    pub unmatched: Vec<Unmatched>,
    /// One for each of the run's environments.
    pub summaries: Vec<BeforeAfter<Summary>>,
    /// The same with `keep-qos=false`, if that lowers more.
    pub without_qos: Option<Vec<Summary>>,
    /// How many containers have a change that could not be written.
    pub unwritten: usize,
    /// By environment.
    core_prices: Vec<Option<f64>>,
    options: Options,
}

pub struct Recommendation {
    /// An index into the run's.
    pub environment: usize,
    pub workload: Arc<Workload>,
    pub advised: Advised,
    /// At steady state. A DaemonSet's depend on the nodes.
    pub pods: Option<u64>,
}

/// A container that was measured, and that no workload has.
pub struct Unmatched {
    /// `None` if several share the source.
    pub environment: Option<usize>,
    pub key: ContainerKey,
    pub reason: &'static str,
}

fn sorted(mut entries: Vec<Recommendation>) -> Vec<Recommendation> {
    entries.sort_by(|a, b| {
        b.advised.is_changed().cmp(&a.advised.is_changed()).then(b.saving().total_cmp(&a.saving()))
    });
    entries
}

fn summaries(run: &Run) -> Vec<Summary> {
    run.environments.iter().map(summary).collect()
}

/// The input as it runs, without any advice.
pub struct Today {
    pub run: Run,
    options: Options,
}

impl Today {
    pub fn new(input: Input, options: &Options, progress: &dyn Progress) -> Result<Self, Failure> {
        let options = Options { report: Reported::CausedByRules, ..options.clone() };
        Ok(Self { run: evaluate(input, &options, progress)?, options })
    }

    /// Those in which these environments have workloads.
    pub fn namespaces(&self, environments: &[usize]) -> Vec<String> {
        let environments = environments.iter().filter_map(|index| self.run.environments.get(*index));
        let all =
            environments.flat_map(|of| &of.workloads).map(|each| each.workload.object.namespace.to_string());
        all.collect::<BTreeSet<_>>().into_iter().collect()
    }
}

pub fn recommend(
    today: Today,
    usage: &[Usage],
    tunes: &[Tune],
    progress: &dyn Progress,
) -> Result<Recommendations, Failure> {
    let Today { run: today, mut options } = today;
    let mut advisor = Advisor { tunes: tunes.to_vec(), ..Advisor::default() };
    advisor.expect_matches(
        today.environments.iter().flat_map(|of| &of.workloads).map(|each| &each.workload.object),
    )?;
    // A Project's may be for workloads of other environments than these.
    advisor.tunes.splice(..0, today.input.tunes.iter().cloned());
    for environment in &today.input.environments {
        let survey = Survey::of(&today.input, environment, &options.namespace);
        advisor.surveys.insert(environment.name.clone(), survey.into());
    }
    let unmatched = usage.iter().flat_map(|usage| briefing::brief(&today, usage, &mut advisor)).collect();
    let before = summaries(&today);
    let Run { mut input, environments: today, .. } = today;
    let mut without_qos = None;
    if today.iter().flat_map(|of| &of.workloads).any(|each| each.pod().qos() == Some(Qos::Guaranteed)) {
        let mut advisor = advisor.clone();
        advisor.tunes.extend("keep-qos=false".parse());
        let run = within_room(input, &mut options.clone(), &today, &mut advisor, progress)?;
        (without_qos, input) = (Some(summaries(&run)), run.input);
    }
    let mut run = within_room(input, &mut options, &today, &mut advisor, progress)?;
    let after = summaries(&run);
    let without_qos = without_qos.filter(|others| *others != after);
    let summaries: Vec<_> =
        before.into_iter().zip(after).map(|(before, after)| BeforeAfter { before, after }).collect();
    let mut entries = Vec::new();
    let unknown = summaries.iter().filter_map(|each| each.after.unknown.as_ref());
    run.notes.extend(unknown.map(|why| format!("nodes are not known: {why}")).collect::<BTreeSet<_>>());
    for (environment, evaluation) in run.environments.iter_mut().enumerate() {
        for each in &mut evaluation.workloads {
            if advisor.template(&evaluation.name, &each.workload).is_some() {
                continue;
            }
            let (workload, pods) = (Arc::new(each.workload.clone()), each.pods(Scenario::Steady).count());
            let containers = each.advice.take().into_iter().flat_map(|advice| advice.containers);
            entries.extend(containers.map(|advised| Recommendation {
                environment,
                workload: workload.clone(),
                advised,
                pods,
            }));
        }
    }
    Ok(Recommendations {
        run,
        entries: sorted(entries),
        unmatched,
        summaries,
        without_qos,
        unwritten: 0,
        core_prices: today.iter().map(money::core_price).collect(),
        options,
    })
}

/// Evaluates with the advice, and again with rises held back until quotas and nodes have room for the rest.
fn within_room(
    mut input: Input,
    options: &mut Options,
    today: &[Evaluation],
    advisor: &mut Advisor,
    progress: &dyn Progress,
) -> Result<Run, Failure> {
    loop {
        options.advisor = Some(Arc::new(advisor.clone()));
        let run = evaluate(input, options, progress)?;
        let held = run.environments.iter().zip(today).map(|(each, today)| {
            match quotas::hold(each, &today.quotas, advisor) {
                0 => nodes::hold(each, today, advisor),
                held => held,
            }
        });
        if held.sum::<usize>() == 0 {
            return Ok(run);
        }
        input = run.input;
    }
}

impl Recommendations {
    pub fn changed(&self) -> &[Recommendation] {
        &self.entries[..self.entries.partition_point(|each| each.advised.is_changed())]
    }

    pub fn kept(&self) -> &[Recommendation] {
        &self.entries[self.changed().len()..]
    }

    /// The name to put on what comes from an environment.
    pub fn label(&self, environment: usize) -> Option<&str> {
        self.run.label(self.run.environments.get(environment)?)
    }

    /// Evaluates again, with the edits that write the advice and nothing that other rules do. Returns those options.
    pub fn plan_edits(&mut self, progress: &dyn Progress) -> Result<Options, Failure> {
        let input = std::mem::take(&mut self.run.input);
        let options = Options { edits: Edits::Rules, keeps_workloads: false, ..self.options.clone() };
        self.run = evaluate(input, &options, progress)?;
        Ok(options)
    }

    /// Leaves only the changes that the files have, as a pull request must promise nothing else. `input` is read since.
    pub fn keep_written(&mut self, input: Input, progress: &dyn Progress) -> Result<(), Failure> {
        let now = evaluate(input, &Options { advisor: None, ..self.options.clone() }, progress)?;
        let mut sizes = HashMap::new();
        for (environment, evaluation) in now.environments.iter().enumerate() {
            for each in &evaluation.workloads {
                let Workload { object, path, .. } = &each.workload;
                let containers = each.pod().containers.iter();
                sizes.extend(containers.map(|it| ((environment, object, path, &it.name), &it.sizes)));
            }
        }
        for Recommendation { environment, workload, advised, .. } in &mut self.entries {
            let now = sizes.get(&(*environment, &workload.object, &workload.path, &advised.name));
            let now = now.map(|sizes| Sizes::clone(sizes));
            self.unwritten += usize::from(now.is_some_and(|now| advised.keep_unwritten(&now)));
        }
        if self.unwritten > 0 {
            self.entries = sorted(std::mem::take(&mut self.entries));
            self.summaries.iter_mut().zip(summaries(&now)).for_each(|(each, now)| each.after = now);
            self.without_qos = None;
        }
        Ok(())
    }
}
