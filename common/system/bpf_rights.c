#include "common/system/bpf_rights.h"

#include "common/files/files.h"
#include "common/system/signatures.h"

#include <errno.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

bool has_capability(int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct rights[_LINUX_CAPABILITY_U32S_3] = { 0 };

	return syscall(SYS_capget, &header, rights) != 0 ||
	       rights[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

/* Only the first user namespace maps every id. */
bool is_in_user_namespace(void)
{
	return file_exists("/proc/self/uid_map") &&
	       !file_has("/proc/self/uid_map", " 4294967295\n");
}

static const char *lacking_rights(void)
{
	bool has_bpf = has_capability(CAP_BPF), has_perfmon = has_capability(CAP_PERFMON);

	if (is_in_user_namespace())
		return "root of a user namespace cannot load BPF; run this on the host";
	if (has_capability(CAP_SYS_ADMIN) || (has_bpf && has_perfmon))
		return NULL;
	if (geteuid() == 0)
		return "root here lacks CAP_BPF or CAP_PERFMON, as in most containers; start the "
		       "container with --privileged, or run this on the host";
	if (has_bpf)
		return "this process lacks CAP_PERFMON; give it that, or run this with sudo";
	return has_perfmon
		       ? "this process lacks CAP_BPF; give it that, or run this with sudo"
		       : "this process lacks CAP_BPF and CAP_PERFMON; give it both, or run this "
			 "with sudo";
}

const char *bpf_lacking(void)
{
	static char too_old[160];
	struct utsname system;

	if (uname(&system) == 0 && strverscmp(system.release, "6.1") < 0) {
		snprintf(too_old, sizeof(too_old),
			 "Linux %s is too old, as spile's BPF needs 6.1 or later; boot a newer "
			 "kernel",
			 system.release);
		return too_old;
	}
	if (!file_exists(KERNEL_BTF))
		return file_exists("/sys/kernel") ? "the kernel has no BTF (" KERNEL_BTF
						    "); boot one built with CONFIG_DEBUG_INFO_BTF"
						  : "/sys is not mounted, so the kernel's BTF "
						    "cannot be read; mount it";
	if (is_locked_down("confidentiality"))
		return "lockdown=confidentiality keeps BPF from reading the kernel's memory; boot "
		       "with lockdown=integrity";
	return lacking_rights();
}

const char *bpf_refusal(int error)
{
	if (bpf_lacking())
		return bpf_lacking();
	switch (error) {
	case EPERM:
		return "a security policy forbids it, such as a container's filter of system "
		       "calls; "
		       "run this on the host, or in a privileged container";
	case ENOSYS:
		return "this kernel has no BPF; boot one built with CONFIG_BPF_SYSCALL";
	case ENOEXEC:
		return "it is damaged; build it again with stap --bpf -p4";
	case ENOMEM:
		return "the kernel, or this process's cgroup, has no memory for it; declare "
		       "smaller "
		       "arrays, or ask for smaller buffers";
	default:
		return strerror(error);
	}
}

const char *bpf_event_refusal(int error)
{
	AUTO_BUFFER struct buffer level = { 0 };

	if (error == EMFILE)
		return "each probe point takes two descriptors, and they have run out; raise the "
		       "limit with ulimit -n, or probe fewer points";
	if (error != EACCES && error != EPERM)
		return strerror(error);
	if (has_capability(CAP_SYS_ADMIN))
		return bpf_refusal(EPERM);
	if (read_file("/proc/sys/kernel/perf_event_paranoid", &level) &&
	    strtol(buffer_text(&level), NULL, 10) > 2)
		return "it needs a perf event, which kernel.perf_event_paranoid keeps for root; "
		       "set "
		       "that to 2 with sysctl, or run this with sudo";
	return "this kernel allows that only with CAP_SYS_ADMIN; run this with sudo";
}
