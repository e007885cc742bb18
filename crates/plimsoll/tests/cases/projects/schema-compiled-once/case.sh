# Helm gets a chart's schema for the first release, and for those whose values may not meet it. It refuses the same
# releases as it does by itself.
# Needs: helm
mkdir bin
printf '#!/bin/bash\nls "${@: -1}" >>"%s/given" 2>&1\nexec "%s" "$@"\n' "$PWD" "$(command -v helm)" >bin/helm
chmod +x bin/helm
printf 'apiVersion: plimsoll.dev/v1\nkind: Project\nspec:\n  environments:\n' >plimsoll.yaml
number=10
for values in 'replicas: '{2..9} 'shards: 4' 'replicas: 0' 'replicas: "2"' 'replica: 2' 'image: {name: null}' 'shards: 3'; do
  echo "$values" >"r$((++number)).yaml"
  echo "    - {name: r$number, sources: [helm: {chart: chart, release: r$number, values: [r$number.yaml]}]}" >>plimsoll.yaml
  helm template chart --values "r$number.yaml" >/dev/null 2>&1 || echo "\"r$number\"" >>refused
done
test "$(wc -l <refused)" = 5
RAYON_NUM_THREADS=1 PATH=$PWD/bin:$PATH ask show | holds "[.environments[] | select(.totals.pods == 0).name] == $(jq -sc . refused)"
test "$(grep -c values.schema.json given)" = 7
