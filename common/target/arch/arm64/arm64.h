/* arm64. */
#ifndef COMMON_TARGET_ARCH_ARM64_ARM64_H
#define COMMON_TARGET_ARCH_ARM64_ARM64_H

#include "common/target/cpu.h"

extern const struct cpu arm64_cpu;
extern const struct cpu_syscalls arm64_syscalls;

const struct cpu_operand *arm64_parse_operand(struct arena *arena, const char *text);

/* image.c */
bool arm64_kernel_payload(const char **data, size_t *size);
uint64_t arm64_place_flat_kernel(char *data, size_t size);

#endif
