#include "compat/basics.h"
#include "scratch.h"

int stp_scratch_open(struct stp_scratch *scratch, u64 size, const char *purpose)
{
	if (stp_check_room(size * stp_cpu_limit, purpose))
		return -ENOMEM;
	scratch->of_cpu = stp_alloc(stp_cpu_limit * sizeof(void *), -1, purpose);
	if (!scratch->of_cpu)
		return -ENOMEM;
	for (u32 cpu = 0; cpu < stp_cpu_limit; cpu++) {
		if (!stp_contexts[cpu])
			continue;
		scratch->of_cpu[cpu] = stp_alloc(size, (int)cpu, purpose);
		if (!scratch->of_cpu[cpu])
			return -ENOMEM;
	}
	return 0;
}

void stp_scratch_close(struct stp_scratch *scratch)
{
	if (!scratch->of_cpu)
		return;
	for (u32 cpu = 0; cpu < stp_cpu_limit; cpu++)
		if (scratch->of_cpu[cpu])
			stp_free(scratch->of_cpu[cpu]);
	stp_free(scratch->of_cpu);
	scratch->of_cpu = STP_NULL;
}
