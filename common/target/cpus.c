/* The processors that spile knows, and which of them a kernel is for. */
#include "common/files/files.h"
#include "common/target/arch/arm64/arm64.h"
#include "common/target/arch/x86_64/x86_64.h"

const struct cpu *const cpus[] = { &x86_64_cpu, &arm64_cpu, NULL };

const struct cpu *cpu_named(const char *name)
{
	for (const struct cpu *const *cpu = cpus; *cpu; cpu++)
		if (same_text((*cpu)->name, name) || same_text((*cpu)->machine, name) ||
		    same_text((*cpu)->debian_name, name))
			return *cpu;
	return NULL;
}

const struct cpu *own_cpu(void)
{
	return cpu_named(OWN_CPU);
}

const char *cpu_names(struct arena *arena)
{
	text_list known = { 0 };

	for (const struct cpu *const *cpu = cpus; *cpu; cpu++)
		vec_push(arena, &known, (*cpu)->name);
	return text_list_join(arena, &known, " or ");
}

const struct cpu *kernel_find_cpu(struct kernel *kernel)
{
	for (const struct cpu *const *cpu = cpus; *cpu; cpu++)
		if (*kernel_config(kernel, (*cpu)->config_option))
			return *cpu;
	if (kernel->is_configured)
		return NULL;
	if (kernel->machine)
		return cpu_named(kernel->machine);
	for (const struct cpu *const *cpu = cpus; *cpu && !kernel->is_running; cpu++)
		if (ends_with(kernel->release, (*cpu)->debian_name) ||
		    ends_with(kernel->release, (*cpu)->machine))
			return *cpu;
	return own_cpu();
}

const struct cpu *kernel_cpu(struct kernel *kernel)
{
	const struct cpu *found = kernel_find_cpu(kernel);

	if (!found)
		die("kernel %s is for a processor that spile cannot trace; give -r a kernel for %s",
		    kernel->release, cpu_names(kernel->arena));
	return found;
}

const char *kernel_image(const struct kernel *kernel)
{
	struct arena *arena = kernel->arena;
	text_list places = { 0 };

	for (const struct cpu *const *cpu = cpus; *cpu; cpu++)
		vec_push(arena, &places,
			 arena_printf(arena, "%s/%s", kernel->build_folder, (*cpu)->boot_image));
	vec_push(arena, &places, kernel_file(arena, "/boot/vmlinuz-%s", kernel->release));
	vec_push(arena, &places, arena_printf(arena, "%s/vmlinuz", kernel->modules_folder));
	vec_each(place, &places)
		if (file_exists(place))
			return place;
	return NULL;
}
