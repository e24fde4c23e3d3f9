/* The way into and out of a handler, for providers. */
#ifndef STP_CORE_HIT_H
#define STP_CORE_HIT_H

#include <linux/irqflags.h>
#include <linux/percpu.h>

#include "stp_context.h"
#include "stp_module.h"

struct pt_regs;

/* Runs `handler`, which is the site's own or its entry handler, if the script is running and this
 * CPU is in no other handler.  It accounts for the hit, reports an error and publishes records.
 * Context: any, NMI included, with RCU watching; preemption and interrupts may be on. */
void stp_hit(const struct stp_site *site, stp_handler *handler, struct pt_regs *regs,
	     const u64 *args, void *saved);

/* Counts hits that never reached stp_hit().  Context: any. */
void stp_count_skipped(enum stp_skip cause, u64 count);

#endif
