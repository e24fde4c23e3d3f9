/* own-memory ROUNDS: two processes that take turns on one CPU.  Each keeps its pid at the same
 * address, so that a read through the other's page tables gives a wrong number. */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define PLACE ((void *)0x70000000)

int main(int argc, char **argv)
{
	long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
	long *own = mmap(PLACE, 4096, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	int there[2], back[2];
	char byte = 0;

	if (own != PLACE || pipe(there) || pipe(back))
		return 1;
	pid_t child = fork();

	*own = getpid();
	prctl(PR_SET_NAME, "taking-turns");
	for (long i = 0; i < rounds; i++) {
		if (child ? write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1
			  : read(there[0], &byte, 1) != 1 || write(back[1], &byte, 1) != 1)
			return 1;
	}
	prctl(PR_SET_NAME, "done");
	return child && wait(NULL) < 0;
}
