#!/bin/bash
# Stands in for ssh, and dials nothing.  A host is the folder hosts/NAME, where a copy of the real
# stap-agent runs beside a staprun and tools that only run bash on the case's files.
#
#   calls         gets our arguments, a line for each call; LOGIN is the usual command
#   NAME.login    if it exists, is run first, as the login would be
#   NAME.facts    if it exists, is the greeting's words; the default is for $RELEASE
#   NAME.run, run the first that exists is the program, with its arguments and $HOST
echo "${*/#sh -c */LOGIN}" >>calls
export HOST=${*: -2:1}
home=$PWD/hosts/$HOST.$$
mkdir -p "$home/tmp"
# shellcheck source=/dev/null
[[ ! -e $HOST.login ]] || . "./$HOST.login"

cp "$(command -v stap-agent)" "$home"
run=run
[[ ! -e $HOST.run ]] || run=$HOST.run
for program in staprun stap-profile stap-record; do
	printf '#!/bin/bash\n. ./%q\n' "$run" >"$home/$program"
	chmod +x "$home/$program"
done
facts="1 1 $MACHINE $RELEASE"
[[ ! -e $HOST.facts ]] || facts=$(<"$HOST.facts")
TMPDIR=$home/tmp "$home/stap-agent" --no-sudo | {
	read -r && read -r && echo "spile-agent $facts" && exec cat 2>/dev/null
}
