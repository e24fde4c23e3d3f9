/* Workload: sync-calls COUNT calls syncfs(), which nothing else does, on a descriptor that is not
 * open. It shares them among the CPUs, and sleeps on each. */
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	long count = strtol(argv[argc - 1], NULL, 10), cpus = sysconf(_SC_NPROCESSORS_ONLN);

	for (long cpu = 0; cpu < cpus; cpu++) {
		cpu_set_t one;

		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		if (sched_setaffinity(0, sizeof(one), &one) != 0 || usleep(1000) != 0)
			return 1;
		for (long call = cpu; call < count; call += cpus)
			syncfs(-1);
	}
	return 0;
}
