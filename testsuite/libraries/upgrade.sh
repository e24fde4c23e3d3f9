# shellcheck shell=bash
# For cases whose module is built for the files in $FIXTURES/live/app/bin, where app is a link to v1.
# A copy is mounted over them and made the working folder, and the loader's output goes to $out.
# shellcheck source=testsuite/session/lib.sh
. "$TESTSUITE/session/lib.sh"

# install_on MOUNT-ARGUMENT...
install_on() {
	cp -a "$FIXTURES/live" /run/pristine
	mount "$@" "$FIXTURES/live"
	trap 'cd /; umount -l "$FIXTURES/live"; rm -r /run/pristine' EXIT
	cd "$FIXTURES/live" || exit
	[[ -e app ]] || cp -a /run/pristine/. .
}

# The output, then the losses without their folders and counts.
results() {
	finish
	cat out
	grep -oE '[^/ ]+ (has been replaced by another build|was in use before|cannot be followed)' log
	echo "$(total skipped) skipped"
}

upgraded() {
	"$FIXTURES/live/app/bin/upgraded" "$@" || echo "it failed with status $?"
}
