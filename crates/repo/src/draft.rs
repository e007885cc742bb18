//! A Project file that says what discovery finds.

use plimsoll_base::Error;
use plimsoll_yaml::edit::{flow_text, scalar};

use crate::build::Builder;
use crate::project::{API_VERSION, Source};
use crate::read::{Request, plan};
use crate::tree::Tree;
use crate::{path, values};

pub struct Draft {
    name: String,
    exclude: Vec<String>,
    rules: Vec<String>,
    /// Each name with its sources, whose paths are from the Project's folder.
    environments: Vec<(String, Vec<Source>)>,
    pub notes: Vec<String>,
}

/// Discovers the environments of a folder. `exclude` is relative to that folder.
pub fn draft(tree: &Tree, folder: &str, exclude: &[String], builder: &Builder) -> Result<Draft, Error> {
    let _session = builder.session();
    let request = Request { paths: vec![folder.into()], exclude: exclude.to_vec(), ..Request::default() };
    let plan = plan(tree, &request, builder, None, folder)?;
    let environments = plan.roots.into_iter().map(|(mut spec, _)| {
        spec.sources.iter_mut().flat_map(Source::paths).for_each(|path| *path = path::relative(folder, path));
        (spec.name, spec.sources)
    });
    let name = path::name(&path::join(&tree.root().to_string_lossy(), folder)).to_lowercase();
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "-").trim_matches('-').to_owned();
    Ok(Draft {
        name: if name.is_empty() { "project".into() } else { name },
        exclude: exclude.to_vec(),
        rules: plan.project.spec.rules,
        environments: environments.collect(),
        notes: plan.notes,
    })
}

impl Draft {
    pub fn is_empty(&self) -> bool {
        self.environments.is_empty()
    }

    /// With `is_strict`, anything that is not read fails a check.
    pub fn text(&self, is_strict: bool) -> String {
        let mut text = format!(
            "apiVersion: {API_VERSION}\nkind: Project\nmetadata:\n  name: {}\nspec:\n",
            scalar(&self.name)
        );
        for (key, list) in [("exclude", &self.exclude), ("rules", &self.rules)] {
            if !list.is_empty() {
                text.push_str(&format!("  {key}: {}\n", flow_text(&list.clone().into())));
            }
        }
        if is_strict {
            text.push_str("  deny: [not-read]\n");
        }
        text.push_str("  environments:\n");
        for (name, sources) in &self.environments {
            text.push_str(&format!("    - name: {}\n      sources:\n", scalar(name)));
            for source in sources {
                for (kind, settings) in values::entries(&serde_json::to_value(source).unwrap_or_default()) {
                    text.push_str(&format!("        - {kind}: {}\n", flow_text(settings)));
                }
            }
        }
        text
    }
}
