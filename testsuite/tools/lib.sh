# shellcheck shell=bash
# shellcheck source=testsuite/session/lib.sh
. "$TESTSUITE/session/lib.sh"

# pick CONDITION FIELDS: of the rows in the file json, in jq's words.
pick() {
	jq -r "select(.type == \"row\").fields | select($1) | [$2] | map(tostring) | join(\" \")" json
}

# rows COMMAND CONDITION FIELDS [OPTION...]: runs the tool on a command.
rows() {
	staprun --json "$MODULE" -c "$1" -- "${@:4}" >json && pick "$2" "$3"
}

# A new file system at /tmp/disk, until the case ends.
mount_disk() {
	mkdir -p /tmp/disk && mkfs.ext4 -qF -b 4096 -E lazy_itable_init=0 /dev/vda >/dev/null &&
		mount /dev/vda /tmp/disk && trap 'umount /tmp/disk' EXIT
}

export in_cgroup=$TESTSUITE/memory/in-cgroup
export read_disk='dd if=/dev/vdb of=/dev/null iflag=direct status=none'
export two_spin="taskset 1 sh -c 'lifecycle spin & lifecycle spin; wait'"
export fill_cache="$in_cgroup memory.max 16M dd if=/dev/vdb of=/dev/null bs=1M count=64 status=none"
