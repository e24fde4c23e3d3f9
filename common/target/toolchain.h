/* The programs that build for a kernel, or for its processor. */
#ifndef COMMON_TARGET_TOOLCHAIN_H
#define COMMON_TARGET_TOOLCHAIN_H

#include "common/target/cpu.h"

struct toolchain {
	/* Paths; NULL for one that is not installed. */
	const char *compiler, *linker, *archiver;

	const char *own_compiler; /* the name of the one that built the kernel */
	bool is_substitute;	  /* `compiler` is another */
	const char *compiler_package, *linker_package; /* Debian's */
	text_list make_settings;		       /* that make kbuild use these */
};

struct toolchain kernel_toolchain(struct kernel *kernel);

/* The name of gcc, or of one of binutils, for that processor. */
const char *cpu_tool(struct arena *arena, const struct cpu *cpu, const char *name);

#endif
