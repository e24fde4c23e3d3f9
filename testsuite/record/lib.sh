# shellcheck shell=bash
# For the run lines of cases with a "record" directive.
# shellcheck source=testsuite/session/lib.sh
. "$TESTSUITE/session/lib.sh"

export LC_ALL=C LIBBABELTRACE2_DISABLE_PYTHON_PLUGINS=1

record() {
	stap-record --module "$MODULE" "$@"
}

# start ARGUMENT...: records in the background, and waits for the probes.  Sets $loader.
start() {
	: >log
	stap-record -v --module "$MODULE" "$@" 2>log &
	loader=$!
	await grep -q 'probes are armed' log
}

# show FOLDER: the events, without their times and CPUs.  Fails if babeltrace2 does.
show() {
	babeltrace2 --no-delta --fields=loglevel "$1" >shown 2>warned || { cat warned; return 1; }
	awk '{ sub(/^[^ ]+ /, ""); sub(/[{] cpu_id = [0-9]+ [}](, )?/, ""); print }' shown
}

# tally FOLDER: the number of events, without the cost of printing them.
tally() {
	babeltrace2 "$1" -c sink.utils.counter -p step=+0 | awk '/ Event messages?$/ { print $1 }'
}
