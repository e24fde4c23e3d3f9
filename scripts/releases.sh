# shellcheck shell=bash
# Which kernels the tests and benchmarks run on.

# shellcheck disable=SC2034
default_kernels='6.1 6.12'

# release_of SERIES|RELEASE: prints the newest such kernel that has an image and headers, if any.
release_of() {
	local folder release
	for folder in "/lib/modules/$1" "/lib/modules/$1".*-cloud-amd64; do
		release=${folder##*/}
		if [[ -d $folder/build && (-f $folder/vmlinuz || -f /boot/vmlinuz-$release) ]]; then
			echo "$release"
		fi
	done | sort -V | tail -n 1
}
