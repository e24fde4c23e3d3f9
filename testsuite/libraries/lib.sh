# shellcheck shell=bash

# probed POINT FUNCTION [FLAG...]: the files that stap would probe, from $FIXTURES.
probed() {
	stap -r "$RELEASE" -p2 "${@:3}" -e "probe $1.function(\"$2\") { println(1) }" |
		grep -oE '"[^"]*"\)\.function' | cut -d'"' -f2 | grep / | short | sort -u | xargs
}

short() {
	sed "s|^$(realpath "$FIXTURES")/||; s|/libchosen-1.5.so||"
}

# both COMMAND: the folder that stap chooses for it, and the one that its linker does.
both() {
	echo "$(probed 'process.library("libchosen.so.1")' chosen -c "$1") $(sh -c "$1" | short)"
}
