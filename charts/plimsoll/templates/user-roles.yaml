# Whoever may view or edit a namespace's workloads may do the same with its SizeRules.
{{- range $role, $verbs := dict "view" (list "get" "list" "watch") "edit" (list "create" "update" "patch" "delete" "deletecollection") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "plimsoll.name" $ }}-{{ $role }}
  labels: {{- include "plimsoll.labels" $ | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-{{ $role }}: "true"
rules:
  - apiGroups: [plimsoll.dev]
    resources: {{ ternary "[sizerules, clustersizerules, sizeprofiles]" "[sizerules]" (eq $role "view") }}
    verbs: {{ toJson $verbs }}
{{- end }}
