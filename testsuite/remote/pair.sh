# shellcheck shell=bash
# Boots two guests with sshd, "old" and "new", on the first and last kernels of a kind, and writes
# the keys and the ssh configuration that reach them.  Nothing of the user's own ssh files is read.

read -ra releases <<<"$ALIKE"
declare -A release=([old]=${releases[0]} [new]=${releases[-1]})
declare -A sysroot=([old]=${SPILE_SYSROOT:-} [new]=${SPILE_SYSROOT:-})
sockets=$(mktemp -d)
guests=()
trap 'rm -r "$sockets"' EXIT

await() { until "$@"; do sleep 0.2; done; }
on() { ssh -n -F config "$@"; }

# Fails if the host has a module of ours, or a temporary folder.
# shellcheck disable=SC2016 # for the host's shell
is_clean() { on "$1" '! grep -q ^stap_ /proc/modules && ! ls "$TMPDIR" | grep -q .'; }

# without_kernels COMMAND...: on this machine, with no kernel's image or headers, and a new cache.
without_kernels() {
	mkdir -p nothing
	# shellcheck disable=SC2016 # for the inner shell
	SPILE_CACHE=$PWD/cache unshare -m bash -c '
		for folder in /usr/src /lib/modules /boot /usr/lib/debug; do
			[[ ! -d $folder ]] || mount --bind nothing $folder
		done
		exec "$@"' - "$@"
}

# Opens the connection that all later logins to that name share, and leaves its pid in $!.
connect() {
	ssh -n -N -M -F config "$1" 2>>ssh.log 3>&- 4>&- &
	await test -S "$sockets/$1"
}

boot() {
	local name=$1
	while ss -Htan | grep -q ":$port "; do ((port++)); done
	printf 'Host %s %s-*\n\tPort %d\n' "$name" "$name" "$port" >>config
	SPILE_SYSROOT=${sysroot[$name]} stap -r "${release[$name]}" --vm-cpus=1 --vm-memory=512M --vm-timeout=280 \
		--vm-append=spile.remote_host --vm-forward="$port:22" \
		--vm-shell "bash '$TESTSUITE/remote/guest.sh'" <"$name.in" >"$name.out" &
	guests+=($!)
	((port++))
}

start_guests() {
	local name port=$((30000 + $$ % 1000 * 2))
	for name in host user; do ssh-keygen -q -t ed25519 -N '' -f "$name"; done
	echo "guest $(cat host.pub)" >known
	mkfifo old.in new.in
	touch old.out new.out
	boot old
	boot new
	exec 3>old.in 4>new.in
	cat >>config <<-END
		Host *
		HostName 127.0.0.1
		User boss
		HostKeyAlias guest
		UserKnownHostsFile "$PWD/known"
		GlobalKnownHostsFile /dev/null
		IdentityFile "$PWD/user"
		IdentitiesOnly yes
		IdentityAgent none
		KexAlgorithms curve25519-sha256
		ControlPath $sockets/%n
	END
	until [[ -s old.out && -s new.out ]]; do
		kill -0 "${guests[0]}" && kill -0 "${guests[1]}" || exit
		sleep 0.2
	done
}

# Each guest's status says whether its kernel logged a fault.
end_guests() {
	local guest
	exec 3>&- 4>&-
	for guest in "${guests[@]}"; do wait "$guest" || return; done
}
