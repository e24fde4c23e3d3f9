/* The current task's vector registers, on arm64.  Context: a handler, straight from user code. */
#ifndef STP_CPU_VECTORS_H
#define STP_CPU_VECTORS_H

#include <linux/sched.h>

/* fmov x0, dN; the kernel is built with no names for those registers. */
#define READ_VECTOR(n)                                                                             \
	case n:                                                                                    \
		asm volatile(".inst 0x9e660000 | (" #n ") << 5\n mov %0, x0"                       \
			     : "=r"(*value)                                                        \
			     :                                                                     \
			     : "x0");                                                              \
		return true

#define READ_FOUR(n)                                                                               \
	READ_VECTOR(n);                                                                            \
	READ_VECTOR(n + 1);                                                                        \
	READ_VECTOR(n + 2);                                                                        \
	READ_VECTOR(n + 3)

/* The low word.  It fails if the task has been switched out with its registers in SVE's form. */
static inline bool arch_read_vector(u32 number, u64 *value)
{
	if (test_thread_flag(TIF_FOREIGN_FPSTATE)) {
		*value = current->thread.uw.fpsimd_state.vregs[number % 32];
		return !test_thread_flag(TIF_SVE);
	}
	switch (number) {
		READ_FOUR(0);
		READ_FOUR(4);
		READ_FOUR(8);
		READ_FOUR(12);
		READ_FOUR(16);
		READ_FOUR(20);
		READ_FOUR(24);
		READ_FOUR(28);
	}
	return false;
}

#endif
