/* The system calls of x86-64. */
#include "common/target/arch/x86_64/x86_64.h"
#include "runtime/providers/syscall.h"

static const uint16_t rows[STP_SYSCALL_SLOTS] = {
#include "runtime/arch/x86_64/cpu/syscall_numbers.def"
};

static const struct cpu_syscall_variable variables[] = {
#include "common/target/arch/x86_64/syscall_variables.def"
	{ 0 },
};

static const struct cpu_constant constants[] = {
#include "common/target/arch/x86_64/syscall_constants.def"
	{ 0 },
};

const struct cpu_syscalls x86_64_syscalls = { "__x64_sys_", rows, variables, constants };
