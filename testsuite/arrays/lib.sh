# shellcheck shell=bash
# For the run lines of the cases of arrays.
# shellcheck source=testsuite/hazards/lib.sh
. "$TESTSUITE/hazards/lib.sh"

# both_add COUNT STEP: each CPU makes that many keys; CPU 0 from 0, and CPU 1 from STEP.
both_add() {
	taskset -c 0 new-keys 0 "$1" &
	taskset -c 1 new-keys "$2" "$1"
	wait $!
}

# memory_between LEAST MOST: checks the megabytes that the loader says the module held.
memory_between() {
	local kilobytes

	kilobytes=$(total 'KB of memory')
	if ((kilobytes >= $1 * 1024 && kilobytes <= $2 * 1024)); then
		echo "memory fits"
	else
		echo "$kilobytes KB is not from $1 to $2 MB"
	fi
}
