# shellcheck shell=bash
# For the cases of a script that is left running.
# shellcheck source=testsuite/session/lib.sh
. "$TESTSUITE/session/lib.sh"

# attach OUTPUT ARGUMENT...: as start, for the case's detached module.
attach() {
	: >log
	staprun -v -A spile_test "${@:2}" >"$1" 2>log &
	loader=$!
	await grep -q 'probes are armed' log
}

# detach: presses Ctrl-\.
detach() {
	kill -QUIT "$loader"
	wait "$loader"
}

# poke TEXT: fires the case's procfs("poke").write probe.
poke() {
	printf %s "$1" >/proc/systemtap/spile_test/poke
}

# request METHOD PATH: the whole answer of the loader, which was given --metrics 0.  curl takes a
# second to start in an emulated guest.
request() {
	[[ $(<log) =~ http://127.0.0.1:([0-9]+) ]] || return
	{ printf '%s %s HTTP/1.0\r\n\r\n' "$1" "$2" >&0 && cat; } <>"/dev/tcp/127.0.0.1/${BASH_REMATCH[1]}"
}

scrape() {
	request GET "${1:-/metrics}" | sed '1,/^\r$/d'
}

# free_port: one on which nothing listens.
free_port() {
	local port
	while port=$((20000 + RANDOM % 12000)) && [[ $(ss -Htan "sport = :$port") ]]; do :; done
	echo "$port"
}
