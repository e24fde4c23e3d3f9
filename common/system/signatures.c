#include "common/system/signatures.h"

#include "common/files/files.h"
#include "common/system/mounts.h"

#include <errno.h>
#include <string.h>

const char signatures_steps[] =
	"\n  1. Make a key:  openssl req -x509 -newkey rsa:2048 -nodes -days 3650 -subj /CN=spile"
	" -keyout spile.key -outform DER -out spile.der"
	"\n  2. Enrol it:    sudo mokutil --import spile.der, then reboot and confirm it"
	"\n  3. Sign:        add --sign-module=spile.key,spile.der to the command that builds the"
	" module"
	"\n  A key that the kernel trusts already will do, such as DKMS's if that is enrolled, or"
	" certs/signing_key.pem in the tree of a kernel that you built.";

bool is_locked_down(const char *mode)
{
	AUTO_BUFFER struct buffer modes = { 0 };
	AUTO_FREE char *chosen = xasprintf("[%s]", mode);

	return read_kernel_file_system("securityfs", "/sys/kernel/security", "lockdown", &modes) &&
	       strstr(buffer_text(&modes), chosen);
}

static const char *lockdown(void)
{
	if (is_locked_down("integrity"))
		return "it is locked down (lockdown=integrity, as under Secure Boot)";
	if (is_locked_down("confidentiality"))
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
