/* Catching the returns of kernel functions.
 *
 * A kretprobe for each function would need a pool for each, and take milliseconds to arm.  So a
 * pool here is one kretprobe that is registered but never enabled, and the hook at a function's
 * entry calls the handler that the kernel put in it, as the kprobe core would have. */
#include <linux/kprobes.h>
#include <linux/slab.h>

#include "providers/attach.h"
#include "providers/hook.h"
#include "providers/saved.h"
#include "stp_probes.h"

/* Where the disabled kretprobes are registered.  Any function would do. */
#define PARKING ((void *)register_kretprobes)

/* With more functions than this, a sleeping thread is likely to be inside several. */
#define MANY_FUNCTIONS 16
#define LEAST_INSTANCES 1024
#define USUAL_BYTES (2 << 20)

struct stp_return_pool {
	struct kretprobe kretprobe;
	struct stp_return_pool *next;
	u32 functions;
	bool registered;
};

struct instance {
	const struct stp_hook *hook;
	u64 shares[];
};

/* The hook whose return is being caught, until an instance is found for it. */
static DEFINE_PER_CPU(const struct stp_hook *, catching);
static DEFINE_PER_CPU(bool, caught);

/* The kernel's current_kprobe, or NULL if the translator could not find it. */
static struct kprobe *__percpu *running_kprobe;

static noinline int run_entry_halves(struct instance *instance, struct pt_regs *regs)
{
	const struct stp_hook *hook = instance->hook;
	u64 *share = instance->shares;

	for (const struct stp_placed_site *placed = hook->returns; placed < hook->end; placed++)
		share = stp_run_entry_half(placed->site, regs, NULL, share);
	return 0;
}

static noinline int run_return_halves(struct instance *instance, struct pt_regs *regs)
{
	const struct stp_hook *hook = instance->hook;
	u64 *share = instance->shares;

	for (const struct stp_placed_site *placed = hook->returns; placed < hook->end; placed++)
		share = stp_run_return_half(placed->site, regs, NULL, share);
	return 0;
}

static int on_entry(struct kretprobe_instance *ri, struct pt_regs *regs)
{
	struct instance *instance = (struct instance *)ri->data;

	instance->hook = __this_cpu_read(catching);
	__this_cpu_write(caught, true);
	return instance->hook->only_return ? 0 : run_entry_halves(instance, regs);
}

static int on_return(struct kretprobe_instance *ri, struct pt_regs *regs)
{
	struct instance *instance = (struct instance *)ri->data;
	const struct stp_site *site = instance->hook->only_return;

	if (!site)
		return run_return_halves(instance, regs);
	stp_hit(site, site->handler, regs, NULL, NULL);
	return 0;
}

/* A caught return clears current_kprobe, which another kprobe's handler must find unchanged.  The
 * kprobe core sees to this itself for a hook that is a kprobe. */
static __always_inline bool inside_a_kprobe(const struct stp_hook *hook)
{
	const struct kprobe *running;

	if (hook->way == STP_HOOK_KPROBE)
		return false;
	running = raw_cpu_read(*running_kprobe);
	return unlikely(running) && running->addr != hook->pool->kretprobe.kp.addr;
}

void stp_catch_return(const struct stp_hook *hook, struct pt_regs *regs)
{
	struct kprobe *kprobe = &hook->pool->kretprobe.kp;
	unsigned long flags;

	if (READ_ONCE(stp_state) != STP_STATE_RUNNING)
		return;
	raw_local_irq_save(flags);
	preempt_disable_notrace();
	if (unlikely(__this_cpu_read(catching)) || inside_a_kprobe(hook)) {
		stp_count_skipped(STP_SKIP_REENTRANT, hook->end - hook->returns);
	} else {
		__this_cpu_write(catching, hook);
		__this_cpu_write(caught, false);
		kprobe->pre_handler(kprobe, regs);
		if (unlikely(!__this_cpu_read(caught)))
			stp_count_skipped(STP_SKIP_NO_SLOT, hook->end - hook->returns);
		__this_cpu_write(catching, NULL);
	}
	raw_local_irq_restore(flags);
	preempt_enable_notrace();
}

bool stp_returns_suit_ftrace(void)
{
	return running_kprobe;
}

