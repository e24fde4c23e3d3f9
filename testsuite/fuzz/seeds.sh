# shellcheck shell=bash
# The first inputs of each target: the testsuite's scripts, or a few that show the input's form.

# number BYTES VALUE...: each in that many bytes, the lowest first.
number() {
	local value i byte
	for value in "${@:2}"; do
		for ((i = 0; i < $1; i++)); do
			printf -v byte '\\x%02x' $((value >> 8 * i & 255))
			printf %b "$byte"
		done
	done
}

strings() { printf '%s\0' "$@"; }

# step CPU KIND COMMAND...: a step of mock_module.h, whose payload is what the command prints.
step() {
	number 1 "$1" "$2" "$("${@:3}" | wc -c)"
	"${@:3}"
}

# A kernel frame with its name, one in a file and one in anonymous memory.
stack() {
	number 1 1 0 0 1
	number 2 1 2
	number 4 7 7
	strings fifteen-letters
	number 8 -4096 0 && number 4 0 0x0200
	number 8 0x401000 0x1000 && number 4 1 0x0101
	number 8 0x7f0010 0x7f0000 && number 4 1 0x0102
	strings 'vfs_read+0x10/0x200 [ext4]'
}

conversions() { number 8 5 3 && strings text && number 8 255 && number 4 4 0x64636261; }
histogram() { number 4 "$1" 4 && number 8 0 10 5 1 20 0 3; }
event() { number 4 7 7 && strings cat && number 1 -1 && number 8 1 2 && strings text; }
event_with_stack() { number 8 "$(stack | wc -c)" && stack && event; }
sample() { number 8 "$1" && number 4 0 7 && stack; }

marker_note() {
	number 4 8 $((26 + 2 + ${#1} + 1)) 3
	strings stapsdt
	number 8 0x1000 0x2000 0x3000
	strings p n "$1"
}

seed_records() {
	strings $'format %25d%20%25s%0A\nformat %25*.*s%25#x%25.4M%0A\nglobal n string rises 0,0,0,0,0 k:long\ndisplay 0 0'
	number 1 "$1"
	step 0 16 eval 'number 8 -5 && strings text'
	step 1 17 conversions
	step 0 1 number 8 3 1
	step 2 2 number 4 4 0x64636261
	step 8 3 strings warning
	step 1 4 strings command
	step 0 5 histogram 0
	step 0 5 histogram 1
	step 1 7 true
	step 0 8 stack
}

# seed_recorder OPTIONS [stacks]
seed_recorder() {
	printf '%s\n' 'context pid s32' 'context tid s32' 'context procname string' \
		${2:+'context callstack_kernel stack' 'context callstack_user stack'} \
		'event syscall_entry_read a:s8,b:x64,c:f64,d:string' 'event syscall_exit_read ret:s64'
	strings 'event sched_switch prev_comm:string,prev_tid:s32,next_comm:string,next_tid:s32'
	number 1 "$1"
	step 0 128 "event${2:+_with_stack}"
	step 1 1 number 8 3 0
	step 9 129 "event${2:+_with_stack}"
	step 0 7 true
	step 1 130 "event${2:+_with_stack}"
}

seed_sampler() {
	strings ''
	number 1 "$1"
	step 0 11 sample 1000
	step 1 11 sample 0
	step 8 12 number 4 7
	step 0 1 number 8 3
}

# seed TARGET CORPUS
seed() {
	local corpus=$2 i

	mkdir -p "$corpus"
	case $1 in
	format) printf '%s' '%-8s %#x %*.*d %4b %#c %.3M %p%%' >"$corpus/seed" ;;
	profile) cp testsuite/profile/sample.profile "$corpus/seed" ;;
	regex) printf '%s\n%s' '^(a|[[:digit:]x-z]+){2,3}\.(b*)?$' 'a12.bb' >"$corpus/seed" ;;
	notes) marker_note $'-4@-20(%rbp) 8f@%ah 1@$5 2@known+8(%rip) 8@4(%rax, %r9,8)' >"$corpus/seed" ;;
	records) for i in 0 1; do seed_records $i >"$corpus/seed$i"; done ;;
	recorder)
		for i in 0 1 2 5 8 9; do
			seed_recorder $i >"$corpus/seed$i"
			seed_recorder $i stacks >"$corpus/stacks$i"
		done
		;;
	sampler) for i in 0 1 2; do seed_sampler $i >"$corpus/seed$i"; done ;;
	*)
		awk -v corpus="$corpus" '/^=== / { close(file); file = corpus "/seed" ++n; next }
			file && !/^\/\/ / { print > file }' testsuite/syntax/*.cases
		;;
	esac
}
