# A maximum that comes from a data source is unknown, not unlimited: 40 nodes cannot be said to fit, and the bound is
# unread.
ask fit . | holds '.fits != true and .complete == false and any(.unread[]; .file | endswith("main.tf"))'
sed -i 's/data.aws_ssm_parameter.max.value/50/' main.tf
ask fit . | holds '.fits == true and .pools[0].nodes == 40'
