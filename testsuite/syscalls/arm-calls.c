/* A 32-bit ARM program with no C library.  Its ABI passes 64 bits in an even pair of registers. */
#define CALL(number, ...) call(number, (const long[6]){ __VA_ARGS__ })

static void call(long number, const long *args)
{
	__asm__ volatile("mov r7, %0; ldm %1, {r0-r5}; svc 0"
			 :
			 : "r"(number), "r"(args)
			 : "memory", "r0", "r1", "r2", "r3", "r4", "r5", "r7");
}

void _start(void)
{
	static const char *const words[] = { "ls", "-l", 0 }, *const settings[] = { "A=1", 0 };
	static const long brief[] = { 0, 1500 };

	CALL(5, (long)"/none", 040002, 0, 0, 0, 0);
	CALL(19, -1, -5, 1, 0, 0, 0);
	CALL(181, -1, (long)"text", 4, 99, 3, 1);
	CALL(194, -1, 99, 3, 1, 0, 0);
	CALL(352, -1, 1, 2, 1, 3, 1);
	CALL(162, (long)brief, 0, 0, 0, 0, 0);
	CALL(11, (long)"/none", (long)words, (long)settings, 0, 0, 0);
	CALL(1, 0, 0, 0, 0, 0, 0);
}
