# shellcheck shell=bash disable=SC2034 # for the scripts that read this one
# Which kernels the tests and benchmarks run on, and where they come from.

this_suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
this_suite=${this_suite:-unknown}

# "newest" is the newest kernel in this release's backports.  Once fetched, the file names it.
newest_suite=trixie
newest_record=/var/cache/spile-newest-kernel

# Processors go by Debian's names here.  A series is this machine's, unless it ends as 6.12-arm64 does.
this_arch=$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')

default_kernels='6.1 6.12'
[[ $this_arch != arm64 ]] || default_kernels=6.12
[[ $this_suite != "$newest_suite" ]] || default_kernels='6.12 newest'
# ./dev test runs its short set on these too.
further_kernels=
[[ $this_suite/$this_arch != bookworm/amd64 ]] || further_kernels='5.10 6.12-arm64'

# arch_of SERIES|RELEASE|newest
arch_of() {
	case $1 in
	*-arm64) echo arm64 ;;
	*-amd64) echo amd64 ;;
	*) echo "$this_arch" ;;
	esac
}

# choose_arch NAME: sets the names that spile, uname -m, Debian and gcc have for that processor.
choose_arch() {
	case $1 in
	x86_64 | amd64) arch=x86_64 machine=x86_64 debian_arch=amd64 ;;
	arm64 | aarch64) arch=arm64 machine=aarch64 debian_arch=arm64 ;;
	*) echo "dev: spile does not run on '$1'; the choices are x86_64 and arm64" >&2 && exit 1 ;;
	esac
	triplet=$machine-linux-gnu
}

# sysroot_of ARCH: where scripts/unpack-root puts the programs and libraries of another processor.
sysroot_of() { echo "/var/cache/spile-roots/$this_suite-$1"; }

# release_of SERIES|RELEASE|newest: prints the newest such kernel that has an image and headers,
# if any.
release_of() {
	local kernel=$1 arch folder release
	arch=$(arch_of "$kernel")
	[[ ${kernel%-"$arch"} != newest || ! -f $newest_record-$arch ]] || kernel=$(<"$newest_record-$arch")
	for folder in "/lib/modules/$kernel" /lib/modules/*[0-9]-"$kernel" "/lib/modules/${kernel%-"$arch"}"[.+]*-cloud-"$arch"; do
		release=${folder##*/}
		if [[ -d $folder/build && (-f $folder/vmlinuz || -f /boot/vmlinuz-$release) ]]; then
			echo "$release"
		fi
	done | sort -V | tail -n 1
}

# suite_of SERIES|RELEASE|newest: prints the Debian release whose compiler builds for that kernel.
suite_of() {
	if [[ -n $(release_of "$1") ]]; then
		echo "$this_suite"
		return
	fi
	case ${1%-"$(arch_of "$1")"} in
	5.10 | 5.10.* | 6.1 | 6.1.* | *+deb12-*) echo bookworm ;;
	*+deb13-*) echo trixie ;;
	6.12 | 6.12.*) echo "$this_suite" ;;
	newest | [0-9]*.[0-9]*) echo "$newest_suite" ;;
	*) echo "$this_suite" ;;
	esac
}

# debian_mirror Debian|Debian-Security: prints where apt gets that archive, if it has been there.
debian_mirror() {
	# shellcheck disable=SC2016 # for apt
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n '1s|/$||p'
}

# apt_of SUITE[,SUITE...] [deb|deb-src] [ARCH]: sets `apt` to the options with which apt-get sees
# only those suites, and keeps its files in the current folder.  This machine's own sources stay as
# they are.
apt_of() {
	local suite mirror security
	mirror=$(debian_mirror Debian)
	security=$(debian_mirror Debian-Security)
	mkdir -p lists/partial archives/partial
	for suite in ${1//,/ }; do
		echo "${2:-deb} [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]" \
			"$([[ $suite == *-security ]] && echo "${security:-$mirror-security}" || echo "$mirror")" \
			"$suite main"
	done >sources.list
	apt=(-qq -o APT::Sandbox::User=root -o "Dir::Etc::SourceList=$PWD/sources.list"
		-o Dir::Etc::SourceParts=- -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD"
		-o Acquire::Languages=none)
	[[ ${3:-$this_arch} == "$this_arch" ]] || apt+=(-o Dir::State::status=/dev/null
		-o "APT::Architecture=$3" -o "APT::Architectures=$3,$this_arch")
	apt-get "${apt[@]}" update >&2
}
