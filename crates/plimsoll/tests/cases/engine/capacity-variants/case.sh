# clusters/ holds two variants of the ClusterCapacity main. One has room for the pods and one has not, so `fit` must not
# silently take the first and say that they fit.
exits 0 plimsoll fit app.yaml -r clusters/large.yaml
exits 1 plimsoll fit app.yaml -r clusters/small.yaml
status=0
plimsoll fit app.yaml -r clusters || status=$?
test "$status" -ne 0
