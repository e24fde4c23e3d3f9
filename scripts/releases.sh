# shellcheck shell=bash disable=SC2034 # for the scripts that read this one
# Which kernels the tests and benchmarks run on, and where they come from.

this_suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
this_suite=${this_suite:-unknown}

# "newest" is the newest kernel in this release's backports.  Once fetched, the file names it.
newest_suite=trixie
newest_record=/var/cache/spile-newest-kernel

default_kernels='6.1 6.12'
[[ $this_suite != "$newest_suite" ]] || default_kernels='6.12 newest'

# release_of SERIES|RELEASE|newest: prints the newest such kernel that has an image and headers,
# if any.
release_of() {
	local kernel=$1 folder release
	[[ $kernel != newest || ! -f $newest_record ]] || kernel=$(<"$newest_record")
	for folder in "/lib/modules/$kernel" "/lib/modules/$kernel"[.+]*-cloud-amd64; do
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
	case $1 in
	6.1 | 6.1.* | *+deb12-*) echo bookworm ;;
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

# apt_of SUITE [deb-src]: sets `apt` to the options with which apt-get sees only that suite, and
# keeps its files in the current folder.  This machine's own sources stay as they are.
apt_of() {
	mkdir -p lists/partial archives/partial
	echo "${2:-deb} [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]" \
		"$(debian_mirror Debian) $1 main" >sources.list
	apt=(-qq -o APT::Sandbox::User=root -o "Dir::Etc::SourceList=$PWD/sources.list"
		-o Dir::Etc::SourceParts=- -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD"
		-o Acquire::Languages=none)
	apt-get "${apt[@]}" update >&2
}
