//! Spark, Flink and Knative, whose pods' sizes and numbers are worked out from settings that are no `resources` block.

use plimsoll_core::operator_sizes::Merge;
use plimsoll_core::quantity::Notation;
use plimsoll_core::{Amount, Origin, Quantity, Replicas, Resource, Side, SizeValue, Sizes, Span, Workload};
use plimsoll_yaml::Node;
use plimsoll_yaml::edit::Path;

use crate::read::{Object, PodSite};

const SPARK_LEAST_OVERHEAD: Quantity = Quantity::mebibytes(384);
/// A factor such as 0.1 is read as a quantity, and applied in millionths.
const MILLION: u64 = 1_000_000;

/// Sizes the main container of a site that the built-in entry has read. No file holds the result.
pub(super) fn size(object: &Object, spec: Node, site: &mut PodSite) {
    let group = object.id.api_group.as_str();
    if group == "serving.knative.dev" {
        return queue_proxy(spec, &mut site.workload);
    }
    let is_main = |name: &str| match group {
        "sparkoperator.k8s.io" => name.starts_with("spark-kubernetes-"),
        "flink.apache.org" => name == "flink-main-container",
        _ => false,
    };
    let workload = &mut site.workload;
    let Some(main) = workload.pod.containers.iter().position(|container| is_main(&container.name)) else {
        return;
    };
    let role = workload.path.rsplit('.').nth(1).unwrap_or_default().to_owned();
    let sizes = match role.as_str() {
        "driver" | "executor" => spark(spec, &role, workload),
        "jobManager" | "taskManager" => flink(spec, &role, workload),
        _ => return,
    };
    let container = &mut workload.pod.containers[main];
    container.sizes = std::mem::take(&mut container.operator).made_from(&container.sizes);
    container.sizes.overlay(&sizes, &SizeValue::clone);
    site.blocks[main] = Path::default();
}

/// See knative/serving, `pkg/reconciler/revision/resources/queue.go`.
fn queue_proxy(spec: Node, workload: &mut Workload) {
    let proxy = workload.pod.containers.iter_mut().find(|container| container.name == "queue-proxy");
    let Some((proxy, annotations)) = proxy.zip(spec.at("template.metadata.annotations")) else { return };
    let mut sizes = Sizes::default();
    for resource in &Resource::COMPUTE {
        for (side, word) in Side::BOTH.into_iter().zip(["request", "limit"]) {
            let node =
                annotations.get(&format!("queue.sidecar.serving.knative.dev/{resource}-resource-{word}"));
            sizes.put(
                side,
                resource,
                node.map(|node| explained(quantity(node), "from its annotation", Some(node))),
            );
        }
    }
    proxy.operator.0.splice(..0, (!sizes.is_empty()).then_some((Merge::Key, sizes)));
}

fn explained(amount: Amount, explanation: &str, node: Option<Node>) -> SizeValue {
    SizeValue { amount, origin: Origin::Explained(explanation.into(), node.map_or(Span::NONE, Node::span)) }
}

fn parsed(node: Node, parse: impl Fn(&str) -> Option<Quantity>) -> Amount {
    let text = node.text().unwrap_or("?");
    parse(text).map_or_else(|| Amount::Unknown(text.into()), Amount::Known)
}

fn quantity(node: Node) -> Amount {
    parsed(node, |text| text.parse().ok())
}

/// As the JVM has it, `512m` and `2g` are powers of 1024. A bare number counts in `bare`.
fn java_size(node: Node, bare: &str) -> Amount {
    parsed(node, |text| {
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let unit = match unit.to_ascii_uppercase().trim_end_matches('B').trim_end_matches('I') {
            "" if unit.is_empty() => bare.to_owned(),
            "" => String::new(),
            unit @ ("K" | "M" | "G" | "T") => format!("{unit}i"),
            _ => return None,
        };
        format!("{}{unit}", number.trim()).parse().ok().filter(|_| !number.is_empty())
    })
}

fn times(amount: &Amount, factor: &Amount) -> Amount {
    amount.combine(factor, |amount, factor| {
        amount.scaled(factor.times(MILLION).in_units(Quantity::ONE), MILLION)
    })
}

