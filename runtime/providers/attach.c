#include <linux/kprobes.h>
#include <linux/module.h>

#include "core/session.h"
#include "providers/attach.h"

int stp_attaching_late;
static int is_stuck;

int stp_attach_error(int code, const struct stp_site *site, const char *cause)
{
	if (!stp_attaching_late)
		return stp_start_error(code, "cannot probe %s: %s (error %d)", site->point, cause,
				       code);
	stp_notice("cannot probe %s: %s (error %d)", site->point, cause, code);
	return code;
}

void stp_cannot_detach(void)
{
	if (xchg(&is_stuck, 1))
		return;
	__module_get(THIS_MODULE);
	stp_session_stop(STP_FAILED_BY_ERROR);
	stp_post(STP_MESSAGE_ERROR, 1, NULL,
		 "the kernel can no longer remove probes, as ftrace has shut down; see dmesg.  The "
		 "module %s stays loaded, and does nothing, until the next boot",
		 THIS_MODULE->name);
}

void stp_free_hooks(void *memory)
{
	if (!READ_ONCE(is_stuck))
		stp_free(memory);
}

void stp_remove_kprobes(struct kprobe **kprobes, int count)
{
	unregister_kprobes(kprobes, count);
	for (int i = 0; i < count; i++)
		if (!kprobes[i]->addr)
			stp_cannot_detach();
}
