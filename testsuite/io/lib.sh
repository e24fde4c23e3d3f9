# shellcheck shell=bash
# For the run lines of cases that need a SCSI disk.
# shellcheck source=testsuite/session/lib.sh
. "$TESTSUITE/session/lib.sh"

is_attached() {
	[[ $(dmesg) == *'[sda] Attached SCSI disk'* ]]
}

# add_scsi_disk [OPTION...]: makes /dev/sda, and waits until the kernel has finished examining it.
add_scsi_disk() {
	dmesg --clear
	modprobe sd_mod && modprobe scsi_debug "$@" && await is_attached
}

# over_nfs VERSION...: traces $workload in an NFS mount of each version, and prints the distinct lines.
over_nfs() {
	local version
	for version; do
		"$TESTSUITE"/io/on-disk "$TESTSUITE"/io/on-nfs "$version" \
			staprun "$MODULE" -c "cd /tmp/nfs && ${workload:-file-calls}"
	done | LC_ALL=C sort -u
}
