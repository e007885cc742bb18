//! Finds the few rules that could match a workload, without looking at the others.
//!
//! Each rule is filed under one thing that every workload it matches must have: a namespace, a name or a label.
//! The index only narrows the search. The rule itself still gives the verdict.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use plimsoll_core::rules::{NAMESPACE_NAME_LABEL, Rule, Scope, WorkloadMatch};
use plimsoll_core::selector::{Operator, Pattern, Selector};
use plimsoll_core::{Form, Labels, Spanned, Workload};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Facet {
    Namespace,
    Name,
    /// See [`backwards`] and [`made_up`].
    NameEnd,
    Label,
    NamespaceLabel,
}

/// One way to file a rule: a workload that it matches has a text that starts with one of these.
type Filing = (Facet, Vec<String>);

#[derive(Default)]
struct Prefixes {
    rules: BTreeMap<String, Vec<usize>>,
    lengths: BTreeSet<usize>,
}

impl Prefixes {
    fn of<'a>(&'a self, text: &'a str) -> impl Iterator<Item = &'a usize> {
        self.lengths.range(..=text.len()).filter_map(|length| self.rules.get(text.get(..*length)?)).flatten()
    }

    fn extending<'a>(&'a self, start: &'a str) -> impl Iterator<Item = &'a usize> {
        let later = self.rules.range(start.to_owned()..);
        later.take_while(move |(prefix, _)| prefix.starts_with(start)).flat_map(|(_, rules)| rules)
    }
}

#[derive(Default)]
pub(super) struct RuleIndex {
    facets: [Prefixes; 5],
    unfiled: Vec<usize>,
}

