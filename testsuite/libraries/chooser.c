/* Calls chosen() seven times and prints the path of the library that had it.  With an argument it
 * then stays until its input ends. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int chosen(int number);

int main(int count, char **words)
{
	Dl_info found;

	(void)words;
	for (int i = 0; i < 7;)
		i = chosen(i);
	dladdr(dlsym(RTLD_DEFAULT, "chosen"), &found);
	puts(realpath(found.dli_fname, NULL));
	fflush(stdout);
	while (count > 1 && getchar() != EOF)
		;
	return 0;
}
