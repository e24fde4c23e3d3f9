/* A 32-bit program with no C library, which calls getppid(). */
static volatile int sum;

static inline __attribute__((always_inline)) int call(int number)
{
	int result;

#ifdef __arm__
	__asm__ volatile("mov r7, %1; mov r0, 0; svc 0; mov %0, r0"
			 : "=r"(result)
			 : "r"(number)
			 : "r0", "r7");
#else
	__asm__ volatile("int $0x80" : "=a"(result) : "a"(number), "b"(0));
#endif
	return result;
}

__attribute__((noinline)) int inner(void)
{
	return call(64);
}

__attribute__((noinline)) int outer(void)
{
	return sum += inner();
}

void _start(void)
{
#ifdef __i386__
	__asm__ volatile(".cfi_undefined eip");
#elif defined(__thumb__)
	__asm__ volatile(".cfi_undefined lr");
#endif
	sum += outer();
	call(1);
}
