# What conftest checks in manifests.py: two of the findings of `plimsoll check`, under the same codes.
package main

containers := input.spec.template.spec.containers

deny contains sprintf("no-request %s %s", [input.metadata.name, container.name]) if {
	some container in containers
	not container.resources.requests
	not container.resources.limits
}

deny contains sprintf("request-above-limit %s %s", [input.metadata.name, container.name]) if {
	some container in containers
	some resource, request in container.resources.requests
	units.parse(request) > units.parse(container.resources.limits[resource])
}
