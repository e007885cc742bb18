# Without --build, a HelmRelease, a Flux Kustomization with another source, and a chart hold pods that were not read.
# Every command names them; the plain twin is complete.
for command in check show plan "fit -r capacity.yaml"; do
  ask $command repo | holds '.complete == false
    and any(.unread[]; (.file | ltrimstr("./")) == "repo/db.yaml" and (.what | contains("data/db")))
    and any(.unread[]; (.file | ltrimstr("./")) == "repo/tenant.yaml") and any(.unread[]; .file | contains("charts/web"))'
done
ask check repo | holds 'any(.findings[]; .code == "not-read" and .severity == "warning" and (.file | ltrimstr("./")) == "repo/db.yaml")'
exits 0 plimsoll check repo
exits 1 plimsoll check repo --deny warnings
ask check repo/plain.yaml | holds '.complete == true and .unread == [] and .findings == []'
