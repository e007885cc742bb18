# Twelve pods of 6Gi take six c6i.2xlarge at $0.34, and at 3Gi they take three.
ask plan . --set requests.memory=3Gi | holds '.nodes.monthlyCost == {before: 1489.2, after: 744.6}'
commit
sed -i 's/6Gi/3Gi/' cache.yaml
ask diff HEAD . | holds '.environments[0] | .before.monthlyCost == 1489.2 and .after.monthlyCost == 744.6'
plimsoll diff HEAD . >diff.txt
grep -qF '$744.60 a month less' diff.txt
