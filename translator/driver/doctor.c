#include "translator/driver/doctor.h"

#include "common/files.h"
#include "common/places.h"
#include "translator/driver/host.h"

#include <stdio.h>
#include <unistd.h>

struct checkup {
	struct arena *arena;
	struct kernel *kernel;
	unsigned faults;
};

/* `trouble` is NULL if all is well. */
static void report(struct checkup *c, const char *subject, bool essential, const char *found,
		   const char *trouble)
{
	printf("%-8s %-15s %s\n",
	       !trouble	   ? "ok"
	       : essential ? "MISSING"
			   : "limited",
	       subject, trouble ? trouble : found);
	c->faults += trouble && essential;
}

/* The first that exists of some paths, which end with NULL. */
static const char *first_file(const char *const *paths)
{
	while (*paths && !file_exists(*paths))
		paths++;
	return *paths;
}

static void check_program(struct checkup *c, const char *subject, bool essential, const char *path,
			  const char *package)
{
	report(c, subject, essential, path,
	       path ? NULL : arena_printf(c->arena, "not found; apt install %s", package));
}

static void check_building(struct checkup *c)
{
	const char *loader = sibling_program(c->arena, "staprun");

	report(c, "headers", true, c->kernel->build_folder,
	       build_missing_headers(c->arena, c->kernel));
	check_program(c, "compiler", true, build_compiler(c->arena, c->kernel), "gcc");
	check_program(c, "linker", true, find_program(c->arena, "ld"), "binutils");
	check_program(c, "make", true, find_program(c->arena, "make"), "make");
	report(c, "loader", true, loader,
	       file_exists(loader) ? NULL : "staprun is not beside stap; install spile again");
}

static void check_options(struct checkup *c)
{
	static const struct {
		const char *name, *purpose;
		bool essential;
	} options[] = {
		{ "CONFIG_MODULES", "any script", true },
		{ "CONFIG_MODULE_UNLOAD", "any script", true },
		{ "CONFIG_RELAY", "output", true },
		{ "CONFIG_KALLSYMS", "kernel symbols", true },
		{ "CONFIG_KPROBES", "kernel.function", false },
		{ "CONFIG_KRETPROBES", ".return probes", false },
		{ "CONFIG_DYNAMIC_FTRACE", "the cheapest function probes", false },
		{ "CONFIG_TRACEPOINTS", "kernel.trace and syscall probes", false },
		{ "CONFIG_UPROBES", "process probes", false },
		{ "CONFIG_PERF_EVENTS", "perf probes", false },
	};
	bool complete = true;

	if (!*kernel_config(c->kernel, "CONFIG_CC_VERSION_TEXT")) {
		report(c, "kernel options", false, NULL, "unknown until the headers are installed");
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		if (*kernel_config(c->kernel, options[i].name))
			continue;
		complete = false;
		report(c, "kernel options", options[i].essential, NULL,
		       arena_printf(c->arena,
				    "%s is off, and %s needs it; use a kernel built with it",
				    options[i].name, options[i].purpose));
	}
	if (complete)
		report(c, "kernel options", false, "all that probes use are on", NULL);
}

static void check_debug_information(struct checkup *c)
{
	struct kernel *kernel = c->kernel;
	const char *btf = "/sys/kernel/btf/vmlinux";
	const char *places[] = {
		arena_printf(c->arena, "/usr/lib/debug/boot/vmlinux-%s", kernel->release),
		arena_printf(c->arena, "/usr/lib/debug/lib/modules/%s/vmlinux", kernel->release),
		NULL,
	};
	const char *dwarf = first_file(places);

	if (!kernel->is_running || !file_exists(btf))
		btf = *kernel_config(kernel, "CONFIG_DEBUG_INFO_BTF") ? kernel_image(kernel) : NULL;
	report(c, "BTF", false, btf,
	       btf ? NULL
		   : "not found, so $variables need debuginfo; use a kernel built with "
		     "CONFIG_DEBUG_INFO_BTF, and install its image");
	report(c, "debuginfo", false, dwarf,
	       dwarf ? NULL
		     : arena_printf(c->arena,
				    "only lines, locals and inlined functions need it; apt install "
				    "linux-image-%s-dbg",
				    kernel->release));
}

static void check_loading(struct checkup *c, const struct job *job)
{
	report(c, "modules", true, "the kernel loads them", host_lacks_modules());
	report(c, "rights", true, "may load modules", host_lacks_rights());
	report(c, "lockdown", !job->build.signing_key, "unsigned modules are taken",
	       host_wants_signatures());
}

static void check_guest(struct checkup *c, bool essential)
{
	static const char *const servers[] = { "/usr/libexec/virtiofsd", "/usr/lib/qemu/virtiofsd",
					       "/usr/lib/virtiofsd", NULL };
	const char *image = essential ? kernel_image(c->kernel) : host_guest_release(c->arena);
	const char *server = first_file(servers);

	check_program(c, "QEMU", essential, find_program(c->arena, "qemu-system-x86_64"),
		      "qemu-system-x86");
	check_program(c, "virtiofsd", essential,
		      server ? server : find_program(c->arena, "virtiofsd"),
		      "virtiofsd (Debian 12: qemu-system-common)");
	report(c, "guest kernel", essential, image,
	       image ? NULL
		     : "--vm has no image to boot; apt install linux-image-cloud-amd64 "
		       "linux-headers-cloud-amd64");
}

bool doctor(const struct job *job, struct kernel *kernel)
{
	struct checkup c = { job->arena, kernel, 0 };
	bool traces_here = kernel->is_running && !job->vm.wanted;

	printf("Kernel %s%s\n", kernel->release, kernel->is_running ? " (running)" : "");
	check_building(&c);
	check_options(&c);
	check_debug_information(&c);
	if (traces_here)
		check_loading(&c, job);
	check_guest(&c, job->vm.wanted);
	if (!c.faults)
		puts("Nothing essential is missing.");
	else if (traces_here)
		puts("Mend what is MISSING, or trace a guest instead: see 'stap --vm --doctor'.");
	else
		puts("Mend what is MISSING.");
	return !c.faults;
}
