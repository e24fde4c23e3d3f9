# shellcheck shell=bash disable=SC2154 # shares its variables with ./dev
# ./dev static and ./dev image

# notice TITLE FILE
notice() { printf '\n\n======== %s\n\n' "$1" && cat "$2"; }

# notices LIBRARIES-FOLDER: the licence of all that is linked in.
notices() {
	local library package file
	echo "This file is spile, with the libraries below linked in.  Each comes from the Debian source"
	echo "package of the name and version that is given, and its notice is that package's."
	notice spile "$top/COPYING"
	for library in c gcc elf dw bpf nettle iberty lz4 zstd lzma z bz2; do
		file=$("$triplet-gcc" -print-file-name="lib$library.a")
		dpkg-query -S "$(realpath "$file")" | sed 's/: .*//'
	done | cat - <(echo libzycore-dev) | while read -r package; do
		# shellcheck disable=SC2016 # for dpkg-query
		echo "$(dpkg-query -W -f '${source:Package} ${source:Version}' "$package") ${package%:*}"
	done | sort -u -k 1,1 | while read -r library version package; do
		notice "$library $version" "/usr/share/doc/$package/copyright"
	done
	for file in "$1"/notices/*; do
		notice "${file##*/} $(head -n 1 "$file")" <(tail -n +2 "$file")
	done
	for file in LGPL-2.1 LGPL-3 GPL-3; do
		notice "$file, which those refer to" "/usr/share/common-licenses/$file"
	done
}

# errexit does not hold in here, as the caller tests the status.
build_static() {
	local work=$1 libraries=$1/libraries
	if [[ ! $libraries -nt $top/scripts/static-libraries ]]; then
		"$top/scripts/static-libraries" "$triplet" "$libraries" || return
	fi
	[[ -x $top/configure ]] || (cd "$top" && autoreconf -i) || return
	cd "$work" || return
	[[ -f Makefile ]] || "$top/configure" -q --enable-one-file --host="$triplet" PKG_CONFIG=/bin/false \
		CPPFLAGS="-I$libraries/include -D_FORTIFY_SOURCE=2" LDFLAGS="-L$libraries/lib" \
		CFLAGS='-O2 -fPIE -fstack-protector-strong -ffunction-sections -fdata-sections' || return
	notices "$libraries" >NOTICES && make -s -j"$JOBS" one-file
}

dev_static() {
	local arch triplet debian_arch work out
	choose_arch "$@"
	work=$build/static-work/$arch out=$build/static/$arch
	need_packages build static
	[[ -n $(debian_mirror Debian) ]] || update_lists
	mkdir -p "$work" "$out"
	say "building the file; the log is $work/log"
	(build_static "$work") >"$work/log" 2>&1 ||
		fail "the file did not build:"$'\n'"$(tail -n 30 "$work/log")"
	"$triplet-strip" -o "$out/spile.new" "$work/spile"
	mv "$out/spile.new" "$out/spile"
	cp "$work/NOTICES" "$out"
	(cd "$out" && sha256sum spile >spile.sha256)
	echo "$out/spile"
}

dev_image() {
	local arch triplet debian_arch
	choose_arch "$@"
	dev_static "$arch" >/dev/null
	mkdir -p "$build/image"
	"$top/scripts/oci-image" "$build/static/$arch/spile" "$debian_arch" "$build/image/spile-$arch.tar"
	echo "$build/image/spile-$arch.tar"
}
