/* Probes on the tracepoints of the kernel or of one module.  Context: process; these may sleep. */
#ifndef STP_PROVIDERS_TRACEPOINT_H
#define STP_PROVIDERS_TRACEPOINT_H

#include "stp_site.h"

struct module;
struct tracepoint;

/* One site's registration.  The caller sets `site` and `name`. */
struct stp_trace_hook {
	const struct stp_site *site;
	const char *name;
	struct tracepoint *registered;
};

/* In `module`, or in the kernel itself if that is NULL.  NULL if there is none. */
struct tracepoint *stp_find_tracepoint(struct module *module, const char *name);

/* Says why it fails with stp_attach_error(). */
int stp_trace_attach(struct stp_trace_hook *hook, struct module *module);

/* Does nothing if it is not attached.  Callbacks may still run until stp_trace_wait() returns. */
void stp_trace_detach(struct stp_trace_hook *hook);
void stp_trace_wait(void);

#endif
