# shellcheck shell=bash disable=SC2154 # shares its variables with ./dev
# ./dev torture

dev_torture() {
	local status=0 resume='' debug='' results=$build/torture sum=$build/torture/spile.sum
	local minutes='' left failed
	while [[ ${1:-} == -* ]]; do
		case $1 in
		--resume) resume=1 ;;
		--minutes=*) minutes=${1#*=} ;;
		*) fail "torture takes --kernel first, then --resume and --minutes=N; not $1" ;;
		esac
		shift
	done
	[[ $minutes =~ ^([1-9][0-9]*)?$ ]] || fail "--minutes takes a whole number, not '$minutes'"
	(($# || ${#chosen[@]} == 0)) || set -- hazards
	((${#chosen[@]} == 0)) ||
		go_to_suites torture "$KERNELS" ${resume:+--resume} --minutes="$minutes" "$@"
	# The likeliest to fail come first.
	(($#)) || set -- hazards probes process perf stacks session service '*'
	need_packages build guest test
	if ((${#chosen[@]})); then
		if wants_debuginfo "$@"; then debug=--debug; fi
		# shellcheck disable=SC2086
		need_kernels $debug $KERNELS
	else
		need_packages kernel
		[[ -d /var/cache/spile-torture/source ]] || update_lists
		KERNELS=$(as_root "$top/scripts/build-kernel" torture)
	fi
	need_newer_qemu
	need_build

	[[ $resume ]] || as_root rm -f "$results/passed"
	as_root rm -f "$sum"
	as_root env TORTURE=1 RESULTS="$results" PASSED="$results/passed" MINUTES="$minutes" \
		PATH="$PATH" "$top/testsuite/run" "$build" "$@" || status=1
	left=$(count '^UNTESTED:.*no time was left' "$sum")
	((left == 0)) || { say "$left cases are left; go on with --resume"; status=$((status ? 1 : 3)); }
	failed=$(count '^(FAIL|ERROR|UNRESOLVED):' "$sum")
	echo "$(count '^PASS:' "$sum") passed, $((failed ? failed : status == 1)) failed"
	return "$status"
}
