/* Hooks on code, and the part that puts them on the kernel's own. */
#include <linux/hash.h>
#include <linux/sort.h>

#include "compat/frames.h"
#include "core/hit.h"
#include "cpu/code.h"
#include "providers/attach.h"
#include "providers/code.h"
#include "providers/catching.h"
#include "providers/watching.h"
#include "stp_probes.h"

#ifdef STP_USES_FTRACE
#define SIFT_BATCH 64U

/* All the hooks of one way.  Registering and removing one takes the same time for any number. */
struct tracer {
	struct ftrace_ops ops;
	struct stp_code_group *group;
	struct stp_hook *only;	      /* if it has just one hook */
	const struct stp_site *ready; /* its first site, once it has fired */
	bool has_filter, registered;
};
#endif

struct stp_code_group {
	struct stp_placed_site *sites;
	struct stp_hook *hooks;
	struct stp_hook **index; /* by ftrace site, open-addressed and at most half full */
	void **scratch;		 /* a word for each hook */
	u32 site_count, hook_count, index_mask;
	struct stp_return_pools pools;
#ifdef STP_USES_FTRACE
	struct tracer tracers[2];
#endif
};

/* Context, for all down to on_kprobe(): any. */

static __always_inline void note_firing(struct stp_hook *hook)
{
	/* Written once, so that the CPUs can share its cache line. */
	if (unlikely(!hook->fired))
		hook->fired = true;
}

static noinline void run_hook(struct stp_hook *hook, struct pt_regs *regs)
{
	unsigned long ip = instruction_pointer(regs);

	if (stp_skip_if_idle(hook->end - hook->sites))
		return;
	note_firing(hook);
	/* The call or breakpoint that brought us here has moved it on. */
	if (hook->way != STP_HOOK_FTRACE)
		instruction_pointer_set(regs, hook->address);
	for (const struct stp_placed_site *placed = hook->sites; placed < hook->returns; placed++)
		stp_hit(placed->site, placed->site->handler, regs, NULL, NULL);
	if (hook->pool)
		stp_catch_return(hook, regs);
	instruction_pointer_set(regs, ip);
}

static int on_kprobe(struct kprobe *kprobe, struct pt_regs *regs)
{
	stp_count_trap(1);
	run_hook(container_of(kprobe, struct stp_hook, kprobe), regs);
	stp_count_trap(-1);
	return 0;
}

#ifdef STP_USES_FTRACE

static __always_inline struct stp_hook **index_place(const struct stp_code_group *group,
						     unsigned long address)
{
	u32 at = hash_64(address, 32) >> 8;

	for (;; at++) {
		struct stp_hook **place = &group->index[at & group->index_mask];

		if (!*place || (*place)->ftrace_site == address)
			return place;
	}
}

/* The kernel's own patching hits these hooks, all the while that it arms or disarms the rest. */
static __always_inline struct stp_hook *live_hook(const struct tracer *tracer, unsigned long ip)
{
	return likely(READ_ONCE(stp_state) == STP_STATE_RUNNING) ? *index_place(tracer->group, ip)
								 : NULL;
}

STP_FIRST_HANDLER(stp_first_of_code)

enum shape {
	ANY_SITES,
	ONE_SITE, /* the first, at the entry, which is quick and reads no more than the arguments */
	ONE_PAIR, /* one such site, and a return site that saves nothing */
};

/* The usual hit catches its return before it turns interrupts on again. */
static __always_inline void run_pair(const struct stp_site *site, const struct stp_hook *hook,
				     struct pt_regs *regs)
{
	struct stp_context *c;
	bool has_entered = stp_enter(&c, site, regs, NULL);

	if (likely(has_entered) && likely(--c->untimed >= 0)) {
		stp_first_of_code(c);
		stp_catch_undisturbed(hook, regs);
		stp_leave(raw_cpu_read(stp_this_context));
		return;
	}
	if (has_entered)
		stp_run_timed(c, stp_first_of_code);
	stp_catch_return(hook, regs);
}

