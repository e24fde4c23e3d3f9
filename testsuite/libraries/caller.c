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

#ifdef __aarch64__
	__asm__("mov x9, %1; mul %0, %0, x9" : "+r"(result) : "i"(FACTOR) : "x9");
#else
	__asm__("imul %1, %0" : "+a"(result) : "i"(FACTOR));
#endif
	return printf("%ld\n", result) < 0;
}
