//! A JSON Schema of Plimsoll's kinds for editors, made from the types that read them.

use plimsoll_capacity::CapacitySpec;
use plimsoll_core::injection::{self, InjectionSpec};
use plimsoll_core::profile::ProfileSpec;
use plimsoll_core::rules::{API_VERSION, RuleSpec};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::own_kinds::KINDS;
use crate::kinds::{self, WorkloadKind};

/// Objects of other API groups pass, so that a file can hold a rule beside its workloads.
pub fn json_schema<ProjectSpec: JsonSchema>() -> Value {
    let mut generator = SchemaSettings::draft07().into_generator();
    let mut spec_of = |kind| match kind {
        "Project" => generator.subschema_for::<ProjectSpec>(),
        "SizeProfile" => generator.subschema_for::<ProfileSpec>(),
        injection::KIND => generator.subschema_for::<InjectionSpec>(),
        kinds::KIND => generator.subschema_for::<WorkloadKind>(),
        plimsoll_capacity::KIND => generator.subschema_for::<CapacitySpec>(),
        _ => generator.subschema_for::<RuleSpec>(),
    };
    let kinds: Vec<&str> = KINDS.into_iter().chain(["Project"]).collect();
    let specs = kinds.iter().map(|&kind| {
        json!({
            "if": {"required": ["kind"], "properties": {"kind": {"const": kind}}},
            "then": {"properties": {"spec": spec_of(kind)}},
        })
    });
    let specs: Vec<Value> = specs.collect();
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": format!("Plimsoll ({API_VERSION})"),
        "if": {"type": "object", "properties": {"apiVersion": {"pattern": "^plimsoll\\."}}},
        "then": {
            "required": ["apiVersion", "kind", "metadata", "spec"],
            "additionalProperties": false,
            "properties": {
                "apiVersion": {"const": API_VERSION},
                "kind": {"enum": kinds},
                "metadata": {
                    "type": "object",
                    "required": ["name"],
                    "properties": {"name": {"type": "string"}, "namespace": {"type": "string"}},
                },
                "spec": {"type": "object"},
                "status": {},
            },
            "allOf": specs,
        },
        "definitions": generator.take_definitions(true),
    })
}
