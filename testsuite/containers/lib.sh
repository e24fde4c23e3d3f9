# shellcheck shell=bash disable=SC2034 # the cases read $resident
# shellcheck source=testsuite/session/lib.sh
. "$TESTSUITE/session/lib.sh"

declare -A asks answers starters

# settle NAME COMMAND...: starts a command that becomes the program resident.c, or has it as its
# child.  Sets $resident to that program's process.
settle() {
	local ask answer
	mkfifo "$1".{in,out}
	"${@:2}" <"$1.in" >"$1.out" &
	resident=$!
	exec {ask}>"$1.in" {answer}<"$1.out"
	asks[$1]=$ask answers[$1]=$answer starters[$1]=$resident
	read -r -u "$answer"
	[[ $2 == *resident ]] || resident=$(pgrep -P "$resident")
}

# work NAME...: has each call its function once.
work() {
	local name
	for name; do
		echo >&"${asks[$name]}"
		read -r -u "${answers[$name]}"
	done
}

# dismiss NAME: ends it.
dismiss() {
	echo end >&"${asks[$1]}"
	wait "${starters[$1]}"
}

# The files that containers start from.  /opt/tool is an absolute link, to a path that is also here.
make_image() {
	mkdir -p image && mount -t tmpfs none image && trap 'umount -l "$PWD/image"' EXIT
	mkdir -p image/files/{opt,usr/bin}
	cp "$FIXTURES/resident" image/files/usr/bin/env
	cp "$FIXTURES/resident" image/files/usr/bin/lodger
	ln -s /usr/bin/env image/files/opt/tool
}

# contain NAME COMMAND...: becomes a command with namespaces of its own, on an overlay of the image.
contain() {
	mkdir -p "image/$1"/{upper,work,root}
	# shellcheck disable=SC2016
	exec unshare --pid --fork --mount sh -c '
		mount -t overlay -o "lowerdir=image/files,upperdir=$0/upper,workdir=$0/work" none "$0/root" &&
		exec chroot "$0/root" "$@"' "image/$1" "${@:2}"
}

# trace ARGUMENT...: as start, but with stap.
trace() {
	: >log
	stap --vp 00001 "$@" >out 2>log &
	loader=$!
	until grep -q 'probes are armed' log; do
		kill -0 "$loader" || { cat log >&2 && exit 1; }
		sleep 0.1
	done
}
