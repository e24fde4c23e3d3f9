# shellcheck shell=bash
# Bash completion for spile, stap, staprun, stap-profile and stap-record.  Commands and flags come
# from each one's help and probe points from stap's listings, so nothing here names any.
#
# The helpers share the local variables of _spile().

# Sets `words` to the line up to the cursor, without its quoting, and `quote` to the quote that is
# still open.  COMP_WORDS will not do: it breaks a probe point at each bracket and colon.
_spile_split() {
	local line=${COMP_LINE:0:COMP_POINT} word='' begun='' char i
	for ((i = 0; i < ${#line}; i++)); do
		char=${line:i:1}
		if [[ $char == "$quote" ]]; then
			quote=
		elif [[ $char == \\ && (! $quote || ($quote == \" && ${line:i+1:1} == [\"\\\$])) ]]; then
			((++i))
			word+=${line:i:1}
		elif [[ ! $quote && $char == [\'\"] ]]; then
			quote=$char
		elif [[ ! $quote && $char == [[:space:]] ]]; then
			[[ ! $begun ]] || words+=("$word")
			word='' begun=
			continue
		else
			word+=$char
		fi
		begun=1
	done
	words+=("$word")
}

# Fills `values` with each spelling of a flag, and the name of the value that it takes.
_spile_read_flags() {
	local line row='^  (-[[:alnum:]],|   ) (--[[:alnum:]-]+)(\[=[^ ]+| [^ ]+)?'
	while IFS= read -r line; do
		[[ $line =~ $row ]] || continue
		values[${BASH_REMATCH[2]}]=${BASH_REMATCH[3]# }
		[[ ${BASH_REMATCH[1]} != -* ]] || values[${BASH_REMATCH[1]%,}]=${BASH_REMATCH[3]# }
	done < <("${program[@]}" --help-all 2>/dev/null)
}

# Prints the name of the value that has to follow the word $1, which may be a run of letters.
_spile_value_after() {
	local flag=$1
	while [[ $flag == -[!-]?* && ! ${values[${flag:0:2}]-} ]]; do
		flag=-${flag:2}
	done
	[[ $flag != -?* || ${values[$flag]-} == \[=* ]] || echo "${values[$flag]-}"
}

# Runs the stap beside the command, for the kernel and the tapsets that the line has chosen.
_spile_ask() {
	local choices=() i
	for ((i = 1; i < ${#words[@]} - 1; i++)); do
		case ${words[i]} in
		-r | --release | -I | --include) choices+=("${words[@]:i:2}") ;;
		-r?* | --release=* | -I?* | --include=* | --vm) choices+=("${words[i]}") ;;
		esac
	done
	"${stap[@]}" "${choices[@]}" "$@" </dev/null 2>/dev/null
}

# Offers the lines of standard input that start with $1, the end of the current word.
_spile_offer() {
	local choice rest
	while IFS= read -r choice; do
		[[ $choice == "$1"* ]] || continue
		rest=${choice:${#1}}
		if [[ $quote == \" ]]; then
			rest=${rest//\"/\\\"}
		elif [[ ! $quote && $rest ]]; then
			printf -v rest %q "$rest"
		fi
		# A second Tab only lists, so it can leave out the rest of a script.
		if ((${COMP_TYPE:-0} == 63)); then
			COMPREPLY+=("$choice")
		else
			COMPREPLY+=("$replaced$rest")
		fi
	done
}

# Prints the point $1 with each component that can come next.
_spile_components() {
	{ _spile_ask --dump-probe-types; _spile_ask --dump-probe-aliases; } | typed=$1 awk '
	BEGIN {
		typed = shape = ENVIRON["typed"]
		gsub(/\("[^"]*"\)/, "(\"\")", shape)
		gsub(/\([0-9]+\)/, "()", shape)
	}
	{
		point = $1
		gsub(/\(string\)/, "(\"\")", point)
		gsub(/\(number\)/, "()", point)
		rest = substr(point, length(shape) + 1)
		if (substr(point, 1, length(shape)) == shape && match(rest, /^\.?[^.(")]*(\.|\("?|")?/))
			found[typed substr(rest, 1, RLENGTH)]
	}
	END {
		for (point in found) {
			stem = substr(point, 1, length(point) - 1)
			if (!(point ~ /\.$/ && stem in found) && !((point "\"") in found))
				print point
		}
	}'
}

# Prints $1, which ends with an opening quote, with each string that starts with $2.
_spile_strings() {
	local name
	case $1 in
	*process\(\" | *library\(\")
		compgen -f -- "$2" | while IFS= read -r name; do
			if [[ -d $name ]]; then echo "$1$name/"; else echo "$1$name\")"; fi
		done
		;;
	*module\(\") awk '{ print $1 }' /proc/modules 2>/dev/null | _spile_enclose "$1" ;;
	*function\(\" | *trace\(\" | *mark\(\" | *plt\(\" | *label\(\" | *syscall\(\")
		# A tracepoint goes by its name alone, or by SYSTEM:NAME once that is typed.
		_spile_ask -l "$1$2*\")" | sed -E 's/.*\("([^"@]*).*/\1/' |
			if [[ $1 == *trace\(\" && $2 != *:* ]]; then sed 's/.*://'; else cat; fi |
			_spile_enclose "$1"
		;;
	esac
}

_spile_enclose() { head=$1 awk '{ print ENVIRON["head"] $0 "\")" }'; }

# Completes the probe point at the end of $1.  $2 is set if more text is bound to follow it.
_spile_point() {
	local last='([[:alnum:]_.*]|\("[^"]*"\)|\([0-9]+\))*(\(("[^"]*)?)?$' open='^(.*\(")([^"]*)$' point
	local unfinished='([.("/]|(process|library|module)\\?\([^()]*\))$'
	[[ $1 =~ $last ]] && point=${BASH_REMATCH[0]}
	if [[ $point =~ $open ]]; then
		_spile_offer "$point" < <(_spile_strings "${BASH_REMATCH[@]:1}" | sort -u)
	else
		_spile_offer "$point" < <(_spile_components "$point")
	fi
	# After a sole match, readline closes the quote and adds a space; a twin stops both.
	if ((${#COMPREPLY[@]} == 1 && ${COMP_TYPE:-0} != 63)) && [[ ${2-} || ${COMPREPLY[0]} =~ $unfinished ]]; then
		COMPREPLY+=("${COMPREPLY[0]} ")
	fi
}

# Completes $2 as a value of the kind $1.
_spile_value() {
	local in_probe='(^|[^[:alnum:]_])probe[[:space:]][^{]*$'
	case $1 in
	POINT*) _spile_point "$2" ;;
	SCRIPT) [[ ! $2 =~ $in_probe ]] || _spile_point "$2" more ;;
	*FILE | FIFO | PATH | KEY,CERT) compopt -o default ;;
	FOLDER) compopt -o dirnames ;;
	COMMAND)
		compopt -o default
		[[ $2 == */* ]] || _spile_offer "$2" < <(compgen -c -- "$2")
		;;
	USER) _spile_offer "$2" < <(compgen -u) ;;
	PID) _spile_offer "$2" < <(cd /proc && compgen -G '[0-9]*') ;;
	RELEASE) _spile_offer "$2" < <(cd /lib/modules 2>/dev/null && compgen -d) ;;
	HOST*)
		_spile_offer "${2#*@}" < <(compgen -A hostname
			awk 'tolower($1) == "host" { for (i = 2; i <= NF; i++) if ($i !~ /[*?!]/) print $i }' \
				~/.ssh/config 2>/dev/null)
		;;
	*\|*) _spile_offer "$2" <<<"${1//|/$'\n'}" ;;
	esac
}

_spile() {
	local path=${1/#\~\//$HOME/} program stap replaced=$2 words=() quote='' word kind
	local -A values=()
	COMPREPLY=()
	_spile_split
	program=("$path") stap=("${path%stap*}stap")
	if [[ ${path##*/} == spile ]]; then
		if ((${#words[@]} == 2)); then
			_spile_offer "${words[1]}" < <("$path" 2>/dev/null | sed -nE 's/^  (\S+)  .*/\1/p')
			return
		fi
		program=("$path" "${words[1]}") stap=("$path" stap)
	fi
	_spile_read_flags
	word=${words[-1]}
	kind=$(_spile_value_after "${words[-2]}")
	if [[ $kind ]]; then
		_spile_value "$kind" "$word"
	elif [[ $word == --example=* || (${words[-2]} == --example && $word != -*) ]]; then
		_spile_offer "${word#*=}" < <(_spile_ask --example | cut -d ' ' -f 1)
	elif [[ $word == --*=* ]]; then
		kind=${values[${word%%=*}]-}
		[[ $kind != \[=* ]] || kind=${kind:2:-1}
		_spile_value "$kind" "${word#*=}"
	elif [[ $word == -* ]]; then
		_spile_offer "$word" < <(printf '%s\n' "${!values[@]}")
	elif [[ ${program[-1]} == *staprun ]]; then
		compopt -o filenames -o plusdirs
		mapfile -t COMPREPLY < <(compgen -f -X '!*.[kb]o' -- "$word")
	else
		compopt -o default
	fi
}

complete -F _spile spile stap staprun stap-profile stap-record
