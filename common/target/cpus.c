/* The processors that spile knows, and which of them a kernel is for. */
#include "common/files/files.h"
#include "common/target/arch/x86_64/x86_64.h"

#include <sys/utsname.h>

const struct cpu *const cpus[] = { &x86_64_cpu, NULL };

static const struct cpu *running_cpu(void)
{
	struct utsname self;

	uname(&self);
	for (const struct cpu *const *cpu = cpus; *cpu; cpu++)
		if (same_text((*cpu)->machine, self.machine))
			return *cpu;
	return NULL;
}

const struct cpu *kernel_find_cpu(struct kernel *kernel)
{
	for (const struct cpu *const *cpu = cpus; *cpu; cpu++)
		if (*kernel_config(kernel, (*cpu)->config_option))
			return *cpu;
	if (kernel->is_configured)
		return NULL;
	return kernel->is_running ? running_cpu() : cpus[0];
}

const struct cpu *kernel_cpu(struct kernel *kernel)
{
	const struct cpu *found = kernel_find_cpu(kernel);
	text_list known = { 0 };

	if (found)
		return found;
	for (const struct cpu *const *cpu = cpus; *cpu; cpu++)
		vec_push(kernel->arena, &known, (*cpu)->name);
	die("kernel %s is for a processor that spile cannot trace; give -r a kernel for %s",
	    kernel->release, text_list_join(kernel->arena, &known, " or "));
}

const char *kernel_image(const struct kernel *kernel)
{
	struct arena *arena = kernel->arena;
	text_list places = { 0 };

	for (const struct cpu *const *cpu = cpus; *cpu; cpu++)
		vec_push(arena, &places,
			 arena_printf(arena, "%s/%s", kernel->build_folder, (*cpu)->boot_image));
	vec_push(arena, &places, arena_printf(arena, "/boot/vmlinuz-%s", kernel->release));
	vec_push(arena, &places, arena_printf(arena, "%s/vmlinuz", kernel->modules_folder));
	vec_each(place, &places)
		if (file_exists(place))
			return place;
	return NULL;
}
