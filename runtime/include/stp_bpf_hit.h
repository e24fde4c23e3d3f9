/* What the translator's BPF back end and the library for BPF share.  The loader sees none of it.
 *
 * A context has its handler's stack below it.  Above it come a struct stp_bpf_hit, the context's
 * share of the globals, the handler's strings and the text of its error. */
#ifndef STP_BPF_HIT_H
#define STP_BPF_HIT_H

#include "stp_context.h"
#include "stp_probes.h"

#define STP_BPF_REGISTERS 36	/* room for any struct pt_regs */
#define STP_BPF_MOST_FRAMES 127 /* the kernel gives no more */

struct stp_bpf_hit {
	u32 is_claimed;
	u32 locks; /* that it has taken in this hit, or is about to */
	u32 level;
	u64 key; /* an address on the task's stack that is the same at a call's entry and return */
	u64 owed_ns; /* to wait once it holds no lock, as the heap is running low */
	u64 holders; /* see bpf/waits.c */
	struct stp_pending *pending;
	u64 absent; /* the task that the handler is about, if that is not the current one */
	u64 args[STP_TRACEPOINT_MOST_ARGUMENTS];
	u64 regs[STP_BPF_REGISTERS], user_regs[STP_BPF_REGISTERS];
	s64 stack_size; /* in bytes: 0, then asked for, and then given; negative for none */
	u64 stack[STP_BPF_MOST_FRAMES + 1];
	u64 stepping[2]; /* see bpf/watchpoints.c */
};

STP_INLINE struct stp_bpf_hit *stp_hit_of(const struct stp_context *c)
{
	return (struct stp_bpf_hit *)c->own;
}

/* A call in progress.  Each return site with an entry handler has a share, as in
 * providers/saved.h. */
struct stp_pending {
	u64 key; /* 0 if it is free */
	u32 slot;
	s32 number; /* these two are of a system call */
	u64 shares[];
};

enum stp_group_flag {
	STP_GROUP_REMEMBERED =
		1 << 0, /* a system call whose return may have a struct stp_pending */
	STP_GROUP_FORKS = 1 << 1,
};

/* The handlers that run, in order, at one event. */
struct stp_group {
	u32 shape; /* groups of one shape run the same code */
	u16 flags;
	u16 mark; /* 0, or 1 + the byte after the struct stp_bpf_hit that says it has fired */

	/* Tells apart the functions that a call passes through with one stack pointer.  For a perf
	 * event, it is STP_PERF_SITE. */
	u64 key;
	struct stp_member {
		const struct stp_site *site;
		const union stp_value *constants;
	} members[];
};

/* The constants of the script, which its code is compiled with. */
struct stp_bpf_plan {
	u64 contexts, context_size, stack_size;
	u64 frame_offset, error_offset; /* from a context */
	u64 pending_size;		/* of each struct stp_pending; 0 if there are none */
	u64 pending_count;		/* a power of two */
};

extern const struct stp_bpf_plan stp_bpf_plan;

#endif
