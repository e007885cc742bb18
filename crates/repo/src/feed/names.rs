//! The paths that a file names, for what cannot be built: a helmfile, a script, or an Application in a broken overlay.
//! Such a file may be a template in any language, so its words are looked up in the tree.

use std::collections::{BTreeSet, HashSet};
use std::sync::{Arc, LazyLock};

use regex_lite::{Captures, Regex};

use crate::kustomization::{HELM_GENERATOR, Kustomization};
use crate::path::{self, Star};
use crate::terraform_files::is_configuration;
use crate::tree::{Listing, Tree};
use crate::{unbuilt, url};

/// A Kubernetes object names other files only with one of these in it. So does any YAML that nothing else leads to.
const SIGNS: [&str; 12] = [
    "kustomize.toolkit.fluxcd.io/v",
    "helm.toolkit.fluxcd.io/v",
    "source.extensions.fluxcd.io/",
    "fluxcd.controlplane.io/",
    "plimsoll.dev/v",
    "kind: HelmChart",
    "apiVersion: builtin",
    "repoURL",
    "valueFiles",
    "releases:",
    "helmfiles:",
    "file://",
];
/// Besides Terraform's own.
const LANGUAGES: [&str; 4] = ["gotmpl", "hcl", "jsonnet", "libsonnet"];
/// With one of these, a release has values that no file of it shows.
const INLINE: [&str; 3] = ["valuesObject", "parameters:", "values: |"];
/// After one of these, a plain word may be a folder.
const PATH_KEYS: [&str; 8] = ["path", "chart", "dir", "source", "kustomize", "flux", "argocd", "files"];

pub(crate) struct Names<'t> {
    pub tree: &'t Tree,
    /// Each list is one source that is built. Whoever names it deploys just that.
    built: Vec<Vec<String>>,
    /// What a helmfile is run for.
    environment: Option<&'t str>,
    /// Any address may stand for this repository, and any patch or object that [`may_deploy`] may name a path.
    is_wary: bool,
}

/// The paths that a file or folder leads to, and what was read to find them.
#[derive(Default)]
pub(super) struct Named {
    pub paths: Vec<String>,
    pub text: Arc<str>,
    pub kustomization: Option<Kustomization>,
}

/// Whether it may be Flux's or Argo CD's, also as a template or a patch.
pub(super) fn may_deploy(document: &str) -> bool {
    ["fluxcd.io/v", "fluxcd.controlplane.io/v"].iter().any(|group| document.contains(group))
        || document.contains("argoproj.io/v") && document.contains("Application")
}

pub(super) fn is_definition(document: &str) -> bool {
    document.contains("kind: CustomResourceDefinition")
}

/// Whether it looks like the values of one environment. A chart's folder often holds those of all.
pub(crate) fn is_variant(file: &str) -> bool {
    let name = path::name(file);
    name.starts_with("values") && name != "values.yaml" && path::has_extension(name, &["yaml", "yml"])
}

pub(super) fn is_script(file: &str) -> bool {
    !path::is_manifest(file) && !is_configuration(file) && !path::has_extension(file, &LANGUAGES)
}

impl<'t> Names<'t> {
    pub(crate) fn new(tree: &'t Tree) -> Self {
        Self { tree, built: Vec::new(), environment: None, is_wary: false }
    }

    /// For leaving a build out, where a path too few would hide a change. A path too many would refuse an edit.
    pub(super) fn wary(tree: &'t Tree) -> Self {
        Self { is_wary: true, ..Self::new(tree) }
    }

    pub(super) fn in_environment(self, environment: Option<&'t str>) -> Self {
        Self { environment, ..self }
    }

    pub(super) fn apart_from(self, mut built: Vec<Vec<String>>) -> Self {
        built.retain(|paths| !paths.is_empty());
        built.sort();
        built.dedup();
        Self { built, ..self }
    }

    /// The files in and behind some paths, but for those that were `seen` before.
    pub(super) fn below(&self, mut open: Vec<String>, seen: &mut HashSet<String>) -> Vec<String> {
        let mut found = Vec::new();
        while let Some(next) = open.pop() {
            if seen.insert(next.clone()) {
                open.extend(self.next(&next).paths);
                found.extend((!self.tree.is_folder(&next)).then_some(next));
            }
        }
        found
    }