static __always_inline void run_traced(struct stp_hook *hook, const struct stp_site *site,
				       stp_ftrace_regs *saved, enum shape shape)
{
	struct arch_ftrace_room room FULLY_SET;
	struct pt_regs *regs = arch_ftrace_registers(&room, saved, hook->address);

	if (shape == ANY_SITES)
		run_hook(hook, regs);
	else if (shape == ONE_PAIR)
		run_pair(site, hook, regs);
	else
		stp_quick_hit(site, stp_first_of_code, regs, NULL);
	arch_ftrace_resume(regs, saved);
}

/* It has a callback's parameters, so that the usual hit need not move them. */
static noinline __noclone FULLY_SET_FRAME void run_until_ready(unsigned long ip,
							       unsigned long caller,
							       struct tracer *tracer,
							       stp_ftrace_regs *saved)
{
	run_traced(tracer->only, NULL, saved, ANY_SITES);
	if (tracer->only->fired && !tracer->ready)
		WRITE_ONCE(tracer->ready, tracer->only->sites->site);
}

#define DEFINE_CALLBACK(name, which, shape)                                                        \
	static FULLY_SET_FRAME void name(unsigned long ip, unsigned long caller,                   \
					 struct ftrace_ops *ops, stp_ftrace_regs *saved)           \
	{                                                                                          \
		struct tracer *tracer = container_of(ops, struct tracer, ops);                     \
		const struct stp_site *site =                                                      \
			shape == ANY_SITES ? NULL : READ_ONCE(tracer->ready);                      \
		struct stp_hook *hook = which;                                                     \
                                                                                                   \
		if (shape != ANY_SITES && (unlikely(!site) || unlikely(is_idle_task(current))))    \
			run_until_ready(ip, caller, tracer, saved);                                \
		else if (shape != ANY_SITES || likely(hook))                                       \
			run_traced(hook, site, saved, shape);                                      \
	}

DEFINE_CALLBACK(on_ftrace, live_hook(tracer, ip), ANY_SITES)
DEFINE_CALLBACK(on_ftrace_of_one_hook, tracer->only, ANY_SITES)
DEFINE_CALLBACK(on_ftrace_of_one_site, tracer->only, ONE_SITE)
DEFINE_CALLBACK(on_ftrace_of_one_pair, tracer->only, ONE_PAIR)

static enum stp_hook_way choose_way(const struct stp_hook *hook)
{
	bool is_entry = false, needs_registers = false;

	for (const struct stp_placed_site *placed = hook->sites; placed < hook->end; placed++) {
		const struct stp_site *site = placed->site;

		if (placed->transient)
			return STP_HOOK_KPROBE;
		is_entry |= site->flags & (STP_SITE_ENTRY | STP_SITE_RETURN);
		if (site->flags & STP_SITE_RETURN)
			needs_registers |= site->entry && (site->flags & STP_SITE_REGISTERS);
		else
			needs_registers |= (site->flags & STP_SITE_REGISTERS) ||
					   !(site->flags & STP_SITE_ENTRY);
	}
	/* A plain kretprobe is at the very entry, and must not come first. */
	if (hook->returns < hook->end && !hook->pool && hook->ftrace_site != hook->address)
		return STP_HOOK_KPROBE;
	if (!is_entry || !hook->ftrace_site || (hook->pool && !stp_returns_suit_ftrace()) ||
	    (needs_registers && !IS_ENABLED(CONFIG_DYNAMIC_FTRACE_WITH_REGS)))
		return STP_HOOK_KPROBE;
	return needs_registers ? STP_HOOK_FTRACE_REGISTERS : STP_HOOK_FTRACE;
}

static int set_filter(struct tracer *tracer, unsigned long *addresses, u32 count)
{
	tracer->has_filter = true;
	return ftrace_set_filter_ips(&tracer->ops, addresses, count, 0, true);
}

