//! The objects that a pod names, and that bear on where it runs: its PriorityClass, volumes and claimed devices.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use compact_str::CompactString;
use plimsoll_capacity::fit::NodeKind;
use plimsoll_core::placement::{
    Claimed, DEVICE_CLASS_SUFFIX, Devices, HOSTNAME_LABEL, NodeTerms, SYSTEM_PRIORITY, UNREAD_CLAIMS, Volumes,
};
use plimsoll_core::{Quantity, Resource, Workload};
use plimsoll_yaml::Node;

use super::folder_scoped::{FolderScoped, Home};
use crate::read::Object;
use crate::read::placement::{node_term, topology_term};
use crate::read::values::{is_on, parsed};

/// Words in the kinds that are read here.
pub(super) const KINDS: [&str; 5] =
    ["PersistentVolume", "StorageClass", "ResourceClaim", "ResourceSlice", "DeviceClass"];
const DEVICES_GROUP: &str = "resource.k8s.io";
const SHARED_DEVICES: &str = "which of a class's devices a claim selects, and devices that pods share";
/// The classes of NVIDIA's driver stand for the GPUs that the catalogue knows.
const NVIDIA: (&str, &str) = ("gpu.nvidia.com", "nvidia.com/gpu");

/// A namespace and a name.
type Name = (CompactString, CompactString);

struct VolumeClaim {
    volume: Option<CompactString>,
    class: Option<CompactString>,
}

struct DeviceClass {
    driver: Option<String>,
    extended: Option<Resource>,
}

/// What a ResourceClaim or its template asks for.
struct Request {
    /// By class.
    counts: BTreeMap<CompactString, u64>,
    is_exact: bool,
}

#[derive(Default)]
pub(super) struct Scheduling {
    priorities: FolderScoped<CompactString, i64>,
    /// Those with `globalDefault`, each with its value and its name.
    default_priorities: FolderScoped<(), (i64, CompactString)>,
    volumes: FolderScoped<CompactString, NodeTerms>,
    /// The same, by the claim that a volume is kept for.
    reserved: FolderScoped<Name, NodeTerms>,
    volume_claims: FolderScoped<Name, VolumeClaim>,
    storage_classes: FolderScoped<CompactString, NodeTerms>,
    /// By whether it is a template, and by name.
    requests: FolderScoped<(bool, Name), Request>,
    device_classes: BTreeMap<CompactString, DeviceClass>,
    /// How many devices each node has, by its name and the driver.
    slices: HashMap<(String, String), u64>,
}

impl Scheduling {
    pub(super) fn add(&mut self, object: &Object, home: Home) {
        let (id, node) = (&object.id, object.node);
        let name = || (id.namespace.clone(), id.name.clone());
        match (id.api_group.as_str(), id.kind.as_str()) {
            ("scheduling.k8s.io", "PriorityClass") => {
                let value = node.get("value").and_then(parsed).unwrap_or(0);
                self.priorities.add(id.name.clone(), value, object, home);
                if is_on(node, "globalDefault") {
                    self.default_priorities.add((), (value, id.name.clone()), object, home);
                }
            }
            ("", "PersistentVolume") => {
                let terms: NodeTerms =
                    node.items_at("spec.nodeAffinity.required.nodeSelectorTerms").map(node_term).collect();
                let claim = node.text_at("spec.claimRef.namespace").zip(node.text_at("spec.claimRef.name"));
                if let Some((namespace, name)) = claim {
                    self.reserved.add((namespace.into(), name.into()), terms.clone(), object, home);
                }
                self.volumes.add(id.name.clone(), terms, object, home);
            }
            ("", "PersistentVolumeClaim") => {
                let [volume, class] = ["spec.volumeName", "spec.storageClassName"]
                    .map(|path| node.text_at(path).map(Into::into));
                self.volume_claims.add(name(), VolumeClaim { volume, class }, object, home);
            }
            ("storage.k8s.io", "StorageClass") => {
                let terms = node.items_at("allowedTopologies").map(topology_term).collect();
                self.storage_classes.add(id.name.clone(), terms, object, home);
            }
            (DEVICES_GROUP, "ResourceClaim") => {
                self.requests.add((false, name()), request(node, "spec"), object, home)
            }
            (DEVICES_GROUP, "ResourceClaimTemplate") => {
                self.requests.add((true, name()), request(node, "spec.spec"), object, home)
            }
            (DEVICES_GROUP, "DeviceClass") => {
                let driver =
                    node.items_at("spec.selectors").find_map(|each| driver(each.text_at("cel.expression")?));
                let extended = node.text_at("spec.extendedResourceName").map(Resource::new);
                self.device_classes.insert(id.name.clone(), DeviceClass { driver, extended });
            }
            (DEVICES_GROUP, "ResourceSlice") => {
                if let Some((host, driver)) = node.text_at("spec.nodeName").zip(node.text_at("spec.driver")) {
                    *self.slices.entry((host.into(), driver.into())).or_default() +=
                        node.items_at("spec.devices").count() as u64;
                }
            }
            _ => {}
        }
    }

