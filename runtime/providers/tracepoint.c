/* kernel.trace().  Each site is a registration of its own, and the kernel calls them in order. */
#include <linux/module.h>
#include <linux/tracepoint.h>

#include "compat/frames.h"
#include "core/hit.h"
#include "providers/attach.h"
#include "providers/tracepoint.h"
#include "providers/watching.h"
#include "stp_probes.h"

#define MOST_QUICK_ARGUMENTS 4

STP_FIRST_HANDLER(stp_first_of_tracepoint)

/* Context, for all three: any. */
static noinline void deliver_any(const struct stp_site *site, const u64 *args)
{
	if (!stp_skip_if_idle(1))
		stp_hit(site, site->handler, NULL, args, NULL);
}

/* The busy tracepoints have few arguments, so only their callbacks are worth a copy of the hit. */
static __always_inline void deliver(const struct stp_site *site, const u64 *args, u32 count)
{
	if (count <= MOST_QUICK_ARGUMENTS && likely(!is_idle_task(current) && stp_is_quick(site)))
		stp_quick_hit(site, site->handler, NULL, args);
	else
		deliver_any(site, args);
}

static __always_inline void deliver_first(const struct stp_site *site, const u64 *args, u32 count)
{
	if (likely(!is_idle_task(current)))
		stp_quick_hit(site, stp_first_of_tracepoint, NULL, args);
	else
		deliver_any(site, args);
}

/* A callback for each number of arguments, so that none reads what its caller did not pass.  The
 * kernel keeps each argument of a tracepoint to a word, for the sake of BPF. */
#define LIST_1(each) each(1)
#define LIST_2(each) LIST_1(each), each(2)
#define LIST_3(each) LIST_2(each), each(3)
#define LIST_4(each) LIST_3(each), each(4)
#define LIST_5(each) LIST_4(each), each(5)
#define LIST_6(each) LIST_5(each), each(6)
#define LIST_7(each) LIST_6(each), each(7)
#define LIST_8(each) LIST_7(each), each(8)
#define LIST_9(each) LIST_8(each), each(9)
#define LIST_10(each) LIST_9(each), each(10)
#define LIST_11(each) LIST_10(each), each(11)
#define LIST_12(each) LIST_11(each), each(12)
#define LIST_13(each) LIST_12(each), each(13)
#define LIST_14(each) LIST_13(each), each(14)
#define LIST_15(each) LIST_14(each), each(15)
#define LIST_16(each) LIST_15(each), each(16)
#define LIST_17(each) LIST_16(each), each(17)
#define LIST_18(each) LIST_17(each), each(18)

