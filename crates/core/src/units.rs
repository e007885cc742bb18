//! Valid quantities whose unit is probably wrong.

use crate::quantity::Notation;
use crate::{Code, Finding, Origin, Quantity, Resource, Sizes, Span};

/// More cores than a machine has: the `m` is missing, or the unit is one for bytes.
const IMPLAUSIBLE_CORES: Quantity = Quantity::whole(500);
/// Too little for a container to start: the unit is missing.
const IMPLAUSIBLE_BYTES: Quantity = Quantity::whole(100_000);

pub(crate) fn block_mistakes(sizes: &Sizes) -> impl Iterator<Item = Finding> {
    sizes.values().filter_map(|(_, resource, value)| match value.origin {
        Origin::Written(span) => unit_mistake(resource, value.known()?, span),
        _ => None,
    })
}

pub(crate) fn unit_mistake(resource: &Resource, quantity: Quantity, span: Span) -> Option<Finding> {
    let is_binary = quantity.notation() == Notation::Binary;
    if !quantity.is_positive() || quantity >= Quantity::SERVER_MAX {
        None
    } else if resource.is_cpu() && (is_binary || quantity >= IMPLAUSIBLE_CORES) {
        let written = quantity.spelling();
        let number = if is_binary || quantity >= Quantity::whole(1_000_000) {
            written.trim_end_matches(char::is_alphabetic).to_owned()
        } else {
            quantity.approximate().to_string()
        };
        let meant =
            if written.ends_with("Gi") || written.ends_with('G') { number } else { format!("{number}m") };
        let message = format!("a cpu value of {written} means {:.0} cores", quantity.approximate());
        let help =
            format!("cpu is counted in cores, or in thousandths of one with `m`; did you mean `{meant}`?");
        Some(Finding::new(Code::CpuUnit, span, message).help(help).replace_with(meant))
    } else if resource.is_bytes() && !is_binary && (quantity < IMPLAUSIBLE_BYTES || !quantity.is_whole()) {
        let bytes = quantity.approximate();
        let written = quantity.to_string();
        let (message, meant) = if quantity.is_whole() {
            (format!("a {resource} value of {written} means {bytes} bytes"), format!("{bytes}Mi"))
        } else if quantity < IMPLAUSIBLE_BYTES {
            (
                format!("a {resource} value of {written} means {bytes} bytes: `m` is for thousandths"),
                written.replace('m', "Mi"),
            )
        } else {
            // The server's own spelling of a size such as 1.1Gi.
            return None;
        };
        Some(
            Finding::new(Code::MemoryUnit, span, message)
                .help(format!("did you mean `{meant}`?"))
                .replace_with(meant),
        )
    } else {
        None
    }
}
