/* What the core's files ask of each other, and what the rest of the runtime asks of them. */
#ifndef STP_CORE_SESSION_H
#define STP_CORE_SESSION_H

#include "stp_context.h"
#include "stp_module.h"
#include "stp_protocol.h"

/* session.c: the life of a run.  Context: process, unless noted.  Those that can fail return a
 * negative errno, and all but -EBUSY and -EINVAL, for a step out of turn, leave a message. */

/* From the module's init and exit, while no loader can reach it. */
void stp_session_load(void);
void stp_session_unload(void);

/* Makes the caller the loader, once, and sets up the contexts and buffers. */
int stp_session_attach(const struct stp_settings *settings);

/* Until the parts open: these return -EBUSY after that. */
int stp_session_set(const char *name, const char *text, const s64 *number);
int stp_session_resolve(u32 first, const void *addresses, u32 count);

int stp_session_open(void);
int stp_session_start(void);
int stp_session_upload(const char *part, const void *data, u32 size);

int stp_session_snapshot(struct stp_snapshot *request);

/* Whether the run has started and not finished.  Context: any. */
int stp_session_is_under_way(void);

/* Makes the caller the loader of a detached run. */
void stp_session_rejoin(void);

/* Takes the probes of a stopped run away, ahead of stp_session_finish(). */
void stp_session_disarm(void);

/* The one teardown, valid from any state, and harmless when repeated.  End or error probes run
 * only `with_probes`. */
void stp_session_finish(int with_probes);

/* Gives back all that stp_session_attach() took.  Nothing may have the buffers mapped. */
void stp_session_release(void);

/* The setter of a module parameter that only the module may change. */
struct kernel_param;
int stp_refuse_parameter(const char *text, const struct kernel_param *parameter);

/* phases.c */

extern u32 stp_state; /* an enum stp_state */

/* Has hits follow a change of it.  As BPF they read it themselves.  Context: any. */
#ifdef STP_BPF
#define stp_move_gate() ((void)0)
#else
void stp_move_gate(void);
#endif
extern const struct stp_part stp_phase_part;

/* No further hit is handled.  `failure` is 0 or an enum stp_failure.  Context: any. */
void stp_session_stop(u32 failure);
u32 stp_session_failed(void); /* the bits of every failure so far */

int stp_set_parameter(const char *name, const char *text, const s64 *number);

/* These two take a context that may sleep, while no hit is handled. */
void stp_run_first_probes(struct stp_context *c);
void stp_run_last_probes(struct stp_context *c);
void stp_start_handling(void);

/* memory.c */
extern u64 stp_memory_used, stp_most_memory;
int stp_passes_memory_limit(u64 more);

/* As stp_alloc(), but at any time of a run, not zeroed, and with no message. */
void *stp_alloc_quietly(u64 size);

int stp_contexts_open(void);
void stp_contexts_close(void);

/* errors.c */
u32 stp_error_text_size(void);
void stp_count_skips(struct stp_context *c, enum stp_skip cause, u64 count); /* Context: any */
void stp_hits_count(struct stp_status *status);

/* Publishes the hit's records and reports its error.  Returns whether it ran to its end. */
int stp_finish_hit(struct stp_context *c);

/* timing.c */
int stp_hits_open(void);
void stp_hits_close(void);
void stp_report_timing(struct stp_context *c);

/* Around a hit whose site is slow, or that has counted c->untimed down below 0. */
void stp_start_timing(struct stp_context *c);
void stp_end_timing(struct stp_context *c);

/* hit.c */
int stp_loader_was_killed(void);

/* A context for the caller to use, and sleep with, while no probe can be handled. */
struct stp_context *stp_borrow_context(void);
void stp_return_context(struct stp_context *c);

/* accounts.c.  The first fails the run, and needs every handler to have ended; the second logs. */
void stp_check_hits(void);
void stp_check_memory(void);

/* cuts.c */
u64 stp_cuts(void);

/* messages.c */

/* Queues a message for the loader.  One that is not `vital` is lost, and counted, when the queue
 * is nearly full.  Context: any. */
void stp_post(enum stp_message_kind kind, int vital, const struct stp_context *places,
	      const char *format, ...) STP_PRINTF_LIKE(4, 5);

/* The same, for the error in hand. */
void stp_post_error(const struct stp_context *c, int vital);

/* The oldest message, or NULL; it stays until dropped.  One caller at a time. */
const struct stp_message *stp_message_peek(void);
u32 stp_message_size(void);
void stp_message_drop(void);
u64 stp_messages_lost(void);

#endif
