#include "common/system/bpf_rights.h"

#include "common/files/files.h"
#include "common/system/signatures.h"

#include <errno.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LACKS(what)                                                                                \
	"the kernel's BPF lacks " what                                                             \
	", which Linux has from 5.17; use a module, or a newer kernel"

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

/* The last of each kernel's additions that every script needs; vendors add them to older ones. */
const char *bpf_lacking_helpers(bool (*has)(void *kernel, const char *enumerator), void *kernel)
{
	static const struct {
		const char *helper, *lack;
	} needs[] = {
		{ "BPF_FUNC_for_each_map_elem",
		  LACKS("atomic exchanges, callbacks, cookies and bpf_loop()") },
		{ "BPF_FUNC_get_attach_cookie", LACKS("cookies and bpf_loop()") },
		{ "BPF_FUNC_get_func_ret", LACKS("bpf_loop() and bpf_get_func_ret()") },
	};

	for (size_t i = 0; i < ARRAY_SIZE(needs); i++)
		if (!has(kernel, needs[i].helper))
			return needs[i].lack;
	return NULL;
}

static bool is_named_in(void *btf, const char *name)
{
	const struct buffer *bytes = btf;

	return memmem(bytes->data, bytes->length, name, strlen(name) + 1);
}

static const char *lacking_in_btf(void)
{
	AUTO_BUFFER struct buffer btf = { 0 };

	return read_file(KERNEL_BTF, &btf) ? bpf_lacking_helpers(is_named_in, &btf) : NULL;
}

const char *bpf_lacking(void)
{
	static const char *of_kernel;
	static bool is_tested;

	if (!file_exists(KERNEL_BTF))
		return file_exists("/sys/kernel") ? "the kernel has no BTF (" KERNEL_BTF
						    "); boot one built with CONFIG_DEBUG_INFO_BTF"
						  : "/sys is not mounted, so the kernel's BTF "
						    "cannot be read; mount it";
	if (!is_tested)
		of_kernel = lacking_in_btf();
	is_tested = true;
	if (of_kernel)
		return of_kernel;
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
