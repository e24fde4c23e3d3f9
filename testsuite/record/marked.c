/* Calls a function and passes a marker, with arguments of several types. */
#include <stdint.h>
#include <sys/sdt.h>
#include <unistd.h>

__attribute__((noipa)) static int typed(int8_t tiny, uint16_t port, uint64_t large,
					const char *text, void *pointer)
{
	DTRACE_PROBE1(marked, passed, port);
	return getppid() ? tiny + (large && text && pointer) : 0;
}

int main(void)
{
	char text[] = "hello";

	return typed(-5, 65535, UINT64_MAX, text, (void *)0xabc) != -4;
}