    pub(super) fn next(&self, from: &str) -> Named {
        if self.tree.is_folder(from) {
            return Named { paths: self.in_folder(from), ..Named::default() };
        }
        let mut named = self.in_file(from, true);
        named.paths.extend((path::name(from) == "Chart.yaml").then(|| path::parent(from).to_owned()));
        named
    }

    /// The files that its build starts from.
    fn in_folder(&self, from: &str) -> Vec<String> {
        let tree = self.tree;
        let own = Kustomization::file_in(from, |file| tree.is_file(file));
        if !tree.is_file(&path::join(from, "Chart.yaml")) {
            return own.map_or_else(|| tree.files(from), |own| vec![own]);
        }
        let mut files = tree.list(from, Listing::All);
        // A template can read the values of other environments as files.
        let reads_files = |file: &String| {
            let is_reading = |line: &str| line.contains(".Files.") && line.contains("\"values");
            tree.read(file).is_ok_and(|text| text.lines().any(is_reading))
        };
        if !tree.files(&path::join(from, "templates")).iter().any(reads_files) {
            let is_variant = |file: &str| path::parent(file) == from && is_variant(file);
            files.retain(|file| !is_variant(file) && !path::has_extension(file, &["md"]));
        }
        files
    }

    /// A file that `is_named` by another may be its values, which can hold any path.
    pub(super) fn in_file(&self, file: &str, is_named: bool) -> Named {
        let (folder, is_kustomization) = (path::parent(file), Kustomization::is_file(file));
        let is_program = path::has_extension(file, &["sh", "py"]) || path::name(file) == "Makefile";
        let has_words = !is_kustomization && (!is_script(file) || is_program);
        let is_read = has_words || is_kustomization || self.is_wary && file.contains("templates/");
        let text = is_read.then(|| self.tree.read(file).ok()).flatten().unwrap_or_default();
        if has_words && text.contains(HELM_GENERATOR) {
            let paths = self.in_text(folder, &format!("{text}\npath: charts"));
            return Named { paths, text, kustomization: None };
        }
        let is_data = path::is_manifest(file) && !unbuilt::is_helmfile(file);
        let documents = text.split("\n---").filter(|document| {
            let is_values = || is_named && !(document.contains("apiVersion") && document.contains("kind"));
            let has_sign = || has_words && SIGNS.iter().any(|sign| document.contains(sign));
            let is_patch = || is_kustomization && document.contains("patch");
            has_words && (!is_data || is_values())
                || (has_sign() || self.is_wary && (may_deploy(document) || is_patch()))
                    && !is_definition(document)
        });
        let kustomization = is_kustomization.then(|| Kustomization::parse(file, &text)).flatten();
        let listed = kustomization.iter().flat_map(Kustomization::named);
        let paths = listed.chain(documents.flat_map(|document| self.in_text(folder, document))).collect();
        Named { paths, text, kustomization }
    }

