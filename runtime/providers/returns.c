/* Catching the returns of kernel functions.
 *
 * A kretprobe for each function would need a pool for each, and take milliseconds to arm.  So a
 * pool here is one kretprobe that is registered but never enabled, and the hook at a function's
 * entry calls the handler that the kernel put in it, as the kprobe core would have.  The core calls
 * it through that same pointer, so IBT and CFI allow the call.
 *
 * That holds where the handler takes from the registers only where the return address is, and
 * nothing from the kprobe's address.  It is tried once on a function of our own; where it is not
 * seen to work, each function gets a plain kretprobe. */
#include <linux/kprobes.h>
#include <linux/mm.h>
#include <linux/module.h>

#include "compat/kprobes.h"
#include "providers/attach.h"
#include "providers/catching.h"
#include "providers/saved.h"
#include "providers/watching.h"
#include "stp_probes.h"
#include "symbols/caught.h"

/* Where the disabled kretprobes are registered.  Any function would do. */
#define PARKING ((void *)register_kretprobes)

/* With more functions than this, a sleeping thread is likely to be inside several. */
#define MANY_FUNCTIONS 16
#define LEAST_INSTANCES 1024
#define USUAL_BYTES (2 << 20)
#define USUAL_LIST_BYTES (32 << 20)
#define NESTED_CALLS 16 /* on one CPU, where none sleeps */

struct instance {
	const struct stp_hook *hook;
	u64 shares[];
};

DEFINE_PER_CPU(const struct stp_hook *, stp_catching);
DEFINE_PER_CPU(bool, stp_has_caught);
struct kprobe *__percpu *stp_running_kprobe;

STP_FIRST_HANDLER(stp_first_return_of_code)

static bool is_plain;
module_param_named(spile_plain_returns, is_plain, bool, 0);
MODULE_PARM_DESC(spile_plain_returns, "Give each function a kretprobe of its own");

/* What the trial saw.  Its hook has no sites. */
static struct {
	struct stp_hook hook;
	struct kprobe *__percpu *candidate; /* for stp_running_kprobe */
	struct kprobe *running;
	bool is_done, has_returned;
} trial;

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

	if (unlikely(hook == &trial.hook)) {
		trial.has_returned = true;
		if (trial.candidate)
			copy_from_kernel_nofault(&trial.running, raw_cpu_ptr(trial.candidate),
						 sizeof(trial.running));
	}
	for (const struct stp_placed_site *placed = hook->returns; placed < hook->end; placed++)
		share = stp_run_return_half(placed->site, regs, NULL, share);
	return 0;
}

static int on_entry(struct kretprobe_instance *ri, struct pt_regs *regs)
{
	struct instance *instance = (struct instance *)ri->data;

	instance->hook = __this_cpu_read(stp_catching);
	__this_cpu_write(stp_has_caught, true);
	return instance->hook->only_return ? 0 : run_entry_halves(instance, regs);
}

/* The hook at the same address counts a hit that is not watched. */
static int on_plain_entry(struct kretprobe_instance *ri, struct pt_regs *regs)
{
	struct instance *instance = (struct instance *)ri->data;
	unsigned long ip = instruction_pointer(regs);

	if (READ_ONCE(stp_state) != STP_STATE_RUNNING || !stp_is_watched())
		return 1;
	instance->hook = container_of(get_kretprobe(ri), struct stp_return_pool, kretprobe)->hook;
	if (STP_RETURNS_ARE_HIDDEN && ARCH_PUSHES_RETURNS)
		stp_note_caught(kernel_stack_pointer(regs));
	instruction_pointer_set(regs, instance->hook->address);
	run_entry_halves(instance, regs);
	instruction_pointer_set(regs, ip);
	return 0;
}

static noinline int run_other_returns(struct instance *instance, struct pt_regs *regs)
{
	const struct stp_site *site = instance->hook->only_return;

	if (!site)
		return run_return_halves(instance, regs);
	stp_hit(site, site->handler, regs, NULL, NULL);
	return 0;
}

static int on_return(struct kretprobe_instance *ri, struct pt_regs *regs)
{
	struct instance *instance = (struct instance *)ri->data;
	const struct stp_site *site = instance->hook->first_return;

	/* The kernel goes on from the instance's address, whatever the registers say. */
	if (STP_RETURNS_ARE_HIDDEN)
		instruction_pointer_set(regs, stp_return_address_of(ri));
	if (STP_RETURNS_ARE_HIDDEN && ARCH_PUSHES_RETURNS)
		stp_forget_caught(kernel_stack_pointer(regs) - sizeof(long));
	if (likely(site)) {
		stp_guarded_hit(site, stp_first_return_of_code, regs, NULL, NULL, STP_HIT_NOT_SLOW);
		return 0;
	}
	return run_other_returns(instance, regs);
}

void stp_catch_return(const struct stp_hook *hook, struct pt_regs *regs)
{
	unsigned long flags;

	if (READ_ONCE(stp_state) != STP_STATE_RUNNING)
		return;
	raw_local_irq_save(flags);
	preempt_disable_notrace();
	stp_catch_undisturbed(hook, regs);
	raw_local_irq_restore(flags);
	preempt_enable_notrace();
}

