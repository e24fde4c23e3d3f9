/* Tracepoints that a module defines. */
#include "providers/modules.h"
#include "providers/tracepoint.h"
#include "stp_context.h"
#include "stp_module.h"

static int prepare(struct stp_target *target)
{
	struct stp_trace_hook *hooks =
		stp_alloc(target->count * sizeof(*hooks), -1, "tracepoint probes");

	if (!hooks)
		return -ENOMEM;
	for (u32 i = 0; i < target->count; i++) {
		hooks[i].site = target->sites[i];
		hooks[i].name = target->sites[i]->at.tracepoint.name;
	}
	target->data = hooks;
	return 0;
}

static int attach(struct stp_target *target)
{
	struct stp_trace_hook *hooks = target->data;
	int error = 0;

	for (u32 i = 0; i < target->count && !error; i++)
		error = stp_trace_attach(&hooks[i], target->module);
	return error;
}

static void detach(struct stp_target *target)
{
	struct stp_trace_hook *hooks = target->data;

	for (u32 i = 0; i < target->count; i++)
		stp_trace_detach(&hooks[i]);
	stp_trace_wait();
}

STP_FOLLOWING_PART(module_tracepoint, .prepare = prepare, .attach = attach, .detach = detach);
