# shellcheck shell=bash
# For the cases of signing.cases, in a guest whose kernel wants signed modules.

tree=/lib/modules/$RELEASE/build
own_key=$tree/certs/signing_key.pem

make_foreign_key() {
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-384 -nodes -subj /CN=foreign \
		-keyout foreign.pem -out foreign.pem 2>/dev/null
}

# signed_copy PEM FILE
signed_copy() {
	"$tree/scripts/sign-file" sha256 "$1" "$1" "$MODULE" "$2"
}

# refused COMMAND...: prints its status and its complaint, and checks that the steps follow.
refused() {
	"$@" 2>said
	echo "$? $(head -n 1 said)"
	grep -q 'openssl req' said && grep -q 'mokutil --import' said &&
		grep -q -- --sign-module= said || echo "the steps are missing"
}

# The kernel knows no such key.  staprun can tell why even with securityfs not mounted.
try_loading() {
	make_foreign_key
	signed_copy foreign.pem foreign.ko
	refused staprun "$MODULE"
	refused staprun foreign.ko
	mountpoint -q /sys/kernel/security || mount -t securityfs securityfs /sys/kernel/security
	refused stap --runtime=kernel -e 'probe begin { exit() }'
	umount /sys/kernel/security
}

run_signed() {
	signed_copy "$own_key" own.ko
	staprun own.ko "$@"
}
