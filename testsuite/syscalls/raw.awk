# Usage: awk -f raw.awk syscall_variables.def STRACE OURS
# Compares `strace -e raw=all` with lines of "name result arg1 ... arg6 argstr" from the same run.
# Prints each difference, and then how many different calls agreed.

FILENAME == ARGV[1] {
	if (sub(/^{ STP_ROW_/, "") && split($0, words, /, /) && words[2] == "false" &&
	    words[3] + 0 > parameters[words[1]])
		parameters[words[1]] = words[3] + 0
	next
}

FILENAME == ARGV[2] {
	if (FNR > 1 && !/^exit_group/)
		theirs[++count] = $0
	next
}

FNR > 1 {
	call = $1 "("
	for (i = 1; i <= parameters[$1]; i++)
		call = call (i > 1 ? ", " : "") ($(i + 2) == "0x0" ? 0 : $(i + 2))
	call = call ") = " ($2 ~ /^E/ ? "-1 " $2 : $2 == "0x0" ? 0 : $2)
	line = theirs[++seen]
	sub(/ +=/, " =", line)
	sub(/ \([A-Z][^(]*\)$/, "", line)
	if (call != line)
		print "ours: " call "\nstrace: " line
	else if (!agreed[$1]++)
		kinds++
}

END {
	if (seen != count)
		print "we saw " seen " calls, and strace " count
	print kinds " different calls agree"
}
