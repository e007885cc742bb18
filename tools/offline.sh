#!/usr/bin/env bash
# Runs real OpenTofu and providers where they can reach nothing but the stand-ins in clouds.py.
#
#   offline.sh serve STATE             makes a network namespace with only loopback, and serves in it until stdin closes
#   offline.sh run STATE COMMAND...    runs a command in that namespace, with an empty home and invented credentials
#
# STATE is an empty folder. Needs root, and the programs of tools/pins/opentofu.txt on PATH.
set -euo pipefail

tools=$(dirname "$(realpath "$0")")
verb=${1:?serve or run} state=${2:?name a folder}
shift 2
bin=$(dirname "$(command -v tofu)")

# The packages lay their providers out for Terraform's registry, and file Oracle's under another namespace.
mirror() {
  local platform version type namespace
  for platform in "$bin"/../plugins/*/hashicorp/*/*/*; do
    version=$(dirname "$platform") type=$(basename "$(dirname "$version")") namespace=hashicorp
    [ "$type" != oci ] || namespace=oracle
    mkdir -p "$state/mirror/$1/$namespace/$type/${version##*/}"
    ln -s "$platform" "$state/mirror/$1/$namespace/$type/${version##*/}/"
  done
}

case $verb in
serve)
  echo 'resource "null_resource" "probe" {}' >"$state/probe.tf"
  touch "$state/tofurc"
  mirror "$(TF_CLI_CONFIG_FILE=$state/tofurc tofu -chdir="$state" providers | sed -n 's|.*provider\[\([^/]*\)/.*|\1|p')"
  printf 'provider_installation {\n  filesystem_mirror {\n    path = "%s"\n  }\n}\n' "$state/mirror" >"$state/tofurc"
  openssl genrsa -out "$state/oci.pem" 2048 2>/dev/null
  echo $$ >"$state/pid"
  exec unshare --net env -i PATH="$bin:$PATH" HOME="$state" python3 "$tools/clouds.py" serve
  ;;
run)
  exec nsenter --net="/proc/$(cat "$state/pid")/ns/net" env -i PATH="$bin:$PATH" HOME="$state" NO_COLOR=1 \
    CHECKPOINT_DISABLE=1 TF_CLI_CONFIG_FILE="$state/tofurc" \
    AWS_EC2_METADATA_DISABLED=true AWS_ACCESS_KEY_ID=invented AWS_SECRET_ACCESS_KEY=invented \
    AWS_ENDPOINT_URL=http://127.0.0.1:5000 AWS_ENDPOINT_URL_EKS=http://127.0.0.1:5001 \
    GCE_METADATA_HOST=127.0.0.1:5002 \
    CLIENT_HOST_OVERRIDES=oci_containerengine.ContainerEngineClient=http://127.0.0.1:5002 \
    TF_VAR_region=us-ashburn-1 TF_VAR_tenancy_ocid=invented TF_VAR_user_ocid=invented TF_VAR_fingerprint=invented \
    TF_VAR_private_key_path="$state/oci.pem" "$@"
  ;;
*)
  echo "offline.sh: unknown verb $verb" >&2
  exit 2
  ;;
esac
