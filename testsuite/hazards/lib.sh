# shellcheck shell=bash
# For the run lines of the hazard cases.
# shellcheck source=testsuite/session/lib.sh
. "$TESTSUITE/session/lib.sh"

# scaled QUICK FULL: the size of a case in ./dev test, or in ./dev torture on a stock kernel.
scaled() {
	if [[ $TORTURE ]]; then echo $(($2 / SLOWDOWN)); else echo "$1"; fi
}

# Keeps the kernel busy until stop_load, which fails if the load saw a wrong result.
start_load() {
	churn &
	load=$!
}

stop_load() {
	kill "$load" && wait "$load"
}

# Lists the kprobes, the functions that ftrace has patched, and the scripts' hotplug hooks and files.
# It starts no program, which is dear in a kernel that checks itself.
armed() {
	local debug=/sys/kernel/debug list file

	[[ -e $debug/kprobes ]] || mount -t debugfs none $debug
	for list in "$(<$debug/kprobes/list)" "$(<$debug/tracing/enabled_functions)"; do
		[[ -z $list ]] || echo "$list"
	done
	[[ $(</sys/devices/system/cpu/hotplug/states) != *spile* ]] || echo "a hotplug hook"
	for file in /proc/systemtap/* /proc/systemtap/*/*; do
		[[ ! -e $file ]] || echo "$file"
	done
}

is_disarmed() {
	[[ -z $(armed) ]]
}

# Nothing of any script is left in the kernel.
is_clean() {
	is_disarmed && [[ $(</proc/modules) != *spile_test* ]]
}

# cycle_under_load COUNT: runs the module that often, while its procfs file is read.  Three loaders
# take a third each, so that they wait for their grace periods together.
cycle_under_load() {
	local loaders=() reader file i

	start_load
	mkfifo silent
	until [[ -e enough ]]; do
		for file in /proc/systemtap/*/file; do read -r _ <"$file"; done
		read -rt 0.1 _ <>silent
	done 2>/dev/null &
	reader=$!
	for _ in 1 2 3; do
		for ((i = 0; i < $1 / 3; i++)); do
			staprun -R -b 64K "$MODULE" -T 0.03 || break
		done >>out &
		loaders+=($!)
	done
	wait "${loaders[@]}"
	: >enough
	wait $reader
	stop_load && is_clean && same cycles "$(grep -cx ended out)" "$1"
}

# same WHAT A B: prints WHAT if the two numbers are equal, and all three if not.
same() {
	if [[ $2 && $2 == "$3" ]]; then echo "$1"; else echo "$1: $2 is not $3"; fi
}

# The script has added 1 to a global in every handler, and its one end probe has printed that first.
handled_as_counted() {
	local counted

	read -r counted _ <out
	same "handled as counted" "$((counted + 1))" "$(total handled)"
}

# counted_run COMMAND: runs such a script around it, and prints the rest of what the end probe did.
counted_run() {
	staprun -v "$MODULE" -c "$1" >out 2>log || cat log
	cat log >&2
	handled_as_counted
	cut -d ' ' -f 2- out
	is_clean
}

milliseconds() {
	echo $((${EPOCHREALTIME/./} / 1000))
}

# send_nmis COUNT: from CPU 0 to CPU 1.  The module spile_nmi must be loaded.
send_nmis() {
	taskset -c 0 sh -c "echo $1 >/sys/module/spile_nmi/parameters/send"
}

# skipped WORDS: how many hits the loader says were skipped for a cause with those words.
skipped() {
	sed -n "s/^WARNING: \([0-9]*\) of .* hits were skipped: .*$1.*/\1/p" log | grep . || echo 0
}
