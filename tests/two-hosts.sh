#!/usr/bin/env bash
# Runs a job across two hosts over TCP, and compares its output with the sequential model's.
#
#     sudo tests/two-hosts.sh PUBSUB
#
# PUBSUB is a binary built with MPI. The hosts are two network namespaces, joined by a veth pair and
# by nothing else. The second has its own name and processes, and cannot see the event file.
set -euo pipefail

pubsub=$(realpath "${1:?name a pubsub binary that is built with MPI}")
first=pubsub-$$-a second=pubsub-$$-b
work=$(mktemp -d)

clean_up() {
    for host in "$first" "$second"; do
        ip netns pids "$host" | xargs -r kill -KILL || true
        ip netns delete "$host" || true
    done
    rm -rf "$work"
}
trap clean_up EXIT

ip netns add "$first"
ip netns add "$second"
ip link add wire netns "$first" type veth peer name wire netns "$second"
number=1
for host in "$first" "$second"; do
    ip -n "$host" address add "192.0.2.$((number++))/24" dev wire
    ip -n "$host" link set wire up
    ip -n "$host" link set lo up
done

# The kernel takes a moment to mark a link as running, and until then UCX passes it over.
for host in "$first" "$second"; do
    timeout 10 sh -c "until ip -n $host link show wire | grep -q 'state UP'; do sleep 0.1; done"
done

mkdir "$work/private" "$work/tmp"
cd "$work/private"

# Stands in for ssh: it drops the options and the host's name, and runs the rest on the second host.
cat >"$work/agent" <<END
#!/bin/sh
while [ "\${1#-}" != "\$1" ]; do shift; done
shift
cd /
exec ip netns exec $second unshare --uts --ipc --pid --fork --mount-proc sh -c "
    hostname second
    for directory in $work/private $work/tmp /dev/shm; do mount -t tmpfs none \\\$directory; done
    \$*"
END
chmod +x "$work/agent"

if "$pubsub" --version | grep -q 'Open MPI'; then
    printf '192.0.2.%s slots=4\n' 1 2 >hosts
    export OMPI_MCA_plm_rsh_agent=$work/agent PRTE_MCA_plm_ssh_agent=$work/agent
else
    printf '192.0.2.%s:4\n' 1 2 >hosts
    export HYDRA_LAUNCHER=rsh HYDRA_LAUNCHER_EXEC=$work/agent HYDRA_IFACE=wire
    export UCX_TLS=self,tcp UCX_NET_DEVICES=wire
fi

sent_bytes() { ip netns exec "$second" cat /sys/class/net/wire/statistics/tx_bytes; }

"$pubsub" gen churn 100000 --output events.txt
"$pubsub" model --np 8 events.txt >expected
TMPDIR=$work/tmp timeout 120 ip netns exec "$first" \
    "$pubsub" run --np 8 --hostfile hosts events.txt >printed
cmp expected printed

if [ "$(sent_bytes)" -lt 100000 ]; then
    echo "the second host sent only $(sent_bytes) bytes, so it took no part" >&2
    exit 1
fi
echo "the same $(wc -c <printed) bytes as the model's; the second host sent $(sent_bytes) bytes"
