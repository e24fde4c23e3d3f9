/* x86-64, and the i386 programs that it runs. */
#ifndef COMMON_TARGET_ARCH_X86_64_X86_64_H
#define COMMON_TARGET_ARCH_X86_64_X86_64_H

#include "common/target/cpu.h"

extern const struct cpu x86_64_cpu;
extern const struct cpu_syscalls x86_64_syscalls;

const struct cpu_operand *x86_64_parse_operand(struct arena *arena, const char *text);

#endif
