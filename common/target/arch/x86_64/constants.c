/* The signals, flags and other constants of x86-64's system calls. */
#include "common/target/arch/x86_64/x86_64.h"

const struct cpu_constant x86_64_constants[] = {
#define CONSTANT(text, offset, value, mask) { text, value },
#define SHIFTED(text, offset, value, mask, shift) { text, value },
#define UNSHOWN(text, value) { text, value },
#include "runtime/syscalls/type_table.h"
	{ NULL, 0 },
};
