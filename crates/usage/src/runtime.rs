//! What a program's own settings say of the memory that it will take, whatever it has used so far.

use plimsoll_core::checks::{READ_BY_JVM, heap_setting};
use plimsoll_core::{Container, Quantity, Resource, Side};

const MEBI: f64 = 1024.0 * 1024.0;

/// What a process takes beside a heap or a cache: a factor, and bytes on top.
type Overhead = (f64, f64);
/// The collector's tables; then metaspace, compiled code and stacks, for which Paketo's calculator sets aside as much.
const JVM: Overhead = (1.1, 384.0 * MEBI);
/// Fragmentation, and buffers for clients and replicas.
const CACHE: Overhead = (1.25, 64.0 * MEBI);

struct Setting {
    /// The one to print, and then those to look for: in lower case, with `_` for `-`.
    names: &'static [&'static str],
    /// What a number with no unit counts, in bytes.
    unit: f64,
    overhead: Overhead,
    /// A word that the image must have.
    image: &'static str,
}

const fn setting(names: &'static [&'static str], unit: f64, overhead: Overhead) -> Setting {
    Setting { names, unit, overhead, image: "" }
}

/// From each program's reference. The first is the JVM's heap, of which images' scripts make flags from variables.
const SETTINGS: [Setting; 9] = [
    setting(
        &["-Xmx", "_xmx", "_xms", "maxheapsize", "heap_size", "heapsize", "heap_max", "max_heap"],
        MEBI,
        JVM,
    ),
    setting(&["MaxDirectMemorySize", "maxdirectmemorysize"], 1.0, (1.0, 0.0)),
    setting(&["--max-old-space-size", "max_old_space_size"], MEBI, CACHE),
    setting(&["maxmemory", "maxmemory"], 1.0, CACHE),
    Setting {
        image: "memcached",
        ..setting(&["-m", " _m", "memory_limit", "cache_size"], MEBI, (1.1, 64.0 * MEBI))
    },
    setting(&["shared_buffers", "shared_buffers"], 8192.0, CACHE),
    setting(&["innodb_buffer_pool_size", "innodb_buffer_pool_size"], 1.0, CACHE),
    setting(&["cacheSizeGB", "cachesizegb"], 1024.0 * MEBI, CACHE),
    Setting { image: "varnish", ..setting(&["malloc", "malloc,", "varnish_size"], 1.0, CACHE) },
];

