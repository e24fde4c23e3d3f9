#!/bin/bash
# Runs a command line on a terminal, and shows each byte that the terminal would obey as cat -v does.
set -o pipefail
SHELL=/bin/bash script -qec "$1" /dev/null </dev/null | tr -d '\r' | cat -v