/* Drops the addresses that ftrace lacks, and returns how many are left.  It refuses a batch as a
 * whole, and adding to a filter copies it, so small batches are each tried as a filter of their
 * own. */
static u32 sift(struct tracer *tracer, unsigned long *addresses, u32 count)
{
	u32 kept = 0;

	for (u32 at = 0; at < count;) {
		u32 size = min(count - at, SIFT_BATCH);

		while (size && set_filter(tracer, addresses + at, size))
			size /= 2;
		if (size) {
			memmove(addresses + kept, addresses + at, size * sizeof(*addresses));
			kept += size;
			at += size;
		} else {
			struct stp_hook *hook = *index_place(tracer->group, addresses[at++]);

			hook->way = stp_all_sites_have(hook, STP_CODE_FTRACE_ONLY)
					    ? STP_HOOK_NONE
					    : STP_HOOK_KPROBE;
		}
		cond_resched();
	}
	return kept;
}

static int attach_tracer(struct stp_code_group *group, struct tracer *tracer, enum stp_hook_way way)
{
	unsigned long *addresses = (unsigned long *)group->scratch;
	const struct stp_hook *hook;
	u32 count = 0;
	int error;

	*tracer = (struct tracer){ .group = group };
	for (u32 i = 0; i < group->hook_count; i++)
		if (group->hooks[i].way == way)
			addresses[count++] = group->hooks[i].ftrace_site;
	/* An empty filter would mean every function. */
	error = count ? set_filter(tracer, addresses, count) : 0;
	if (error)
		count = sift(tracer, addresses, count);
	if (!count)
		return 0;
	hook = tracer->only = *index_place(group, addresses[0]);
	if (error && (error = set_filter(tracer, addresses, count)))
		return stp_attach_error(error, hook->sites->site, "ftrace refused it");

	if (count > 1)
		tracer->ops.func = on_ftrace;
	else if (hook->returns - hook->sites != 1 || way != STP_HOOK_FTRACE ||
		 !stp_is_quick(hook->sites->site) ||
		 hook->sites->site->handler != stp_first_of_code)
		tracer->ops.func = on_ftrace_of_one_hook;
	else if (!hook->pool)
		tracer->ops.func = on_ftrace_of_one_site;
	else
		tracer->ops.func =
			hook->only_return ? on_ftrace_of_one_pair : on_ftrace_of_one_hook;
	/* Permanent, or the sysctl kernel.ftrace_enabled could silence it unnoticed. */
	tracer->ops.flags |= FTRACE_OPS_FL_PERMANENT | STP_FTRACE_UNGUARDED | STP_FTRACE_ARGUMENTS;
	if (way == STP_HOOK_FTRACE_REGISTERS)
		tracer->ops.flags |= FTRACE_OPS_FL_SAVE_REGS;
	error = stp_injected_fault("function probes") ?: register_ftrace_function(&tracer->ops);
	if (error)
		return stp_attach_error(
			error, hook->sites->site,
			"ftrace refused it; is the sysctl kernel.ftrace_enabled 1?");
	tracer->registered = true;
	return 0;
}

static int attach_tracers(struct stp_code_group *group)
{
	memset(group->index, 0, (group->index_mask + 1) * sizeof(*group->index));
	for (u32 i = 0; i < group->hook_count; i++) {
		struct stp_hook *hook = &group->hooks[i];

		hook->way = choose_way(hook);
		if (hook->way != STP_HOOK_KPROBE)
			*index_place(group, hook->ftrace_site) = hook;
	}
	return attach_tracer(group, &group->tracers[0], STP_HOOK_FTRACE)
		       ?: attach_tracer(group, &group->tracers[1], STP_HOOK_FTRACE_REGISTERS);
}

