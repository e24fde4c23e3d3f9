#include "commands/stap/doctor.h"

#include "common/files/files.h"
#include "common/files/own_files.h"
#include "common/system/bpf_rights.h"
#include "common/target/toolchain.h"
#include "hosts/local/host.h"
#include "jobs/runtime.h"
#include "translator/debuginfo/debuginfo.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define STOCK_KERNEL "apt install linux-image-%s linux-headers-%s"

struct checkup {
	struct arena *arena;
	struct kernel *kernel;
	const char *debian_name; /* of its processor */
	bool needs_module;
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

static void check_tools(struct checkup *c)
{
	struct toolchain tools = kernel_toolchain(c->kernel);

	if (tools.compiler && tools.is_substitute)
		report(c, "compiler", false, NULL,
		       arena_printf(
			       c->arena,
			       "the kernel was built with %s, and %s is used in its place; apt "
			       "install %s",
			       tools.own_compiler, tools.compiler, tools.compiler_package));
	else
		check_program(c, "compiler", c->needs_module, tools.compiler,
			      tools.compiler_package);
	check_program(c, "linker", c->needs_module, tools.linker, tools.linker_package);
}

static void check_building(struct checkup *c)
{
	const char *loader = own_program(c->arena, "staprun").items[0];
	const char *missing = build_missing_headers(c->arena, c->kernel);
	const char *cache, *exposed = cache_trouble(c->arena, &cache);

	report(c, "headers",
	       c->needs_module && (missing || !*kernel_config(c->kernel, "CONFIG_MODVERSIONS")),
	       c->kernel->build_folder, missing ?: host_stale_headers(c->arena, c->kernel));
	check_tools(c);
	check_program(c, "make", c->needs_module, find_program(c->arena, "make"), "make");
	report(c, "loader", true, loader,
	       file_exists(loader) ? NULL : "staprun is not beside stap; install spile again");
	report(c, "cache", true, cache, exposed);
}

static void check_options(struct checkup *c)
{
	static const struct {
		const char *name, *purpose;
		bool essential;
	} options[] = {
		{ "CONFIG_MODULES", "any module", true },
		{ "CONFIG_MODULE_UNLOAD", "any module", true },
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
		report(c, "kernel options", false, NULL,
		       arena_printf(c->arena,
				    "unknown without the headers; apt install linux-headers-%s",
				    c->kernel->release));
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		if (*kernel_config(c->kernel, options[i].name))
			continue;
		complete = false;
		report(c, "kernel options", options[i].essential && c->needs_module, NULL,
		       arena_printf(c->arena,
				    "%s is off, and is needed for %s; rebuild the kernel after "
				    "scripts/config --enable %s, or " STOCK_KERNEL,
				    options[i].name, options[i].purpose, options[i].name,
				    c->debian_name, c->debian_name));
	}
	if (complete)
		report(c, "kernel options", false, "all that probes use are on", NULL);
}

static void check_types(struct checkup *c)
{
	struct kernel *kernel = c->kernel;
	const char *btf = "/sys/kernel/btf/vmlinux";
	const char *trouble = NULL;

	if (kernel->is_running && file_exists(btf)) {
		report(c, "BTF", false, btf, NULL);
		return;
	}
	btf = kernel_image(kernel);
	if (!*kernel_config(kernel, "CONFIG_DEBUG_INFO_BTF"))
		trouble = arena_printf(
			c->arena,
			"not found, so $variables need debuginfo; rebuild the kernel after "
			"scripts/config --enable CONFIG_DEBUG_INFO_BTF, or " STOCK_KERNEL,
			c->debian_name, c->debian_name);
	else if (!btf)
		trouble = arena_printf(c->arena,
				       "it is in the kernel's image, which is not here; apt "
				       "install linux-image-%s",
				       kernel->release);
	report(c, "BTF", !c->needs_module, btf, trouble);
}

/* This asks as a script would, so a file from another build does not pass. */
static void check_debuginfo(struct checkup *c, bool has_cache)
{
	struct dbg *dbg = dbg_open(c->arena, c->kernel);
	const char *why = "it cannot be read without the cache";
	struct dbg_object *kernel = has_cache ? dbg_kernel(dbg, &why) : NULL;

	if (kernel)
		why = dbg_why_no_dwarf(kernel);
	if (why)
		why = arena_printf(c->arena,
				   "for lines, locals and inlined functions only: %.*s; apt "
				   "install linux-image-%s-dbg",
				   (int)strcspn(why, ";"), why, c->kernel->release);
	report(c, "debuginfo", false, "it is of this build", why);
	dbg_close(dbg);
}

static void check_loading(struct checkup *c, const struct job *job)
{
	report(c, "modules", c->needs_module, "the kernel loads them", host_lacks_modules());
	report(c, "rights", c->needs_module, "may load modules", host_lacks_rights());
	report(c, "lockdown", c->needs_module && !job->build.signing_key,
	       "unsigned modules are taken", host_wants_signatures());

	/* Where a module will not do either, this may well be the easier one to mend. */
	report(c, "BPF", !c->needs_module || (job->runtime == RUNTIME_ANY && c->faults),
	       "may load it", bpf_lacking());
}

static void check_guest(struct checkup *c, bool essential)
{
	static const char *const servers[] = { "/usr/libexec/virtiofsd", "/usr/lib/qemu/virtiofsd",
					       "/usr/lib/virtiofsd", NULL };
	const struct cpu *cpu = kernel_cpu(c->kernel);
	const char *image = essential ? kernel_image(c->kernel) : host_guest_release(c->arena, cpu);
	const char *server = first_file(servers);

	check_program(c, "QEMU", essential, host_qemu(c->arena, cpu), cpu->guest.package);
	check_program(c, "virtiofsd", essential,
		      server ? server : find_program(c->arena, "virtiofsd"),
		      "virtiofsd (Debian 12: qemu-system-common)");
	if (essential)
		report(c, "rights", true, "may start a guest",
		       geteuid() ? "--vm needs root, as virtiofsd does; run this with sudo" : NULL);
	report(c, "guest kernel", essential, image,
	       image ? NULL
		     : arena_printf(c->arena,
				    "--vm has no image to boot; apt install linux-image-cloud-%s "
				    "linux-headers-cloud-%s",
				    c->debian_name, c->debian_name));
}

bool doctor(const struct job *job, struct kernel *kernel)
{
	struct runtime_choice runtime = choose_runtime(job, kernel);
	struct checkup c = { job->arena, kernel, kernel_cpu(kernel)->debian_name, !runtime.is_bpf,
			     0 };
	bool traces_here = kernel->is_running && !job->vm.wanted;

	printf("Kernel %s%s\n", kernel->release, kernel->is_running ? " (running)" : "");
	check_building(&c);
	check_options(&c);
	check_types(&c);
	check_debuginfo(&c, !cache_trouble(c.arena, &(const char *){ NULL }));
	if (traces_here)
		check_loading(&c, job);
	check_guest(&c, job->vm.wanted);
	if (traces_here)
		printf("Scripts run as %s, %s.\n", runtime.is_bpf ? "BPF" : "kernel modules",
		       runtime.why);
	if (!c.faults)
		puts("Nothing essential is missing.");
	else if (traces_here)
		puts("Mend what is MISSING, or trace a guest instead: see 'stap --vm --doctor'.");
	else
		puts("Mend what is MISSING.");
	return !c.faults;
}
