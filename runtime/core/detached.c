/* A run that goes on with no loader, as a flight recorder. */
#include <linux/rcupdate.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "core/buffers.h"

int stp_detached;

static void *note;
static u32 note_size;

static void disarm(struct work_struct *work)
{
	stp_session_disarm();
}

static DECLARE_WORK(disarm_work, disarm);

void stp_disarm_soon(void)
{
	schedule_work(&disarm_work);
}

void stp_detach(void)
{
	/* Pairs with stp_is_detached(): a handler that moves the tail starts from the loader's
	 * last. */
	smp_store_release(&stp_detached, 1);
	stp_wake_loader(); /* in case the run has stopped already */
}

void stp_resume(void)
{
	WRITE_ONCE(stp_detached, 0);

	/* Handlers run with interrupts off, so after this none is moving a tail. */
	synchronize_rcu_expedited();
}

void stp_keep_note(void *data, u32 size)
{
	kvfree(note);
	note = data;
	note_size = size;
}

const char *stp_note(u32 *size)
{
	*size = note_size;
	return note;
}

void stp_detached_close(void)
{
	cancel_work_sync(&disarm_work);
	WRITE_ONCE(stp_detached, 0);
	stp_keep_note(NULL, 0);
}
