/* Return probes. */
#ifndef STP_COMPAT_KPROBES_H
#define STP_COMPAT_KPROBES_H

#include <linux/kprobes.h>

#include "compat/compat.h"

#ifndef HAVE_GET_KRETPROBE
#define get_kretprobe(instance) ((instance)->rp)
#endif

#ifndef KRETPROBE_MAX_DATA_SIZE
#define KRETPROBE_MAX_DATA_SIZE 4096
#endif

/* Older kernels show their trampoline in place of a caught return's address. */
#if defined(CONFIG_KRETPROBES) && !defined(CONFIG_ARCH_CORRECT_STACKTRACE_ON_KRETPROBE)
#define STP_RETURNS_ARE_HIDDEN 1
#define stp_return_address_of(instance) ((unsigned long)(instance)->ret_addr)
#else
#define STP_RETURNS_ARE_HIDDEN 0
#define stp_return_address_of(instance) 0UL
#endif

/* On arm64, a caught return is filed under the frame pointer where the kernel's own unwinder looks
 * it up.  Earlier kernels file it under the stack pointer, and crash if that does not match. */
#if defined(HAVE_GET_KRETPROBE) && defined(CONFIG_ARCH_CORRECT_STACKTRACE_ON_KRETPROBE)
#define STP_RETURNS_BY_FRAME 1
#endif

#endif