#define PARAMETER(n) u64 argument_##n
#define ARGUMENT(n) argument_##n
#define CALLBACK_NAME(n) on_trace_##n
#define FIRST_CALLBACK_NAME(n) on_first_##n
#define DEFINE_CALLBACK(name, way, n)                                                              \
	static FULLY_SET_FRAME void name(void *site, LIST_##n(PARAMETER))                          \
	{                                                                                          \
		const u64 args[] = { LIST_##n(ARGUMENT) };                                         \
                                                                                                   \
		way(site, args, n);                                                                \
	}
#define CALLBACK(n) DEFINE_CALLBACK(on_trace_##n, deliver, n)
#define FIRST_CALLBACK(n) DEFINE_CALLBACK(on_first_##n, deliver_first, n)

static void on_trace_0(void *site)
{
	deliver_any(site, NULL);
}

CALLBACK(1)
CALLBACK(2)
CALLBACK(3)
CALLBACK(4)
CALLBACK(5)
CALLBACK(6)
CALLBACK(7)
CALLBACK(8)
CALLBACK(9)
CALLBACK(10)
CALLBACK(11)
CALLBACK(12)
CALLBACK(13)
CALLBACK(14)
CALLBACK(15)
CALLBACK(16)
CALLBACK(17)
CALLBACK(18)
FIRST_CALLBACK(1)
FIRST_CALLBACK(2)
FIRST_CALLBACK(3)
FIRST_CALLBACK(4)

static void *const callbacks[STP_TRACEPOINT_MOST_ARGUMENTS + 1] = {
	on_trace_0,
	LIST_18(CALLBACK_NAME),
};

static void *const first_callbacks[MOST_QUICK_ARGUMENTS + 1] = {
	on_trace_0,
	LIST_4(FIRST_CALLBACK_NAME),
};

static void *callback_for(const struct stp_site *site)
{
	u32 count = site->at.tracepoint.argument_count;
	bool is_first = site->handler == stp_first_of_tracepoint && stp_is_quick(site);

	return is_first && count <= MOST_QUICK_ARGUMENTS ? first_callbacks[count]
							 : callbacks[count];
}

struct search {
	const char *name;
	struct tracepoint *found;
};

static void consider(struct tracepoint *tracepoint, void *data)
{
	struct search *search = data;

	if (tracepoint->name[0] == search->name[0] && !strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

struct tracepoint *stp_find_tracepoint(struct module *module, const char *name)
{
	struct search search = { name };

	if (!module)
		for_each_kernel_tracepoint(consider, &search);
	for (u32 i = 0; module && i < module->num_tracepoints; i++)
		consider(tracepoint_ptr_deref(&module->tracepoints_ptrs[i]), &search);
	return search.found;
}

int stp_trace_attach(struct stp_trace_hook *hook, struct module *module)
{
	const struct stp_site *site = hook->site;
	struct tracepoint *tracepoint = stp_find_tracepoint(module, hook->name);
	int error;

	if (STP_CALLS_ARE_TYPED)
		return stp_attach_error(-EOPNOTSUPP, site,
					"this kernel checks the types of indirect calls; probe a "
					"function instead");
	if (!tracepoint && site->at.tracepoint.is_optional)
		return 0;
	if (!tracepoint)
		return stp_attach_error(-ENOENT, site, "the kernel has no such tracepoint");
	error = stp_injected_fault(site->point)
			?: tracepoint_probe_register(tracepoint, callback_for(site), (void *)site);
	if (error)
		return stp_attach_error(error, site, "the kernel refused it");
	hook->registered = tracepoint;
	return 0;
}

void stp_trace_detach(struct stp_trace_hook *hook)
{
	if (hook->registered)
		tracepoint_probe_unregister(hook->registered, callback_for(hook->site),
					    (void *)hook->site);
	hook->registered = NULL;
}

void stp_trace_wait(void)
{
	tracepoint_synchronize_unregister();
}

int stp_listen(struct stp_listener *listener, const char *users)
{
	struct tracepoint *tracepoint = stp_find_tracepoint(NULL, listener->name);
	int error;

	if (!tracepoint)
		return stp_start_error(-ENOENT,
				       "%s need the tracepoint %s, which this kernel lacks; it "
				       "needs CONFIG_TRACEPOINTS",
				       users, listener->name);
	error = stp_injected_fault(listener->name)
			?: tracepoint_probe_register(tracepoint, listener->callback, listener);
	if (error)
		return stp_start_error(error, "cannot attach to the tracepoint %s: error %d",
				       listener->name, error);
	listener->registered = tracepoint;
	return 0;
}

bool stp_unlisten(struct stp_listener *listener)
{
	if (!listener->registered)
		return false;
	tracepoint_probe_unregister(listener->registered, listener->callback, listener);
	listener->registered = NULL;
	return true;
}

static struct stp_trace_hook *hooks;
static u32 hook_count;

static int open_tracepoints(const struct stp_site *sites, u32 count)
{
	hooks = stp_alloc(count * sizeof(*hooks), -1, "tracepoint probes");
	if (!hooks)
		return -ENOMEM;
	hook_count = count;
	for (u32 i = 0; i < count; i++)
		hooks[i] = (struct stp_trace_hook){ .site = &sites[i],
						    .name = sites[i].at.tracepoint.name };
	return 0;
}

static int arm_tracepoints(void)
{
	int error = 0;

	for (u32 i = 0; i < hook_count && !error && !stp_stopping(); i++)
		error = stp_trace_attach(&hooks[i], NULL);
	return error;
}

static void disarm_tracepoints(void)
{
	for (u32 i = 0; i < hook_count; i++)
		stp_trace_detach(&hooks[i]);
	stp_trace_wait();
}

static void close_tracepoints(void)
{
	stp_free(hooks);
}

STP_PART(tracepoint) = {
	.name = "tracepoint",
	.open = open_tracepoints,
	.arm = arm_tracepoints,
	.disarm = disarm_tracepoints,
	.close = close_tracepoints,
};