/// Spark and Flink count memory in whole Mi, and drop the rest.
fn whole_mebibytes(bytes: Quantity) -> Quantity {
    let up = bytes.rounded_up_to(Quantity::MEBI);
    (if up == bytes { up } else { up - Quantity::MEBI }).in_notation(Notation::Binary)
}

fn spark(spec: Node, role: &str, workload: &mut Workload) -> Sizes {
    let conf = |key: &str| spec.get("sparkConf")?.get(&format!("spark.{key}"));
    let own = |field: &str| spec.get(role)?.at(field);
    let setting = |field: &str| own(field).or_else(|| conf(&format!("{role}.{field}")));
    let add = |a: Amount, b: Amount| a.combine(&b, |a, b| a + b);

    let heap = setting("memory").map_or(Amount::Known(Quantity::GIBI), |node| java_size(node, "Mi"));
    let is_jvm = matches!(spec.text_at("type"), Some("Java" | "Scala"));
    let factor = conf(&format!("{role}.memoryOverheadFactor"))
        .or(spec.get("memoryOverheadFactor"))
        .or_else(|| conf("kubernetes.memoryOverheadFactor"))
        .map_or(Amount::Known(Quantity::millis(if is_jvm { 100 } else { 400 })), quantity);
    let overhead = setting("memoryOverhead").map_or_else(
        || {
            times(&heap, &factor)
                .combine(&Amount::Known(SPARK_LEAST_OVERHEAD), |part, least| whole_mebibytes(part).max(least))
        },
        |node| java_size(node, "Mi"),
    );
    let explanation = format!("Spark's memory of {heap}, with its overhead");
    let mut memory = add(heap, overhead);
    if role == "executor" {
        let is_off_heap = conf("memory.offHeap.enabled").and_then(Node::text) == Some("true");
        let off_heap = conf("memory.offHeap.size").filter(|_| is_off_heap).map(|node| java_size(node, ""));
        let python = conf("executor.pyspark.memory").filter(|_| spec.text_at("type") == Some("Python"));
        memory = off_heap.into_iter().chain(python.map(|node| java_size(node, "Mi"))).fold(memory, add);
        spark_executors(spec, workload);
    }
    let memory = explained(memory, &explanation, setting("memory"));
    let given = |node: Node| explained(quantity(node), "given to Spark", Some(node));
    let cores = |field, key| own(field).or_else(|| conf(&format!("kubernetes.{role}.{key}.cores")));
    let cpu = cores("coreRequest", "request").or_else(|| setting("cores"));
    let mut sizes = Sizes::default();
    let one = || explained(Amount::Known(Quantity::ONE), "default of Spark", None);
    sizes.requests.extend([(Resource::CPU, cpu.map_or_else(one, given)), (Resource::MEMORY, memory.clone())]);
    sizes.limits.extend(cores("coreLimit", "limit").map(|node| (Resource::CPU, given(node))));
    let limit = own("memoryLimit").map(|node| explained(java_size(node, ""), "given to Spark", Some(node)));
    sizes.limits.insert(Resource::MEMORY, limit.unwrap_or(memory));
    let gpus = own("gpu.name").and_then(Node::text).zip(own("gpu.quantity"));
    sizes.limits.extend(gpus.map(|(name, count)| (Resource::new(name), given(count))));
    sizes
}

/// With dynamic allocation, Spark starts with the largest of three numbers.
fn spark_executors(spec: Node, workload: &mut Workload) {
    let conf = |key: &str| spec.get("sparkConf")?.get(&format!("spark.{key}"));
    let dynamic = |key: &str| {
        spec.at(&format!("dynamicAllocation.{key}")).or_else(|| conf(&format!("dynamicAllocation.{key}")))
    };
    let instances = spec.at("executor.instances").or_else(|| conf("executor.instances"));
    let count = if dynamic("enabled").and_then(Node::text) == Some("true") {
        workload.peak = dynamic("maxExecutors").and_then(Node::as_count);
        let numbers = [instances, dynamic("initialExecutors"), dynamic("minExecutors")];
        numbers.into_iter().flatten().try_fold(0, |most: u64, node| Some(most.max(node.as_count()?)))
    } else {
        instances.map_or(Some(1), Node::as_count)
    };
    workload.replicas = count.map_or(Replicas::Unknown, Replicas::Count).into();
}

