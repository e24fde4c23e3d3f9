/* The current task's vector registers, on x86-64.  Context: a handler, straight from user code. */
#ifndef STP_CPU_VECTORS_H
#define STP_CPU_VECTORS_H

#include <linux/thread_info.h>

#include <asm/fpu/api.h>

#define READ_VECTOR(n)                                                                             \
	case n:                                                                                    \
		asm volatile("movq %%xmm" #n ", %0" : "=r"(*value));                               \
		return true

/* The low word.  A task that has been switched out gets its registers back only as it returns. */
static inline bool arch_read_vector(u32 number, u64 *value)
{
	if (test_thread_flag(TIF_NEED_FPU_LOAD))
		switch_fpu_return();
	switch (number) {
		READ_VECTOR(0);
		READ_VECTOR(1);
		READ_VECTOR(2);
		READ_VECTOR(3);
		READ_VECTOR(4);
		READ_VECTOR(5);
		READ_VECTOR(6);
		READ_VECTOR(7);
		READ_VECTOR(8);
		READ_VECTOR(9);
		READ_VECTOR(10);
		READ_VECTOR(11);
		READ_VECTOR(12);
		READ_VECTOR(13);
		READ_VECTOR(14);
		READ_VECTOR(15);
	}
	return false;
}

#endif
