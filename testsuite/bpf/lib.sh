# shellcheck shell=bash
# For the run lines of the cases of BPF.
# shellcheck source=testsuite/hazards/lib.sh
. "$TESTSUITE/hazards/lib.sh"
# shellcheck source=testsuite/rights/lib.sh
. "$TESTSUITE/rights/lib.sh"

# on_bare_host COMMAND...: with no compiler, headers, kernel image, debug files or cache.
on_bare_host() {
	mkdir -p nothing
	# shellcheck disable=SC2016 # for the inner shell
	SPILE_CACHE=$(mktemp -d) unshare -m bash -c '
		for folder in /usr/src /lib/modules /boot /usr/lib/debug /usr/lib/gcc; do
			[[ ! -d $folder ]] || mount --bind nothing $folder
		done
		for program in cc gcc clang ld make; do
			path=$(command -v $program) && mount --bind /dev/null "$path"
		done
		exec "$@"' - "$@"
}

# with_rights CAPABILITIES COMMAND...: as another user, who has only those.
with_rights() { as_user --inh-caps "$1" --ambient-caps "$1" "${@:2}"; }

# Nothing of any script is left in the kernel.
is_gone() {
	is_disarmed && [[ -z $(bpf-objects) ]] &&
		[[ -z $(</sys/kernel/debug/tracing/dynamic_events) ]]
}

# reseal FILE: gives a file that was changed the checksum of what it now holds.
reseal() {
	truncate -s -48 "$1"
	# shellcheck disable=SC2059 # the escapes are the data
	printf "$(sha256sum <"$1" | head -c 64 | sed 's/../\\x&/g')~spile sha256 1~" >seal
	cat seal >>"$1"
}
