# shellcheck shell=bash disable=SC2154 # shares its variables with ./dev
# ./dev torture

dev_torture() {
	export TORTURE=1
	dev_test "${@:-hazards}"
}
