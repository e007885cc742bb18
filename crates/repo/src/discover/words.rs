//! What the names in a path say of a root: which cluster it is for, or that it is for none.

use crate::path;

/// The spellings of each stage, its own name first.
const STAGES: [&str; 14] = [
    "prod production prd",
    "staging stage stg",
    "dev development develop",
    "test testing",
    "preprod preproduction",
    "nonprod",
    "qa",
    "uat",
    "sandbox sbox",
    "integration",
    "acceptance",
    "demo",
    "perf performance",
    "local",
];
/// A folder in one of these is named for a cluster.
const PARENTS: &str = "clusters env environment environments envs overlay overlays stages";
/// These tell two clusters of one stage apart.
const PLACES: &str = "aws azure gcp oci aks eks gke oke af ap apac asia au australia ca cn emea eu europe me sa uk us \
    central east north northeast northwest south southeast southwest west eastus westus centralus northeurope westeurope \
    uksouth blue green";
/// These say how a thing is deployed, and not where or what.
const GENERIC: &str = "apps argocd bootstrap chart charts cluster clusters config deploy deployment deployments flux gitops \
    helm helm_deploy helmfile helmfile.d infra infrastructure k8s kube kubernetes kustomize manifests overlay overlays \
    terraform tf tofu";
/// Values that are no one environment's.
const SHARED: &str = "base common default global shared";
/// Those that every environment surely gets. A cluster may be called `base`.
const LAYERED: &str = "common global shared";
const SPARE: [(&str, &str); 5] = [
    ("a base", "base bases _base modules"),
    ("a scaffold", "scaffold scaffolds skeleton template templates _template _templates hack"),
    ("test data", "e2e fixtures test tests testdata test-data __tests__ .github"),
    ("an example", "doc docs example examples sample samples"),
    ("another project's files", "vendor"),
];

fn is_in(words: &str, word: &str) -> bool {
    words.split_whitespace().any(|known| known.eq_ignore_ascii_case(word))
}

/// Words and numbers.
fn tokens(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).flat_map(|word| {
        let (letters, digits) = word.split_at(word.trim_end_matches(|c: char| c.is_ascii_digit()).len());
        [letters, digits].into_iter().filter(|part| !part.is_empty())
    })
}

fn stage(word: &str) -> Option<&'static str> {
    STAGES.iter().find(|spellings| is_in(spellings, word))?.split(' ').next()
}

fn is_place(word: &str) -> bool {
    is_in(PLACES, word) || word.bytes().all(|byte| byte.is_ascii_digit())
}

/// As `prod` and `eks-prod-2` are, and `dev-portal` is not.
fn is_stage_name(name: &str) -> bool {
    tokens(name).any(|word| stage(word).is_some())
        && tokens(name).all(|word| stage(word).is_some() || is_place(word) || is_in("cluster env", word))
}

/// The name of a cluster, as a path gives it.
#[derive(Clone, Debug)]
pub(super) struct Label(pub String);

impl Label {
    /// `own` is a name that the root gives itself, as `values-prod.yaml` does.
    pub(super) fn of(folder: &str, own: Option<&str>) -> Option<Self> {
        let names: Vec<&str> = folder.split('/').collect();
        let (mut parts, mut is_named) = (Vec::new(), own.is_some());
        for (at, name) in names.iter().enumerate() {
            let is_child = at > 0
                && is_in(PARENTS, names[at - 1])
                && !is_in(PARENTS, name)
                && !is_in("common shared", name);
            let is_own = is_stage_name(name) || is_child && own.is_none();
            is_named |= is_own;
            if is_own || tokens(name).next().is_some() && tokens(name).all(is_place) {
                parts.push(*name);
            }
        }
        parts.extend(own);
        parts.dedup();
        is_named.then(|| Self(parts.join("-")))
    }

    /// The same for each spelling and order of its words.
    pub(super) fn key(&self) -> Vec<String> {
        let mut words: Vec<String> =
            tokens(&self.0).map(|word| stage(word).unwrap_or(word).to_lowercase()).collect();
        words.sort();
        words.dedup();
        words
    }

    pub(super) fn stage(&self) -> Option<&'static str> {
        tokens(&self.0).find_map(stage)
    }
}

/// For a root whose path names no cluster.
pub(super) fn short_name(path: &str) -> &str {
    let names = path.rsplit('/').map(|name| if path::is_manifest(name) { stem(name) } else { name });
    names.into_iter().find(|name| !["", "."].contains(name) && !is_in(GENERIC, name)).unwrap_or("default")
}

fn stem(file: &str) -> &str {
    let is_extension = |last: &str| is_in("gotmpl json tfvars yaml yml", last);
    let shorter = std::iter::successors(Some(path::name(file)), |name| {
        name.rsplit_once('.').filter(|(_, last)| is_extension(last)).map(|(rest, _)| rest)
    });
    shorter.last().unwrap_or_default()
}

