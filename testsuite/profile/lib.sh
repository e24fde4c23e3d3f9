# shellcheck shell=bash
# For the run lines of cases.  Their scripts are what stap-profile would write, so that no guest
# has to build a module.
# shellcheck source=testsuite/session/lib.sh
. "$TESTSUITE/session/lib.sh"

export LC_ALL=C # grep is far quicker so

profile() {
	stap-profile --module "$MODULE" "$@"
}

# start_profile ARGUMENT...: the same in the background, with errors in log.  Sets $loader.
start_profile() {
	: >log
	stap-profile --module "$MODULE" -v "$@" 2>>log &
	# shellcheck disable=SC2034 # finish() uses it
	loader=$!
	await grep -q 'probes are armed' log
}

# count PATTERN FILE: the sum of the folded stacks that match.
count() {
	grep -E "$1" "$2" | awk '{ sum += $NF } END { print sum + 0 }'
}

# percent PATTERN FILE
percent() {
	echo $(((200 * $(count "$1" "$2") / $(count . "$2") + 1) / 2))
}

# within LABEL NUMBER LEAST MOST
within() {
	if (($2 >= $3 && $2 <= $4)); then echo "$1"; else echo "$1: $2 is not from $3 to $4"; fi
}

# without_inlined FILE
without_inlined() {
	sed 's/;[^;]* (inlined)//g' "$1"
}
