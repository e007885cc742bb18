//! Resources that a configuration declares itself.

use std::collections::{BTreeMap, HashMap};

use plimsoll_core::capacity::{Bounds, Capacity, Cloud, Dialect, Owner};
use plimsoll_core::{Code, Finding, Fix, Span};

use super::gke;
use super::walk::Walk;
use crate::hcl::eval::Scope;
use crate::hcl::splice::{self, Splice};
use crate::hcl::{Definition, Module, write};
use crate::resources::{self, EKS_ADDON, GKE_CLUSTER, OKE_ADDON, OKE_POOL, PoolType, Reading};
use crate::value::{Data, Value};
use crate::{addons, owners};

pub(super) fn instance_address(block: &str, key: &Value) -> String {
    match &key.data {
        Data::Text(key) => format!("{block}[{}]", write::string(key)),
        Data::Number(index) => format!("{block}[{index}]"),
        _ => block.into(),
    }
}

pub(super) fn read(walk: &mut Walk, module: &Module, scope: &Scope, parents: &[String]) {
    let definitions = module.definitions("resource");
    let oke_autoscaled = oke_autoscaled(&definitions);
    let mut clusters: BTreeMap<(Cloud, String), Capacity> = BTreeMap::new();
    let gke_clusters =
        definitions.iter().filter(|definition| definition.labels.first() == Some(&GKE_CLUSTER)).count();
    for definition in &definitions {
        let [type_name, label] = definition.labels[..] else { continue };
        if type_name == EKS_ADDON {
            let instances = scope.instances(definition);
            walk.findings.extend(
                instances.iter().flat_map(|(_, addon)| addons::check(&addon.get("addon_name"), addon)),
            );
        }
        let Some(r#type) = PoolType::named(type_name) else { continue };
        let block = [parents, &[format!("{type_name}.{label}")]].concat().join(".");
        for (key, resource) in scope.instances(definition) {
            // With several GKE clusters in one module, limits must not be held against another cluster's pools.
            let cluster = if r#type.cloud == Cloud::Gke && gke_clusters > 1 {
                cluster_label(definition, &resource)
            } else {
                String::new()
            };
            let capacity = clusters.entry((r#type.cloud, cluster.clone())).or_insert_with(|| Capacity {
                name: Some([parents, &[cluster]].concat().join(".").trim_end_matches('.').to_owned())
                    .filter(|name| !name.is_empty())
                    .unwrap_or(r#type.cloud.name().into()),
                span: resource.span,
                dialect: Dialect::Configuration,
                cloud: Some(r#type.cloud),
                ..Capacity::default()
            });
            if type_name == GKE_CLUSTER {
                provisioning(walk, &resource, capacity);
            }
            let address = instance_address(&block, &key);
            for mut reading in r#type.pools(&resource) {
                if reading.names.is_empty() {
                    reading.pool.name = key.text().filter(|_| key.number().is_none()).unwrap_or(label.into());
                    reading.names.push(reading.pool.name.clone());
                }
                if let Some(bounds) =
                    oke_autoscaled.get(&instance_address(&format!("{type_name}.{label}"), &key))
                {
                    (reading.pool.owner, reading.pool.bounds) = (Owner::Autoscaler, *bounds);
                }
                let is_presumed = owners::settle(&mut reading, r#type.cloud, walk.declared);
                if !is_presumed {
                    walk.findings.extend(size_fault(definition, r#type, &reading));
                }
                if reading.pool.owner != Owner::Autoscaler && !r#type.is_cluster() {
                    walk.shared_blocks.insert(definition.span());
                }
                reading.pool.address = Some(address.clone());
                capacity.pools.push(reading.pool);
            }
        }
    }
    walk.capacities
        .extend(clusters.into_values().filter(|c| !c.pools.is_empty() || c.auto_provisioning.is_some()));
}

/// The label of the cluster resource that this is, or that it refers to.
fn cluster_label(definition: &Definition, resource: &Value) -> String {
    let referred = definition.attribute("cluster").and_then(|(file, cluster)| {
        file.text_of(cluster).strip_prefix(GKE_CLUSTER)?.split(['.', '[']).nth(1).map(str::to_owned)
    });
    referred.or_else(|| resource.get("cluster").text()).unwrap_or_else(|| definition.labels[1..].concat())
}

/// The pools that a ClusterAutoscaler add-on names as `min:max:${POOL.id}`, by address.
fn oke_autoscaled(definitions: &[Definition]) -> HashMap<String, Bounds<u64>> {
    let addons = definitions.iter().filter(|definition| {
        definition.labels.first() == Some(&OKE_ADDON)
            && definition
                .attribute("addon_name")
                .is_some_and(|(_, name)| name.as_str() == Some("ClusterAutoscaler"))
    });
    let texts = addons
        .filter_map(|addon| addon.blocks("configurations"))
        .flat_map(|(file, blocks)| blocks.into_iter().map(|block| file.text_of(block)));
    let item = |item: &str| {
        let (bounds, rest) = item.split_at(item.find(OKE_POOL)?);
        let mut numbers =
            bounds.rsplit([':', '"', ' ']).skip(1).map(|part| Value::from(Data::Text(part.into())).count());
        let (max, min) = (numbers.next().unwrap_or_default(), numbers.next().unwrap_or_default());
        Some((rest.split_once(".id")?.0.to_owned(), Bounds { min, max }))
    };
    texts.flat_map(|text| text.split([',', '\n'])).filter_map(item).collect()
}

fn size_fault(definition: &Definition, r#type: &PoolType, reading: &Reading) -> Option<Finding> {
    let (pool, path) = (&reading.pool, r#type.size_path(reading.position));
    let place = definition.span();
    // As in `autoscale ? null : count`, which is the right way to write it.
    let may_be_null =
        definition.attribute(r#type.size).is_some_and(|(file, size)| file.text_of(size).contains("null"));
    match (pool.owner, definition.ignored().covers(&path)) {
        _ if reading.size.is_unset() || reading.size.is_unknown() && may_be_null => None,
        (Owner::Autoscaler, false) => {
            let message =
                format!("the next apply will reset autoscaled pool {} to its `{}`", pool.name, r#type.size);
            let finding = Finding::new(Code::PoolSizeWillReset, place, message)
                .related(reading.size.span(), "the size that it goes back to")
                .help(format!("add `{path}` to the resource's `ignore_changes`"));
            let outcome = format!("added {path} to the ignore_changes of {}", definition.labels.join("."));
            Some(Finding {
                fix: ignore(definition, &path).map(|edits| Fix::Splice { edits, outcome }),
                ..finding
            })
        }
        (Owner::User, true) => {
            let message = format!("changes to the size of fixed pool {} are ignored", pool.name);
            let ignored = definition.ignore_changes().map_or(Span::NONE, |(file, list)| file.span(list));
            let finding =
                Finding::new(Code::PoolSizeIgnored, place, message).related(ignored, "because of this");
            Some(finding.help(format!("stop ignoring `{path}`, or resize it with `plimsoll tofu apply`")))
        }
        _ => None,
    }
}

fn ignore(definition: &Definition, path: &str) -> Option<Vec<Splice>> {
    if let Some((file, list)) = definition.ignore_changes() {
        let last = list.as_array()?.iter().last().map(|last| file.span(last));
        return splice::add_item(file.text, file.span(list), last, path);
    }
    let (file, resource) = definition.layers.first()?;
    let attribute = format!("ignore_changes = [{path}]");
    let edit = match resource.body.get_blocks("lifecycle").next() {
        Some(lifecycle) => splice::add_to_block(file.text, file.span(lifecycle), &format!("\n{attribute}")),
        None => splice::add_to_block(
            file.text,
            file.span(*resource),
            &format!("\nlifecycle {{\n  {attribute}\n}}"),
        ),
    };
    Some(vec![edit?])
}

fn provisioning(walk: &mut Walk, cluster: &Value, capacity: &mut Capacity) {
    let Some((mut limits, settings)) = resources::gke_provisioning(cluster) else { return };
    let blocks = cluster.get("cluster_autoscaling");
    if blocks.get("resource_limits").is_unknown() {
        resources::make_unknown(&mut limits);
    }
    let missing = resources::missing_maxima(&limits, &settings);
    if let Some(block) = blocks.items().first().filter(|_| !missing.is_empty()) {
        let edits =
            missing.iter().map(|resource| insert_maximum(walk, block, resource)).collect::<Option<Vec<_>>>();
        walk.findings.push(gke::missing_maximum(
            block.span,
            &missing,
            edits.and_then(|edits| merge_blocks(walk, block, edits)),
        ));
    }
    (capacity.limits, capacity.auto_provisioning) = (limits, Some(settings));
}

enum Addition {
    Edit(Splice),
    Block(String),
}

fn insert_maximum(walk: &Walk, scaling: &Value, resource: &str) -> Option<Addition> {
    let (written, maximum) = (scaling.get("resource_limits"), gke::unbounded(resource));
    let Some(limit) =
        written.items().iter().find(|limit| limit.get("resource_type").text().as_deref() == Some(resource))
    else {
        return Some(Addition::Block(format!(
            "\nresource_limits {{\n  resource_type = \"{resource}\"\n  maximum       = {maximum}\n}}\n"
        )));
    };
    limit.as_map().filter(|map| map.is_literal)?;
    let edit = match limit.entry("maximum") {
        Some(void) => gke::replace_void(limit, &void.value, resource),
        None => splice::add_to_block(
            walk.input(limit.span)?.text,
            limit.span,
            &format!("maximum       = {maximum}"),
        ),
    };
    edit.map(Addition::Edit)
}

/// New blocks go in as one edit, because a one-line block can be spread out only once.
fn merge_blocks(walk: &Walk, scaling: &Value, additions: Vec<Addition>) -> Option<Vec<Splice>> {
    scaling.as_map().filter(|map| map.is_literal)?;
    let (mut edits, mut blocks) = (Vec::new(), String::new());
    for addition in additions {
        match addition {
            Addition::Edit(edit) => edits.push(edit),
            Addition::Block(block) => blocks += &block,
        }
    }
    if !blocks.is_empty() {
        edits.push(splice::add_to_block(walk.input(scaling.span)?.text, scaling.span, &blocks)?);
    }
    Some(edits)
}