    /// Call it after the last `add`. It gives Nodes the devices that their ResourceSlices list.
    pub(super) fn finish(&mut self, nodes: &mut [NodeKind]) {
        self.priorities.finish_by_name(PartialEq::eq);
        self.default_priorities.finish_by_name(PartialEq::eq);
        self.volumes.finish_by_name(PartialEq::eq);
        self.storage_classes.finish_by_name(PartialEq::eq);
        self.reserved.finish();
        self.volume_claims.finish();
        self.requests.finish();
        for node in nodes.iter_mut().filter(|_| !self.slices.is_empty()) {
            let host = node.labels.get(HOSTNAME_LABEL).map(ToString::to_string).unwrap_or_default();
            for (name, class) in &self.device_classes {
                let driver = class.driver.clone().unwrap_or(name.to_string());
                if let Some(count) = self.slices.get(&(host.clone(), driver)) {
                    let own = node.allocatable.entry(self.resource(name)).or_default();
                    *own = Quantity::ONE.times(*count).max(*own);
                }
            }
        }
    }

    /// The name under which nodes count the devices of a class.
    fn resource(&self, class: &str) -> Resource {
        let extended = self.device_classes.get(class).and_then(|own| own.extended.clone());
        extended.unwrap_or_else(|| match class {
            _ if class == NVIDIA.0 => Resource::new(NVIDIA.1),
            _ => Resource::new(&format!("{class}{DEVICE_CLASS_SUFFIX}")),
        })
    }

    /// Gives a workload's placement what the objects that it names say.
    pub(super) fn complete(&self, workload: &mut Workload, folder: Option<&Path>) {
        // Of several defaults, the server takes the lowest.
        if workload.priority_class.is_empty()
            && let Some((_, name)) = self.default_priorities.reaching(&(), folder).into_iter().min()
        {
            workload.priority_class.clone_from(name);
        }
        let class = &workload.priority_class;
        let built_in = class.starts_with("system-").then_some(SYSTEM_PRIORITY);
        let stated = || self.priorities.named(class, folder).copied();
        workload.placement.priority = built_in.or_else(stated).unwrap_or(0);
        if let Some(mut claimed) = workload.placement.claimed.take() {
            self.place_volumes(workload, &mut claimed, folder);
            self.count_devices(workload, &mut claimed, folder);
            workload.placement.claimed = Some(claimed);
        }
    }

    /// Where the volume of a claim is, if that is known.
    fn terms_of(&self, claim: &Name, folder: Option<&Path>) -> Option<&NodeTerms> {
        let own = self.volume_claims.named(claim, folder);
        let bound = own.and_then(|own| self.volumes.named(own.volume.as_ref()?, folder));
        let allowed = || self.storage_classes.named(own?.class.as_ref()?, folder);
        bound
            .or_else(|| self.reserved.named(claim, folder))
            .or_else(allowed)
            .filter(|terms| !terms.is_empty())
    }

    fn place_volumes(&self, workload: &mut Workload, claimed: &mut Claimed, folder: Option<&Path>) {
        let named = |name: &str| (workload.object.namespace.clone(), name.into());
        let shared = claimed.volume_claims.iter().filter_map(|name| self.terms_of(&named(name), folder));
        let allowed = workload
            .claims
            .iter()
            .filter_map(|claim| self.storage_classes.named(&claim.class.as_str().into(), folder));
        claimed.volumes = shared.chain(allowed.filter(|terms| !terms.is_empty())).cloned().collect();
        if workload.object.kind != "StatefulSet" || self.volume_claims.is_empty() && self.reserved.is_empty()
        {
            return;
        }
        // A StatefulSet names each claim by its template, itself and the pod's ordinal.
        let of_pod = |ordinal: u64| {
            let mut names = workload
                .claims
                .iter()
                .map(|claim| format!("{}-{}-{ordinal}", claim.name, workload.object.name));
            names.find_map(|name| self.terms_of(&named(&name), folder)).cloned()
        };
        claimed.by_ordinal = (0..).map_while(of_pod).collect();
        if !claimed.by_ordinal.is_empty() {
            workload.placement.volumes = Volumes::Made;
        }
    }

    fn count_devices(&self, workload: &mut Workload, claimed: &mut Claimed, folder: Option<&Path>) {
        for (is_template, name) in &claimed.resource_claims {
            let key = (*is_template, (workload.object.namespace.clone(), name.clone()));
            let Some(request) = self.requests.named(&key, folder) else {
                workload.placement.not_modelled.push(UNREAD_CLAIMS);
                continue;
            };
            workload
                .placement
                .not_modelled
                .extend((!request.is_exact || !is_template).then_some(SHARED_DEVICES));
            claimed.devices.extend(request.counts.iter().map(|(class, count)| Devices {
                class: class.clone(),
                resource: self.resource(class),
                count: *count,
                shared: (!is_template).then(|| name.clone()),
            }));
        }
    }
}

/// Of several ways to meet a request, the first is counted.
fn request(object: Node, spec: &str) -> Request {
    let mut request = Request { counts: BTreeMap::new(), is_exact: true };
    for item in object.at(spec).into_iter().flat_map(|spec| spec.items_at("devices.requests")) {
        // Before `v1`, the fields of `exactly` stand in the request itself.
        let exact = item.get("exactly").or_else(|| item.items_at("firstAvailable").next()).unwrap_or(item);
        let Some(class) = exact.text_at("deviceClassName") else { continue };
        *request.counts.entry(class.into()).or_default() +=
            exact.get("count").and_then(Node::as_count).unwrap_or(1).min(1024);
        request.is_exact &= item.get("firstAvailable").or(exact.get("selectors")).is_none()
            && exact.text_at("allocationMode") != Some("All");
    }
    request
}

/// The name in `device.driver == 'NAME'`.
fn driver(expression: &str) -> Option<String> {
    let rest = expression.split_once("device.driver")?.1.trim_start().strip_prefix("==")?;
    rest.split(['\'', '"']).nth(1).map(String::from)
}