bool stp_returns_suit_ftrace(void)
{
	return stp_running_kprobe;
}

/* Context, for the rest: process. */

static noinline void catch_own_return(struct kprobe *kprobe, struct pt_regs *regs)
{
	arch_catch_own_return(kprobe, regs);
}

/* Settles is_plain and stp_running_kprobe, before any hook can look at them. */
static void run_trial(struct stp_return_pool *pool, const struct stp_site *site)
{
	unsigned long where = site->at.code.running;
	struct kprobe *kprobe = &pool->kretprobe.kp;
	struct pt_regs regs = { 0 };

	if (site->at.code.options & STP_CODE_RUNNING_INDEXED)
		where = stp_module.addresses[where - 1];
	trial.candidate = (struct kprobe *__percpu *)where;
	local_irq_disable();
	__this_cpu_write(stp_catching, &trial.hook);
	if (kprobe->pre_handler)
		catch_own_return(kprobe, &regs);
	__this_cpu_write(stp_catching, NULL);
	local_irq_enable();
	trial.is_done = true;
	is_plain = !trial.has_returned;
	if (trial.running == kprobe)
		stp_running_kprobe = trial.candidate;
}

static struct stp_return_pool *add_pool(struct stp_return_pools *pools, u32 maxactive)
{
	struct stp_return_pool *pool = stp_alloc(sizeof(*pool), -1, "return probes");

	if (!pool)
		return NULL;
	pool->kretprobe.maxactive = maxactive;
	pool->kretprobe.handler = on_return;
	pool->next = pools->first;
	pools->first = pool;
	return pool;
}

/* An objpool gives each CPU a list with room for every instance. */
static u64 list_bytes(u32 instances)
{
#ifdef OBJPOOL_NR_OBJECT_MAX
	return num_possible_cpus() * PAGE_ALIGN(roundup_pow_of_two(instances) * sizeof(void *));
#else
	return 0;
#endif
}

static u32 usual_instances(size_t data_size, u32 functions)
{
	u32 wanted = 2048 + 32 * num_possible_cpus();

	if (stp_module.limits.return_slots)
		return min_t(u64, stp_module.limits.return_slots * min(functions, 4U), 1 << 20);
	if (functions > MANY_FUNCTIONS)
		wanted *= 4;
	wanted = min_t(u32, wanted, USUAL_BYTES / (sizeof(struct kretprobe_instance) + data_size));
	while (wanted > LEAST_INSTANCES && list_bytes(wanted) > USUAL_LIST_BYTES)
		wanted = rounddown_pow_of_two(wanted - 1);
	return max_t(u32, wanted, LEAST_INSTANCES);
}

/* The kernel would kill processes to find the memory. */
static int register_pool(struct stp_return_pool *pool)
{
	struct kretprobe *kretprobe = &pool->kretprobe;
	u64 each = sizeof(struct kretprobe_instance) + kretprobe->data_size;
	u64 bytes = 2 * each * kretprobe->maxactive + list_bytes(kretprobe->maxactive);
	int error;

	if (bytes / PAGE_SIZE > si_mem_available() / 4 * 3)
		return -ENOMEM;
	error = stp_injected_fault("return probes") ?: register_kretprobe(kretprobe);
	pool->registered = !error;
	return error;
}

static int refuse(int error, const struct stp_hook *hook)
{
	if (error == -E2BIG)
		return stp_attach_error(error, hook->returns->site,
					"its @entry values take more than 4096 bytes; save fewer "
					"strings, or join them into one");
	return stp_attach_error(error, hook->returns->site,
				error == -ENOMEM ? "no memory for its returns; lower .maxactive or "
						   "-DKRETACTIVE"
						 : stp_why_refused(error));
}

static size_t data_size_of(const struct stp_hook *hook)
{
	size_t size = sizeof(struct instance);

	for (const struct stp_placed_site *placed = hook->returns; placed < hook->end; placed++)
		size += stp_saved_share(placed->site);
	return size;
}

/* 0 if none of its sites has one. */
static u32 maxactive_of(const struct stp_hook *hook)
{
	u32 maxactive = 0;

	for (const struct stp_placed_site *placed = hook->returns; placed < hook->end; placed++)
		maxactive = max_t(u32, maxactive, placed->site->at.code.maxactive);
	return maxactive;
}

#define for_each_returning(hook, hooks, count)                                                     \
	for (struct stp_hook *hook = hooks; hook < hooks + count; hook++)                          \
		if (hook->returns < hook->end)

static int park(struct stp_return_pool *pool, const struct stp_hook *hook)
{
	struct kretprobe *kretprobe = &pool->kretprobe;
	int error;

	if (pool->registered)
		return 0;
	kretprobe->kp.addr = PARKING;
	kretprobe->kp.flags = KPROBE_FLAG_DISABLED;
	kretprobe->entry_handler = on_entry;
	if (!kretprobe->maxactive)
		kretprobe->maxactive = usual_instances(kretprobe->data_size, pool->functions);
	error = register_pool(pool);
	return error ? refuse(error, hook) : 0;
}

