# No node offers its nominal memory: the kernel keeps some, and the kubelet holds back 100Mi by default. So a pod that
# requests all of it never schedules, with or without a cloud. Nor does one within the error of an estimate: a real
# m5.large offers 7260860Ki (the project's own test, in fit/supply/reserve.rs), not 7518Mi. Such a pod must not fit, or
# must get a finding. A stated `allocatable` is taken as it is. Sources:
# https://github.com/2i2c-org/infrastructure/pull/804 and https://github.com/Azure/AKS/issues/691
ask fit whole.yaml -r capacity.yaml | holds '.fits == false or .findings != []'
ask fit near.yaml -r eks.yaml | holds '.fits == false or .findings != []'
ask fit most.yaml -r capacity.yaml | holds '.fits and .findings == []'
