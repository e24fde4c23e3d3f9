/* The limits of the kernel's providers, and what their parts pass in c->args.  Both the translator
 * and the runtime include this. */
#ifndef STP_PROBES_H
#define STP_PROBES_H

#include "stp_at.h"

/* A timer with a shorter period could leave a CPU no time for anything else. */
#define STP_TIMER_LEAST_NS 100000

#define STP_TRACEPOINT_MOST_ARGUMENTS 18

/* c->args at a STP_SITE_SYSCALL site.  The six arguments come first, in the order of the native
 * call, whichever entry it came through.  c->regs holds the user's registers. */
enum stp_syscall_argument {
	STP_SYSCALL_NUMBER = 6, /* as the program gave it */
	STP_SYSCALL_RESULT,	/* only at a return */
	STP_SYSCALL_COMPAT,	/* 1 if it came through the 32-bit entry */
	STP_SYSCALL_SLOT,	/* see runtime/providers/syscall.h */
	STP_SYSCALL_ARGUMENTS,
};

/* c->args at a netfilter hook. */
enum stp_netfilter_argument {
	STP_NETFILTER_HOOKNUM,
	STP_NETFILTER_SKB,
	STP_NETFILTER_IN,
	STP_NETFILTER_OUT,
	STP_NETFILTER_VERDICT,
	STP_NETFILTER_ARGUMENTS,
};

#endif
