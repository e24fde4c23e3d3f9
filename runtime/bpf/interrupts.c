/* What a CPU is in the middle of, by its preempt_count. */
#include "cpu/bpf.h"

#define IN_HARDIRQ 0xf0000
#define IN_NMI 0xf00000
#define EVERY_COUNT 0xffffff

noinline u32 stp_preempt_count_of(u64 cpu)
{
	u64 offset = AREA_OF_CPU(cpu);
	u64 count = offset ? stp_preempt_count_address(offset) : 0;

	return count ? stp_peek(count, 0, sizeof(u32)) & EVERY_COUNT : EVERY_COUNT;
}

/* See tapsets/records.stp.  The loader has the kernel make the records. */
STP_OPERATION(s64, stp_record_level, struct stp_context *c)
{
	u32 count = stp_preempt_count_of(bpf_get_smp_processor_id());

	if (count == EVERY_COUNT)
		return -1;
	return count & IN_NMI ? 3 : count & IN_HARDIRQ ? 2 : !!(count & IN_INTERRUPT);
}

STP_PART(records) = { .name = "records" };
