# shellcheck shell=bash

# The build may be in a home folder, which other users cannot enter.
# share PROGRAM...: puts copies in a new folder, $shared, at the start of $PATH.
share() {
	local program
	shared=$(mktemp -d /tmp/spile-shared-XXXXXX)
	trap 'rm -rf "$shared"' EXIT
	chmod 755 "$shared"
	for program; do
		install -m 755 "$(command -v "$program")" "$shared"
	done
	PATH=$shared:$PATH
}

as_user() { setpriv --reuid=65534 --regid=65534 --clear-groups "$@"; }

# It has every capability, but only over namespaces of its own.
as_root_of_a_namespace() { as_user unshare --user --map-root-user --net --mount "$@"; }

as_network_admin() { as_user --inh-caps +net_admin --ambient-caps +net_admin "$@"; }

# theirs FOLDER...: makes folders that belong to the other user.
theirs() { install -d -o 65534 -g 65534 "$@"; }