/* A function with .maxactive has a pool of its own, and the others share one. */
static int open_parked(struct stp_return_pools *pools, struct stp_return_pool *in_nmi,
		       struct stp_hook *hooks, u32 count)
{
	struct stp_return_pool *shared = NULL;
	int error = 0;

	for_each_returning(hook, hooks, count) {
		u32 maxactive = maxactive_of(hook);

		if (!maxactive && !shared)
			shared = add_pool(pools, 0);
		hook->pool = maxactive ? add_pool(pools, maxactive) : shared;
		if (!hook->pool)
			return -ENOMEM;
		hook->pool->in_nmi = in_nmi;
		hook->pool->functions++;
		hook->pool->kretprobe.data_size =
			max(hook->pool->kretprobe.data_size, data_size_of(hook));
	}
	for_each_returning(hook, hooks, count)
		error = error ?: park(hook->pool, hook);
	return error;
}

/* These go in before the hooks, and the kernel runs the newest first: so entry sites run before
 * @entry values are taken, as they do otherwise. */
static int open_plain(struct stp_return_pools *pools, struct stp_hook *hooks, u32 count,
		      u32 functions)
{
	u32 refused = 0;

	for_each_returning(hook, hooks, count) {
		size_t size = data_size_of(hook);
		u32 share = usual_instances(size, functions) / min(functions, 256U);
		u32 usual = stp_module.limits.return_slots ?: max(share, 4 * num_possible_cpus());
		struct stp_return_pool *pool;
		int error;

		if (stp_is_untraceable(hook) || stp_stopping())
			continue;
		pool = add_pool(pools, maxactive_of(hook) ?: usual);
		if (!pool)
			return -ENOMEM;
		pool->hook = hook;
		pool->kretprobe.kp.addr = (kprobe_opcode_t *)hook->address;
		pool->kretprobe.entry_handler = on_plain_entry;
		pool->kretprobe.data_size = size;
		error = arch_kprobe_would_overrun(hook->address) ? -ERANGE : register_pool(pool);
		if (error == -ENOMEM || (error && !stp_all_sites_have(hook, STP_CODE_OPTIONAL)))
			return refuse(error, hook);
		refused += !!error;
	}
	if (refused)
		stp_notice("the kernel allows no return probe on %u of the %u functions that "
			   "matched; they are left out",
			   refused, functions);
	return 0;
}

int stp_returns_open(struct stp_return_pools *pools, struct stp_hook *hooks, u32 count)
{
	static DEFINE_MUTEX(trial_lock); /* a probed module may be loading meanwhile */
	const struct stp_hook *largest = NULL;
	struct stp_return_pool *in_nmi;
	u32 functions = 0;
	int error;

	for_each_returning(hook, hooks, count) {
		if (!largest || data_size_of(hook) > data_size_of(largest))
			largest = hook;
		if (hook->end - hook->returns == 1 && !hook->returns->site->entry)
			hook->only_return = hook->returns->site;
		if (hook->only_return && !(hook->only_return->flags & STP_SITE_SLOW) &&
		    hook->only_return->handler == stp_first_return_of_code)
			hook->first_return = hook->only_return;
		functions++;
	}
	if (!largest)
		return 0;
	if (data_size_of(largest) > KRETPROBE_MAX_DATA_SIZE)
		return refuse(-E2BIG, largest);
	if (!ARCH_SHARES_KRETPROBES || READ_ONCE(is_plain))
		return open_plain(pools, hooks, count, functions);

	in_nmi = add_pool(pools, min_t(u32, functions + 1, NESTED_CALLS) * num_possible_cpus());
	if (!in_nmi)
		return -ENOMEM;
	in_nmi->kretprobe.data_size = data_size_of(largest);
	error = park(in_nmi, largest);
	if (error)
		return error;
	mutex_lock(&trial_lock);
	if (!trial.is_done)
		run_trial(in_nmi, largest->returns->site);
	mutex_unlock(&trial_lock);
	return is_plain ? open_plain(pools, hooks, count, functions)
			: open_parked(pools, in_nmi, hooks, count);
}

static void free_pool(struct stp_return_pool *pool)
{
	const struct kretprobe *kretprobe = &pool->kretprobe;
	u64 sites = pool->hook ? pool->hook->end - pool->hook->returns : 0;

	if (pool->registered && !kretprobe->kp.addr)
		stp_cannot_detach();
	/* The hook at the same address has counted what the kprobe core missed, if it is a kprobe.
	 */
	if (pool->hook && pool->hook->way != STP_HOOK_KPROBE)
		stp_count_skipped(STP_SKIP_MISSED, sites * kretprobe->kp.nmissed);
	stp_count_skipped(STP_SKIP_NO_SLOT, sites * kretprobe->nmissed);
	stp_free_hooks(pool);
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
			free_pool(pool);
		}
	}
}
