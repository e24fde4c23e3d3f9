/* Between two calls of mark(), has the module spile_cores count 100 on CPU 0 and 20 on CPU 1. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((noipa)) static void mark(void)
{
}

static void count_on(int cpu, int number)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set) ||
	    dprintf(open("/sys/module/spile_cores/parameters/count", O_WRONLY), "%d", number) < 0)
		exit(1);
}

int main(void)
{
	mark();
	count_on(0, 100);
	count_on(1, 20);
	mark();
	return 0;
}
