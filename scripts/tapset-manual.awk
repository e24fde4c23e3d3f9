# One tapset file's section of a manual page.  See tapset-manual.

function escaped(text) {
	gsub(/\\/, "\\e", text)
	return "\\&" text
}

function entry(head,    i, line, in_list) {
	if (!started++)
		printf ".SH %s\n", toupper(family)
	printf ".TP\n\\fB%s\\fR\n", escaped(head)
	for (i = 1; i <= lines; i++) {
		line = comment[i]
		if (i > 1 && match(line, /^[A-Za-z_$][A-Za-z0-9_, ]*: /)) {
			if (!in_list++)
				print ".RS"
			printf ".TP\n\\fI%s\\fR\n", escaped(substr(line, 1, RLENGTH - 2))
			line = substr(line, RLENGTH + 1)
		}
		print escaped(line)
	}
	if (in_list)
		print ".RE"
}

/^\/\*\*/ { lines = 0; in_comment = 1 }

in_comment {
	line = $0
	in_comment = !sub(/[ \t]*\*\/.*/, "", line)
	sub(/^[ \t]*\/?\*+[ \t]*/, "", line)
	if (line != "")
		comment[++lines] = line
	next
}

lines && kind == "functions" && /^function / {
	head = substr($0, 10)
	sub(/\).*/, ")", head)
	entry(head)
}

lines && kind == "aliases" && /^probe / {
	head = substr($0, 7)
	sub(/[ \t]*\+?=.*/, "", head)
	entry(head)
}

/^(private|function|probe|global) / { lines = 0 }
