/* Takes the steps of stp_user.h at a breakpoint.  c->args[0] is where the site's own instruction is
 * in this process, at a return as well.  Context: the probed thread; in a module it may sleep. */
#include "providers/user/probed.h"
#include "providers/saved.h"
#include "providers/user/activations.h"
#include "providers/user/return_spots.h"
#include "providers/user/spots.h"
#include "providers/user/user.h"
#include "stp_perf.h"
#include "symbols/thread.h"

/* A thread's stop at a spot. */
struct visit {
	u64 *regs;
	u64 base; /* added to an offset in the file, it gives an address */
	struct stp_frame_key key;
	struct stp_activation *activation; /* or NULL */
	struct stp_call **next_call;	   /* calls made here go first, in the script's order */
	u64 landing;			   /* of the jump that led here, or 0 */
	bool is_repeat;
};

static bool is_wanted(const struct stp_site *site)
{
	return stp_user_wants_own(site->at.uprobe.process);
}

STP_INLINE void prepare_hit(const struct stp_site *site, u64 *regs, u64 address, u64 *args)
{
	args[0] = address;
	if (site->flags & (STP_SITE_READS_USER | STP_SITE_COUNTERS))
		stp_prepare_user_hit(site, regs, args);
}

/* A handler sees the registers as they are at its point, which need not be where the breakpoint is.
 * The thread goes on from the breakpoint, unless the handler has sent it elsewhere. */
STP_INLINE void run_at(const struct stp_site *site, u64 *regs, u64 address, u64 *share)
{
	u64 breakpoint = regs[STP_IP];
	u64 args[1 + STP_PERF_MOST_COUNTERS];

	prepare_hit(site, regs, address, args);
	regs[STP_IP] = address;
	if (share)
		stp_run_entry_half(site, regs, args, share);
	else
		stp_hit(site, site->handler, regs, args, NULL);
	if (regs[STP_IP] == address)
		regs[STP_IP] = breakpoint;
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
static bool is_handed_on(const struct stp_activation *activation, u64 *regs, u64 function)
{
	for (const struct stp_call *call = activation->calls; call; call = call->next)
		if (call->function == function)
			return false;
	return activation->has_left && activation->kept_registers == arch_kept_registers(regs) &&
	       activation->return_address == arch_return_address(regs, false);
}

void stp_activation_abandon(struct stp_activation *activation)
{
	bool may_be_missed =
		activation->has_left && !(activation->is_watched && *activation->is_watched);

	while (activation->calls) {
		struct stp_call *call = activation->calls;

		activation->calls = call->next;
		stp_call_free(call);
		stp_count_skipped(STP_SKIP_UNSEEN, may_be_missed);
	}
	activation->has_left = false;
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
	struct stp_call *call = stp_call_new(activation, site);

	if (!call) {
		stp_count_skipped(STP_SKIP_NO_SLOT, 1);
		return;
	}
	if (!activation->calls) {
		activation->return_address = arch_return_address(visit->regs, false);
		activation->kept_registers = arch_kept_registers(visit->regs);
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
		activation->is_watched = stp_watch_return_spot(activation->calls->site, visit->regs,
							       activation->return_address);
	activation->has_left = true;
}

/* Runs the handlers of every call in the frame, the last tail call first.  They see the registers
 * as the return leaves them. */
static void finish_calls(struct visit *visit, u64 stack)
{
	struct stp_activation *activation = visit->activation;
	u64 *regs = visit->regs;
	u64 breakpoint = regs[STP_IP], own_stack = regs[STP_SP];
	u64 args[1 + STP_PERF_MOST_COUNTERS];

	while (activation->calls) {
		struct stp_call *call = activation->calls;

		activation->calls = call->next;
		prepare_hit(call->site, regs, call->function, args);
		regs[STP_IP] = activation->return_address;
		regs[STP_SP] = stack;
		stp_run_return_half(call->site, regs, args, call->share);
		regs[STP_IP] = breakpoint;
		regs[STP_SP] = own_stack;
		stp_call_free(call);
		stp_let_others_run();
	}
}

static void come_back(struct visit *visit, const struct stp_user_step *step)
{
	struct stp_activation *activation = visit->activation;
	bool has_returned = step->role == STP_USER_RETURNED;
	u64 *regs = visit->regs;

	if (!activation || !activation->calls)
		return;
	if (activation->return_address != arch_return_address(regs, has_returned) ||
	    (has_returned && activation->return_address != regs[STP_IP]))
		stp_activation_abandon(activation);
	else if (!has_returned)
		finish_calls(visit, arch_stack_after_return(regs, step->operand));
	else if (activation->has_left)
		finish_calls(visit, regs[STP_SP]);
}

/* A goroutine's stack moves as it grows, and keeps its distance from the top.  The first two words
 * of its descriptor are that stack's bounds. */
static void follow_goroutine(u64 *regs, struct stp_frame_key *key)
{
	u64 goroutine;

	for (int i = 0; (goroutine = arch_goroutine(regs, i)); i++) {
		u64 top = arch_user_word(regs, goroutine + sizeof(long));

		if (key->slot < top && top - key->slot < (1ULL << 31) &&
		    key->slot >= arch_user_word(regs, goroutine)) {
			key->goroutine = goroutine;
			key->slot -= top;
			return;
		}
	}
}

static noinline void take_steps(const struct stp_spot *spot, u64 *regs, u64 base)
{
	struct visit visit = { .regs = regs, .base = base };

	visit.key = (struct stp_frame_key){
		.file = spot->file,
		.slot = arch_return_slot(regs, spot->duties[0].step->role == STP_USER_RETURNED),
	};
	if (spot->in_go)
		follow_goroutine(regs, &visit.key);
	visit.activation = stp_activation_take(&visit.key);
	if (visit.activation) {
		visit.landing = visit.activation->landing;
		visit.is_repeat = visit.activation->is_repeat;
		visit.activation->landing = visit.activation->is_repeat = 0;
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
						      arch_return_address(regs, false));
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

void stp_spot_hit(const struct stp_spot *spot, u64 *regs)
{
	u64 base = regs[STP_IP] - spot->offset;

	if (!spot->is_plain)
		return take_steps(spot, regs, base);
	for (u32 i = 0; i < spot->count; i++) {
		const struct stp_site *site = spot->duties[i].site;

		if (is_wanted(site))
			run_at(site, regs, base + site->at.uprobe.offset, NULL);
	}
}
