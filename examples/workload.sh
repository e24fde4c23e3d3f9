#!/bin/sh
# Gives each CPU some system calls to make, and a reason to sleep.
for cpu in $(seq 0 $(($(nproc) - 1))); do
	taskset -c "$cpu" sh -c 'dd if=/dev/zero bs=1 count=5000 status=none | cat; sleep 0.1' \
		>/dev/null &
done
wait
