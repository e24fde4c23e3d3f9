# shellcheck shell=bash
# For the run lines of cases that keep a loader in the background.

# await COMMAND...: retries for up to 20 seconds, or longer in a slow kernel.
await() {
	local tries
	for ((tries = 400 * SLOWDOWN; tries; tries--)); do
		"$@" && return
		sleep 0.05
	done
	echo "never came true: $*" >&2
	return 1
}

# start OUTPUT ARGUMENT...: runs the case's module, and waits for its probes.  Sets $loader.
start() {
	: >log
	staprun -v "$MODULE" "${@:2}" >"$1" 2>log &
	loader=$!
	await grep -q 'probes are armed' log
}

# finish: presses Ctrl-C, and returns the loader's status.
finish() {
	kill -INT "$loader"
	wait "$loader"
}

is_unloaded() {
	test ! -e /sys/module/spile_test
}

# waits_in PATTERN PID: whether a thread of the process has a match in its kernel stack.
waits_in() {
	grep -qs "$1" /proc/"$2"/task/*/stack
}

# A program that sleeps has got past its exec, and loaded its libraries.
is_sleeping() {
	waits_in nanosleep "$1"
}

is_stopped() {
	! grep -q '^State:.[^T]' /proc/"$1"/task/*/status
}

# As BPF, the loader has three threads besides that of its timers, and they all poll.
waits_for_records() {
	waits_in '\[spile_test\|\[stap_' "$1" ||
		(($(grep -l do_sys_poll /proc/"$1"/task/*/stack | wc -l) >= 3))
}

# pause_loader, resume_loader: the second returns once the loader has made room in the buffers, and
# waits for more.
pause_loader() {
	kill -STOP "$loader" && await is_stopped "$loader"
}

resume_loader() {
	kill -CONT "$loader" && await waits_for_records "$loader"
}

# Two processes on different CPUs, each making that many reads of one byte.
pinned_reads() {
	taskset -c 0 reads "$1" 2>/dev/null &
	taskset -c 1 reads "$1" 2>/dev/null
	wait $!
}

# total WORD: the number before that word in the loader's accounts, such as "dropped".
total() {
	grep ' hits = ' log | grep -oE "[0-9]+ $1" | head -n 1 | cut -d ' ' -f 1
}
