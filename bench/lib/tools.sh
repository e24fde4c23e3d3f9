# shellcheck shell=bash disable=SC2154,SC2034 # shares its variables with bench/run
# The tracers.  Each has these functions, which run in the folder of the kernel $release:
#
#   prepare_TOOL            fails, and prints why, if the tool cannot be measured
#   compile_TOOL FILE NAME [FLAG...]
#                           leaves NAME.ko or NAME.bo; bpftrace has no such function
#   command_TOOL JOB        prints the command that runs a job, to which "-c WORKLOAD" is added

prepare_spile() { :; }
compile_spile() { "$build/stap" -r "$release" -p4 -m "$2" "$1" "${@:3}"; }
command_spile() { printf '%q %q' "$build/staprun" "spile_$1.ko"; }

prepare_spile_bpf() { :; }
compile_spile_bpf() { compile_spile "$@" --bpf; }
command_spile_bpf() { printf '%q %q' "$build/staprun" "spile_bpf_$1.bo"; }

peers() { "$bench/lib/unpack-peers" "$debian_arch"; }

prepare_systemtap() {
	local map=/lib/modules/$release/build/System.map
	if [[ $SPILE_SYSROOT ]]; then
		echo "it is not measured for another processor"
		return 1
	elif [[ ! -f /usr/lib/debug/boot/vmlinux-$release ]]; then
		echo "it needs the kernel's debug symbols (scripts/unpack-kernel --debug $release)"
		return 1
	fi
	[[ -e $map ]] || ln -sf "/usr/lib/debug/boot/System.map-$release" "$map"
	compile_systemtap "$bench/counter.stp" trial >systemtap.log 2>&1 ||
		{ echo "it cannot build for this kernel (see $PWD/systemtap.log)"; return 1; }
}

# Its overload guard would end the heavier jobs.  It looks for a library only where it does for programs.
compile_systemtap() {
	PATH=$PATH:/lib/$triplet SYSTEMTAP_DIR=${SYSTEMTAP_DIR:-$work/systemtap} \
		"$(peers)/stap" -r "$release" -DSTP_NO_OVERLOAD -p4 -m "$2" "$1" "${@:3}"
}
command_systemtap() { printf '%q %q' "$(peers)/staprun" "systemtap_$1.ko"; }

prepare_bpftrace() { peers >/dev/null || { echo "it could not be fetched"; return 1; }; }
command_bpftrace() { printf '%q %q' "$(peers)/bpftrace" "$bench/$1.bt"; }

compiles() { declare -F "compile_$1" >/dev/null; }

# row LABEL CELL...
row() {
	printf '%-28s' "$1"
	printf '%26s' "${@:2}"
	echo
}

# note_failure TOOL LOG: a peer may fail; we may not.
note_failure() {
	echo "bench: $1 failed; see $PWD/$2" >&2
	[[ $1 != spile* ]] || status=1
}
