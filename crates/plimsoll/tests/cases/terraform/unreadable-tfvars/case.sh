# An encrypted terraform.tfvars may set any variable, so a default is no answer, and the file is unread.
# ministryofjustice/cloud-platform-infrastructure keeps such files under git-crypt.
printf '\0GITCRYPT\0\377\376\375' >terraform.tfvars
ask show . | holds '[.capacities[].pools[] | .max] == [null] and .complete == false and any(.unread[]; .file | endswith("terraform.tfvars"))'