/// What sets a file of values apart: `prod` in `values-prod.yaml`, `prod.values.yaml` and `prod.tfvars`.
pub(super) fn variant(file: &str) -> Option<&str> {
    let (stem, marks) = (stem(file), ['-', '.', '_']);
    let without = |word: &str| {
        let after = stem.strip_prefix(word).filter(|rest| rest.is_empty() || rest.starts_with(marks));
        after.or_else(|| stem.strip_suffix(word).filter(|rest| rest.ends_with(marks)))
    };
    let rest = ["values", "helmfile", "terraform", "variables"].into_iter().find_map(without).unwrap_or(stem);
    Some(rest.trim_matches(marks)).filter(|rest| !rest.is_empty())
}

/// Whether a file holds one environment's values for the chart whose folder, or the one above, is `home`.
pub(super) fn is_values_in(home: &str, file: &str) -> bool {
    let is_named = |name: &str| variant(name).is_some_and(|word| word != stem(name));
    let is_list = |folder: &str| is_in(PARENTS, folder) || folder == "values";
    is_open_yaml(file)
        && match path::under(home, file).unwrap_or_default().split('/').collect::<Vec<_>>()[..] {
            [name] if variant(name).is_some_and(|word| is_in(LAYERED, word)) => false,
            [name] => is_named(name) || is_stage_name(stem(name)),
            [folder, name] if is_list(folder) => variant(name).is_some_and(|word| !is_in(SHARED, word)),
            [folder, name] => is_stage_name(folder) && !is_in("test", folder) && stem(name) == "values",
            [folder, own, name] => is_list(folder) && stem(name) == "values" && !is_in(SHARED, own),
            _ => false,
        }
}

fn is_open_yaml(file: &str) -> bool {
    path::has_extension(file, &["yaml", "yml"])
        && !tokens(path::name(file)).any(|word| is_in("enc secret secrets sops schema example sample", word))
}

/// Whether it is in a folder of settings next to a chart's.
pub(super) fn may_be_values_for(chart: &str, file: &str) -> bool {
    let folder = path::parent(file);
    !chart.is_empty()
        && path::parent(folder) == path::parent(chart)
        && (is_in(PARENTS, path::name(folder)) || is_in("config configs values", path::name(folder)))
        && is_open_yaml(file)
        && variant(file).is_some_and(|word| !is_in(SHARED, word))
}

/// Whether `other` holds what one environment's values share with the rest, as `common.yaml` beside `prod.yaml` does.
pub(super) fn is_shared_by(file: &str, other: &str) -> bool {
    path::parent(other) == path::parent(file)
        && other != file
        && is_open_yaml(other)
        && variant(other).is_some_and(|word| is_in(LAYERED, word))
}

/// The folder in a path that shows it to be deployed nowhere, and what it is then.
pub(super) fn spare(path: &str) -> Option<(&str, &'static str)> {
    let mut above: Vec<&str> = std::iter::once(path).chain(path::ancestors(path)).collect();
    above.reverse();
    above.into_iter().find_map(|folder| {
        let (name, parent) = (path::name(folder), path::name(path::parent(folder)));
        // `overlays/test` and `deploy/test` are a stage, and `test` or `pkg/test` holds tests.
        let is_stage = name == "test"
            && (is_in(PARENTS, parent) || is_in(GENERIC, parent) || folder == path && !parent.is_empty());
        let is_shared = is_in(PARENTS, parent) && is_in("common shared", name);
        let known = SPARE.iter().find(|(_, names)| is_in(names, name) && !is_stage).map(|(what, _)| *what);
        Some((folder, known.or(is_shared.then_some("a base"))?))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_names_its_cluster() {
        for (folder, own, name) in [
            ("clusters/prod/00", None, Some("prod-00")),
            ("deploy/manifests/prod/us-east-2/tenant/shop", None, Some("prod-us-east-2")),
            ("apps/web/overlays/ocp-edu", None, Some("ocp-edu")),
            ("terraform/aws", Some("staging"), Some("aws-staging")),
            ("apps/dev-portal", None, None),
            ("terraform/aws/research", None, None),
        ] {
            assert_eq!(Label::of(folder, own).map(|label| label.0).as_deref(), name, "{folder}");
        }
        assert_eq!(Label("eu-production".into()).key(), Label("prod_eu".into()).key());
        assert_ne!(Label("prod1".into()).key(), Label("prod2".into()).key());
    }

    #[test]
    fn tests_are_told_from_the_stage() {
        let kept = ["overlays/test", "deploy/test/web", "web/test", "database"];
        assert!(kept.iter().all(|path| spare(path).is_none()));
        assert_eq!(
            ["test", "pkg/test/a", "a/base/b"].map(|path| spare(path).unwrap().0),
            ["test", "pkg/test", "a/base"]
        );
    }
}