impl RuleIndex {
    pub(super) fn new<'a>(rules: impl Iterator<Item = &'a Rule>) -> Self {
        let all: Vec<Vec<Filing>> = rules.map(filings).collect();
        let mut crowds: HashMap<(Facet, &str), usize> = HashMap::new();
        for (facet, prefixes) in all.iter().flatten() {
            for prefix in prefixes {
                *crowds.entry((*facet, prefix)).or_default() += 1;
            }
        }
        let crowd = |(facet, prefixes): &&Filing| {
            prefixes.iter().map(|prefix| crowds[&(*facet, prefix.as_str())]).max()
        };
        let mut index = Self::default();
        for (rule, filings) in all.iter().enumerate() {
            let Some((facet, prefixes)) = filings.iter().min_by_key(crowd) else {
                index.unfiled.push(rule);
                continue;
            };
            let filed = &mut index.facets[*facet as usize];
            for prefix in prefixes {
                filed.lengths.insert(prefix.len());
                filed.rules.entry(prefix.clone()).or_default().push(rule);
            }
        }
        index
    }

    /// In the order in which the rules were given. It includes those whose verdict would be a guess.
    pub(super) fn candidates(&self, workload: &Workload, namespace_labels: Option<&Labels>) -> Vec<usize> {
        let [namespaces, names, name_ends, by_label, by_namespace_label] = &self.facets;
        let mut found = self.unfiled.clone();
        found.extend(namespaces.of(&workload.object.namespace));
        for ancestor in &workload.lineage {
            found.extend(names.of(&ancestor.name));
            if ancestor.is_generated {
                found.extend(names.extending(&ancestor.name));
            }
            if !name_ends.rules.is_empty() {
                let text =
                    if ancestor.is_generated { made_up(&ancestor.kind) } else { backwards(&ancestor.name) };
                found.extend(name_ends.of(&text));
            }
        }
        for (filed, labels) in [
            (by_label, Some(&workload.labels).filter(|_| workload.form != Form::Patch)),
            (by_namespace_label, namespace_labels),
        ] {
            match labels {
                _ if filed.rules.is_empty() => {}
                Some(labels) => {
                    for (key, value) in labels {
                        found.extend(filed.of(&label(key, value)));
                    }
                }
                None => found.extend(filed.extending("")),
            }
        }
        for key in workload.generated_labels.iter().filter(|_| !by_label.rules.is_empty()) {
            found.extend(by_label.extending(&[key, "="].concat()));
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}

/// With an end mark, so that `app=a` is no prefix of `app=ab`.
fn label(key: &str, value: &str) -> String {
    [key, "=", value, "\n"].concat()
}

/// A name whose end has become its start.
fn backwards(name: &str) -> String {
    ['<'].into_iter().chain(name.chars().rev()).collect()
}

/// Stands for every name that the cluster makes up for this kind, whose end could be anything.
fn made_up(kind: &str) -> String {
    [">", kind].concat()
}

fn name_end(entry: &Spanned<WorkloadMatch>) -> Option<Vec<String>> {
    let end = entry.name.as_ref()?.0.rsplit('*').next().filter(|end| !end.is_empty())?;
    let kind = entry.kind.as_ref().and_then(|kind| kind.0.split('*').next());
    Some([backwards(end)].into_iter().chain(kind.map(made_up)).collect())
}

fn filings(rule: &Rule) -> Vec<Filing> {
    let fixed_start =
        |pattern: &Pattern| pattern.0.split('*').next().filter(|start| !start.is_empty()).map(String::from);
    let criteria = &rule.spec.r#match;
    let namespaces = match &rule.scope {
        Scope::Namespace(own) => Some(vec![own.to_string()]),
        _ => criteria.namespaces.as_ref().and_then(|patterns| patterns.iter().map(fixed_start).collect()),
    };
    let names = criteria
        .workloads
        .as_ref()
        .and_then(|all| all.iter().map(|entry| fixed_start(entry.name.as_ref()?)).collect());
    let ends =
        criteria.workloads.as_ref().and_then(|all| all.iter().map(name_end).collect::<Option<Vec<_>>>());
    let ends = ends.map(|ends| ends.concat());
    let mut filings: Vec<Filing> =
        [(Facet::Name, names), (Facet::Namespace, namespaces), (Facet::NameEnd, ends)]
            .into_iter()
            .filter_map(|(facet, texts)| Some((facet, texts?)))
            .collect();
    let mut add_labels = |facet, selector: &Option<Spanned<Selector>>| {
        let Some(selector) = selector else { return };
        let equal = selector.match_labels.iter().map(|(key, value)| (key, std::slice::from_ref(value)));
        let listed = selector.match_expressions.iter().filter(|test| test.operator == Operator::In);
        for (key, values) in equal.chain(listed.map(|test| (&test.key, &test.values[..]))) {
            filings.push(match (facet, key.as_str()) {
                (Facet::NamespaceLabel, NAMESPACE_NAME_LABEL) => (Facet::Namespace, values.to_vec()),
                _ => (facet, values.iter().map(|value| label(key, value)).collect()),
            });
        }
    };
    add_labels(Facet::Label, &criteria.selector);
    add_labels(Facet::NamespaceLabel, &criteria.namespace_selector);
    filings
}

#[cfg(test)]
mod tests {
    use plimsoll_yaml as yaml;

    use super::*;
    use crate::context::Context;
    use crate::read::{discover, objects};

    /// Calls `take` with each object in flow-style YAML.
    fn each(documents: &[String], mut take: impl FnMut(&crate::read::Object)) {
        for text in documents {
            let parsed = yaml::parse(yaml::split(text, 0)[0]).unwrap();
            take(&objects(&parsed[0], "default")[0]);
        }
    }

    fn rules(matches: &[String]) -> Context {
        let rule = |(n, criteria)| {
            format!(
                "{{apiVersion: plimsoll.dev/v1, kind: ClusterSizeRule, metadata: {{name: r{n}}}, spec: {{match: {{{criteria}}}}}}}"
            )
        };
        let mut context = Context::default();
        each(&matches.iter().enumerate().map(rule).collect::<Vec<_>>(), |object| {
            assert!(context.add(object, crate::context::Home::Everywhere).is_empty())
        });
        context.finish(None);
        context
    }

    fn workload(metadata: &str) -> Workload {
        let template = "{metadata: {labels: {app: cart}}, spec: {containers: [{name: a, image: a}]}}";
        let mut found = Vec::new();
        each(
            &[format!(
                "{{apiVersion: apps/v1, kind: Deployment, metadata: {{{metadata}}}, spec: {{template: {template}}}}}"
            )],
            |object| {
                found = discover(object, false).sites;
            },
        );
        found.remove(0).workload
    }

    #[test]
    fn no_match_and_no_guess_is_missed() {
        let choices = [
            &["", "namespaces: [shop],", "namespaces: [x, 'sh*'],", "namespaces: [x, '*p'],"][..],
            &[
                "",
                "selector: {matchLabels: {app: cart}},",
                "selector: {matchLabels: {app: car}},",
                "selector: {matchExpressions: [{key: app, operator: In, values: [x, cart]}]},",
            ],
            &[
                "",
                "namespaceSelector: {matchLabels: {team: a}},",
                "namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: shop}},",
            ],
            &[
                "",
                "workloads: [{name: cart}]",
                "workloads: [{kind: Pod, name: cart-1}]",
                "workloads: [{name: x}, {kind: Deployment}]",
                "workloads: [{name: 'c*'}]",
                "workloads: [{name: '*rt'}]",
                "workloads: [{kind: Pod, name: '*-x'}]",
                "workloads: [{kind: '*ment', name: '*rt'}]",
            ],
        ];
        let cross = |so_far: Vec<String>, keys: &&[&str]| {
            so_far.iter().flat_map(|start| keys.iter().map(move |key| format!("{start} {key}"))).collect()
        };
        let context = rules(&choices.iter().fold(vec![String::new()], cross));
        let index = RuleIndex::new(context.rules.iter());
        let team = Labels::from([("team".into(), "a".into())]);
        for metadata in
            ["name: cart, namespace: shop", "generateName: ca, namespace: shop", "name: é, namespace: ship"]
        {
            for labels in [None, Some(&team), Some(&Labels::new())] {
                let workload = workload(metadata);
                let candidates = index.candidates(&workload, labels);
                for (at, rule) in context.rules.iter().enumerate() {
                    let verdict = rule.verdict(&workload, labels);
                    assert!(
                        candidates.contains(&at) || !(verdict.applies || verdict.is_guess),
                        "{metadata}: {rule:?}"
                    );
                }
            }
        }
    }

    #[test]
    fn a_rule_is_filed_under_what_sets_it_apart() {
        let by_namespace =
            (0..500).map(|n| format!("namespaces: ['team-{n}-*'], selector: {{matchLabels: {{app: cart}}}}"));
        let by_label = (0..500)
            .map(|n| format!("namespaces: [team-7-prod], selector: {{matchLabels: {{app: cart{n}}}}}"));
        let context = rules(&by_namespace.chain(by_label).collect::<Vec<_>>());
        let index = RuleIndex::new(context.rules.iter());
        assert_eq!(index.candidates(&workload("name: cart, namespace: team-7-prod"), None).len(), 1);
    }
}
