/* Probes on the instructions of programs and libraries: the steps of stp_user.h.  c->args[0] is
 * where the site's own instruction is in this process, at a return as well.
 * Context, but for the part's hooks: the probed thread; it may sleep. */
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/pagemap.h>

#include "providers/arch/x86_64/uprobe.h"
#include "providers/saved.h"
#include "providers/user/activations.h"
#include "providers/user/breakpoints.h"
#include "providers/user/return_spots.h"
#include "providers/user/user.h"
#include "stp_perf.h"

static struct stp_spot *spots;
static int spot_count;
static bool has_returns;

/* A thread's stop at a spot. */
struct visit {
	struct pt_regs *regs;
	u64 base; /* added to an offset in the file, it gives an address */
	struct stp_frame_key key;
	struct stp_activation *activation; /* or NULL */
	struct stp_call **next_call;	   /* calls made here go first, in the script's order */
	u64 landing;			   /* of the jump that led here, or 0 */
	bool is_repeat;
};

/* Reading a device's register can change it, so only memory is touched; and none that the program
 * fills on demand itself, perhaps in this very thread. */
static void fault_in_memory(unsigned long address)
{
	const struct vm_area_struct *area;
	struct page *page;
	bool is_memory;

	if (get_user_pages_fast_only(address, 1, 0, &page) == 1) {
		put_page(page);
		return;
	}
	if (mmap_read_lock_killable(current->mm))
		return;
	area = vma_lookup(current->mm, address);
	is_memory =
		area && !(area->vm_flags & (VM_IO | VM_PFNMAP | VM_UFFD_MISSING | VM_UFFD_MINOR));
	mmap_read_unlock(current->mm);
	if (is_memory)
		fault_in_readable((const char __user *)address, 1);
}

/* A handler cannot wait for a page, so bring in those that the arguments point at: a string literal
 * is often passed before anything has touched its page. */
static noinline void fault_in_arguments(const struct stp_site *site, struct pt_regs *regs)
{
	unsigned long values[ARCH_POINTER_REGISTERS];

	arch_likely_pointers(regs, site->flags & STP_SITE_GO, values);
	for (int i = 0; i < ARCH_POINTER_REGISTERS; i++)
		if (values[i] >= SZ_64K && values[i] < TASK_SIZE)
			fault_in_memory(values[i]);
}

/* Does what a handler could not, since it may sleep. */
static void prepare_hit(const struct stp_site *site, struct pt_regs *regs, u64 address, u64 *args)
{
	args[0] = address;
	if (site->flags & STP_SITE_READS_USER)
		fault_in_arguments(site, regs);
	if (site->flags & STP_SITE_COUNTERS)
		stp_user_read_counters(args + 1);
}

static bool is_wanted(const struct stp_site *site)
{
	return stp_user_wants(current, site->at.uprobe.process);
}

/* A handler sees the registers as they are at its point, which need not be where the breakpoint is.
 * The thread goes on from the breakpoint, unless the handler has sent it elsewhere. */
static __always_inline void run_at(const struct stp_site *site, struct pt_regs *regs, u64 address,
				   u64 *share)
{
	unsigned long breakpoint = instruction_pointer(regs);
	u64 args[1 + STP_PERF_MOST_COUNTERS];

	prepare_hit(site, regs, address, args);
	instruction_pointer_set(regs, address);
	if (share)
		stp_run_entry_half(site, regs, args, share);
	else
		stp_hit(site, site->handler, regs, args, NULL);
	if (instruction_pointer(regs) == address)
		instruction_pointer_set(regs, breakpoint);
}

/* Another tracer may have put the kernel's trampoline in place of the address. */
static u64 return_address(struct pt_regs *regs, bool has_returned)
{
	unsigned long slot = arch_return_slot(regs, has_returned);
	u64 address = arch_user_word(regs, slot);

	if (PAGE_ALIGNED(address) && current->utask)
		for (const struct return_instance *taken = current->utask->return_instances; taken;
		     taken = taken->next)
			if (taken->stack == slot)
				return taken->orig_ret_vaddr;
	return address;
}

static bool landed_since(const struct visit *visit, const struct stp_user_step *step)
{
	return visit->landing >= visit->base + step->landing &&
	       visit->landing <= visit->base + step->offset;
}

