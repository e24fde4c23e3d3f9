/* Probes on the tracepoints of the kernel or of one module.  Context: process; these may sleep. */
#ifndef STP_PROVIDERS_TRACEPOINT_H
#define STP_PROVIDERS_TRACEPOINT_H

#include <linux/types.h>

#include "stp_site.h"

/* Such a kernel panics at an indirect call to a function of another type. */
#define STP_CALLS_ARE_TYPED (IS_ENABLED(CONFIG_CFI_CLANG) || IS_ENABLED(CONFIG_CFI))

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

/* The runtime's own use of one of the kernel's tracepoints.  The caller sets the first two.  The
 * callback is given the listener, and then the tracepoint's arguments with their exact types. */
struct stp_listener {
	const char *name;
	void *callback;
	struct tracepoint *registered;
};

/* On failure the start error says that `users`, a plural, need it. */
int stp_listen(struct stp_listener *listener, const char *users);

/* False if it was not listening.  Callbacks may still run until stp_trace_wait() returns. */
bool stp_unlisten(struct stp_listener *listener);

#endif
