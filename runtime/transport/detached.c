/* A run that goes on with no loader, as a flight recorder. */
#include <linux/module.h>
#include <linux/rcupdate.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "transport/transport.h"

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
	/* Pairs with make_room(): a handler that moves the tail starts from the loader's last. */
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

static int show_detached(char *text, const struct kernel_param *parameter)
{
	return sprintf(text, "%c\n", stp_session_is_unattended() ? 'Y' : 'N');
}

static const struct kernel_param_ops detached_ops = { .set = stp_refuse_parameter,
						      .get = show_detached };

module_param_cb(spile_detached, &detached_ops, NULL, 0400);
