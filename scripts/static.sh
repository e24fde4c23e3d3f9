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
	# shellcheck disable=SC2016 # for dpkg-query
	local form='${source:Package} ${source:Version} ${Package}\n'
	file=$(realpath "$("$triplet-gcc" -print-libgcc-file-name)")
	dpkg-query -W -f "$form" "$(dpkg-query -S "$file" | sed 's/: .*//')" | {
		read -r library version package
		notice "$library $version" "/usr/share/doc/$package/copyright"
	}
	dpkg-query ${root:+"--admindir=$root/.dpkg"} -W -f "$form" zlib1g-dev nettle-dev \
		lib{c6,elf,dw,bpf,iberty,lz4,zstd,lzma,bz2,zycore}-dev | sort -u -k 1,1 |
		while read -r library version package; do
			notice "$library $version" "$root/usr/share/doc/$package/copyright"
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
		"$top/scripts/static-libraries" "$triplet" "$libraries" "$root" || return
	fi
	[[ -x $top/configure ]] || (cd "$top" && autoreconf -i) || return
	cd "$work" || return
	[[ -f Makefile ]] || "$top/configure" -q --enable-one-file --host="$triplet" PKG_CONFIG=/bin/false \
		CC="$triplet-gcc${root:+ --sysroot=$root}" \
		CPPFLAGS="-I$libraries/include -D_FORTIFY_SOURCE=2" LDFLAGS="-L$libraries/lib" \
		CFLAGS='-O2 -fPIE -fstack-protector-strong -ffunction-sections -fdata-sections' || return
	notices "$libraries" >NOTICES && make -s -j"$JOBS" one-file
}

dev_static() {
	local arch triplet debian_arch work out root=
	choose_arch "${1:-$this_arch}"
	work=$build/static-work/$arch out=$build/static/$arch
	need_packages build static
	[[ $debian_arch == "$this_arch" ]] || need_sysroot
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
	choose_arch "${1:-$this_arch}"
	dev_static "$arch" >/dev/null
	mkdir -p "$build/image"
	"$top/scripts/oci-image" "$build/static/$arch/spile" "$debian_arch" "$build/image/spile-$arch.tar"
	echo "$build/image/spile-$arch.tar"
}
