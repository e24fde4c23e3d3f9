/* Sites that could not be armed, or disarmed.  Context: process. */
#ifndef STP_PROVIDERS_ATTACH_H
#define STP_PROVIDERS_ATTACH_H

#include "stp_site.h"

/* Set once the run is under way, as when a probed module is loaded later. */
extern int stp_attaching_late;

/* Gives the start error, or a warning if it is too late for that.  Returns `code`. */
int stp_attach_error(int code, const struct stp_site *site, const char *cause);

/* Once ftrace has met a fault, anyone's, it shuts down and removes no more hooks.  So this ends the
 * run and keeps the module loaded for good, where its hooks find the run over and return. */
void stp_cannot_detach(void);

/* stp_free(), for memory that a hook which could not be removed would still use. */
void stp_free_hooks(void *memory);

/* unregister_kprobes(), and stp_cannot_detach() if that fails. */
struct kprobe;
void stp_remove_kprobes(struct kprobe **kprobes, int count);

#endif
