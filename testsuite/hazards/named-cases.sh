#!/bin/bash
# Usage: named-cases.sh PAGE
#
# Prints each `AREA/TOPIC:CASE` of the page that matches no case, and then how many it has.
set -euo pipefail
testsuite=$(dirname "$0")/..
count=0

# shellcheck disable=SC2016 # the backquotes are Markdown
while IFS=: read -r topic wanted; do
	count=$((count + 1))
	while read -r name; do
		# shellcheck disable=SC2053 # the page may give a glob
		[[ $name != $wanted ]] || continue 2
	done < <(sed -n 's/^=== //p' "$testsuite/$topic.cases" 2>/dev/null)
	echo "there is no case $topic:$wanted"
done < <(grep -oP '(?<=`)[a-z]+/[\w-]+:[^` ]+(?=`)' "$1")
echo "$count names"
