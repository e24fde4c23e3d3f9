# Run by ./generate, after types.awk.  In: a processor's numbers, and then ./table.  Out: a tapset in
# `aliases` for each topic, and the files `calls`, `numbers`, `signatures` and `variables`.

function write_numbers(native, compat,    count, i, each, kind) {
	if (native != "-")
		print "[STP_SLOT_NATIVE + " native "] = STP_ROW_" call "," > numbers
	count = compat == "-" ? 0 : split(compat, each, ",")
	for (i = 1; i <= count; i++) {
		kind = each[i] ~ /^s/ ? "SOCKETCALL" : each[i] ~ /^i/ ? "IPC" : "COMPAT"
		sub(/^[si]/, "", each[i])
		print "[STP_SLOT_" kind " + " each[i] "] = STP_ROW_" call "," > numbers
	}
}

function write_variable(name, of_alias, reading, struct) {
	printf "{ STP_ROW_%s, %s, %d, READ_%s, \"%s\", \"%s\" },\n", call, of_alias, place, \
		reading, name, struct > variables
}

function add_variable(name, value, meaning) {
	body[call] = body[call] "\t" name " = " value "\n"
	manual[call] = manual[call] " * " name ": " meaning "\n"
}

# These four add a variable for the parameter in hand, which is argument `place`.

function add_reading(name, reading, value, meaning) {
	add_variable(name, value, meaning)
	write_variable(name, "true", reading)
}

# A pointer is read untyped, so that an alias never waits for the kernel's types.
function add_number(name) {
	add_reading(name, type_width[type], type_width[type] == "WHOLE" ? "$arg" place : \
		"$" parameter, "argument " place (parameter == name ? "" : ", " parameter))
}

function add_text(name, meaning) {
	add_reading(name, "TEXT", "_syscall_text(" place ", " \
		(type == "buffer" ? "syscall_string_trunc" : 50) ")", \
		parameter (meaning ? meaning : " as text"))
}

function add_part(name, part, meaning) {
	add_reading(name, toupper(part), "_syscall_" part "(" place ")", parameter meaning)
}

function add_usual_variables(stem, kind,    bare) {
	if (kind == "number" || kind == "named")
		add_number(stem)
	if (kind == "pointer" || kind == "data" || kind == "endpoint")
		add_number(stem "_uaddr")
	if (kind == "named" || kind == "data" || kind == "endpoint")
		add_text(stem "_str")
	if (kind == "string") {
		add_text(stem, " in quotes")
		add_part(stem "_unquoted", "unquoted", " as it is")
		bare = stem
		sub(/_str$/, "", bare)
		add_number(bare "_uaddr")
	}
	if (kind == "endpoint") {
		add_part("uaddr_af", "family", "'s family, such as \"AF_INET\"")
		add_part("uaddr_ip", "host", "'s IP address, or \"\"")
		add_part("uaddr_ip_port", "port", "'s port as text, or \"\"")
		add_part("uaddr_ipv6_flowinfo", "flow", "'s IPv6 flow as text, or \"\"")
		add_part("uaddr_ipv6_scope_id", "scope", "'s IPv6 scope as text, or \"\"")
	}
}

function add_parameter(word,    extras, count, halves, names, struct, i) {
	count = split(word, extras, "+")
	type = split(extras[1], halves, ":") > 1 ? halves[2] : "int"
	struct = type ~ /^\*/ ? substr(type, 2) : type_struct[type]
	sub(/^\*.*/, "ptr", type)
	if (!(type in type_number))
		fail("there is no type " type)
	i = split(halves[1], names, "/")
	parameter = names[1]
	place++
	signature = signature ", " type
	write_variable(parameter, "false", type_width[type], struct)
	add_usual_variables(names[i], type_variables[type])
	for (i = 2; i <= count; i++)
		if (sub(/\$$/, "", extras[i]))
			add_text(extras[i])
		else
			add_number(extras[i])
}

function add_value(word,    at, value) {
	at = index(word, "=")
	value = substr(word, at + 1)
	add_variable(substr(word, 1, at - 1), value,
		value ~ /\(/ ? "as the caller's memory has it; 0 if that cannot be read" : \
		(value ~ /\$/ ? "" : "always ") value)
}

function add_end_value(word,    at) {
	at = index(word, "=")
	end_body[call] = end_body[call] "\t" substr(word, 2, at - 2) " = " substr(word, at + 1) "\n"
	end_manual[call] = end_manual[call] "  It also has " substr(word, 2, at - 2) "."
}

function write_head(name, of, option, suffix) {
	printf "probe syscall.%s%s, nd_syscall.%s%s =\n\t\tkernel.syscall(\"%s\")%s%s {\n", \
		name, suffix, name, suffix, of, option, suffix > tapset
	printf "\tname = \"%s\"\n", alias[of] > tapset
}

function write_aliases(name, of, option, at_entry, at_return,    i) {
	printf "\n/** %s\n%s */\n", at_entry, manual[of] > tapset
	write_head(name, of, option, "")
	for (i = 4; $2 == "=" && i <= NF; i++)
		print "\t" $i > tapset
	printf "%s\targstr = _syscall_argstr(syscall_string_trunc)\n}\n", body[of] > tapset
	printf "\n/** %s%s */\n", at_return, end_manual[of] > tapset
	write_head(name, of, option, ".return")
	printf "%s\tretval = $return\n\tretstr = _syscall_retstr()\n}\n", end_body[of] > tapset
}

BEGIN {
	print "/* " made " */" > calls
	print "/* " made " */" > numbers
	print "/* " made " */" > signatures
	print "/* " made " */" > variables
}

FILENAME ~ /numbers$/ {
	numbered[$1] = $0
	next
}

/^\[/ {
	tapset = aliases "/" substr($1, 2, length($1) - 2) ".stp"
	print "// " made > tapset
	next
}

$2 == "=" || $2 == "also" {
	if (!($3 in alias))
		fail("there is no call " $3)
	if ($2 == "=")
		write_aliases($1, $3, ".never", "Never fires: syscall." alias[$3] " has its calls.",
			"Never fires: syscall." alias[$3] ".return has its calls.")
	else
		write_aliases($1, $3, ".synonym", "Stands for " $3 "(2), unless a wildcard chose it.",
			"Stands for the return of " $3 "(2), unless a wildcard chose it.")
	next
}

{
	count = split($1, halves, "/")
	call = halves[1]
	print "CALL(" call ")" > calls
	if (!(call in numbered))
		next
	alias[call] = halves[count]
	result = "off"
	signature = ""
	place = 0
	first = split(numbered[call], own, " ") > 3 ? 4 : 2
	if (first == 4)
		$0 = numbered[call]
	for (field = first; field <= NF; field++)
		if ($field ~ /^->/)
			result = substr($field, 3)
		else if ($field ~ /^>/)
			add_end_value($field)
		else if ($field ~ /=/)
			add_value($field)
		else
			add_parameter($field)
	for (; place < 6; place++)
		signature = signature ", unused"
	write_numbers(own[2], own[3])
	print "SIGNATURE(" call ", " result signature ")" > signatures
	write_aliases(alias[call], call, "", "The system call " call "(2) is entered.",
		call "(2) returns.")
}
