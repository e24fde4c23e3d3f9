# Usage: awk -f decoded.awk STRACE OURS
# Compares strace's usual output with lines of "name result arg1 ... arg6 argstr" from the same run.
# Every constant and string that we show must be in strace's line.  Prints those that are not, and
# then for how many different calls the whole text is the same.

function in_common_style(text) {
	gsub(/PF_LOCAL/, "AF_UNIX", text)
	gsub(/PF_/, "AF_", text)
	gsub(/0x0|NULL|000/, "0", text)
	gsub(/WUNTRACED/, "WSTOPPED", text)
	return text
}

FILENAME == ARGV[1] {
	if (FNR > 1)
		theirs[++count] = in_common_style($0)
	next
}

FNR > 1 {
	line = theirs[++seen]
	text = $0
	for (i = 0; i < 8; i++)
		sub(/^[^ ]* /, "", text)
	text = in_common_style(text)
	if (index(line, $1 "(" text ")") == 1 && !same[$1]++)
		kinds++
	while (match(text, /"[^"]*"|[A-Z][A-Z0-9_]+/)) {
		word = substr(text, RSTART, RLENGTH)
		text = substr(text, RSTART + RLENGTH)
		# In a set of signals strace leaves out SIG, and it has no word for none.
		sub(/^SIG/, "", word)
		if (word != "EMPTY" && word != "_0" && !index(line, word))
			print word " is not in " line
	}
}

END { print kinds " different calls have the same text" }
