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

# The process in which the attached loader runs.
tracer_pid() {
	if [[ $RUNTIME == bpf ]]; then pgrep -o -x staprun; else echo "$loader"; fi
}

# poke TEXT: fires the case's procfs("poke").write probe.
poke() {
	printf %s "$1" >"$PROCFS/spile_test/poke"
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

# find_port: sets $port to that of the loader, which was given port 0.
find_port() {
	[[ $(<log) =~ :([0-9]+)/metrics ]] && port=${BASH_REMATCH[1]}
}

# ask UID [TOKEN]: the status that this user gets from $port, and a + if the page has "secret".
ask() {
	local answer
	# shellcheck disable=SC2016 # for the inner shell
	answer=$(setpriv --reuid="$1" --regid="$1" --clear-groups bash -c \
		'{ printf "GET /metrics HTTP/1.0\r\n%b\r\n" "$1" >&0 && cat; } <>"$0"' \
		"/dev/tcp/${address:-127.0.0.1}/$port" "${2+Authorization: Bearer $2\\r\\n}")
	echo "${answer:9:3}$([[ $answer != *secret* ]] || echo +)"
}
