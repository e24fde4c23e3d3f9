# Run by ./generate.  In: the table.  Out: a tapset for each family of aliases, and `numbers`.

function write_numbers(name, native, compat,    count, i, each, kind) {
	print "CALL(" name ")" > numbers
	if (native != "-")
		print "NATIVE(" name ", " native ")" > numbers
	count = compat == "-" ? 0 : split(compat, each, ",")
	for (i = 1; i <= count; i++) {
		kind = each[i] ~ /^s/ ? "SOCKETCALL" : each[i] ~ /^i/ ? "IPC" : "COMPAT"
		sub(/^[si]/, "", each[i])
		print kind "(" name ", " each[i] ")" > numbers
	}
}

function write_aliases(name, alias) {
	printf "\n/** The system call %s is entered.\n", name > calls
	printf " * name: \"%s\"\n */\n", alias > calls
	printf "probe syscall.%s = kernel.syscall(\"%s\") { name = \"%s\" }\n", \
		alias, name, alias > calls
	printf "\n/** The system call %s returns.\n", name > calls
	printf " * name: \"%s\"\n * retval: its result, or a negative errno\n */\n", alias > calls
	printf "probe syscall.%s.return = kernel.syscall(\"%s\").return {\n", alias, name > calls
	printf "\tname = \"%s\"\n\tretval = $return\n}\n", alias > calls
}

function write_twin(family, alias,    file) {
	file = tapsets "/" family ".stp"
	printf "probe %s.%s = syscall.%s {}\n", family, alias, alias > file
	printf "probe %s.%s.return = syscall.%s.return {}\n", family, alias, alias > file
}

BEGIN {
	made = "Made by tapsets/syscalls/generate from the table beside it.  Do not edit."
	calls = tapsets "/syscall.stp"
	print "/* " made " */" > numbers
	print "// " made > calls
	print "// " made > (tapsets "/nd_syscall.stp")
}

/^(#|$)/ { next }

{
	alias = NF > 3 ? $4 : $1
	write_numbers($1, $2, $3)
	write_aliases($1, alias)
	write_twin("nd_syscall", alias)
}