static bool need_activation(struct visit *visit)
{
	visit->activation = visit->activation ?: stp_activation_new(&visit->key);
	if (!visit->activation)
		stp_count_skipped(STP_SKIP_NO_SLOT, 1);
	return visit->activation;
}

/* Whether code without steps, to which the frame's calls have jumped, has jumped on to `function`.
 * If one of them is of that function, it is likelier that an exception ended it. */
static bool is_handed_on(const struct stp_activation *activation, struct pt_regs *regs,
			 u64 function)
{
	for (const struct stp_call *call = activation->calls; call; call = call->next)
		if (call->function == function)
			return false;
	return activation->has_left && activation->kept_registers == arch_kept_registers(regs) &&
	       activation->return_address == return_address(regs, false);
}

/* longjmp() and exceptions leave calls on record, until their frame is next used. */
static void arrive(struct visit *visit, const struct stp_user_step *step)
{
	if (visit->activation && !landed_since(visit, step) &&
	    !is_handed_on(visit->activation, visit->regs, visit->base + step->landing))
		stp_activation_abandon(visit->activation);
}

static void record_call(struct visit *visit, const struct stp_site *site, u64 function)
{
	struct stp_activation *activation = visit->activation;
	struct stp_call *call = stp_call_new(site);

	if (!call) {
		stp_count_skipped(STP_SKIP_NO_SLOT, 1);
		return;
	}
	if (!activation->calls) {
		activation->return_address = return_address(visit->regs, false);
		activation->kept_registers = arch_kept_registers(visit->regs);
		activation->task = current;
	}
	visit->next_call = visit->next_call ?: &activation->calls;
	call->function = function;
	call->next = *visit->next_call;
	*visit->next_call = call;
	visit->next_call = &call->next;
	if (site->entry)
		run_at(site, visit->regs, function, call->share);
}

static void hit(struct visit *visit, const struct stp_site *site, const struct stp_user_step *step)
{
	u64 address = visit->base + site->at.uprobe.offset;

	if ((visit->is_repeat && landed_since(visit, step)) || !is_wanted(site))
		return;
	if (!(site->flags & STP_SITE_RETURN))
		run_at(site, visit->regs, address, NULL);
	else if (need_activation(visit))
		record_call(visit, site, address);
}

static void jump(struct visit *visit, const struct stp_site *site, const struct stp_user_step *step)
{
	bool is_repeat = step->role == STP_USER_REPEAT;

	if (!arch_jump_is_taken(visit->regs, step->operand))
		return;
	if (is_repeat ? is_wanted(site) && need_activation(visit) : !!visit->activation) {
		visit->activation->landing = visit->base + step->landing;
		visit->activation->is_repeat |= is_repeat;
	}
}

static void leave(struct visit *visit, const struct stp_user_step *step)
{
	struct stp_activation *activation = visit->activation;

	if (!activation || !activation->calls)
		return;
	if (step->operand)
		activation->landing = arch_jump_target(visit->regs, step->operand, step->landing);
	if (!activation->has_left)
		activation->is_unwatched = !stp_watch_return_spot(
			activation->calls->site, visit->regs, activation->return_address);
	activation->has_left = true;
}

/* Runs the handlers of every call in the frame, the last tail call first.  They see the registers
 * as the return leaves them. */
static void finish_calls(struct visit *visit, u64 stack)
{
	struct stp_activation *activation = visit->activation;
	struct pt_regs *regs = visit->regs;
	unsigned long breakpoint = instruction_pointer(regs), own_stack = user_stack_pointer(regs);
	u64 args[1 + STP_PERF_MOST_COUNTERS];

	while (activation->calls) {
		struct stp_call *call = activation->calls;

		activation->calls = call->next;
		prepare_hit(call->site, regs, call->function, args);
		instruction_pointer_set(regs, activation->return_address);
		user_stack_pointer_set(regs, stack);
		stp_run_return_half(call->site, regs, args, call->share);
		instruction_pointer_set(regs, breakpoint);
		user_stack_pointer_set(regs, own_stack);
		stp_call_free(call);
		cond_resched();
	}
}

