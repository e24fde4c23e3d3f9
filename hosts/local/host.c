#include "hosts/local/host.h"

#include "common/files/files.h"
#include "common/system/bpf_rights.h"
#include "common/system/process.h"
#include "common/system/signatures.h"

#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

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

const char *host_qemu(struct arena *arena, const struct cpu *cpu)
{
	return find_program(arena, arena_printf(arena, "qemu-system-%s", cpu->machine));
}

const char *host_guest_release(struct arena *arena, const struct cpu *cpu)
{
	text_list releases = kernel_releases(arena);
	const char *slow = NULL;

	for (uint32_t i = releases.count; i-- > 0;) {
		struct kernel kernel;

		kernel_open(&kernel, arena, releases.items[i]);
		if (!kernel_image(&kernel) || kernel_find_cpu(&kernel) != cpu)
			continue;
		if (!*kernel_config(&kernel, "CONFIG_KASAN"))
			return kernel.release;
		slow = slow ?: kernel.release;
	}
	return slow;
}

bool host_takes_modules(struct arena *arena, const struct kernel *kernel)
{
	const char *reasons[] = { build_missing_headers(arena, kernel), host_lacks_modules(),
				  host_lacks_rights() };
	bool can = true;

	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++)
		if (reasons[i])
			can = complain("cannot trace the running kernel: %s", reasons[i]);
	return can;
}

const char *host_module_obstacle(struct arena *arena, struct kernel *kernel,
				 const struct build_options *build)
{
	const char *obstacle = host_lacks_modules() ?: host_lacks_rights();
	const char *rule = obstacle || build->signing_key ? NULL : signatures_required();

	if (rule)
		return arena_printf(arena,
				    "the kernel loads only signed modules, as %s; stap --doctor "
				    "shows how to sign them",
				    rule);
	obstacle = obstacle ?: build_missing_headers(arena, kernel) ?: build_missing_tools(arena, kernel);
	if (obstacle || *kernel_config(kernel, "CONFIG_MODVERSIONS"))
		return obstacle;
	return host_stale_headers(arena, kernel);
}

bool host_is_traceable(struct arena *arena, struct kernel *kernel,
		       const struct build_options *build, bool wants_bpf)
{
	const char *of_module = wants_bpf ? NULL : host_module_obstacle(arena, kernel, build);

	/* Asking about BPF reads all of the kernel's BTF. */
	const char *of_bpf = wants_bpf || of_module ? bpf_lacking() : NULL;

	if (!of_bpf)
		return true;
	bool has_guest = host_guest_release(arena, own_cpu()) && host_qemu(arena, own_cpu());
	const char *nor =
		of_module ? arena_printf(arena, ".  Nor will a module do: %.*s; see stap --doctor",
					 (int)strcspn(of_module, ";"), of_module)
			  : "";

	return complain("cannot trace the running kernel with BPF: %s%s%s", of_bpf, nor,
			has_guest ? ".  With --vm, this runs in a guest instead" : "");
}
