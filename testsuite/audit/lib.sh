# shellcheck shell=bash

# as_another_build COMMAND...: runs it where the running kernel shows another build id.
as_another_build() {
	local notes
	notes=$(mktemp)
	printf '\4\0\0\0\4\0\0\0\3\0\0\0GNU\0else' >"$notes"
	# shellcheck disable=SC2016
	unshare -m sh -c 'mount --bind "$0" /sys/kernel/notes && exec "$@"' "$notes" "$@"
}
