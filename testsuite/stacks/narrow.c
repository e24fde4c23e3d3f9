/* A 32-bit program with no C library, which calls getppid(). */
static volatile int sum;

__attribute__((noinline)) int inner(void)
{
	int result;

	__asm__ volatile("int $0x80" : "=a"(result) : "a"(64));
	return result;
}

__attribute__((noinline)) int outer(void)
{
	return sum += inner();
}

void _start(void)
{
	__asm__ volatile(".cfi_undefined eip");
	sum += outer();
	__asm__ volatile("int $0x80" : : "a"(1), "b"(0));
}
