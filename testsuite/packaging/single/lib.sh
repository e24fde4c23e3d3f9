# shellcheck shell=bash
# For the cases of the single file.  They run with links to it in place of the programs.

# A root that has only the file, /proc, /sys, /dev and /tmp, and can be written only in /tmp.
# Nothing is mounted under /sys.  The workload is /tmp/reads.
make_root() {
	mkdir -p root/{proc,sys,dev,tmp} tmp
	chmod 1777 tmp
	cp "$(command -v spile)" root
	cp "$(command -v static-reads)" tmp/reads
}

# alone ARGUMENT...: runs the file there, with no environment but $SETTINGS.
alone() {
	# shellcheck disable=SC2016 # for the inner shell
	unshare -m sh -ec 'mount --bind -o ro root root; mount -t proc none root/proc
		mount -t sysfs -o ro none root/sys; mount --bind /dev root/dev
		mount --bind tmp root/tmp
		exec env -i $SETTINGS "$(command -v chroot)" root /spile "$@"' - "$@"
}

# The guest's root is an overlay in memory, on which podman can put no other.
podman() {
	command podman --root /run/podman --storage-driver vfs --cgroup-manager cgroupfs \
		--events-backend none --runtime crun "$@"
}
