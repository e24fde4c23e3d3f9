#!/bin/bash
# Makes a guest into a production host: the runtime's programs, no compiler, three logins and sshd.
# With BARE_HOSTS it gets none of those programs, and its user may run anything with sudo.
# It starts in the case's folder, which has the keys.
set -e
grep -q spile.remote_host /proc/cmdline || { echo "$0 is only for a guest" >&2 && exit 1; }

allowed=ALL
if [[ -z ${BARE_HOSTS:-} ]]; then
	cp "$(command -v staprun)" "$(command -v stap-agent)" "$(command -v stap-profile)" \
		"$(command -v stap-record)" /usr/local/bin
	allowed=/usr/local/bin/stap-agent
fi
cp "$(command -v reads)" /usr/local/bin/only-on-hosts
mount -t tmpfs none /usr/lib/gcc
mkdir -p /run/sshd /run/home/tmp
install -m 644 user.pub /run/keys
printf '%s:*:%d:0::/run/home:/bin/sh\n' boss 0 deploy 61001 visitor 61002 >>/etc/passwd
printf '%s\n' 'Defaults !fqdn, !use_pty, !pam_acct_mgmt, !pam_session, !pam_setcred' \
	'Defaults env_keep += TMPDIR' "deploy ALL=(root) NOPASSWD: $allowed" >/etc/sudoers
cat >/run/sshd_config <<END
HostKey $PWD/host
AuthorizedKeysFile /run/keys
StrictModes no
PermitRootLogin yes
PidFile /run/sshd.pid
SetEnv TMPDIR=/run/home/tmp
END
/usr/sbin/sshd -f /run/sshd_config
until grep -q ':0016 ' /proc/net/tcp; do sleep 0.1; done
echo up

# The test ends us by closing our input.
cat
