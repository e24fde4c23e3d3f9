# shellcheck shell=bash
# shellcheck source=testsuite/profile/lib.sh
. "$TESTSUITE/profile/lib.sh"

unpacked=/var/cache/spile-unpacked
nested=$TESTSUITE/languages/nested.py

# agrees COMMAND PATTERN: whether the printed frames that match are those that the command itself prints.
agrees() {
	staprun "$MODULE" -o ours -c "$1" >theirs
	grep -aE "$2" ours | sed -E 's|^ 0x\w+ : ||; s|\+0x\S+||; s| \(inlined\)||; s| at (\S*/)?| |; s| \[.*||; s|^Till\.||' |
		diff theirs - && echo "$(wc -l <theirs) frames agree$(grep -a '(cut' ours)"
}

# python_of RELEASE: the command that runs nested.py there.
python_of() {
	local libraries=$unpacked/trixie/usr/lib/$MACHINE-linux-gnu
	case $1 in
	11) echo "$unpacked/bullseye/usr/bin/python3.9 -IS $nested" ;;
	12) echo "/usr/bin/python3 -IS $nested" ;;
	13) echo "$libraries"/ld-linux* --library-path "$libraries" \
		"$unpacked/trixie/usr/bin/python3.13 -IS $nested" ;;
	esac
}

# pastes_back PROGRAM GLOB: prints its name if the points that are listed, given together, list the same.
pastes_back() {
	stap -r "$RELEASE" -l "process(\"$1\").function(\"$2\")" | sort -u >listed
	stap -r "$RELEASE" -l "$(paste -sd, listed)" | sort -u | diff listed - && test -s listed && echo "$1"
}

export java="java -XX:+UseSerialGC -XX:-UsePerfData -cp $FIXTURES"

# lengthy_share FILE: of the time in lengthy() and brief(), by lines that end in a count.
lengthy_share() {
	echo $((100 * $(count lengthy "$1") / $(count 'lengthy|brief' "$1")))
}

# Whether that is the same in the files folded and theirs, as far as a few hundred samples can tell.
shares_agree() {
	within 'shares agree' $(($(lengthy_share folded) - $(lengthy_share theirs))) -12 12
}
