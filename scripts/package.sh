# shellcheck shell=bash disable=SC2154 # shares its variables with ./dev
# ./dev deb and ./dev packaging

# The packages are built from the archive, so the checkout stays clean.
dev_deb() {
	local folder=$build/deb
	need_packages build deb
	"$top/dev" static >/dev/null || say "the packages will lack the file that --remote sends"
	rm -rf "$folder"
	mkdir -p "$folder/work"
	say "building the packages; the log is $folder/log"
	# errexit does not hold on the left of ||.
	(
		cd "$top" && { [[ -x configure ]] || autoreconf -i; } &&
			cd "$folder/work" && "$top/configure" -q && make -s dist &&
			tar -xf spile-*.tar.gz && cd spile-*/ &&
			STATIC_FILES=$build/static DEB_BUILD_OPTIONS=${DEB_BUILD_OPTIONS-nocheck noautodbgsym} \
				dpkg-buildpackage --build=binary --no-sign --jobs="$JOBS"
	) >"$folder/log" 2>&1 || fail "the packages did not build:"$'\n'"$(tail -n 30 "$folder/log")"
	mv "$folder"/work/*.{deb,changes,buildinfo} "$folder"
	rm -rf "$folder/work"
	ls "$folder"/*.deb
}

dev_packaging() {
	need_packages build guest test deb chroot static packaging
	# shellcheck disable=SC2086
	need_kernels $KERNELS
	need_newer_qemu
	as_root env PATH="$PATH" "$top/testsuite/packaging/run" "$@"
}
