# What Compose would make of the service $name, for runtime.sh.
.services[$name] | {
  $name,
  host: (.hostname // $name),
  user,
  capabilities: (.cap_add // []),
  memoryBytes: .mem_limit,
  env: (.environment // {}),
  mounts: ([.volumes[] | {volume: .source, target, readOnly: (.read_only // false)}]
    + [{volume: "\($name)-tmp", target: "/tmp", readOnly: false}])
}