/// What a program does when nothing is set.
#[derive(Clone, Copy)]
enum Habit {
    /// It grows to this share of its limit, or with none of the node.
    Share(f64, Overhead),
    /// Why its use says nothing of what it needs.
    Opaque(&'static str),
}

const FILE_CACHE: Habit = Habit::Opaque("reads through file cache, which the working set does not show");

/// By a word of the image's name, or of the container's where an operator chooses the image. The first that matches counts.
const PROGRAMS: [(&[&str], Habit); 6] = [
    (&["kafka", "elasticsearch", "opensearch", "solr", "cassandra"], FILE_CACHE),
    (&["flink", "spark", "redpanda", "scylla"], Habit::Opaque("divides up the memory that it is given")),
    (&["keycloak"], Habit::Share(0.7, JVM)),
    // Its memory alarm, WiredTiger's cache, and the JVM's default for MaxRAMPercentage.
    (&["rabbitmq"], Habit::Share(0.6, CACHE)),
    (&["mongo", "mongodb"], Habit::Share(0.5, CACHE)),
    (
        &["java", "jre", "jdk", "openjdk", "temurin", "amazoncorretto", "tomcat", "jetty", "jenkins"],
        Habit::Share(0.25, JVM),
    ),
];
/// An image with one of these words is a program's companion.
const COMPANIONS: [&str; 6] = ["exporter", "operator", "ui", "proxy", "dashboards", "express"];

/// All that the files tell a program.
#[derive(Default)]
pub struct Told {
    /// `command` and `args`, joined by spaces.
    pub command: String,
    /// Each variable's name, with its value if the container's own spec has it.
    pub variables: Vec<(String, Option<String>)>,
    /// The text of its ConfigMaps, and the fields of its operator's object as lines of `KEY VALUE`.
    pub configuration: Vec<String>,
    /// A variable is filled from its memory request.
    pub reads_request: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Runtime {
    pub declared: Option<Declared>,
    /// Why nobody can tell how much memory it will take.
    pub unknown: Option<String>,
}

/// The heaps and caches of one program. Sizes are in bytes.
#[derive(Clone, Debug)]
pub struct Declared {
    /// "-Xmx of 1Gi"
    pub name: String,
    pub with_overhead: f64,
    /// The heap, if it is sure not to grow past this, whatever the limit.
    pub bound: Option<f64>,
}

/// Whether a text may hold a setting. It saves keeping every ConfigMap.
pub fn may_declare(text: &str) -> bool {
    let text = normal(text);
    SETTINGS
        .iter()
        .flat_map(|setting| &setting.names[1..])
        .chain(&["maxrampercentage"])
        .any(|name| text.contains(name))
}

/// Without comments, and spelt as the table is.
fn normal(text: &str) -> String {
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    lines.flat_map(|line| [" ", line, "\n"]).collect::<String>().to_lowercase().replace('-', "_")
}

/// The numbers that follow `name`, each with its unit in bytes if it has one. `None` is a value that is filled in later.
fn values<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = Option<(f64, Option<f64>)>> + 'a {
    text.match_indices(name).filter_map(|(at, name)| {
        let rest = text[at + name.len()..].trim_start_matches([' ', '\t', '=', ':', '"', '\'']);
        if rest.starts_with(['$', '{']) {
            return Some(None);
        }
        let (number, rest) =
            rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(rest.len()));
        let power = rest.chars().next().and_then(|unit| "kmgt".find(unit));
        let unit = power.map(|power| (1_u64 << (10 * (power + 1))) as f64);
        Some(Some((number.parse().ok().filter(|number| *number > 0.0)?, unit)))
    })
}

fn spelled(bytes: f64) -> String {
    Quantity::mebibytes((bytes / MEBI).ceil() as i64).brief_bytes()
}

