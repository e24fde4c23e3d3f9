#include "translator/debuginfo/arch.h"

#include <assert.h>

extern const struct dbg_arch x86_64_arch, arm64_arch;

static const struct dbg_arch *const arches[] = { &x86_64_arch, &arm64_arch, NULL };

const struct dbg_arch *arch_of(const struct cpu *cpu)
{
	const struct dbg_arch *const *arch = arches;

	while (*arch && (*arch)->cpu != cpu)
		arch++;
	assert(*arch);
	return *arch;
}
