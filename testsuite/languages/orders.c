/* With an argument, it spins in a thread.  The cases know its line numbers. */
#include <pthread.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

struct order {
	int id, amount;
};

static volatile long sink;

static inline __attribute__((always_inline)) void audit(void)
{
	sink = getppid();
}

static inline __attribute__((always_inline)) void checksum(void)
{
	for (int i = 0; i < 1000000; i++)
		sink = i;
	audit();
}

__attribute__((noipa)) int total(struct order *order, int count)
{
	checksum();
	return order->amount * count;
}

static void *spin(void *order)
{
	prctl(PR_SET_NAME, "clerk");
	while (clock() < CLOCKS_PER_SEC / 2)
		total(order, 1);
	return NULL;
}

int main(int argc, char **argv)
{
	struct order order = { 1, 4242 };
	pthread_t thread;

	if (argv[1])
		return pthread_create(&thread, NULL, spin, &order) || pthread_join(thread, NULL);
	return total(&order, argc + 2) != 12726;
}
