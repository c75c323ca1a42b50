# What the kubelet would make of a StatefulSet's pod number $index, for runtime.sh.
def units: {"m": 0.001, "": 1, "Mi": 1048576, "Gi": 1073741824};
def amount: capture("^(?<n>[0-9]+)(?<unit>.*)$") | (.n | tonumber) * units[.unit];

"\(.metadata.name)-\($index)" as $name
| "\($name).\(.spec.serviceName).\(.metadata.namespace).svc.cluster.local" as $host
| .spec.template.spec as $pod
| $pod.containers[0]
| . as $container
| {
    $name,
    $host,
    user: "\($pod.securityContext.runAsUser):\($pod.securityContext.runAsGroup)",
    capabilities: (.securityContext.capabilities.add // []),
    memoryBytes: (.resources.limits.memory | amount),
    env: (reduce .env[] as $variable ({}; . as $known | .[$variable.name] = ($variable
      | if .valueFrom.fieldRef.fieldPath == "metadata.name" then $name
        elif .valueFrom.fieldRef.fieldPath == "metadata.labels['apps.kubernetes.io/pod-index']" then $index
        elif .valueFrom.resourceFieldRef.resource == "requests.cpu" then $container.resources.requests.cpu | amount | ceil | tostring
        elif .valueFrom then error("no value for \(.name)")
        else .value // "" | gsub("\\$\\((?<name>\\w+)\\)"; $known[.name]) end))),
    # All pods are on one node, so only a claim or an emptyDir is a pod's own.
    mounts: [.volumeMounts[] | . as $mount | {
      volume: (if any($pod.volumes[]; .name == $mount.name and (has("emptyDir") | not)) then .name else "\($name)-\(.name)" end),
      target: .mountPath,
      readOnly: (.readOnly // false)
    }]
  }
