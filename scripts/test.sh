# shellcheck shell=bash disable=SC2154 # shares its variables with ./dev
# ./dev test

# Debug symbols are a large download, so they wait for a chosen case that needs them.
wants_debuginfo() {
	local choice
	for choice in "${@:-}"; do
		choice=${choice#testsuite/} choice=${choice%%:*}
		# shellcheck disable=SC2086 # a choice may be a glob
		grep -rqsE --include='*.cases' '^// needs:.* debuginfo' "$top"/testsuite/$choice{,.cases} &&
			return
	done
}

count() { cat "${@:2}" 2>/dev/null | grep -cE "$1" || true; }

dev_test() {
	local status=0 with_debug='' debug='' all='' runtimes='' choice cases=() results passed failed
	while [[ ${1:-} == --all || ${1:-} == --bpf ]]; do
		if [[ $1 == --all ]]; then all=1; else runtimes=bpf; fi
		shift
	done
	need_packages build guest test
	need_unpacked
	if wants_debuginfo "$@"; then debug=--debug; fi
	# shellcheck disable=SC2086
	need_kernels $KERNELS
	# The short set does without them on the further kernels.
	[[ $all ]] || with_debug=${KERNELS% "$further_kernels"}
	# shellcheck disable=SC2086
	[[ -z $debug ]] || need_kernels --debug ${with_debug:-$KERNELS}
	need_newer_qemu
	need_build
	# shellcheck disable=SC2086
	need_cross_builds $KERNELS
	as_root find "$build" \( -name '*.trs' -o -name spile.sum \) -delete
	for choice; do
		[[ $choice == unit ]] || cases+=("$choice")
	done

	# These are the two halves of `make check`; only the second needs root.
	if (($# == 0 || $# > ${#cases[@]})); then
		VERBOSE=1 make -s -j"$JOBS" -C "$build" check-units || status=1
	fi
	if (($# == 0 || ${#cases[@]})); then
		as_root env PATH="$PATH" ALL="$all" RUNTIMES="$runtimes" \
			"$top/testsuite/run" "$build" "${cases[@]}" || status=1
	fi

	mapfile -t results < <(find "$build" -name '*.trs')
	results+=("$build/testsuite/spile.sum")
	passed=$(count '^(PASS:|:test-result: PASS)' "${results[@]}")
	failed=$(count '^(FAIL:|ERROR:|UNRESOLVED:|:test-result: (FAIL|ERROR))' "${results[@]}")
	echo "$passed passed, $((failed > status ? failed : status)) failed"
	return "$status"
}

# dev_generated [COUNT [FIRST-SEED]]: each guest gets 250, in files of 25.
dev_generated() {
	local count=${1:-5000} first=${2:-1} kernel work
	need_packages build guest test
	# shellcheck disable=SC2086
	need_kernels $KERNELS
	need_newer_qemu
	need_build
	mkdir -p "$build/testsuite/bin"
	cc -O2 -o "$build/testsuite/bin/scripts" "$top/testsuite/programs/scripts.c"
	for kernel in $KERNELS; do
		work=$build/generated/$(release_of "$kernel")
		as_root rm -rf "$work"
		mkdir -p "$work"
		# shellcheck disable=SC2016 # for the inner shell
		seq "$first" 250 $((first + count - 1)) |
			as_root env -C "$work" PATH="$build:$build/testsuite/bin:$PATH" RELEASE="${work##*/}" \
				xargs -P "$JOBS" -n 1 bash -c '"$0" build "$1" 10 25 &&
				stap -r "$RELEASE" --vm-share=. --vm-shell "PATH=$PATH $0 run $1 10 25" </dev/null' \
				"$top/testsuite/bpf/compare-runs"
	done
}

# gcc's two libraries share the path of their reports only if they are linked statically.
dev_sanitize() {
	export SANITIZERS='-fsanitize=address,undefined -fno-sanitize-recover=all -static-libasan -static-libubsan'
	build=$build-sanitize
	need_packages build
	CFLAGS="-O1 -g1 -fno-omit-frame-pointer $SANITIZERS" need_build
	dev_test "$@"
}
