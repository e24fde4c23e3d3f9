/* What a compiler may make handlers import on x86-64: see compat/stand_in.c. */
#ifndef STP_CPU_IMPORTS_H
#define STP_CPU_IMPORTS_H

#if defined(CONFIG_RETPOLINE) || defined(CONFIG_MITIGATION_RETPOLINE)
/* There is a thunk for each register that may hold the target. */
__asm__(".irp r, ax, bx, cx, dx, si, di, bp, 8, 9, 10, 11, 12, 13, 14, 15\n"
	".globl __x86_indirect_thunk_r\\r\n"
	".endr");
#endif

#endif
