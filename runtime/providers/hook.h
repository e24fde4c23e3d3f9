/* The inside of code.h: hooks, and the pools that catch their functions' returns. */
#ifndef STP_PROVIDERS_HOOK_H
#define STP_PROVIDERS_HOOK_H

#include <linux/kprobes.h>

#include "cpu/code.h"
#include "stp_probes.h"
#include "stp_site.h"

struct stp_placed_site {
	const struct stp_site *site;
	unsigned long address;
	bool transient;
};

enum stp_hook_way {
	STP_HOOK_NONE,
	STP_HOOK_FTRACE,
	STP_HOOK_FTRACE_REGISTERS,
	STP_HOOK_KPROBE,
};

/* The sites at one address: those that run there, and then the return sites. */
struct stp_hook {
	unsigned long address, ftrace_site;
	const struct stp_placed_site *sites, *returns, *end;
	struct stp_return_pool *pool;	     /* NULL unless it catches returns itself */
	const struct stp_site *only_return;  /* if it has just one, and that saves nothing */
	const struct stp_site *first_return; /* the same, if it can be called directly */
	u8 way;
	bool fired;
	struct kprobe kprobe;
};

static inline bool stp_all_sites_have(const struct stp_hook *hook, enum stp_code_option option)
{
	for (const struct stp_placed_site *placed = hook->sites; placed < hook->end; placed++)
		if (!(placed->site->at.code.options & option))
			return false;
	return true;
}

/* True for what a wildcard matched, if the kernel was built not to trace it. */
static inline bool stp_is_untraceable(const struct stp_hook *hook)
{
	return stp_all_sites_have(hook, STP_CODE_FTRACE_ONLY) && !hook->ftrace_site;
}

/* Explains an error from registering a kprobe.  -ERANGE is arch_kprobe_would_overrun(). */
const char *stp_why_refused(int error);

struct stp_return_pools {
	struct stp_return_pool *first;
};

/* Gives each hook that has return sites a pool, or arms a plain kretprobe for it.
 * Context, for these two: process. */
int stp_returns_open(struct stp_return_pools *pools, struct stp_hook *hooks, u32 count);

/* Once the hooks are gone.  No return handler is running, or will run, when this returns. */
void stp_returns_close(struct stp_return_pools *pools);

/* Whether stp_catch_return() may be called from an ftrace callback, and not only a kprobe's. */
bool stp_returns_suit_ftrace(void);

/* Has the hook's return sites run when the function, which is at its entry, returns.
 * Context: any, with RCU watching. */
void stp_catch_return(const struct stp_hook *hook, struct pt_regs *regs);

#endif
