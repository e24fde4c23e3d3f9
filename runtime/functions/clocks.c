/* Clocks, and the machine's load: tapsets/time.stp and tapsets/system.stp. */
#include <linux/jiffies.h>
#include <linux/ktime.h>
#include <linux/sched/clock.h>
#include <linux/sched/loadavg.h>
#include <linux/timex.h>

#include "stp_context.h"
#include "stp_operations.h"

STP_OPERATION(s64, stp_gettimeofday_ns, struct stp_context *c)
{
	return ktime_get_real_fast_ns();
}

STP_OPERATION(s64, stp_ktime_get_ns, struct stp_context *c)
{
	return ktime_get_mono_fast_ns();
}

STP_OPERATION(s64, stp_local_clock_ns, struct stp_context *c)
{
	return local_clock();
}

STP_OPERATION(s64, stp_cpu_clock_ns, struct stp_context *c, s64 cpu)
{
	if (cpu >= 0 && cpu < stp_cpu_limit && stp_contexts[cpu])
		return cpu_clock(cpu);
	stp_fail(c, "cannot read the clock of CPU %lld: this machine has CPUs 0 to %u", cpu,
		 stp_cpu_limit - 1);
	return 0;
}

STP_OPERATION(s64, stp_get_cycles, struct stp_context *c)
{
	return get_cycles();
}

STP_OPERATION(s64, stp_jiffies, struct stp_context *c)
{
	return jiffies;
}

STP_OPERATION(s64, stp_hz, struct stp_context *c)
{
	return HZ;
}

STP_OPERATION(s64, stp_page_size, struct stp_context *c)
{
	return PAGE_SIZE;
}

/* Rounded as /proc/loadavg is. */
STP_OPERATION(s64, stp_load_hundredths, struct stp_context *c, s64 index)
{
	if (index >= 0 && index < 3)
		return (READ_ONCE(avenrun[index]) + FIXED_1 / 200) * 100 / FIXED_1;
	stp_fail(c, "there is no load average %lld; use 0, 1 or 2 for 1, 5 or 15 minutes", index);
	return 0;
}
