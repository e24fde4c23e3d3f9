/* The system calls of arm64. */
#include "common/target/arch/arm64/arm64.h"
#include "runtime/providers/syscall.h"

static const uint16_t rows[STP_SYSCALL_SLOTS] = {
#include "runtime/arch/arm64/cpu/syscall_numbers.def"
};

static const struct cpu_syscall_variable variables[] = {
#include "common/target/arch/arm64/syscall_variables.def"
	{ 0 },
};

static const struct cpu_constant constants[] = {
#include "common/target/arch/arm64/syscall_constants.def"
	{ 0 },
};

const struct cpu_syscalls arm64_syscalls = { "__arm64_sys_", rows, variables, constants };
