#!/usr/bin/env bash
# Fuzzes each target in turn, from seeds made of the examples and the recorded answers. Needs cargo-fuzz and jq.
#
#   fuzz.sh [SECONDS [TARGET...]]    ten minutes for every target in fuzz/targets, unless told otherwise
#
# An input that breaks a property is left in fuzz/artifacts, and ends the run.
set -euo pipefail
cd "$(dirname "$(realpath "$0")")/.."

seconds=${1:-600}
targets=("${@:2}")
[ "${#targets[@]}" -gt 0 ] || mapfile -t targets < <(basename --suffix .rs fuzz/targets/*.rs)
oracle=crates/plimsoll/tests/oracle

files() {
  find examples crates/plimsoll/tests -name "$1" -exec jq --raw-input --slurp . {} \;
}

# Prints a target's seeds as JSON strings, one on each line.
seeds() {
  case $1 in
    quantity) jq '(.json | ltrimstr("\"") | rtrimstr("\"")) + "\n250m"' $oracle/quantities.jsonl ;;
    yaml)
      files '*.yaml'
      jq .yaml $oracle/yaml.jsonl
      jq '{apiVersion: "v1", kind: "Pod", spec: (.spec | .containers[].image = "a")} | tojson' $oracle/pods.jsonl
      ;;
    hcl) files '*.tf' && files '*.tfvars' && files '*.tf.json' ;;
    csv)
      head -n 5 examples/gitops/usage.csv | jq --raw-input --slurp '., gsub(","; ";"), gsub("\n"; "\r\n"),
        (sub("memory"; "memory,pod,throttled,oom") | gsub("(?<end>[0-9])\n"; "\(.end),a,0.5,unknown\n"))'
      ;;
    prometheus)
      jq --null-input '("web-0", "web-6d4cf56db6-x2x9z", "job-29000000-x2x9z") as $pod
        | {namespace: "a", $pod, container: "b", owner_kind: ("", "ReplicaSet", "Job"), owner_name: $pod[:-6]}
        | {metric: ., values: [[300, "0.5"], [600, "NaN"]], value: [3600, "1e9"]}
        | {status: "success", warnings: ["PromQL info"], data: {result: [., .]}} | tojson'
      ;;
    repository)
      for folder in examples/gitops crates/plimsoll/tests/cases/{projects,edits}/*; do
        (cd "$folder" && find . -name '*.yaml' -printf '\n=== %P\n' -exec cat {} \;) | jq --raw-input --slurp .
      done
      ;;
    plan)
      jq 'walk(if type == "object" then map_values(select(IN(null, false, "", [], {}) | not)) else . end)
        | {format_version, resource_changes: (.resource_changes | [.[0]], [.[-1]], .)} | tojson' examples/plans/*.json
      ;;
    review)
      jq '(.spec | .containers[].image = "a") as $pod | .spec.containers[0].resources as $sizes
        | ["", "Pod", $pod], ["apps", "Deployment", {template: {spec: $pod}}],
          ["plimsoll.dev", "SizeRule", {match: {workloads: [{name: "a*"}]}, containers: [{set: $sizes}]}],
          ["plimsoll.dev", "SizeProfile", $sizes + {containers: {a: {requests: {cpu: {share: "5%"}}}}}]
        | {apiVersion: (.[0] + "/v1" | ltrimstr("/")), kind: .[1], metadata: {name: "a"}, spec: .[2]} as $object
        | {request: {uid: "1", kind: {group: .[0], kind: .[1]}, namespace: "shop", operation: "CREATE", $object}}
        | tojson' $oracle/pods.jsonl
      ;;
  esac
}

for target in "${targets[@]}"; do
  corpus=fuzz/corpus/$target
  mkdir -p "$corpus" fuzz/artifacts
  count=0
  seeds "$target" | jq --raw-output @base64 | while read -r seed; do
    count=$((count + 1))
    base64 --decode <<<"$seed" >"$corpus/seed-$count"
  done
  # There is no unsafe code for a sanitizer to watch, and without one the stable toolchain will do.
  cargo fuzz build --sanitizer none --codegen-units 16 "$target"
  # With nothing on PATH, no input can start a program.
  program=fuzz/target/$(rustc --print host-tuple)/release/$target
  env PATH=/nonexistent "$program" "$corpus" -artifact_prefix="fuzz/artifacts/$target-" \
    -max_total_time="$seconds" -max_len=4096 -timeout=10 -print_final_stats=1
done
