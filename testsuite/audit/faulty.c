/* faulty overflow|signed|leak: does what a sanitizer must report. */
#include <limits.h>
#include <stdlib.h>

static char *volatile memory;
static volatile int largest = INT_MAX;

int main(int argc, char **argv)
{
	memory = malloc(1);
	if (argv[1][0] == 'o')
		memory[argc] = 1;
	if (argv[1][0] == 's')
		largest += argc;
	for (int i = 0; argv[1][0] == 'l' && i < 10; i++)
		memory = malloc(1);
	return 0;
}
