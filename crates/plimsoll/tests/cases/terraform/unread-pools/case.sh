# Whatever may hold nodes and was not read is named: a cluster module that is not installed, and a
# map of groups that cannot be worked out. A network module holds none.
ask check module | holds '.complete == false and [.unread[].file] == ["module/main.tf"] and any(.findings[]; .code == "not-read" and .severity == "warning")'
ask check groups | holds '.complete == false and any(.unread[]; .file == "groups/main.tf")'
ask check network | holds '.complete == true'
