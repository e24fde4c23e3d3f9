/* How the kernel names the entry of a system call, on x86-64: sys_read is __x64_sys_read. */
#ifndef STP_ARCH_SYSCALL_NAMES_H
#define STP_ARCH_SYSCALL_NAMES_H

#define STP_SYSCALL_PREFIX "__x64_"

#endif
