//! The heap settings of Java, Node, .NET and Go, against the memory limit.

use super::of_container;
use crate::launch::{EnvSource, Expanded, Launch};
use crate::quantity::Notation;
use crate::{Code, Container, Finding, Pod, Quantity, Resource, Span, text};

/// One of these is in every name or value that this file reads.
pub const HEAP_WORDS: [&str; 8] =
    ["HEAP", "-Xm", "-XX:Max", "old-space", "old_space", "GCHeapHardLimit", "GOMEMLIMIT", "GOMAXPROCS"];

/// The JVM reads these itself. Others, such as `JAVA_OPTS`, need a script.
pub const READ_BY_JVM: [&str; 3] = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"];

struct Heap {
    setting: &'static str,
    size: Size,
    span: Span,
}

#[derive(Clone, Copy)]
enum Size {
    Bytes(Quantity),
    /// Bytes that may equal the limit.
    FromLimit(Quantity),
    PercentOfLimit(Quantity),
    /// A script or a template fills it in.
    Unknown,
}

/// Only where a rule gave the limit, or only where none did: every command reports what a rule causes.
pub(super) fn check(pod: &Pod, container: &Container, by_rule: bool, findings: &mut Vec<Finding>) {
    let Some(launch) = &container.launch else { return };
    let (variables, arguments) = launch.expand(&container.sizes);
    let mut faults = divisors(launch);
    let heaps = heaps(&variables, &arguments, &mut faults);
    findings.extend(faults.into_iter().filter(|_| !by_rule));

    let blocks = [Some(&container.sizes), pod.pod_resources.as_deref()];
    let limit = blocks.into_iter().flatten().find_map(|sizes| sizes.limits.get(&Resource::MEMORY));
    let Some(limit) = limit.filter(|limit| limit.origin.cause().is_some() == by_rule) else { return };
    let Some(most) = limit.known().filter(|most| most.is_positive()) else { return };
    for Heap { setting, size, span } in heaps {
        let (has, better) = match size {
            Size::Bytes(bytes) if bytes >= most => (bytes.brief_bytes(), most.scaled(3, 4).brief_bytes()),
            // The kubelet rounds up to the divisor.
            Size::FromLimit(bytes) if bytes > most.times(2) => {
                (bytes.brief_bytes(), most.scaled(3, 4).brief_bytes())
            }
            Size::PercentOfLimit(percent) if percent >= Quantity::whole(100) => {
                (format!("{percent}%"), "75".into())
            }
            _ => continue,
        };
        let message = format!(
            "{setting} is {has}, but the memory limit{} is {}",
            of_container(container),
            limit.amount
        );
        let finding = Finding::new(Code::HeapAboveLimit, span, message)
            .related(limit.span(), format!("the limit: {}", limit.origin))
            .note("the process needs memory besides its heap, so it is killed before the heap is full")
            .help(format!("lower {setting} to about {better}, or raise the limit"));
        findings.push(if setting == DOTNET_SETTING {
            finding.note(".NET reads the number as hexadecimal")
        } else {
            finding
        });
    }
}

/// A setting that bounds the container's heap, with its size if that is a fixed one.
pub fn heap_setting(container: &Container) -> Option<(String, Option<Quantity>)> {
    let (variables, arguments) = container.launch.as_ref()?.expand(&container.sizes);
    let Some(heap) = heaps(&variables, &arguments, &mut Vec::new()).next() else {
        // An image's script makes a flag of it, as Cassandra's does of MAX_HEAP_SIZE. Only that script knows its unit.
        let is_size = |each: &&Expanded| {
            each.name.contains("HEAP")
                && each.text.starts_with(|c| matches!(c, '1'..='9'))
                && !each.name.contains("DUMP")
        };
        return variables.iter().find(is_size).map(|each| (each.name.to_owned(), None));
    };
    Some((heap.setting.into(), if let Size::Bytes(bytes) = heap.size { Some(bytes) } else { None }))
}

fn heaps(
    variables: &[Expanded],
    arguments: &[Expanded],
    faults: &mut Vec<Finding>,
) -> impl Iterator<Item = Heap> + use<> {
    [java(variables, arguments, faults), node(variables, arguments), dotnet(variables), go(variables, faults)]
        .into_iter()
        .flatten()
}

fn variable<'a>(variables: &'a [Expanded], name: &str) -> Option<&'a Expanded<'a>> {
    variables.iter().find(|variable| variable.name == name)
}

/// The words of a command line or a script, but for properties, which pass options on to another process.
fn words<'a>(value: &'a Expanded) -> impl Iterator<Item = &'a str> {
    let lines = value.text.lines().filter(|line| !line.trim_start().starts_with('#'));
    lines
        .flat_map(str::split_whitespace)
        .filter(|word| !word.starts_with("-D") && !word.starts_with("spark."))
}

/// What follows `flag` in a word. It is empty unless it is wholly written out, and starts with a digit.
fn flag_value<'a>(word: &'a str, flag: &str) -> Option<&'a str> {
    let (_, rest) = word.rsplit_once(flag)?;
    let (value, after) =
        rest.split_at(rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '.').unwrap_or(rest.len()));
    let is_literal =
        value.starts_with(|c: char| c.is_ascii_digit()) && !after.starts_with(['$', '{', '%', '<', '_']);
    Some(if is_literal && !value.starts_with("0x") { value } else { "" })
}

/// A whole number with one of `units`, which stand for bytes, Ki, Mi, Gi and Ti.
fn bytes(text: &str, units: [&str; 5]) -> Option<Quantity> {
    let (digits, unit) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    let power = if unit.is_empty() { 0 } else { units.iter().position(|known| *known == unit)? };
    format!("{digits}{}", ["", "Ki", "Mi", "Gi", "Ti"][power]).parse().ok().filter(|_| !digits.is_empty())
}

