/* What symbols/kernel.c asks of the kernel. */
#include "cpu/bpf.h"
#include "symbols/stack.h"

#define MOST_OWN_FRAMES 6

static const u64 *kernel_registers(const struct stp_context *c)
{
	if (!c->regs || c->site->flags & STP_SITE_SYSCALL || stp_are_users(c->regs))
		return NULL;
	return c->regs;
}

STP_OPERATION(s64, stp_addr, struct stp_context *c)
{
	const u64 *regs = kernel_registers(c);

	return regs ? (s64)regs[STP_IP] : 0;
}

void stp_look_up_symbol(char *text, u64 address)
{
	bpf_name_symbol(text, STP_SYMBOL_TEXT, 0, &address, sizeof(address));
}

int stp_follows_call(struct stp_context *c, const u64 *address)
{
	return stp_is_kernel_return(*address);
}

/* Whether a frame is one of those between a tracepoint and its program.  A name costs a search, so
 * the addresses that are not are remembered. */
static bool is_of_tracing(struct stp_context *c, u64 address)
{
	static const char *const prefixes[] = {
		"0x", "bpf_prog_", "bpf_get_stack", "bpf_trace_run", "__bpf_trace_", "bpf_test_run"
	};
	static u64 verdicts[256];
	u64 *verdict = &verdicts[stp_hash_long(0, (s64)address) >> 56];
	char *text = stp_stack_room(c)->symbol;
	bool is_ours = false;

	if ((READ_ONCE(*verdict) | 1ULL << 63) == address)
		return READ_ONCE(*verdict) != address;
	stp_look_up_symbol(text, address);
	for (u32 i = 0; i < ARRAY_SIZE(prefixes); i++)
		is_ours |= !stp_strpos(c, text, prefixes[i]);
	WRITE_ONCE(*verdict, is_ours ? address & ~(1ULL << 63) : address);
	return is_ours;
}

/* A return site also runs at the entry, for its @entry values.  The word before those is then 0. */
static bool has_returned(const struct stp_context *c)
{
	return c->site->flags & STP_SITE_RETURN && (!c->saved || ((u64 *)c->saved)[-1]);
}

/* With registers, the first frame is where they point; the kernel's may be a little past that. */
void stp_unwind_kernel(struct stp_context *c, struct stp_trace *trace)
{
	struct stp_bpf_hit *hit = stp_hit_of(c);
	u64 wanted = min_t(u64, trace->room + MOST_OWN_FRAMES + 1, STP_BPF_MOST_FRAMES);
	u64 first = 0, count;

	if (!c->may_sleep && !hit->stack_size) {
		hit->stack_size = (s64)(wanted * sizeof(u64));
		stp_pause_for_outside();
		hit->stack_size = hit->stack_size ?: -1;
	}
	count = max_t(s64, hit->stack_size, 0) / sizeof(u64);
	if (stp_addr(c)) {
		stp_trace_add(trace, stp_addr(c), STP_FRAME_KERNEL,
			      has_returned(c) ? STP_FRAME_AFTER_CALL : 0);
		first++;
	}
	u64 skipped = stp_addr(c) && !has_returned(c)
			      ? stp_skipped_caller(&stp_stack_room(c)->bare, c->regs,
						   c->site->flags & STP_SITE_ENTRY)
			      : 0;

	if (skipped)
		stp_trace_add(trace, skipped, STP_FRAME_KERNEL, STP_FRAME_AFTER_CALL);
	while (!trace->count && first < min_t(u64, count, MOST_OWN_FRAMES) &&
	       is_of_tracing(c, hit->stack[first]))
		first++;
	u64 taken = min_t(u64, first < count ? count - first : 0, trace->room - trace->count);

	for (struct stp_frame *frame = trace->frames + trace->count, *end = frame + taken;
	     frame < end; frame++)
		*frame = (struct stp_frame){ .address = hit->stack[first++],
					     .flags = STP_FRAME_AFTER_CALL };
	trace->count += taken;
	if (first < count)
		trace->cut = STP_CUT_DEPTH;
	if (!trace->cut && (count == wanted || !count))
		trace->cut = count ? STP_CUT_DEPTH : STP_CUT_NO_RULE;
}

/* A kernel that checks its memory has larger stacks, and they are all in the vmalloc area. */
static u64 thread_size(void)
{
	return PEEK(vm_struct, nr_pages, OF_TASK(stack_vm_area)) * PAGE_SIZE;
}

STP_OPERATION(s64, stp_stack_size, struct stp_context *c)
{
	return (s64)thread_size();
}

STP_OPERATION(s64, stp_stack_unused, struct stp_context *c)
{
	const u64 *regs = kernel_registers(c);
	u64 size = thread_size();

	if (stp_user_mode(c))
		return (s64)size;
	if (!regs)
		stp_fail(c, "BPF has no stack pointer at %s; probe a function", c->site->point);
	return regs ? (s64)(regs[STP_SP] % size) : 0;
}