impl Runtime {
    pub fn of(container: &Container, told: &Told) -> Self {
        let variables =
            told.variables.iter().filter_map(|(name, value)| Some(format!("{name}={}", value.as_ref()?)));
        let texts: Vec<String> =
            [told.command.clone()].into_iter().chain(variables).chain(told.configuration.clone()).collect();
        let text = normal(&texts.join("\n"));
        // It knows which of several flags counts, and what `$(NAME)` stands for.
        let heap =
            heap_setting(container).filter(|(name, _)| name != "GOMEMLIMIT" || text.contains("gogc=off"));
        let exact = heap.as_ref().and_then(|(_, size)| *size).map(Quantity::approximate);
        let (mut parts, mut unknown) = (Vec::new(), None);
        for Setting { names, unit, overhead, .. } in
            SETTINGS.iter().filter(|each| container.image.contains(each.image))
        {
            let found: Option<Vec<_>> = names[1..].iter().flat_map(|name| values(&text, name)).collect();
            // No setting is a million of its larger units, so such a number is bytes.
            let bytes = |(number, own): &(f64, Option<f64>)| {
                number * own.unwrap_or(if *number > 1e6 && *unit >= MEBI { 1.0 } else { *unit })
            };
            match found.map(|found| found.iter().map(bytes).reduce(f64::max)) {
                Some(size) => parts.extend(size.map(|size| (names[0], size, *overhead))),
                None if exact.is_none() => unknown = Some(format!("the value of {} is not known", names[0])),
                None => {}
            }
        }
        if let Some(((name, _), size)) =
            heap.as_ref().zip(exact).filter(|(_, size)| parts.iter().all(|part| part.1 < *size))
        {
            let is_java = name.starts_with("-X");
            parts.retain(|part| !is_java || part.0 != "-Xmx");
            parts.push((name, size, if is_java { JVM } else { CACHE }));
        }
        let percent =
            values(&text, "maxrampercentage").flatten().map(|(percent, _)| percent).reduce(f64::max);
        let habit = habit(container, told);
        let share = match (percent, habit) {
            _ if exact.is_some() => None,
            (Some(percent), _) => Some(("MaxRAMPercentage", percent / 100.0, JVM)),
            (_, Some((program, Habit::Share(share, overhead)))) if parts.is_empty() => {
                Some((program, share, overhead))
            }
            _ => None,
        };
        // Beside a share, -Xms is only where the heap starts.
        parts.retain(|part| percent.is_none() || share.is_none() || part.0 != "-Xmx");
        let limit = container.sizes.known(Side::Limit, &Resource::MEMORY).map(Quantity::approximate);
        if let Some((name, ..)) = share.filter(|_| limit.is_none()) {
            unknown = Some(format!("with no memory limit, {name} takes a share of the node"));
        }
        let share = share
            .zip(limit)
            .map(|((name, share, overhead), limit)| (format!("{name}'s share"), share * limit, overhead));
        let parts: Vec<_> = parts
            .into_iter()
            .map(|(name, size, overhead)| (name.to_owned(), size, overhead))
            .chain(share)
            .collect();

        let hidden = told.variables.iter().find(|(name, value)| {
            value.is_none() && (name.contains("JAVA") || name.contains("JVM")) && name.contains("OPT")
        });
        let unread = heap
            .as_ref()
            .map(|(name, _)| name)
            .filter(|_| percent.is_none())
            .or(hidden.map(|(name, _)| name));
        let unknown = match habit {
            Some((program, Habit::Opaque(why))) => Some(format!("{program} {why}")),
            _ if told.reads_request => Some("a variable gives the program its memory request".into()),
            _ => unknown.or(unread
                .filter(|_| exact.is_none() && !declares_heap(&parts))
                .map(|name| format!("{name} may set its heap"))),
        };
        let names: Vec<_> =
            parts.iter().map(|(name, size, _)| format!("{name} of {}", spelled(*size))).collect();
        let declared = (!parts.is_empty()).then(|| Declared {
            name: names.join(", "),
            with_overhead: parts.iter().map(|(_, size, (factor, more))| size * factor + more).sum(),
            bound: exact.filter(|_| reaches_program(told)).map(|_| parts.iter().map(|part| part.1).sum()),
        });
        Self { declared, unknown }
    }
}

fn declares_heap(parts: &[(String, f64, Overhead)]) -> bool {
    parts.iter().any(|(name, ..)| !name.ends_with("share"))
}

/// `java` itself does not read `JAVA_OPTS`, and its heap then follows the limit.
fn reaches_program(told: &Told) -> bool {
    let sets = |text: &str| text.contains("-Xmx") || text.contains("$(");
    let is_read = |(name, value): &(String, Option<String>)| {
        READ_BY_JVM.contains(&name.as_str()) && value.as_deref().is_none_or(sets)
    };
    !told.command.split(' ').next().is_some_and(|program| program.ends_with("java"))
        || sets(&told.command)
        || told.variables.iter().any(is_read)
}

fn habit(container: &Container, told: &Told) -> Option<(&'static str, Habit)> {
    let image =
        container.image.split('@').next().and_then(|image| image.rsplit('/').next()).unwrap_or_default();
    let name = if image.is_empty() { &container.name } else { image };
    let mut words: Vec<&str> = name.split(|c: char| !c.is_ascii_alphabetic()).collect();
    if words.iter().any(|word| COMPANIONS.contains(word)) {
        return None;
    }
    let runs_java = told.command.split(' ').any(|word| word == "java" || word.ends_with("/java"));
    words.extend(
        (runs_java || told.variables.iter().any(|(name, _)| name.contains("JAVA_"))).then_some("java"),
    );
    PROGRAMS
        .iter()
        .find_map(|(names, habit)| Some((*names.iter().find(|name| words.contains(name))?, *habit)))
}