fn will_not_start(span: Span, message: String, help: &str) -> Finding {
    Finding::new(Code::InvalidHeapSetting, span, message).note("the program exits as it starts").help(help)
}

/// The last flag counts. An image's own script puts a variable such as `JAVA_OPTS` on the command line.
fn java(variables: &[Expanded], arguments: &[Expanded], faults: &mut Vec<Finding>) -> Option<Heap> {
    const FLAGS: [(&str, &str); 3] =
        [("-Xms", "-Xms"), ("-Xmx", "-Xmx"), ("-XX:MaxHeapSize=", "-XX:MaxHeapSize")];
    let [first, second, last] = READ_BY_JVM.map(|name| variable(variables, name));
    let by_script = variables.iter().filter(|variable| !READ_BY_JVM.contains(&variable.name));
    let (mut most, mut share, mut least) = (None::<Heap>, None, None);
    for value in first.into_iter().chain(second).chain(by_script).chain(arguments).chain(last) {
        for word in words(value) {
            if let Some(percent) = flag_value(word, "-XX:MaxRAMPercentage=") {
                let size = percent.parse().map_or(Size::Unknown, Size::PercentOfLimit);
                share = Some(Heap { setting: "-XX:MaxRAMPercentage", size, span: value.span });
            }
            let Some((setting, written)) =
                FLAGS.iter().find_map(|(flag, name)| Some((*name, flag_value(word, flag)?)))
            else {
                continue;
            };
            let size = bytes(&written.to_lowercase(), ["", "k", "m", "g", "t"]);
            if size.is_none() && !written.is_empty() {
                let message = format!("the JVM does not take `{}` for {setting}", text::shortened(written));
                faults.push(will_not_start(
                    value.span,
                    message,
                    "write a whole number with k, m, g or t, as in 1536m",
                ));
            }
            if setting == "-Xms" {
                least = size.map(|size| (size, value));
            } else {
                most =
                    Some(Heap { setting, size: size.map_or(Size::Unknown, Size::Bytes), span: value.span });
            }
        }
    }
    // Two variables that only a script reads may be for two programs.
    if let (Some((least, value)), Some(Heap { setting, size: Size::Bytes(most), span })) = (least, &most)
        && least > *most
        && (value.span == *span || value.name.is_empty() || READ_BY_JVM.contains(&value.name))
    {
        let message =
            format!("-Xms is {}, which is above {setting} of {}", least.brief_bytes(), most.brief_bytes());
        faults.push(
            will_not_start(value.span, message, "make -Xms the smaller one").related(*span, "the maximum"),
        );
    }
    most.or(
        share.filter(|_| !variables.iter().chain(arguments).any(|value| value.text.contains("-XX:MaxRAM=")))
    )
}

fn node(variables: &[Expanded], arguments: &[Expanded]) -> Option<Heap> {
    let values = variable(variables, "NODE_OPTIONS").into_iter().chain(arguments);
    let flags = values.flat_map(|value| words(value).map(|word| (word.replace('_', "-"), value.span)));
    let heaps = flags.filter_map(|(word, span)| {
        let mebibytes = flag_value(&word, "--max-old-space-size=")?.parse().ok();
        let size = mebibytes.map_or(Size::Unknown, |count| Size::Bytes(Quantity::MEBI.times(count)));
        Some(Heap { setting: "--max-old-space-size", size, span })
    });
    heaps.last()
}

const DOTNET_SETTING: &str = "GCHeapHardLimit";

fn dotnet(variables: &[Expanded]) -> Option<Heap> {
    let value =
        variable(variables, "DOTNET_GCHeapHardLimit").or(variable(variables, "COMPlus_GCHeapHardLimit"))?;
    let bytes = i64::from_str_radix(value.text.to_lowercase().trim_start_matches("0x"), 16).ok()?;
    let size = Size::Bytes(Quantity::whole(bytes).in_notation(Notation::Binary));
    Some(Heap { setting: DOTNET_SETTING, size, span: value.span })
}

/// It is a soft limit on all of the runtime's memory, so a value that is taken from the container's limit may equal it.
fn go(variables: &[Expanded], faults: &mut Vec<Finding>) -> Option<Heap> {
    let value = variable(variables, "GOMEMLIMIT")?;
    if ["", "off"].contains(&value.text.as_str()) || text::is_placeholder(&value.text) {
        return None;
    }
    let size = bytes(&value.text, ["B", "KiB", "MiB", "GiB", "TiB"]);
    if size.is_none() {
        let message =
            format!("Go does not take `{}` for GOMEMLIMIT", text::shortened(&value.text).escape_debug());
        faults.push(will_not_start(
            value.span,
            message,
            "write a whole number with B, KiB, MiB, GiB or TiB, as in 400MiB",
        ));
    }
    Some(Heap {
        setting: "GOMEMLIMIT",
        size: if value.follows_size { Size::FromLimit(size?) } else { Size::Bytes(size?) },
        span: value.span,
    })
}

fn divisors(launch: &Launch) -> Vec<Finding> {
    let fault = |name: &str, unit: &str| {
        let variable = launch.variables.iter().rfind(|variable| variable.name == name)?;
        let EnvSource::Size { field, divisor } = &variable.source.value else { return None };
        let message = format!("{name} gets {field} in units of {divisor}, and Go reads it as {unit}");
        let finding =
            Finding::new(Code::WrongDivisor, variable.source.span, message).help("remove `divisor`");
        (*divisor != Quantity::ONE).then_some(finding)
    };
    [fault("GOMEMLIMIT", "bytes"), fault("GOMAXPROCS", "threads")].into_iter().flatten().collect()
}
