# shellcheck shell=bash disable=SC2154
# Stands in for a container engine. A container has the image's files on a read-only root, its own
# network, mount, process, IPC and host name namespaces, and the user and capabilities of its
# description, which is JSON: see pod.jq. Sourced with $work set, in a network namespace of its own.

# Lays out what the Containerfile does, but with this machine's /usr and Java.
make_image() {
  local image=$work/image file
  mkdir -p "$image"/{usr,dev,proc,sys,tmp,java,opt/penstock,etc/penstock,etc/penstock-secrets/tls}
  install -d -o 10001 -g 10001 "$image/var/lib/penstock" "$image/run/penstock"
  for file in /bin /sbin /lib /lib64 /etc/ld.so.cache /etc/alternatives /etc/libibverbs.d /etc/java-25*; do
    [[ ! -e $file ]] || cp -a "$file" "$image$file"
  done
  echo "hosts: files" >"$image/etc/nsswitch.conf"
  echo "127.0.0.1 localhost" >"$image/etc/hosts"
  tar -xzf "$1" -C "$image/opt/penstock" --strip-components=1
  cp deploy/entrypoint "$image/entrypoint"
  cp deploy/broker.properties "$image/etc/penstock/"
  ip link add name bridge type bridge
  ip address add 192.0.2.1/24 dev bridge
  ip link set bridge up
}

# Gives a description's container a new address, as each start does. Sets $address and $network.
connect() {
  local host names holder number
  host=$(jq -r .host "$1")
  echo "$host" >>"$work/starts"
  number=$(($(wc -l <"$work/starts") + 1))
  address=192.0.2.$number
  # It lives on, so it must not keep open a pipe that the caller reads to its end.
  exec {holder}< <(exec unshare --net sh -c 'echo $$; exec sleep infinity </dev/null 2>/dev/null')
  read -r -u "$holder" network
  exec {holder}<&-
  ip link add name "port$number" type veth peer name eth0 netns "$network"
  ip link set "port$number" master bridge up
  nsenter --net --target "$network" sh -ec \
    "ip link set lo up; ip address add $address/24 dev eth0; ip link set eth0 up"
  names=$(awk -v host="$host" '$2 != host' "$work/image/etc/hosts")
  printf '%s\n%s %s\n' "$names" "$address" "$host" >"$work/image/etc/hosts"
}

# Runs the entry point in the network that `connect` made last: DESCRIPTION [ARGUMENT...]
contain() {
  exec nsenter --net --target "$network" unshare --mount --uts --ipc --pid --kill-child \
    bash -euc "$(declare -p work JAVA_HOME; declare -f enter memory_limit_file); enter \"\$@\"" - "$@"
}

# Where the JVM reads its memory limit, if this machine has such a file.
memory_limit_file() {
  local v1 v2 file
  v1=$(sed -n 's/^[0-9]*:memory://p' /proc/self/cgroup)
  v2=$(sed -n 's/^0:://p' /proc/self/cgroup)
  for file in /sys/fs/cgroup/memory{"$v1",}/memory.limit_in_bytes /sys/fs/cgroup"$v2"/memory.max; do
    if [[ -f $file ]]; then echo "$file" && return; fi
  done
}

enter() {
  local it=$1 root=$work/image volume target mode user capabilities variables limit command=()
  shift
  mount --bind "$root" "$root"
  for target in usr dev sys; do mount --rbind "/$target" "$root/$target"; done
  mount --bind "$JAVA_HOME" "$root/java"
  mount -t proc proc "$root/proc"
  while read -r volume target mode; do
    # As a new volume is: root's, unless it is for temporary files.
    [[ $target != /tmp ]] || install -d -m 1777 "$work/volumes/$volume"
    mkdir -p "$work/volumes/$volume"
    mount -o "bind,$mode" "$work/volumes/$volume" "$root$target"
  done < <(jq -r '.mounts[] | "\(.volume) \(.target) \(if .readOnly then "ro" else "rw" end)"' "$it")
  # The JVM reads a file of ours in place of the limit. No control group changes.
  limit=$(memory_limit_file)
  if [[ -n $limit ]] && jq -er .memoryBytes "$it" >"$it.limit"; then
    mount -o bind,ro "$it.limit" "$root$limit"
  fi
  mount -o remount,bind,ro "$root"
  hostname "$(jq -r .name "$it")"

  user=$(jq -r '.user // "10001:10001"' "$it")
  capabilities=$(jq -r '["-all", "+" + (.capabilities[] | ascii_downcase)] | join(",")' "$it")
  mapfile -t variables < <(jq -r '.env | to_entries[] | "\(.key)=\(.value)"' "$it")
  (($# > 0)) || mapfile -t command < <(sed -n 's/^CMD //p' deploy/Containerfile | jq -r '.[]')
  # What containerd usually has.
  ulimit -S -l 8192 2>/dev/null || true
  exec chroot "$root" setpriv --reuid "${user%:*}" --regid "${user#*:}" --clear-groups \
    --bounding-set "$capabilities" --inh-caps -all --no-new-privs \
    env -i PATH=/usr/bin:/usr/sbin JAVA_HOME=/java "${variables[@]}" /entrypoint "$@" "${command[@]}"
}
