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
