# Run by ./generate.  In: ./types, and a processor's own.  Out: the files `types` and `values`, and
# arrays by type for table.awk.

function fail(message) {
	print FILENAME ":" FNR ": " message > "/dev/stderr"
	failed = 1
	exit 1
}

# Values are left as C expressions, since awk may know neither hex nor octal.
function write_constants(words, count,    i, word, at, prefix, mask, field, base, step, value) {
	for (i = 6; i <= count; i++) {
		word = words[i]
		if (word ~ /^\[/) {
			split(substr(word, 2, length(word) - 2), field, "<<")
			mask = field[1]
		} else if (word ~ /_$/) {
			prefix = word == "_" ? "" : word
		} else {
			step++
			if ((at = index(word, "="))) {
				base = substr(word, at + 1)
				word = substr(word, 1, at - 1)
				step = 0
			}
			value = base (!step ? "" : mask == "bits" ? " << " step : " + " step)
			printf "{ \"%s\", %s },\n", prefix word, value > values
			if (words[4] == "unshown")
				continue
			printf "CONSTANT(\"%s\", %d, %s, %s)\n", prefix word, spelled, \
				2 in field ? "(0U + " value ") << " field[2] : value, \
				mask == "bits" ? value : mask == "all" ? "~0U" : mask > types
			spelled += length(prefix word) + 1
			constants++
		}
	}
}

# <TYPE> becomes < and a byte that holds the type's number.
function compile_layout(text,    done, name) {
	while (match(text, /<[a-z_]+>/)) {
		name = substr(text, RSTART + 1, RLENGTH - 2)
		if (!(name in type_number))
			fail("there is no type " name)
		done = done substr(text, 1, RSTART) sprintf("\\%03o", type_number[name])
		text = substr(text, RSTART + RLENGTH)
	}
	return done text
}

function write_type(name,    words, count, first, format, i) {
	count = split(type_line[name], words, " ")
	first = constants
	format = words[5]
	if (words[4] == "names" || words[4] == "unshown")
		write_constants(words, count)
	if (words[4] == "unshown")
		return
	for (i = 6; words[4] == "layout" && i <= count; i++)
		format = format " " words[i]
	printf "TYPE(%s, %s, %s, \"%s\", %d, %d)\n", name, type_width[name], toupper(words[4]), \
		compile_layout(format), first, constants - first > types
}

BEGIN {
	made = "Made by tapsets/syscalls/generate from the tables beside it.  Do not edit."
}

/^(#|$)/ { next }

FILENAME ~ /types$/ {
	if (/^\t/) {
		type_line[type_name[type_count]] = type_line[type_name[type_count]] $0
		next
	}
	type_name[++type_count] = $1
	if ($4 != "unshown")
		type_number[$1] = ++shown_count
	type_line[$1] = $0
	type_variables[$1] = $2
	split($3, halves, "*")
	type_width[$1] = toupper(halves[1])
	type_struct[$1] = halves[2]
	next
}

END {
	if (failed)
		exit 1
	print "/* " made " */" > types
	print "/* " made " */" > values
	for (t = 1; t <= type_count; t++)
		write_type(type_name[t])
}
