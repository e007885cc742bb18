# A real machine type has the vCPUs and GiB that its cloud lists, also where the name suggests others.
size() {
  sed "s/CLOUD/$1/; s/TYPE/$2/" capacity.in >capacity.yaml
  ask fit web.yaml capacity.yaml |
    holds "(.limits | map({(.name): (.used | q)}) | add) == {cpu: $3, memory: ($4 * 1073741824)}"
}
size gke n2-highmem-128 128 864
size aks Standard_D64ps_v5 64 208
size gke c4-standard-8 8 30
size eks i4i.xlarge 4 32
size aks Standard_E8-4ds_v5 4 64