/// The operator reads what Flink cannot, a fraction, as Kubernetes would. So `2G` is 2Gi, and `1.5G` is 1430Mi.
fn flink_memory(node: Node) -> Amount {
    let Some(text) = node.text().filter(|text| text.contains('.')) else { return java_size(node, "") };
    let spelling = text.replace(' ', "").to_uppercase().trim_end_matches('B').replace('I', "i");
    parsed(node, |_| spelling.parse().ok().map(whole_mebibytes))
}

fn flink(spec: Node, role: &str, workload: &mut Workload) -> Sizes {
    let conf = |key: &str| spec.get("flinkConfiguration").and_then(|conf| conf.get(key).or(conf.at(key)));
    let (own, process) = (spec.get(role), role.to_lowercase());
    let slots =
        conf("taskmanager.numberOfTaskSlots").map_or(Some(1), Node::as_count).filter(|slots| *slots > 0);
    let newer = |side: Side| own?.get("resources")?.get(side.key()).filter(|list| !list.entries().is_empty());
    // Anything under `resources` puts all of `resource` out of use.
    let older = |key| {
        own?.get("resource")?.get(key).filter(|_| Side::BOTH.into_iter().all(|side| newer(side).is_none()))
    };
    let mut sizes = Sizes::default();
    for side in Side::BOTH {
        let storage =
            older("ephemeralStorage").map(|node| explained(quantity(node), "given to Flink", Some(node)));
        sizes.put(side, &Resource::new("ephemeral-storage"), storage);
    }
    for resource in &Resource::COMPUTE {
        let listed = |side| newer(side)?.get(resource.as_str());
        let older = older(resource.as_str()).or_else(|| {
            if resource.is_cpu() {
                ["cpu.amount", "cpu"].iter().find_map(|key| conf(&format!("kubernetes.{process}.{key}")))
            } else {
                conf(&format!("{process}.memory.process.size"))
            }
        });
        let size = |node| if resource.is_cpu() { quantity(node) } else { flink_memory(node) };
        let (amount, node) = match listed(Side::Request).or(listed(Side::Limit)).or(older) {
            Some(node) => (size(node), Some(node)),
            _ if resource.is_cpu() && role == "jobManager" => (Amount::Known(Quantity::ONE), None),
            _ => {
                let cores = slots.filter(|_| resource.is_cpu()).map(|slots| Quantity::ONE.times(slots));
                (cores.map_or(Amount::Unknown("?".into()), Amount::Known), None)
            }
        };
        let factor = conf(&format!("kubernetes.{process}.{resource}.limit-factor"));
        let limit = listed(Side::Limit).map(size).or_else(|| Some(times(&amount, &quantity(factor?))));
        let explanation = if node.is_some() { "given to Flink" } else { "default of Flink" };
        sizes.put(Side::Limit, resource, Some(explained(limit.unwrap_or(amount.clone()), explanation, node)));
        sizes.put(Side::Request, resource, Some(explained(amount, explanation, node)));
    }
    if role == "taskManager" && own.and_then(|own| own.get("replicas")).is_none() {
        let parallelism = spec.at("job.parallelism").filter(|node| node.as_count() != Some(0));
        let parallelism = parallelism.or_else(|| conf("parallelism.default")).map_or(Some(1), Node::as_count);
        // A session cluster starts task managers for the jobs that it is sent.
        let count = parallelism.zip(slots).filter(|_| spec.get("job").is_some());
        if workload.replicas.value != Replicas::Count(0) {
            workload.replicas = count
                .map_or(Replicas::Unknown, |(tasks, slots)| Replicas::Count(tasks.div_ceil(slots)))
                .into();
        }
    }
    sizes
}
