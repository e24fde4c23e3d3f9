# shellcheck shell=bash disable=SC2154 # shares its variables with bench/run
# The cost of a hit: instructions that a script adds to one read(2), all in one guest.

default_reads=50000
guest_options=()
workload=./reads
# shellcheck disable=SC2016 # for awk
default_hits='/^hits / { n = $2 }'

# setting FILE NAME DEFAULT: the value of the line "// NAME: VALUE".
setting() {
	local value
	value=$(sed -n "s|^// $2: ||p" "$1")
	echo "${value:-$3}"
}

source_of() { if compiles "$1"; then echo "$bench/$2.stp"; else echo "$bench/$2.bt"; fi; }
reads_of() { setting "$bench/$1.stp" reads "$default_reads"; }
instructions_in() { sed -n 's/^ns_per_read //p' "$1" 2>/dev/null || true; }

# Output goes to the guest's memory, and is copied out after the clock has stopped.
plan_run() {
	local tool=$1 job=$2 flags
	[[ -f $(source_of "$tool" "$job") ]] || return 0
	if compiles "$tool"; then
		read -ra flags <<<"$(setting "$bench/$job.stp" flags '')"
		"compile_$tool" "$bench/$job.stp" "${tool}_$job" "${flags[@]}" >"$tool-$job.err" 2>&1 ||
			return 0
	fi
	echo "$("command_$tool" "$job") -c '$workload $(reads_of "$job")' >/dev/shm/out 2>/dev/shm/err"
	echo "mv /dev/shm/out $tool-$job.out; mv /dev/shm/err $tool-$job.err"
}

# Sets `cell` to the instructions of a hit, and the share of the hits that the script did not see.
# A hit is a read, or for a job with a rate, each tick of that rate while the workload ran.
fill_cell() {
	local tool=$1 job=$2 source cost
	source=$(source_of "$tool" "$job")
	cost=$(instructions_in "$tool-$job.err")
	if [[ ! -f $source ]]; then
		cell=-
	elif grep -qs 'error: BPF cannot' "$tool-$job.err"; then
		cell=refused
	elif [[ -z $cost ]]; then
		cell=failed
		note_failure "$tool" "$tool-$job.err"
	else
		cell=$(awk -v cost="$cost" -v bare="$bare" -v reads="$(reads_of "$job")" \
			-v hz="$(setting "$bench/$job.stp" hz 0)" \
			"$(setting "$source" hits "$default_hits")"'
			END {
				due = hz ? reads * cost * hz / 1e9 : reads
				lost = int(due) > n ? due - n : 0
				printf "%.0f, %s lost", (cost - bare) * reads / due,
					lost ? sprintf("%.3g%%", 100 * lost / due) : "none"
			}' "$tool-$job.out")
	fi
}

measure_hits() {
	local job tool bare cell cells libc=/lib/$triplet/libc.so.6
	"$triplet-gcc" -O2 -o reads "$bench/../testsuite/programs/reads.c"
	{
		echo "mount -t tmpfs tmpfs /dev/shm || exit"
		# SystemTap's user probes do not fire in a file of an overlay, such as the guest's root.
		echo "cp $libc /dev/shm/libc && mount --bind /dev/shm/libc $libc"
		echo "$workload $default_reads 2>bare.err"
		for job; do
			for tool in "${tools[@]}"; do plan_run "$tool" "$job"; done
		done
	} >guest.sh
	"$build/stap" -r "$release" --vm-icount "${guest_options[@]}" --vm-timeout=1800 --vm-share=. \
		--vm-shell "exec bash guest.sh" </dev/null
	bare=$(instructions_in bare.err)
	echo
	row "Instructions added to $bare" "${tools[@]}"
	for job; do
		cells=()
		for tool in "${tools[@]}"; do
			fill_cell "$tool" "$job"
			cells+=("$cell")
		done
		row "  $job" "${cells[@]}"
	done
}
