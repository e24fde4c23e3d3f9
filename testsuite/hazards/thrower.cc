// Throws through functions that have return probes.  Its output must be the same with or without.
#include <cstdio>
#include <cstring>
#include <pthread.h>
#include <stdexcept>
#include <unistd.h>

#define PROBED extern "C" __attribute__((noipa))

static volatile int cleanups;

PROBED int probed_leaf(int n)
{
	if (n % 2)
		throw std::runtime_error("odd");
	return n;
}

// Runs while an exception is on its way, and has one of its own.
struct Cleanup {
	~Cleanup()
	{
		try {
			probed_leaf(1);
		} catch (...) {
			cleanups = cleanups + 1;
		}
	}
};

PROBED int probed_middle(int n)
{
	Cleanup cleanup;

	try {
		return probed_leaf(n) + 10;
	} catch (const std::exception &) {
		throw;
	}
}

PROBED int probed_catcher(int n)
{
	try {
		return probed_middle(n) + 100;
	} catch (const std::exception &) {
		return -1;
	}
}

PROBED void probed_leaver()
{
	pthread_exit(nullptr);
}

static void *leave(void *)
{
	Cleanup cleanup;

	probed_leaver();
	return nullptr;
}

PROBED int probed_recursion(int depth)
{
	int below = depth > 1 ? probed_recursion(depth - 1) : 0;

	cleanups = below;
	return below + 1;
}

PROBED void probed_waiter()
{
	getppid();
	if (std::getchar() == '\n')
		throw 7;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	int sum = 0;

	if (argc > 1 && !strcmp(argv[1], "deep"))
		return probed_recursion(2000) != 2000;
	try {
		if (argc > 1)
			probed_waiter();
	} catch (int) {
		return std::puts("caught") < 0;
	}
	for (int n = 0; n < 100; n++)
		sum += probed_catcher(n);
	pthread_create(&thread, nullptr, leave, nullptr);
	pthread_join(thread, nullptr);
	std::printf("sum %d, %d cleanups\n", sum, cleanups);
	return 0;
}