static void learn_running_kprobe(const struct stp_site *site)
{
	unsigned long where = site->values[STP_CODE_RUNNING];

	if (site->values[STP_CODE_OPTIONS] & STP_CODE_RUNNING_INDEXED)
		where = stp_module.addresses[where - 1];
	if (where)
		running_kprobe = (struct kprobe *__percpu *)where;
}

static struct stp_return_pool *add_pool(struct stp_return_pools *pools, u32 maxactive)
{
	struct stp_return_pool *pool = stp_alloc(sizeof(*pool), -1, "return probes");

	if (!pool)
		return NULL;
	pool->kretprobe.maxactive = maxactive;
	pool->next = pools->first;
	pools->first = pool;
	return pool;
}

static u32 usual_instances(const struct stp_return_pool *pool)
{
	u32 wanted = 2048 + 32 * num_possible_cpus();
	u32 affordable =
		USUAL_BYTES / (sizeof(struct kretprobe_instance) + pool->kretprobe.data_size);

	if (stp_module.limits.return_slots)
		return min_t(u64, stp_module.limits.return_slots * min(pool->functions, 4U),
			     1 << 20);
	if (pool->functions > MANY_FUNCTIONS)
		wanted *= 4;
	return max_t(u32, min(wanted, affordable), LEAST_INSTANCES);
}

static int register_pool(struct stp_return_pool *pool, const struct stp_site *site)
{
	struct kretprobe *kretprobe = &pool->kretprobe;
	int error;

	kretprobe->kp.addr = PARKING;
	kretprobe->kp.flags = KPROBE_FLAG_DISABLED;
	kretprobe->entry_handler = on_entry;
	kretprobe->handler = on_return;
	if (!kretprobe->maxactive)
		kretprobe->maxactive = usual_instances(pool);
	error = stp_injected_fault("return probes") ?: register_kretprobe(kretprobe);
	if (error)
		return stp_attach_error(error, site,
					error == -ENOMEM
						? "no memory for its returns; lower .maxactive or "
						  "-DKRETACTIVE"
						: "the kernel refused a return probe");
	pool->registered = true;
	return 0;
}

/* A function with .maxactive has a pool of its own, and the others share one. */
static int choose_pool(struct stp_return_pools *pools, struct stp_hook *hook,
		       struct stp_return_pool **shared)
{
	size_t size = sizeof(struct instance);
	u32 maxactive = 0;

	for (const struct stp_placed_site *placed = hook->returns; placed < hook->end; placed++) {
		size += stp_saved_share(placed->site);
		maxactive = max_t(u32, maxactive, placed->site->values[STP_CODE_MAXACTIVE]);
		learn_running_kprobe(placed->site);
	}
	if (size > KRETPROBE_MAX_DATA_SIZE)
		return stp_attach_error(-E2BIG, hook->returns->site,
					"its @entry values take more than 4096 bytes; save fewer "
					"strings, or lower -DMAXSTRINGLEN");
	if (hook->end - hook->returns == 1 && !hook->returns->site->entry)
		hook->only_return = hook->returns->site;
	if (!maxactive && !*shared)
		*shared = add_pool(pools, 0);
	hook->pool = maxactive ? add_pool(pools, maxactive) : *shared;
	if (!hook->pool)
		return -ENOMEM;
	hook->pool->functions++;
	hook->pool->kretprobe.data_size = max(hook->pool->kretprobe.data_size, size);
	return 0;
}

int stp_returns_open(struct stp_return_pools *pools, struct stp_hook *hooks, u32 count)
{
	struct stp_return_pool *shared = NULL;
	int error = 0;

	for (u32 i = 0; i < count && !error; i++)
		if (hooks[i].returns < hooks[i].end)
			error = choose_pool(pools, &hooks[i], &shared);
	for (u32 i = 0; i < count && !error; i++)
		if (hooks[i].pool && !hooks[i].pool->registered)
			error = register_pool(hooks[i].pool, hooks[i].returns->site);
	return error;
}

void stp_returns_close(struct stp_return_pools *pools)
{
	/* One grace period serves each batch. */
	struct kretprobe *batch[64];

	while (pools->first) {
		struct stp_return_pool *rest = pools->first;
		int count = 0;

		for (; rest && count < ARRAY_SIZE(batch); rest = rest->next)
			if (rest->registered)
				batch[count++] = &rest->kretprobe;
		unregister_kretprobes(batch, count);
		while (pools->first != rest) {
			struct stp_return_pool *pool = pools->first;

			pools->first = pool->next;
			stp_free(pool);
		}
	}
}