static void come_back(struct visit *visit, const struct stp_user_step *step)
{
	struct stp_activation *activation = visit->activation;
	bool has_returned = step->role == STP_USER_RETURNED;
	struct pt_regs *regs = visit->regs;

	if (!activation || !activation->calls)
		return;
	if (activation->return_address != return_address(regs, has_returned) ||
	    (has_returned && activation->return_address != instruction_pointer(regs)))
		stp_activation_abandon(activation);
	else if (!has_returned)
		finish_calls(visit, arch_stack_after_return(regs, step->operand));
	else if (activation->has_left)
		finish_calls(visit, user_stack_pointer(regs));
}

/* A goroutine's stack moves as it grows, and keeps its distance from the top.  The first two words
 * of its descriptor are that stack's bounds. */
static void follow_goroutine(struct pt_regs *regs, struct stp_frame_key *key)
{
	unsigned long goroutine;

	for (int i = 0; (goroutine = arch_goroutine(regs, i)); i++) {
		u64 top = arch_user_word(regs, goroutine + sizeof(long));

		if (key->slot < top && top - key->slot < SZ_2G &&
		    key->slot >= arch_user_word(regs, goroutine)) {
			key->goroutine = goroutine;
			key->slot -= top;
			return;
		}
	}
}

static noinline void take_steps(const struct stp_spot *spot, struct pt_regs *regs, u64 base)
{
	struct visit visit = { .regs = regs, .base = base };

	visit.key = (struct stp_frame_key){
		.mm = current->mm,
		.file = spot->file,
		.slot = arch_return_slot(regs, spot->duties[0].step->role == STP_USER_RETURNED),
	};
	if (spot->in_go)
		follow_goroutine(regs, &visit.key);
	visit.activation = stp_activation_take(&visit.key);
	if (visit.activation) {
		swap(visit.landing, visit.activation->landing);
		swap(visit.is_repeat, visit.activation->is_repeat);
	}
	for (const struct stp_duty *duty = spot->duties; duty < spot->duties + spot->count;
	     duty++) {
		switch ((enum stp_user_role)duty->step->role) {
		case STP_USER_ARRIVE:
			arrive(&visit, duty->step);
			break;
		case STP_USER_HIT:
			hit(&visit, duty->site, duty->step);
			break;
		case STP_USER_JUMP:
		case STP_USER_REPEAT:
			jump(&visit, duty->site, duty->step);
			break;
		case STP_USER_LEAVE:
			leave(&visit, duty->step);
			break;
		case STP_USER_SETJMP:
			if (is_wanted(duty->site))
				stp_watch_return_spot(duty->site, regs,
						      return_address(regs, false));
			break;
		case STP_USER_RETURN:
		case STP_USER_RETURNED:
			come_back(&visit, duty->step);
			break;
		}
	}
	if (visit.activation)
		stp_activation_put(visit.activation);
}

void stp_spot_hit(const struct stp_spot *spot, struct pt_regs *regs)
{
	u64 base = instruction_pointer(regs) - spot->offset;

	if (!spot->is_plain)
		return take_steps(spot, regs, base);
	for (u32 i = 0; i < spot->count; i++) {
		const struct stp_site *site = spot->duties[i].site;

		if (is_wanted(site))
			run_at(site, regs, base + site->at.uprobe.offset, NULL);
	}
}

static int open_uprobes(const struct stp_site *sites, u32 count)
{
	spot_count = stp_spots_make(sites, count, &spots);
	for (u32 i = 0; i < count; i++)
		has_returns |= !!(sites[i].flags & STP_SITE_RETURN);
	for (int i = 0; i < spot_count; i++)
		if (!spots[i].is_plain)
			return stp_activations_open();
	return min(spot_count, 0);
}

static int arm_uprobes(void)
{
	return (has_returns ? stp_activations_follow_forks() : 0)
		       ?: stp_breakpoints_arm(spots, spot_count);
}

static void disarm_uprobes(void)
{
	stp_breakpoints_disarm();
	stp_return_spots_disarm();
	stp_activations_end();
}

static void close_uprobes(void)
{
	stp_activations_close();
	stp_free(spots);
}

STP_PART(uprobe) = {
	.name = "uprobe",
	.open = open_uprobes,
	.arm = arm_uprobes,
	.disarm = disarm_uprobes,
	.close = close_uprobes,
};
