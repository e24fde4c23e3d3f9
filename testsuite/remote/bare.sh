# shellcheck shell=bash
# For hosts of stand-in.sh whose shell really runs what stap gives it.

# bare_host NAME [PROGRAM...]: it has only the programs that a login needs, and those.
bare_host() {
	local program
	mkdir -p "$1.bin" "$1.tmp"
	for program in sh uname mkdir chmod rm head wc "${@:2}"; do
		ln -s "$(command -v "$program")" "$1.bin"
	done
	# shellcheck disable=SC2016 # for the stand-in
	printf '%s %s\n' '[[ -n ${OUTER_PATH:-} ]] || OUTER_PATH=$PATH PATH=$PWD/$HOST.bin TMPDIR=$PWD/$HOST.tmp' \
		'exec /bin/sh -c "${@: -1}"' >"$1.login"
}

# stand_in_file PATH: in place of the single file, it notes how it was run and is the usual host.
stand_in_file() {
	mkdir -p "$(dirname "$1")"
	cat >"$1" <<-'END'
		#!/bin/bash
		PATH=$OUTER_PATH
		echo "$HOST: $* $(cksum <"$0") [$(ls -A "$TMPDIR")]" >>sent
		exec ssh "$HOST" again
	END
	head -c 3000000 /dev/urandom >>"$1"
	chmod +x "$1"
}

build_id_of() { stap -r "$1" --bpf -p4 -m id -e 'probe begin {}' | xargs grep -aoP '^kernel \S+ \K\w+'; }
