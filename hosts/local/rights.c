/* Apart from the rest, so that stap-agent links no translator. */
#include "common/files/files.h"
#include "common/system/bpf_rights.h"
#include "hosts/local/host.h"

#include <linux/capability.h>
#include <unistd.h>

const char *host_lacks_modules(void)
{
	if (file_exists("/proc/version") && !file_exists("/proc/modules"))
		return "the running kernel cannot load modules; boot one built with CONFIG_MODULES";
	if (file_has("/proc/sys/kernel/modules_disabled", "1"))
		return "loading modules is switched off until the next boot (sysctl "
		       "kernel.modules_disabled)";
	return NULL;
}

const char *host_lacks_rights(void)
{
	if (!has_capability(CAP_SYS_MODULE))
		return geteuid() != 0
			       ? "only root can load a module; run this with sudo"
			       : "root here lacks CAP_SYS_MODULE, as in most containers; run "
				 "this on the host, or in a privileged container";
	if (is_in_user_namespace())
		return "root of a user namespace cannot load a module; run this on the host";
	return NULL;
}