static void detach_tracers(struct stp_code_group *group)
{
	for (u32 i = 0; i < ARRAY_SIZE(group->tracers); i++) {
		struct tracer *tracer = &group->tracers[i];

		/* This waits even for callbacks that were preempted, or that RCU cannot see. */
		if (tracer->registered && unregister_ftrace_function(&tracer->ops)) {
			stp_cannot_detach();
			continue;
		}
		if (tracer->has_filter)
			ftrace_free_filter(&tracer->ops);
		*tracer = (struct tracer){ 0 };
	}
}

#else

static int attach_tracers(struct stp_code_group *group)
{
	return 0;
}

static void detach_tracers(struct stp_code_group *group)
{
}

#endif

const char *stp_why_refused(int error)
{
	switch (error) {
	case -ENOENT:
		return "there is no kernel code at that address";
	case -EINVAL:
		return "the kernel allows no probe there; probe a caller, or a line nearby";
	case -ERANGE:
		return ARCH_OVERRUN_REASON;
	case -EILSEQ:
		return "no instruction starts at that address";
	case -EBUSY:
		return "something else has patched that code";
	default:
		return "the kernel refused it";
	}
}

static int attach_kprobes(struct stp_code_group *group)
{
	u32 refused = 0, untraceable = 0;

	for (u32 i = 0; i < group->hook_count && !stp_stopping(); i++) {
		struct stp_hook *hook = &group->hooks[i];
		int error;

		if (hook->way == STP_HOOK_NONE || stp_is_untraceable(hook)) {
			untraceable++;
			continue;
		}
		if (hook->way != STP_HOOK_KPROBE)
			continue;
		error = stp_injected_fault(hook->sites->site->point);
		if (error)
			return error;
		hook->kprobe.addr = (kprobe_opcode_t *)hook->address;
		hook->kprobe.pre_handler = on_kprobe;
		error = arch_kprobe_would_overrun(hook->address) ? -ERANGE
								 : register_kprobe(&hook->kprobe);
		if (!error)
			continue;
		hook->kprobe.pre_handler = NULL;
		if (error == -ENOMEM || !stp_all_sites_have(hook, STP_CODE_OPTIONAL))
			return stp_attach_error(error, hook->sites->site, stp_why_refused(error));
		refused++;
	}
	if (refused)
		stp_notice("the kernel allows no probe at %u of the %u addresses that matched; "
			   "they are left out",
			   refused, group->hook_count);
	if (untraceable)
		stp_notice(
			"%u of the %u functions that matched are left out, as the kernel was built "
			"not to trace them; name one exactly, or use -g, to probe it all the same",
			untraceable, group->hook_count);
	return 0;
}

static void detach_kprobes(struct stp_code_group *group)
{
	struct kprobe **kprobes = (struct kprobe **)group->scratch;
	u32 count = 0;

	for (u32 i = 0; i < group->hook_count; i++)
		if (group->hooks[i].kprobe.pre_handler)
			kprobes[count++] = &group->hooks[i].kprobe;
	stp_remove_kprobes(kprobes, count);
	for (u32 i = 0; i < count; i++) {
		struct stp_hook *hook = container_of(kprobes[i], struct stp_hook, kprobe);

		if (hook->kprobe.nmissed)
			stp_count_skipped(STP_SKIP_MISSED,
					  hook->kprobe.nmissed * (hook->end - hook->sites));
	}
}

/* By address, with return sites last, and then in the script's order. */
static int compare_sites(const void *left, const void *right)
{
	const struct stp_placed_site *a = left, *b = right;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	if ((a->site->flags ^ b->site->flags) & STP_SITE_RETURN)
		return a->site->flags & STP_SITE_RETURN ? 1 : -1;
	return a->site < b->site ? -1 : a->site > b->site;
}

