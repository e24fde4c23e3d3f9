/* The kernel's BPF interface, with the numbers that the system's headers may be too old to have. */
#ifndef COMMON_FORMATS_BPF_NUMBERS_H
#define COMMON_FORMATS_BPF_NUMBERS_H

#include <linux/bpf.h>

#ifndef BPF_ATOMIC
#define BPF_ATOMIC 0xc0
#define BPF_FETCH 0x01
#define BPF_XCHG 0xe1
#define BPF_CMPXCHG 0xf1
#endif

#ifndef BPF_PSEUDO_FUNC
#define BPF_PSEUDO_FUNC 4
#endif

#ifndef BPF_F_KPROBE_MULTI_RETURN
#define BPF_F_KPROBE_MULTI_RETURN 1
#endif

/* These are enumerators there, so no #ifndef can tell. */
#define BPF_FUNC_get_current_task_btf 158
#define BPF_FUNC_get_func_ip 173
#define BPF_FUNC_get_attach_cookie 174
#define BPF_FUNC_find_vma 180
#define BPF_FUNC_loop 181
#define BPF_FUNC_get_func_ret 184
#define BPF_FUNC_copy_from_user_task 191
#define BPF_PERF_EVENT 41
#define BPF_TRACE_KPROBE_MULTI 42

#endif
