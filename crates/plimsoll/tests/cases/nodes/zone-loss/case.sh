# A fixed pool of 6 nodes in three zones keeps 4. Each node holds one pod, so 5 pods fit today and one is left over
# without a zone, while 4 still fit.
ask fit . | holds '.fits'
ask fit . --scenario zone-loss | holds '.fits == false and .scenario == "zone-loss" and .unplaced[0].pods == 1'
exits 1 plimsoll fit . --scenario zone-loss
sed -i 's/replicas: 5/replicas: 4/' web.yaml
ask fit . --scenario zone-loss | holds '.fits'
