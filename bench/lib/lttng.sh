# shellcheck shell=bash disable=SC2154 # shares its variables with bench/run
# LTTng, for record.job.  Its modules are built here from Debian's source, and only a guest ever
# loads them: the package itself is not installed, since DKMS would put them among this machine's.

lttng_folder() { echo "$work/lttng-$release"; }

# The tracepoint probes are left out.  They are most of the build, and system calls need none.
build_lttng_modules() (
	mkdir -p "$1/modules.new" && cd "$1" &&
		apt-get download -qq -o APT::Sandbox::User=root lttng-modules-dkms &&
		dpkg-deb -x lttng-modules-dkms_*.deb . &&
		cd usr/src/lttng-modules-* &&
		sed -i '/obj-.*lttng-probe-/s/+=.*/+=/' src/probes/Kbuild &&
		make -s -j"${JOBS:-1}" KERNELDIR="/lib/modules/$release/build" modules &&
		find . -name '*.ko' -exec cp -t "$1/modules.new" {} + &&
		strip -g "$1"/modules.new/*.ko &&
		mv "$1/modules.new" "$1/modules"
)

# Fails, and prints why, if LTTng cannot be measured.  A build is tried once for each kernel.
prepare_lttng() {
	local folder
	folder=$(lttng_folder)
	command -v lttng-sessiond >/dev/null || { echo "lttng-tools is not installed"; return 1; }
	if [[ ! -e $folder.log ]]; then
		rm -rf "$folder"
		build_lttng_modules "$folder" >"$folder.building" 2>&1 || :
		mv "$folder.building" "$folder.log"
	fi
	[[ -d $folder/modules ]] ||
		{ echo "Debian's lttng-modules does not build for this kernel (see $folder.log)"; return 1; }
}

# Prints the guest's commands that start the daemon and define `lttng_record COUNT [CONTEXT...]`.
# Its buffer is as large as stap-record's, and only the workload is traced, as with -c.
plan_lttng_daemon() {
	cat <<-EOF
		mount -t tmpfs tmpfs /lib/modules/$release
		cp "$(lttng_folder)"/modules/*.ko /lib/modules/$release
		touch /lib/modules/$release/modules.{order,builtin,builtin.modinfo} && depmod
		lttng-sessiond --daemonize 2>lttng-sessiond.log
	EOF
	cat <<-'EOF'
		lttng_record() {
			lttng create bench -o /dev/shm/trace
			lttng enable-channel -k --subbuf-size 1M --num-subbuf 4 channel0
			lttng enable-event -k -c channel0 --syscall read
			for field in "${@:2}"; do lttng add-context -k -t "$field"; done
			sh -c 'lttng track -k --pid $$ && lttng start && exec ./reads "$0"' "$1"
			lttng destroy
		}
	EOF
}
