/* A program with known values. */
#include "../modules/spile_known.h"

#include <stdio.h>

__thread int known_per_thread = 77;
float known_float = 1.5F;

int main(int count, char **words)
{
	(void)words;
	known_per_thread += count;
	printf("%ld\n", known_run(count));
	return 0;
}
