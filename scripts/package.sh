# shellcheck shell=bash disable=SC2154 # shares its variables with ./dev
# ./dev deb, ./dev rpm and ./dev packaging

# build_packages FOLDER COMMAND...: runs it beside the archive, so the checkout stays clean.
build_packages() {
	rm -rf "$1"
	mkdir -p "$1/work"
	say "building the packages; the log is $1/log"
	# errexit does not hold on the left of ||.
	(
		cd "$top" && { [[ -x configure ]] || autoreconf -i; } &&
			cd "$1/work" && "$top/configure" -q && make -s dist && "${@:2}"
	) >"$1/log" 2>&1 || fail "the packages did not build:"$'\n'"$(tail -n 30 "$1/log")"
	find "$1/work" -maxdepth 3 \( -name '*.deb' -o -name '*.rpm' -o -name '*.changes' -o \
		-name '*.buildinfo' \) -exec mv -t "$1" {} +
	rm -rf "$1/work"
}

make_debs() {
	tar -xf spile-*.tar.gz && cd spile-*/ &&
		STATIC_FILES=$build/static DEB_BUILD_OPTIONS=${DEB_BUILD_OPTIONS-nocheck noautodbgsym} \
			dpkg-buildpackage --build=binary --no-sign --jobs="$JOBS"
}

dev_deb() {
	need_packages build deb
	"$top/dev" static >/dev/null || say "the packages will lack the file that --remote sends"
	build_packages "$build/deb" make_debs
	ls "$build"/deb/*.deb
}

# rpm does not know what Debian has installed.
make_rpms() { rpmbuild -tb --nodeps -D "_topdir $PWD" -D "_smp_build_ncpus $JOBS" spile-*.tar.gz; }

dev_rpm() {
	need_packages build rpm
	build_packages "$build/rpm" make_rpms
	ls "$build"/rpm/*.rpm
}

dev_packaging() {
	need_packages build guest test deb rpm chroot static packaging
	# shellcheck disable=SC2086
	need_kernels $KERNELS
	need_newer_qemu
	as_root env PATH="$PATH" "$top/testsuite/packaging/run" "$@"
}