static void make_hooks(struct stp_code_group *group)
{
	struct stp_hook *hook = NULL;

	sort(group->sites, group->site_count, sizeof(*group->sites), compare_sites, NULL);
	for (u32 i = 0; i < group->site_count; i++) {
		const struct stp_placed_site *placed = &group->sites[i];

		if (!placed->address)
			continue;
		if (!hook || hook->address != placed->address) {
			hook = &group->hooks[group->hook_count++];
			*hook = (struct stp_hook){ .address = placed->address,
						   .ftrace_site = arch_ftrace_site(placed->address),
						   .sites = placed,
						   .returns = placed,
						   .way = STP_HOOK_KPROBE };
		}
		if (!(placed->site->flags & STP_SITE_RETURN))
			hook->returns = placed + 1;
		hook->end = placed + 1;
	}
}

struct stp_code_group *stp_code_open(u32 count)
{
	u64 places = roundup_pow_of_two(2 * count + 1);
	u64 each = sizeof(struct stp_placed_site) + sizeof(struct stp_hook) + sizeof(void *);
	struct stp_code_group *group = stp_alloc(
		sizeof(*group) + count * each + places * sizeof(void *), -1, "function probes");

	if (!group)
		return NULL;
	group->site_count = count;
	group->index_mask = places - 1;
	group->hooks = (struct stp_hook *)(group + 1);
	group->sites = (struct stp_placed_site *)(group->hooks + count);
	group->scratch = (void **)(group->sites + count);
	group->index = (struct stp_hook **)(group->scratch + count);
	return group;
}

void stp_code_place(struct stp_code_group *group, u32 index, const struct stp_site *site,
		    unsigned long address, int transient)
{
	group->sites[index] = (struct stp_placed_site){
		.site = site,
		.address = address ? arch_hook_address(address) : 0,
		.transient = transient,
	};
}

int stp_code_attach(struct stp_code_group *group)
{
	make_hooks(group);
	return stp_returns_open(&group->pools, group->hooks, group->hook_count)
		       ?: attach_tracers(group)
				  ?: attach_kprobes(group);
}

void stp_code_detach(struct stp_code_group *group)
{
	detach_kprobes(group);
	detach_tracers(group);
	stp_returns_close(&group->pools);
	group->hook_count = 0;
}

static struct stp_code_group *kernel_group;
static bool started;

static int open_kernel_code(const struct stp_site *sites, u32 count)
{
	kernel_group = stp_code_open(count);
	if (!kernel_group)
		return -ENOMEM;
	for (u32 i = 0; i < count; i++) {
		unsigned long address = sites[i].at.code.address;

		if (!(sites[i].at.code.options & STP_CODE_ABSOLUTE))
			address = stp_module.addresses[address];
		if (!address)
			return stp_attach_error(-ENOENT, &sites[i], "it has no address");
		stp_code_place(kernel_group, i, &sites[i], address, false);
	}
	return 0;
}

static int arm_kernel_code(void)
{
	return stp_code_attach(kernel_group);
}

static void start_kernel_code(void)
{
	started = true;
}

static void note_if_silent(const struct stp_hook *hook)
{
	for (const struct stp_placed_site *placed = hook->sites; placed < hook->end; placed++) {
		if (hook->fired || !(placed->site->at.code.options & STP_CODE_MAY_BE_INLINED))
			continue;
		stp_notice("%s never fired.  If it should have, its callers may have inlined it: "
			   "the kernel's debug package lets stap probe those copies too",
			   placed->site->point);
		return;
	}
}

static void disarm_kernel_code(void)
{
	for (u32 i = 0; started && i < kernel_group->hook_count; i++)
		note_if_silent(&kernel_group->hooks[i]);
	stp_code_detach(kernel_group);
}

static void close_kernel_code(void)
{
	stp_free_hooks(kernel_group);
}

STP_PART(code) = {
	.name = "code",
	.open = open_kernel_code,
	.arm = arm_kernel_code,
	.start = start_kernel_code,
	.disarm = disarm_kernel_code,
	.close = close_kernel_code,
};
