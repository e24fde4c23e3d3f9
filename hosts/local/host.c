#include "hosts/local/host.h"

#include "common/files/files.h"
#include "common/system/signatures.h"
#include "common/target/cpu.h"
#include "translator/build/build.h"

#include <errno.h>
#include <linux/capability.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

static bool file_has(const char *path, const char *text)
{
	AUTO_BUFFER struct buffer contents = { 0 };

	return read_file(path, &contents) && strstr(buffer_text(&contents), text);
}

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
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct rights[_LINUX_CAPABILITY_U32S_3] = { 0 };

	if (syscall(SYS_capget, &header, rights) == 0 &&
	    !(rights[CAP_TO_INDEX(CAP_SYS_MODULE)].effective & CAP_TO_MASK(CAP_SYS_MODULE)))
		return geteuid() != 0
			       ? "only root can load a module; run this with sudo"
			       : "root here lacks CAP_SYS_MODULE, as in most containers; run "
				 "this on the host, or in a privileged container";
	/* Only the first user namespace maps every id. */
	if (file_exists("/proc/self/uid_map") && !file_has("/proc/self/uid_map", " 4294967295\n"))
		return "root of a user namespace cannot load a module; run this on the host";
	return NULL;
}

const char *host_wants_signatures(void)
{
	static char text[1024];
	const char *rule = signatures_required();

	if (!rule)
		return NULL;
	snprintf(text, sizeof(text), "the kernel loads only signed modules, as %s%s", rule,
		 signatures_steps);
	return text;
}

/* What `uname -v` says on the kernel that the headers were made with; or NULL. */
static const char *version_of_headers(struct arena *arena, const struct kernel *kernel)
{
	static const char *const files[] = { "utsversion.h", "compile.h" };
	static const char start[] = "UTS_VERSION \"";
	AUTO_BUFFER struct buffer text = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		read_file(arena_printf(arena, "%s/include/generated/%s", kernel->build_folder,
				       files[i]),
			  &text);
	const char *version = strstr(buffer_text(&text), start);

	if (!version)
		return NULL;
	version += strlen(start);
	return arena_strndup(arena, version, strcspn(version, "\""));
}

const char *host_stale_headers(struct arena *arena, const struct kernel *kernel)
{
	const char *version = kernel->is_running ? version_of_headers(arena, kernel) : NULL;
	struct utsname self;

	if (!version || uname(&self) != 0 ||
	    strncmp(version, self.version, sizeof(self.version) - 1) == 0)
		return NULL;
	return arena_printf(arena,
			    "the headers in %s are from another build of this kernel (%s, but %s "
			    "is running); reboot if the kernel was updated, or give -r the running "
			    "kernel's own build folder",
			    kernel->build_folder, version, self.version);
}

bool host_headers_fit(struct arena *arena, struct kernel *kernel)
{
	const char *stale = host_stale_headers(arena, kernel);

	return !stale || *kernel_config(kernel, "CONFIG_MODVERSIONS") || complain("%s", stale);
}

const char *host_guest_release(struct arena *arena)
{
	text_list releases = kernel_releases(arena);
	const char *slow = NULL;

	for (uint32_t i = releases.count; i-- > 0;) {
		struct kernel kernel;

		kernel_open(&kernel, arena, releases.items[i]);
		if (!kernel_image(&kernel) || !kernel_find_cpu(&kernel))
			continue;
		if (!*kernel_config(&kernel, "CONFIG_KASAN"))
			return kernel.release;
		slow = slow ?: kernel.release;
	}
	return slow;
}

bool host_can_trace(struct arena *arena, const struct kernel *kernel)
{
	struct utsname self;

	if (!kernel->is_running && uname(&self) == 0)
		return complain(
			"a module for kernel %s cannot run on this one, which is %s; add --vm "
			"to run it in a guest, or -p4 only to build it",
			kernel->release, self.release);

	const char *reasons[] = { build_missing_headers(arena, kernel), host_lacks_modules(),
				  host_lacks_rights() };
	bool can = true;

	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++)
		if (reasons[i])
			can = complain("cannot trace the running kernel: %s", reasons[i]);
	if (!can)
		fprintf(stderr, "%s: note: with --vm, this runs in a throw-away guest instead\n",
			program_invocation_short_name);
	return can;
}
