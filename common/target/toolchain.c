#include "common/target/toolchain.h"

#include "common/files/files.h"

#include <stdlib.h>
#include <string.h>

const char *cpu_tool(struct arena *arena, const struct cpu *cpu, const char *name)
{
	return cpu == own_cpu() ? name : arena_printf(arena, "%s-linux-gnu-%s", cpu->machine, name);
}

/* Debian spells x86_64 with a dash there. */
static const char *package_for(struct arena *arena, const struct cpu *cpu, const char *name)
{
	if (cpu == own_cpu())
		return name;
	char *package = arena_printf(arena, "%s-%s-linux-gnu", name, cpu->machine);

	for (char *at; (at = strchr(package, '_'));)
		*at = '-';
	return package;
}

static void choose_compiler(struct arena *arena, struct toolchain *t, const char *own,
			    const char *usual)
{
	t->is_substitute = !find_program(arena, own);
	t->compiler = find_program(arena, t->is_substitute ? usual : own);
	vec_push(arena, &t->make_settings,
		 arena_printf(arena, "CC=%s", t->is_substitute ? usual : own));
}

/* The kernel knows its compiler by the name that it had where the kernel was built. */
static void choose_gcc(struct kernel *kernel, struct toolchain *t)
{
	struct arena *arena = kernel->arena;
	const struct cpu *cpu = kernel_cpu(kernel);
	const char *version = kernel_config(kernel, "CONFIG_CC_VERSION_TEXT");
	const char *own = arena_strndup(arena, version, strcspn(version, " "));
	const char *plain = strstr(own, "gcc") ?: "gcc";

	t->own_compiler = *own ? own : "gcc";
	t->compiler_package = package_for(arena, cpu, plain);
	if (!starts_with(own, cpu->machine) || !find_program(arena, own))
		own = cpu_tool(arena, cpu, plain);
	choose_compiler(arena, t, own, cpu_tool(arena, cpu, "gcc"));
}

/* Returns what ends the names of LLVM's programs of the kernel's version, if they are here. */
static const char *choose_clang(struct kernel *kernel, struct toolchain *t)
{
	struct arena *arena = kernel->arena;
	long version = strtol(kernel_config(kernel, "CONFIG_CLANG_VERSION"), NULL, 10) / 10000;

	t->own_compiler = t->compiler_package = arena_printf(arena, "clang-%ld", version);
	choose_compiler(arena, t, t->own_compiler, "clang");
	vec_push(arena, &t->make_settings,
		 *kernel_config(kernel, "CONFIG_AS_IS_LLVM") ? "LLVM_IAS=1" : "LLVM_IAS=0");
	return find_program(arena, arena_printf(arena, "ld.lld-%ld", version))
		       ? t->own_compiler + strlen("clang")
		       : "";
}

struct toolchain kernel_toolchain(struct kernel *kernel)
{
	static const char *const llvm_tools[][2] = { { "LD", "ld.lld" },
						     { "AR", "llvm-ar" },
						     { "NM", "llvm-nm" },
						     { "OBJCOPY", "llvm-objcopy" } };
	struct arena *arena = kernel->arena;
	const struct cpu *cpu = kernel_cpu(kernel);
	const char *linker = cpu_tool(arena, cpu, "ld"), *archiver = cpu_tool(arena, cpu, "ar");
	struct toolchain t = { .linker_package = package_for(arena, cpu, "binutils") };
	const char *ending = "";

	if (*kernel_config(kernel, "CONFIG_CC_IS_CLANG"))
		ending = choose_clang(kernel, &t);
	else
		choose_gcc(kernel, &t);
	if (*kernel_config(kernel, "CONFIG_LD_IS_LLD")) {
		linker = arena_printf(arena, "ld.lld%s", ending);
		archiver = arena_printf(arena, "llvm-ar%s", ending);
		t.linker_package = "lld llvm";
		for (size_t i = 0; i < ARRAY_SIZE(llvm_tools); i++)
			vec_push(arena, &t.make_settings,
				 arena_printf(arena, "%s=%s%s", llvm_tools[i][0], llvm_tools[i][1],
					      ending));
	}
	if (cpu != own_cpu()) {
		vec_push(arena, &t.make_settings, arena_printf(arena, "ARCH=%s", cpu->name));
		vec_push(arena, &t.make_settings,
			 arena_printf(arena, "CROSS_COMPILE=%s", cpu_tool(arena, cpu, "")));
	}
	t.archiver = find_program(arena, archiver);
	t.linker = t.archiver ? find_program(arena, linker) : NULL;
	return t;
}
