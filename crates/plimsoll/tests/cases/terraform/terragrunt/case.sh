# Terragrunt gives a module its `inputs`, so the module's defaults are not the cluster. The unit is read right, or named as
# unread. cds-snc/notification-terraform has this shape in env/production/eks.
ask show . | holds 'any(.capacities[]?.pools[]; .name == "web" and .max == 25) or
  (.complete == false and any(.unread[]; .file | endswith("terragrunt.hcl")))'
