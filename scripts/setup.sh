# shellcheck shell=bash disable=SC2154 # shares its variables with ./dev
# Gets the machine ready: packages, kernels and the build.  Does nothing that is already done.

say() { echo "dev: $*" >&2; }
fail() { say "$@"; exit 1; }

as_root() {
	if ((EUID == 0)); then
		"$@"
	else
		command -v sudo >/dev/null || fail "'$1' needs root: run ./dev as root, or install sudo"
		sudo --preserve-env=KERNELS,JOBS,SANITIZERS,SPILE_CHROOTS,STAP_FLAGS,http_proxy,https_proxy "$@"
	fi
}

update_lists() {
	[[ -n ${lists_updated:-} ]] || as_root apt-get update -qq
	lists_updated=1
}

# packages_of GROUP...
packages_of() {
	awk -v groups=" $* " 'index(groups, " " $1 " ") { for (i = 2; i <= NF; i++) print $i }' \
		"$top/scripts/packages.txt" | sed "s/@$this_suite\$//; s/@$this_arch\$//; /@/d" | sort -u
}

# need_packages GROUP...
need_packages() {
	local missing
	mapfile -t missing < <(comm -23 \
		<(packages_of "$@") \
		<(dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p' | sort -u))
	((${#missing[@]})) || return 0
	say "installing ${missing[*]}"
	# The tests run sshd only in guests, and the package would start one here.
	if [[ " ${missing[*]} " == *' openssh-server '* ]]; then
		say "keeping sshd from starting, with /etc/ssh/sshd_not_to_be_run"
		as_root install -D -m 644 /dev/null /etc/ssh/sshd_not_to_be_run
	fi
	update_lists
	as_root env DEBIAN_FRONTEND=noninteractive \
		apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# unpack_group GROUP FOLDER [APT-OPTION...]
unpack_group() {
	local package
	for package in $(packages_of "$1"); do
		apt-get -o APT::Sandbox::User=root "${@:3}" download -qq "$package"
		dpkg-deb -x "$package"_*.deb "$2"
	done
}

need_unpacked() (
	local suite apt stage
	[[ ! -d /var/cache/spile-unpacked ]] || return 0
	update_lists
	stage=$(mktemp -d)
	cd "$stage" || return
	unpack_group unpacked files
	for suite in bullseye bookworm-backports trixie; do
		apt_of "$suite"
		unpack_group "$suite" "files/$suite" "${apt[@]}" -o Dir::State::status=/dev/null
	done
	as_root mv files /var/cache/spile-unpacked
	rm -r "$stage"
)

# need_kernels [--debug] SERIES...
need_kernels() {
	local debug='' kernel release pid pids=()
	[[ $1 != --debug ]] || { debug=$1; shift; }
	for kernel; do
		release=$(release_of "$kernel")
		if [[ $kernel == clang ]]; then
			need_packages kernel clang
			as_root "$top/scripts/build-kernel" clang >/dev/null || fail "could not build a kernel"
		elif [[ -z $release || ($debug && ! -f /usr/lib/debug/boot/vmlinux-$release) ]]; then
			update_lists
			as_root "$top/scripts/unpack-kernel" ${debug:+"$debug"} "${release:-$kernel}" &
			pids+=($!)
		fi
	done
	for pid in "${pids[@]}"; do
		wait "$pid" || fail "could not fetch a kernel"
	done
}

# in_suite SUITE COMMAND...
in_suite() {
	need_packages chroot
	[[ -n $(debian_mirror Debian) ]] || update_lists
	as_root "$top/scripts/chroot" "$@"
}

# go_to_suites COMMAND KERNELS [ARGUMENT...]: returns if the kernels are all this Debian release's.
# If not, runs the command once in each release, with that one's kernels, and exits.
go_to_suites() {
	local command=$1 kernel suite words log status=0
	local -A flags=()
	for kernel in $2; do
		flags[$(suite_of "$kernel")]+=" --kernel=$kernel"
	done
	shift 2
	[[ ${!flags[*]} != "$this_suite" ]] || return 0
	log=$(mktemp)
	for suite in "${!flags[@]}"; do
		read -ra words <<<"$command${flags[$suite]}"
		[[ $suite == "$this_suite" ]] || words=(--in "$suite" "${words[@]}")
		if [[ $command == test ]]; then
			"$top/dev" "${words[@]}" "$@" | tee -a "$log" || status=$?
		else
			"$top/dev" "${words[@]}" "$@" || status=$?
		fi
	done
	[[ $command != test || ${#flags[@]} == 1 ]] ||
		awk '/^[0-9]+ passed, [0-9]+ failed$/ { passed += $1; failed += $3 }
			END { print passed + 0 " passed, " failed + 0 " failed" }' "$log"
	rm "$log"
	exit "$status"
}

# Puts it first in $PATH.
need_newer_qemu() {
	local folder
	[[ -d /var/cache/spile-qemu || -n $(debian_mirror Debian) ]] || update_lists
	folder=$(as_root "$top/scripts/newer-qemu") ||
		say "going on with this machine's QEMU, under which a guest may hang or crash"
	PATH=${folder:+$folder:}$PATH
}

# need_build [CONFIGURE-ARGUMENT...]
need_build() {
	if [[ ! -f $build/Makefile ]]; then
		say "configuring in $build"
		[[ -x $top/configure ]] || (cd "$top" && autoreconf -i 2>&1 | sed '/: installing /d' >&2)
		mkdir -p "$build"
		(cd "$build" && "$top/configure" -q "$@" >&2)
	fi
	make -s -j"$JOBS" -C "$build" >&2
}

# need_sysroot: for the processor of choose_arch.  Sets `root`.
need_sysroot() {
	need_packages "cross-$debian_arch"
	root=$(sysroot_of "$debian_arch")
	[[ -d $root || -n $(debian_mirror Debian) ]] || update_lists
	as_root "$top/scripts/unpack-root" "$debian_arch"
}

# need_cross_builds KERNEL...: builds spile in build/ARCH for those that are another processor's.
# The sysroot then has links to those programs at the paths of our own, so a guest runs them.
need_cross_builds() {
	local kernel arch debian_arch triplet root program native=$build
	for kernel; do
		choose_arch "$(arch_of "$kernel")"
		[[ $debian_arch != "$this_arch" ]] || continue
		need_sysroot
		build=$native/$arch need_build --host="$triplet" CC="$triplet-gcc --sysroot=$root" \
			PKG_CONFIG=/bin/false
		as_root mkdir -p "$root$native"
		for program in "$native"/{spile,stap,staprun,stap-*[^0-9]}; do
			as_root ln -sfn "$native/$arch/${program##*/}" "$root$program"
		done
		return
	done
}
