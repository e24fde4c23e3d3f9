/* Probes on functions and statements, of the kernel or of one module.
 *
 * Each probed address has one hook, which runs all of its sites: an ftrace callback where the
 * address is an ftrace site, and a kprobe elsewhere.  Return sites are served from that same hook,
 * through a pool of return instances. */
#ifndef STP_PROVIDERS_CODE_H
#define STP_PROVIDERS_CODE_H

#include "stp_site.h"

struct stp_code_group;

/* Context, for all: process; they may sleep. */

/* NULL if there is no memory.  Give it to stp_free_hooks() once it is detached. */
struct stp_code_group *stp_code_open(u32 count);

/* Gives the nth site its address; an address of 0 leaves it out.  The group must be detached.
 * `transient` code is freed without notice, as a module's init function is. */
void stp_code_place(struct stp_code_group *group, u32 index, const struct stp_site *site,
		    unsigned long address, int transient);

/* Says why it fails with stp_attach_error().  Call stp_code_detach() either way. */
int stp_code_attach(struct stp_code_group *group);

/* No handler is running, or will run, when this returns. */
void stp_code_detach(struct stp_code_group *group);

#endif
