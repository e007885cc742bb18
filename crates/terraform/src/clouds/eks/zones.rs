//! A group spans all its subnets, and a subnet is in one zone.

use std::collections::BTreeSet;
use std::rc::Rc;

use plimsoll_hcl::value::{Block, Data, MapKind, Unknown, UnknownCause, Value};

const SUBNET: &str = "aws_subnet";
const VPC_MODULE: [&str; 2] = ["terraform-aws-modules/vpc/", "terraform-aws-modules/terraform-aws-vpc"];
const KINDS: [&str; 3] = ["private_subnets", "public_subnets", "intra_subnets"];

/// None, unless the zone of every subnet is known.
pub(crate) fn of_subnets(ids: &Value) -> Vec<String> {
    let zone = |id: &Value| {
        let zone = id.owner_of_type(SUBNET)?.get("availability_zone");
        // Which zones an account has only the provider knows, but its first and second differ.
        let numbered = || {
            let name = &zone.as_unknown().filter(|unknown| unknown.sketch.is_some())?.name;
            let (_, index) = name.split_once("aws_availability_zones.")?.1.rsplit_once(".names.")?;
            Some(format!("zone[{index}]"))
        };
        zone.text().or_else(numbered)
    };
    ids.items().iter().map(zone).collect::<Option<BTreeSet<_>>>().into_iter().flatten().collect()
}

/// The subnets of terraform-aws-modules/vpc, which takes its `azs` in turn.
pub(crate) fn vpc_outputs(source: &str, argument: &dyn Fn(&str) -> Value) -> Option<Value> {
    let is_vpc =
        VPC_MODULE.iter().any(|sign| source.contains(sign)) && crate::survey::submodule(source).is_none();
    let zones = is_vpc.then(|| argument("azs"))?;
    let block = Rc::new(Block { r#type: SUBNET.into(), address: SUBNET.into() });
    let subnet = |zone: &Value| {
        Value::from(Data::map(
            [("availability_zone".into(), zone.clone().into())],
            MapKind::Block(block.clone()),
            false,
        ))
    };
    let subnets: Vec<Value> = zones.items().iter().map(subnet).collect();
    let id = |subnet| Value::from(Unknown::new(UnknownCause::Apply, "aws_subnet.id")).owned_by(subnet);
    let ids = KINDS.iter().filter(|_| !subnets.is_empty()).filter_map(|kind| {
        let count = argument(kind).as_list()?.items.len();
        Some((*kind, Data::tuple(subnets.iter().cycle().take(count).map(id)).into()))
    });
    // An id does not keep its subnet alive, so the outputs do.
    Some(Value::record(ids.chain([("azs", zones.clone()), (SUBNET, Data::tuple(subnets.clone()).into())])))
}
