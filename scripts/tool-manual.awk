# For tool-manual.  The first file has the options and the macros that tools share.

function roff(text) {
	gsub(/\\/, "&e", text)
	gsub(/-/, "\\-", text)
	gsub(/'/, "\\(aq", text)
	return text ~ /^\./ ? "\\&" text : text
}

# Notes the option of this line under `owner`, and returns its name.
function note_option(owner,    rest, name, usual, form, word, long) {
	rest = substr($0, length("@option(") + 1)
	name = substr(rest, 1, index(rest, ",") - 1)
	rest = substr(rest, length(name) + 3)
	match(rest, /^("[^"]*"|-?[0-9]+)/)
	usual = substr(rest, 1, RLENGTH)
	rest = substr(rest, RLENGTH + 4)
	form = substr(rest, 1, index(rest, "\"") - 1)
	rest = substr(rest, length(form) + 5)
	sub(/"\)$/, "", rest)
	gsub(/"/, "", usual)
	long = name
	gsub(/_/, "-", long)
	word = form ~ /^-/ ? substr(form, 4) : form
	if (form ~ /^[<[]/) {
		gsub(/[<>]/, "", word)
		operands = operands " " word
		form = word
	} else {
		form = (form ~ /^-/ ? substr(form, 1, 2) ", " : "") "--" long (word == "" ? "" : " " word)
	}
	gsub(/,/, ", ", usual)
	entries[owner, name] = ".TP\n.B " roff(form) "\n" roff(toupper(substr(rest, 1, 1)) substr(rest, 2)) "." \
		(usual ~ /^(0|-1)?$/ ? "" : "\nThe default is " roff(usual) ".")
	return name
}

function mentions(text, name) { return text ~ ("@" name "([^a-z_]|$)") }

function write_page(    page, i, macro, has_grown, seen) {
	if (question !~ /\?$/)
		return
	do {
		has_grown = 0
		for (macro in bodies)
			if (!(macro in seen) && mentions(code, macro)) {
				code = code bodies[macro]
				has_grown = seen[macro] = 1
			}
	} while (has_grown)
	for (i = 1; i <= shared_count; i++)
		if (!((tool, shared[i]) in entries) && mentions(code, shared[i]))
			options = options entries["", shared[i]] "\n"
	page = folder "/spile-" tool ".1"
	printf ".TH SPILE-%s 1 \"\" spile \"User Commands\"\n.SH NAME\nspile-%s \\- %s\n", toupper(tool), tool, roff(question) >page
	printf ".SH SYNOPSIS\n.B spile %s\n[OPTIONS]%s\n", tool, operands >page
	printf ".SH DESCRIPTION\n%s\n%s%s", roff(question), about, others >page
	printf ".SH OPTIONS\n%s.PP\nThose that every tool has are in\n.BR spile\\-tools (7).\n", options >page
	printf ".SH EXAMPLES\n.EX\n%s.EE\n.SH SEE ALSO\n.BR spile (1),\n.BR spile\\-tools (7)\n", examples >page
	close(page)
}

NR == FNR {
	if (/^@option/)
		shared[++shared_count] = note_option("")
	else if (match($0, /^@define [a-z_]+/))
		defining = substr($0, 9, RLENGTH - 8)
	if (defining != "" && !/^\/\//)
		bodies[defining] = bodies[defining] $0 "\n"
	next
}

FNR == 1 {
	write_page()
	tool = FILENAME
	gsub(/^.*\/|\.stp$/, "", tool)
	question = about = others = examples = options = operands = code = ""
	in_header = 1
	next
}

!/^\/\// { in_header = 0 }
/^@option/ { name = note_option(tool); options = options entries[tool, name] "\n"; next }
!in_header { code = code $0 "\n"; next }
{ line = substr($0, 4) }
question == "" { question = line; next }
line ~ /^  / { examples = examples roff(substr(line, 3)) "\n"; next }
line ~ /^Also: / {
	others = others ".PP\n.B spile " $3 "\nis another name for it" (NF > 3 ? ", with\n.B " roff(substr(line, 8 + length($3))) "\n" : ".\n")
	next
}
line != "" && line !~ /^Defaults: / { about = about roff(line) "\n" }

END { write_page() }
