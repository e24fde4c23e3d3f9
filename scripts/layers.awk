# Checks that no folder includes or calls one that scripts/layers.txt puts above it.
#
#   awk -f layers.awk layers.txt SOURCES SYMBOLS
#
# SOURCES has a path on each line.  SYMBOLS is what `nm -APg` prints of their objects.
function complain(text) {
	print text
	failed = 1
}

# A folder named arch has the halves of its parent's files that depend on the CPU.
function folder_of(path) {
	sub(/\/[^\/]*$/, "", path)
	sub(/^runtime\/arch\/.*/, "runtime/arch", path)
	if (!(path in rank))
		sub(/\/arch(\/.*)?$/, "", path)
	return path
}

function may_use(user, used) {
	user = folder_of(user)
	used = folder_of(used)
	if (!(user in rank) || !(used in rank))
		return 1
	if (top[user] == top[used])
		return rank[used] <= rank[user]
	return (top[user], top[used]) in rests_on
}

# A generated file is not among the sources, and goes by the folder in its name.
function included(name, from) {
	sub(/[^\/]*$/, "", from)
	if ((from name) in sources)
		return from name
	if (("runtime/include/" name) in sources)
		return "runtime/include/" name
	return folder_of(name) in rank ? name : "runtime/" name
}

function check_includes(file,    line, number, parts) {
	while ((getline line <file) > 0) {
		number++
		if (line !~ /^# *include "/)
			continue
		split(line, parts, "\"")
		if (!may_use(file, included(parts[2], file)))
			complain(file ":" number ": includes " parts[2] ", which is not below it")
	}
	close(file)
}

# Two programs may each have a symbol of one name.
function check_use(file, symbol,    count, homes, i) {
	count = split(defined[symbol], homes)
	for (i = 1; i <= count; i++)
		if (may_use(file, homes[i]))
			return
	if (count)
		complain(file ": uses " symbol " of " homes[1] ", which is not below it")
}

FILENAME == ARGV[1] && /^[a-z]/ {
	name = $1
	for (i = 2; i <= NF; i++) {
		gsub(/[()]/, "", $i)
		if (!($i in listed))
			complain(FILENAME ":" FNR ": " name " rests on " $i ", which must come first")
		rests_on[name, $i] = 1
	}
	listed[name] = 1
}

FILENAME == ARGV[1] && /^\t/ {
	for (i = 1; i <= NF; i++) {
		folder = $i == "." ? name : name "/" $i
		rank[folder] = ++ranks
		top[folder] = name
	}
}

FILENAME == ARGV[2] {
	sources[$0] = 1
	folder = folder_of($0)
	if (!(folder in rank) && !unlisted[folder]++)
		complain(folder ": give this folder its place in " ARGV[1])
}

FILENAME == ARGV[3] {
	sub(/\.o:$/, ".c", $1)
	if ($3 == "U")
		uses[$1 " " $2] = 1
	else
		defined[$2] = defined[$2] " " $1
}

END {
	for (file in sources)
		check_includes(file)
	for (use in uses) {
		split(use, pair)
		check_use(pair[1], pair[2])
	}
	exit failed
}
