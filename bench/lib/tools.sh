# shellcheck shell=bash disable=SC2154,SC2034 # shares its variables with bench/run
# The tracers.  Each has these functions, which run in the folder of the kernel $release:
#
#   prepare_TOOL            fails, and prints why, if the tool cannot be measured
#   compile_TOOL FILE NAME [FLAG...]
#                           leaves NAME.ko; a tool that has no modules has no such function
#   command_TOOL JOB        prints the command that runs a job, to which "-c WORKLOAD" is added

prepare_spile() { :; }
compile_spile() { "$build/stap" -r "$release" -p4 -m "$2" "$1" "${@:3}"; }
command_spile() { printf '%q %q' "$build/staprun" "spile_$1.ko"; }

peer_stap=/usr/bin/stap

# Debian 12's SystemTap calls a kernel function by a name that has since changed, so it runs with
# a copy of its runtime in which that is mended.
prepare_systemtap() {
	local runtime=/usr/share/systemtap/runtime map=/lib/modules/$release/build/System.map
	[[ -x $peer_stap && -d $runtime ]] || { echo "it is not installed"; return 1; }
	if [[ ! -f /usr/lib/debug/boot/vmlinux-$release ]]; then
		echo "it needs the kernel's debug symbols (scripts/unpack-kernel --debug $release)"
		return 1
	fi
	[[ -e $map ]] || ln -sf "/usr/lib/debug/boot/System.map-$release" "$map"
	if [[ ! -d $work/systemtap-runtime ]]; then
		cp -a "$runtime" "$work/systemtap-runtime"
		sed -i -E 's/([&"]task_work_cancel)([)"])/\1_func\2/' \
			"$work/systemtap-runtime/stp_task_work.c"
	fi
	compile_systemtap "$bench/counter.stp" trial >systemtap.log 2>&1 ||
		{ echo "it cannot build for this kernel (see $PWD/systemtap.log)"; return 1; }
}

# Its overload guard would end the heavier jobs.
compile_systemtap() {
	"$peer_stap" -R "$work/systemtap-runtime" -r "$release" -DSTP_NO_OVERLOAD -p4 -m "$2" \
		"$1" "${@:3}"
}
command_systemtap() { printf '/usr/bin/staprun %q' "systemtap_$1.ko"; }

prepare_bpftrace() { command -v bpftrace >/dev/null || { echo "it is not installed"; return 1; }; }
command_bpftrace() { printf 'bpftrace %q' "$bench/$1.bt"; }

has_modules() { declare -F "compile_$1" >/dev/null; }

# row LABEL CELL...
row() {
	printf '%-28s' "$1"
	printf '%26s' "${@:2}"
	echo
}

# note_failure TOOL LOG: a peer may fail; we may not.
note_failure() {
	echo "bench: $1 failed; see $PWD/$2" >&2
	[[ $1 != spile ]] || status=1
}
