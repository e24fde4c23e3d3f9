/* Prints what relay() returns, times a factor that the build chooses. */
#include <stdio.h>
#include <stdlib.h>

#ifndef FACTOR
#define FACTOR 1
#endif

long relay(long (*to)(long));

int main(void)
{
	long result = relay(labs);

	__asm__("imul %1, %0" : "+a"(result) : "i"(FACTOR));
	return printf("%ld\n", result) < 0;
}
