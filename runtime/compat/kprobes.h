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

/* On arm64, a caught return is filed under the frame pointer where the kernel's own unwinder looks
 * it up.  Earlier kernels file it under the stack pointer, and crash if that does not match. */
#if defined(HAVE_GET_KRETPROBE) && defined(CONFIG_ARCH_CORRECT_STACKTRACE_ON_KRETPROBE)
#define STP_RETURNS_BY_FRAME 1
#endif

#endif
