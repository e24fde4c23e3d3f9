#include "common/system/signatures.h"

#include "common/files/files.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/mount.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SECURITY_FOLDER "/sys/kernel/security"

const char signatures_steps[] =
	"\n  1. Make a key:  openssl req -x509 -newkey rsa:2048 -nodes -days 3650 -subj /CN=spile"
	" -keyout spile.key -outform DER -out spile.der"
	"\n  2. Enrol it:    sudo mokutil --import spile.der, then reboot and confirm it"
	"\n  3. Sign:        add --sign-module=spile.key,spile.der to the command that builds the"
	" module"
	"\n  A key that the kernel trusts already will do, such as DKMS's if that is enrolled, or"
	" certs/signing_key.pem in the tree of a kernel that you built.";

/* Containers and small systems leave securityfs out.  This mount has no name, so nobody sees it. */
static int open_lockdown_unmounted(void)
{
	AUTO_CLOSE int system = (int)syscall(SYS_fsopen, "securityfs", FSOPEN_CLOEXEC);

	if (system < 0 || syscall(SYS_fsconfig, system, FSCONFIG_CMD_CREATE, NULL, NULL, 0) != 0)
		return -1;
	AUTO_CLOSE int root = (int)syscall(SYS_fsmount, system, FSMOUNT_CLOEXEC, 0);

	return root < 0 ? -1 : openat(root, "lockdown", O_RDONLY | O_CLOEXEC);
}

static const char *lockdown(void)
{
	AUTO_BUFFER struct buffer modes = { 0 };

	if (!read_file(SECURITY_FOLDER "/lockdown", &modes)) {
		AUTO_CLOSE int fd = open_lockdown_unmounted();

		if (fd >= 0)
			read_to_end(fd, &modes);
	}
	if (strstr(buffer_text(&modes), "[integrity]"))
		return "it is locked down (lockdown=integrity, as under Secure Boot)";
	if (strstr(buffer_text(&modes), "[confidentiality]"))
		return "it is locked down (lockdown=confidentiality)";
	return NULL;
}

const char *signatures_required(void)
{
	AUTO_BUFFER struct buffer enforced = { 0 };

	read_file("/sys/module/module/parameters/sig_enforce", &enforced);
	if (buffer_text(&enforced)[0] == 'Y')
		return "it enforces module signatures (module.sig_enforce=1)";
	return lockdown();
}

const char *signatures_refusal(struct arena *arena, bool is_signed, int error)
{
	bool about_keys = error == EKEYREJECTED || error == ENOKEY;

	if (is_signed && error == EBADMSG)
		return "its signature is damaged; build and sign it again";
	if (!about_keys && error != EPERM)
		return NULL;
	const char *rule = signatures_required();

	/* Where signatures are enforced, the kernel tells of a wrong one with another error. */
	if (!about_keys && (!rule || !strstr(rule, "locked down")))
		return NULL;
	if (!is_signed)
		return arena_printf(arena,
				    "it is not signed, and the kernel loads only signed modules, "
				    "as %s%s",
				    rule ?: "it enforces module signatures", signatures_steps);
	if (!rule)
		return "it was changed after it was signed; build and sign it again";
	return arena_printf(
		arena,
		"the kernel does not trust the key that signed it, and loads no other "
		"modules, as %s; if mokutil --test-key CERTIFICATE says that the key is "
		"enrolled, the file was changed after it was signed%s",
		rule, signatures_steps);
}
