/* Whether this process may run BPF here, and why the kernel has refused some. */
#ifndef COMMON_SYSTEM_BPF_RIGHTS_H
#define COMMON_SYSTEM_BPF_RIGHTS_H

#include <stdbool.h>

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"

bool has_capability(int capability);

/* Root of a user namespace has its capabilities only there. */
bool is_in_user_namespace(void);

/* NULL if nothing is known to stand in the way; else the cause and the remedy. */
const char *bpf_lacking(void);

/* The same, of the helpers of any kernel.  `has` looks a name up in its enum bpf_func_id. */
const char *bpf_lacking_helpers(bool (*has)(void *kernel, const char *enumerator), void *kernel);

/* The cause and the remedy for an error of bpf(2), and for one of perf_event_open(2). */
const char *bpf_refusal(int error);
const char *bpf_event_refusal(int error);

#endif
