# A wrapper often has the name of the remote chart that it depends on. Its local copy cannot stand for that one too.
mkdir redis
cat >redis/Chart.yaml <<'END'
apiVersion: v2
name: redis
version: 1.0.0
dependencies: [{name: redis, version: 2.0.0, repository: "https://charts.invalid/upstream"}]
END
cat >plimsoll.yaml <<'END'
apiVersion: plimsoll.dev/v1
kind: Project
spec:
  charts: {redis: redis}
  environments: [{name: a, sources: [helm: {chart: redis, repo: "https://charts.invalid/ours"}]}]
END
ask check --offline | holds '[.findings[] | [.code, (.message | contains("the chart redis is remote"))]] == [["not-read", true]]'
