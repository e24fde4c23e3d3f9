# shellcheck shell=bash disable=SC2154 # shares its variables with ./dev
# ./dev torture

dev_torture() {
	local status=0 resume='' debug='' results=$build/torture sum=$build/torture/spile.sum
	[[ ${1:-} != --resume ]] || { resume=1; shift; }
	(($# || ${#chosen[@]} == 0)) || set -- hazards
	((${#chosen[@]} == 0)) || go_to_suites torture "$KERNELS" ${resume:+--resume} "$@"
	need_packages build guest test
	if ((${#chosen[@]})); then
		if wants_debuginfo "$@"; then debug=--debug; fi
		# shellcheck disable=SC2086
		need_kernels $debug $KERNELS
	else
		need_packages torture
		[[ -d /var/cache/spile-torture/source ]] || update_lists
		KERNELS=$(as_root "$top/scripts/torture-kernel")
	fi
	need_newer_qemu
	need_build

	[[ $resume ]] || as_root rm -f "$results/passed"
	as_root rm -f "$sum"
	as_root env TORTURE=1 RESULTS="$results" PASSED="$results/passed" \
		PATH="$PATH" "$top/testsuite/run" "$build" "$@" || status=1
	failed=$(count '^(FAIL|ERROR|UNRESOLVED):' "$sum")
	echo "$(count '^PASS:' "$sum") passed, $((failed > status ? failed : status)) failed"
	return "$status"
}
