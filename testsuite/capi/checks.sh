#!/bin/bash
# Runs interface.c in each of its modes, in a guest.  The module is ./spile_test.ko.
MODULE=$PWD/spile_test.ko
cd "$(mktemp -d)" || exit
# shellcheck source=testsuite/session/lib.sh
. "$(dirname "$0")/../session/lib.sh"
# shellcheck source=testsuite/audit/lib.sh
. "$(dirname "$0")/../audit/lib.sh"

run() {
	staprun "$MODULE" "$@" 2>&1 | grep -v ns_per_read
}

start out && pinned_reads 50000 && finish && cat out
run mode=print -c 'reads 2'
run mode=exit -c 'reads 100'
run mode=error -c 'reads 100'
run mode=missing
# Some kernels oops on a breakpoint there, and the others take it.
modprobe veth && run mode=last -c true && rmmod veth
as_another_build staprun "$MODULE" -c true 2>&1 | grep -o 'for another build of kernel'
run mode=lines -b 64K -c true | cmp - <(seq 100000) && echo "100000 lines"

start out mode=killed
kill -KILL "$loader"
wait "$loader" 2>/dev/null
dmesg | grep -c 'probe_exit in mode killed'

for ((n = 1; n < 100; n++)); do
	staprun "$MODULE" -c true "spile_fail_at=$n" >/dev/null 2>log && break
	grep -q "spile_fail_at=$n asked" log || cat log
	is_unloaded || echo "still loaded after failure $n"
done
((n > 10 && n < 100)) && echo "each failure was clean"
is_unloaded && ! dmesg | grep -E 'BUG|WARNING|Oops'