    /// Its paths may start at `folder`, at the root, or at a folder that it names, as an Application's `valueFiles` do.
    pub(crate) fn in_text(&self, folder: &str, text: &str) -> Vec<String> {
        let mut sources = text.split("repoURL").skip(1).map(|rest| {
            rest.trim_start_matches(['"', '\'', ':', ' '])
                .split(['"', '\'', ',', ' ', '\n'])
                .next()
                .unwrap_or_default()
        });
        let is_application = text.contains("argoproj.io/v") && text.contains("repoURL");
        if is_application && !self.is_wary && sources.all(|address| self.is_elsewhere(address)) {
            return Vec::new();
        }
        let text = self.without_templates(text);
        let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
        let words =
            lines.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"_./*@+$-".contains(c)));
        let words: Vec<&str> =
            [""].into_iter().chain(words.filter(|word| !["", "-"].contains(word))).collect();
        let words = words.windows(2).map(|pair| (PATH_KEYS.contains(&pair[0]), pair[1]));
        let (keyed, others): (BTreeSet<_>, BTreeSet<_>) =
            words.filter(|(is_keyed, word)| *is_keyed || word.contains(['/', '.'])).partition(|(it, _)| *it);
        let mut homes = BTreeSet::from([String::new(), folder.into()]);
        // Terragrunt.
        homes.extend(
            path::ancestors(folder).filter(|_| text.contains("find_in_parent_folders")).map(str::to_owned),
        );
        let look_up = |words: &BTreeSet<(bool, &str)>, homes: &BTreeSet<String>| {
            let pairs = words.iter().flat_map(|word| homes.iter().map(move |home| (home, word)));
            pairs.flat_map(|(home, (is_keyed, word))| self.look_up(home, word, *is_keyed)).collect::<Vec<_>>()
        };
        let mut named: BTreeSet<String> = look_up(&keyed, &homes).into_iter().collect();
        homes.extend(named.iter().filter(|it| self.tree.is_folder(it)).cloned());
        named.extend(look_up(&others, &homes));
        self.without_built(named, INLINE.iter().any(|sign| text.contains(sign)))
    }

    /// What a template works out becomes `*`. The strings in it stay, as they may be paths, or formats of paths.
    fn without_templates(&self, text: &str) -> String {
        static HOLE: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"\{\{.*?\}\}|\$\{.*?\}").ok());
        let text =
            text.replace("${path.module}", ".").replace("${path.root}", ".").replace("file://", " chart ");
        let Some(hole) = HOLE.as_ref() else { return text };
        let strings = hole.find_iter(&text).flat_map(|hole| hole.as_str().split('"').skip(1).step_by(2));
        let strings: Vec<_> = strings.map(|string| string.replace("%s", "*").replace("%v", "*")).collect();
        let filled = hole.replace_all(&text, |hole: &Captures| {
            let is_environment = hole[0].trim_matches(['{', '}', '-', ' ']) == ".Environment.Name";
            self.environment.filter(|_| is_environment).unwrap_or("*").to_owned()
        });
        [filled.into_owned(), strings.join("\n")].join("\n")
    }

    /// Whether an address is surely not this repository's. A fork keeps the last name.
    pub(crate) fn is_elsewhere(&self, address: &str) -> bool {
        let (remotes, own) = (self.tree.remotes(), url::identity(address));
        !remotes.is_empty()
            && !address.contains('{')
            && remotes.iter().all(|remote| path::name(&url::identity(remote)) != path::name(&own))
    }

    fn look_up(&self, home: &str, word: &str, is_keyed: bool) -> Vec<String> {
        // As in Argo CD's `$values/apps/web.yaml`.
        let word =
            word.strip_prefix('$').and_then(|rest| rest.split_once('/')).map_or(word, |(_, rest)| rest);
        let (tree, full) = (self.tree, path::join(home, word));
        let has_name = word.trim_end_matches("yaml").contains(char::is_alphanumeric);
        if path::is_outside(&full) {
            return Vec::new();
        }
        let Some(hole) = full.find('*') else {
            // `.` and `..` are everywhere, so they count only for a folder that can be built.
            let is_source = || {
                ["Chart.yaml"]
                    .iter()
                    .chain(&Kustomization::NAMES)
                    .any(|it| tree.is_file(&path::join(&full, it)))
            };
            // A word that starts with a slash is more often a URL's path, or a folder in a container.
            let is_likely = has_name && !word.starts_with('/');
            let is_folder = tree.is_folder(&full) && (is_likely || is_keyed && is_source());
            return (is_folder || tree.is_file(&full)).then_some(full).into_iter().collect();
        };
        let fixed = path::parent(&full[..=hole]);
        let is_narrow = has_name || path::is_manifest(word);
        let glob = (is_narrow && tree.is_folder(fixed)).then(|| path::glob(&full, Star::OneName).ok());
        let Some(glob) = glob.flatten() else { return Vec::new() };
        let files = tree.files(fixed);
        let paths = files.iter().flat_map(|file| path::ancestors(file).chain([file.as_str()]));
        paths.filter(|path| glob.is_match(path)).map(str::to_owned).collect()
    }

    /// A release with more values is another release, which shares the rest.
    fn without_built(&self, mut named: BTreeSet<String>, has_inline_values: bool) -> Vec<String> {
        let same = self.built.iter().filter(|paths| paths.iter().all(|path| named.contains(path)));
        let same: HashSet<&String> = same.flatten().collect();
        let has_other_values =
            has_inline_values || named.iter().any(|path| path::is_manifest(path) && !same.contains(path));
        let is_release = |it: &str| path::is_manifest(it) || self.tree.is_file(&path::join(it, "Chart.yaml"));
        named.retain(|path| !same.contains(path) || has_other_values && is_release(path));
        named.into_iter().collect()
    }
}
