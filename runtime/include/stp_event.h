/* Writing typed events: see STP_RECORD_EVENT.  Context: a handler. */
#ifndef STP_EVENT_H
#define STP_EVENT_H

#include "stp_out.h"
#include "stp_stacks.h"

#define STP_PROCNAME_SIZE 16

/* As stp_out_reserve(), but first puts the `halves` of the stack in the record, if any. */
STP_INLINE char *stp_event_reserve(struct stp_context *c, u32 size, u32 halves)
{
	char *start, *end;

	if (!halves)
		return stp_out_reserve(c, size);
	start = stp_out_reserve(c, sizeof(u64) + stp_stack_prepare(c, halves) + size);
	if (!start)
		return start;
	end = stp_stack_put(c, start + sizeof(u64));
	*(u64 *)start = end - start - sizeof(u64);
	return end;
}

/* The context fields.  Each is of the current task, as the probe found it. */

char *stp_put_procname(char *at); /* takes up to STP_PROCNAME_SIZE bytes */

s64 stp_context_prio(struct stp_context *c);
s64 stp_context_nice(struct stp_context *c);
s64 stp_context_cgroup(struct stp_context *c);

/* 1, 0, or -1 where the probe's own mechanism hides it. */
s64 stp_context_preemptible(struct stp_context *c);
s64 stp_context_interruptible(struct stp_context *c);

s64 stp_pid(struct stp_context *c);
s64 stp_tid(struct stp_context *c);
s64 stp_ppid(struct stp_context *c);
s64 stp_ns_pid(struct stp_context *c);
s64 stp_ns_tid(struct stp_context *c);
s64 stp_uid(struct stp_context *c);
s64 stp_gid(struct stp_context *c);

#endif
