/* The buffers, the session file and the control channel.  Private to the core and the transport. */
#ifndef STP_TRANSPORT_TRANSPORT_H
#define STP_TRANSPORT_TRANSPORT_H

#include "core/session.h"

/* One CPU's buffer.  Positions only grow: tail <= head <= next <= tail + stp_buffer_size. */
struct stp_writer {
	/* The handler's own */
	char *data;
	u64 next;  /* where its next record goes */
	u64 limit; /* up to here it is known to have room, with no wrap and no gap to report */
	u64 last_time;
	u64 written, dropped_full, dropped_large;
	u64 gap;       /* records dropped since the last that was written */
	u64 full_tail; /* the tail, plus 1, when the buffer was last found full */
	u64 overwritten;

	/* For the reader */
	u64 head;
	u64 writing; /* 0, or a time no later than that of the unpublished records */

	/* From the reader; but while the run is detached, the handler moves the tail */
	u64 tail __attribute__((__aligned__(64)));
	u64 wake_at;
};

/* out.c.  Context: a handler. */
void stp_out_publish(struct stp_context *c);

/* Writes the gaps that no later record has reported, for all CPUs.  No other handler may run. */
void stp_out_report_gaps(struct stp_context *c);

/* buffers.c.  Context: process, unless noted. */
extern u32 stp_buffer_size;
int stp_buffers_open(u32 size); /* 0 for the usual size */
void stp_buffers_close(void);
void stp_buffers_count(struct stp_status *status);

/* NULL for a CPU that has not been online yet.  Context: any. */
char *stp_buffer_of(u32 cpu);

/* Waits until the reader moves on from `tail`.  Nonzero if the caller was killed instead. */
int stp_wait_for_reader(struct stp_writer *writer, u64 tail);

/* Has the loader's threads look at the buffers, messages and state, soon.  Context: any. */
void stp_wake_loader(void);

/* Closing the file that this returns ends the run, unless it is detached.  An ERR_PTR on failure.
 * The caller holds stp_control_lock. */
struct file *stp_session_file(void);

/* Whether the run is detached, and no loader has its file.  Context: any. */
int stp_session_is_unattended(void);

/* detached.c.  Context: process, unless noted. */
extern int stp_detached;
void stp_detach(void);
void stp_resume(void);
void stp_detached_close(void);

/* For a run that has stopped with no loader to finish it.  Context: any that may wake a task. */
void stp_disarm_soon(void);

/* The STP_NOTE.  Keeping takes over `data`.  The caller holds stp_control_lock. */
void stp_keep_note(void *data, u32 size);
const char *stp_note(u32 *size);

/* family.c.  Context: the module's init and exit. */
struct genl_family;
int stp_family_add(struct genl_family *family);
void stp_family_remove(struct genl_family *family);

/* control.c */
int stp_control_open(void);
void stp_control_close(void);

/* Held by each command, so that none runs while the session is released. */
extern struct mutex stp_control_lock;

#endif
