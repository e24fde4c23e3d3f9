/* The buffers that hold a run's records.  Private to the core and the transport. */
#ifndef STP_CORE_BUFFERS_H
#define STP_CORE_BUFFERS_H

#include "core/session.h"
#include "stp_writer.h"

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

/* What the session file does with the buffers.  The first takes the ioctls that decide who moves
 * the tails, and the second returns the time of the flush. */
struct file;
struct poll_table_struct;
struct vm_area_struct;
int stp_buffers_request(unsigned int request, u64 user_address);
u64 stp_buffers_flush(void);
int stp_buffers_map(struct file *file, struct vm_area_struct *area);

/* Has a poll of the file wake when the run stops or has a message. */
void stp_watch_for_news(struct file *file, struct poll_table_struct *table);

/* detached.c.  Context: process, unless noted. */
extern int stp_detached;

/* Pairs with stp_detach(), or with serve_quickly() in bpf/desks.c. */
STP_INLINE int stp_is_detached(void)
{
	return __atomic_load_n(&stp_detached, __ATOMIC_ACQUIRE);
}

void stp_detach(void);
void stp_resume(void);
void stp_detached_close(void);

/* For a run that has stopped with no loader to finish it.  Context: any that may wake a task. */
void stp_disarm_soon(void);

/* The STP_NOTE.  Keeping takes over `data`.  The caller holds stp_control_lock. */
void stp_keep_note(void *data, u32 size);
const char *stp_note(u32 *size);

#endif
