#!/usr/bin/env bash
# Assembles the operator's image: the binary and the libraries that it loads, and nothing else.
#
#   image.sh files BINARY DIR      the image's files, as the Dockerfile takes them
#   image.sh archive BINARY TAG    the whole image on standard output, as `docker save` writes it; needs no Docker
set -euo pipefail

files() { # BINARY DIR
  local library
  install -D --strip "$1" "$2/plimsoll"
  for library in $(ldd "$1" | grep -o '/[^ ]*'); do install -D "$library" "$2$library"; done
}

archive() { # BINARY TAG
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  files "$1" "$work/root"
  cd "$work"
  tar -C root --owner 0 --group 0 -cf layer.tar .
  cat >config.json <<END
{"architecture": "$(dpkg --print-architecture)", "os": "linux",
 "config": {"Entrypoint": ["/plimsoll"], "User": "65532:65532"},
 "rootfs": {"type": "layers", "diff_ids": ["sha256:$(sha256sum layer.tar | cut -c-64)"]}}
END
  echo "[{\"Config\": \"config.json\", \"RepoTags\": [\"$2\"], \"Layers\": [\"layer.tar\"]}]" >manifest.json
  tar -cf - manifest.json config.json layer.tar
}

case $#:${1:-} in
  3:files) files "$2" "$3" ;;
  3:archive) archive "$2" "$3" ;;
  *) sed -n '2,/^set /s/^# \?//p' "$0" >&2; exit 2 ;;
esac
