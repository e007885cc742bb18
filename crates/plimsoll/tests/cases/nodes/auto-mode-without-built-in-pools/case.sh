# An Auto Mode cluster whose list of built-in NodePools is empty declares no pool, and is still in its region.
# Source: the EKS user guide, "Enable or Disable Built-in NodePools".
for cluster in tofu eksctl.yaml; do
  ask fit $cluster pool.yaml web.yaml | holds '.prices.region == "eu-west-1" and .monthlyCost > 0'
  ask fit $cluster web.yaml --machine m6i.large | holds '.prices.region == "eu-west-1"'
done
ask fit tofu web.yaml --machine m6i.large --region us-east-1 | holds '.prices.region == "us-east-1"'
# Another cloud has no such region.
ask fit tofu web.yaml --machine e2-standard-4 | holds '.prices.region == "us-central1"'
