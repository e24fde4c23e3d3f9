# shellcheck shell=bash
# What the slow checks of the packaging share.

fail() { echo "FAIL: $*"; exit 1; }

# holds CLAIM COMMAND...
holds() {
	"${@:2}" || fail "$1"
	echo "ok: $1"
}

# is CLAIM GOT WANTED
is() {
	[[ $2 == "$3" ]] || fail "$1: wanted '$3', and got '$2'"
	echo "ok: $1"
}

not() { ! "$@"; }
