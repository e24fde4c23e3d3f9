/* randint().  The kernel's generator takes locks, so it only seeds one of ours for each CPU. */
#include "compat/basics.h"
#include "data/scratch.h"
#include "stp_module.h"
#include "stp_operations.h"

#define MOST_RANGE (1 << 20)

static struct stp_scratch states;

/* SplitMix64 */
static u64 next_random(u64 *state)
{
	u64 bits = *state += 0x9e3779b97f4a7c15;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return bits ^ bits >> 31;
}

STP_OPERATION(s64, stp_randint, struct stp_context *c, s64 range)
{
	if (range < 0 || range > MOST_RANGE) {
		stp_fail(c, "randint(%lld): the range must be from 0 to %d", range, MOST_RANGE);
		return 0;
	}
	return range ? next_random(states.of_cpu[c->cpu]) % range : 0;
}

static int open_random(const struct stp_site *sites, u32 count)
{
	int error = stp_scratch_open(&states, sizeof(u64), "randint()");

	for (u32 cpu = 0; !error && cpu < stp_cpu_limit; cpu++)
		if (states.of_cpu[cpu])
			*(u64 *)states.of_cpu[cpu] = stp_random_seed();
	return error;
}

static void close_random(void)
{
	stp_scratch_close(&states);
}

STP_PART(random) = {
	.name = "random",
	.open = open_random,
	.close = close_random,
};
