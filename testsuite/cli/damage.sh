# shellcheck shell=bash
# For cases that damage what is stored.

# spoil FILE...: changes a few bytes in the middle of each, and keeps its size and time.
spoil() {
	local file
	for file; do
		touch -r "$file" time
		printf '\1\2\3' | dd of="$file" bs=1 seek=$(($(stat -Lc %s "$file") / 2)) conv=notrunc status=none
		touch -r time "$file"
	done
}

# zero_block FILE N: zeroes the Nth 4 KB of it, and keeps its size.
zero_block() {
	local size
	size=$(stat -c %s "$1")
	dd if=/dev/zero of="$1" bs=4096 seek="$2" count=1 conv=notrunc status=none
	truncate -s "$size" "$1"
}

# mends COMMAND FILE...: whether the command makes each file as it was, once that is spoiled.
mends() {
	local file
	for file in "${@:2}"; do
		cp "$file" sound
		spoil "$file"
		"$1" >/dev/null || return
		cmp sound "$file" || return
	done
}
