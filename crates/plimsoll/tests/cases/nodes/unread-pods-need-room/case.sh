# The pods of a source that is out of reach take room too, and may be too large for any node. Like anything that is
# not read, that fails a run only if it is denied.
ask fit --offline | holds '[.environments[] | [.name, .fits]] == [["fixed", null], ["grows", null]] and .complete == false'
exits 0 plimsoll fit --offline
exits 1 plimsoll fit --offline --deny not-read

# A review knows no more, though that source does not change.
commit
sed -i s/100m/200m/ web.yaml
ask diff HEAD --offline | holds '[.environments[].after.fits] == [null, null]'
plimsoll diff HEAD --offline --env grows --format markdown >review.md
grep -q '⚠️ Plimsoll: 1 workload changes.*not known: chart db is not read' review.md

# Nor does advice.
awk 'BEGIN {
  print "time,namespace,kind,name,container,cpu,memory"
  for (hour = 0; hour < 240; hour++) print 1797595200 + 3600 * hour ",default,Pod,web,app,0.02,33554432"
}' >usage.csv
ask recommend --usage usage.csv --offline | holds '[.environments[] | .before.fits, .after.fits] == [null, null, null, null]'
