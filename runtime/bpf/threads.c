/* What the unwinder, the sampler and the recorder ask about a thread. */
#include "cpu/bpf.h"
#include "providers/user/probed.h"
#include "providers/perf/tasks.h"
#include "stp_event.h"
#include "stp_stacks.h"
#include "symbols/thread.h"

#define TASK_DEAD 0x80
#define TASK_NOLOAD 0x400
#define SERVING_SOFTIRQ 0x100
#define MAX_RT_PRIO 100
#define USUAL_PRIO 120

u32 stp_current_process(void)
{
	if (!OF_TASK(mm) || OF_TASK(flags) & PF_KTHREAD)
		return 0;
	return (u32)OF_TASK(tgid) << 10 | (OF_TASK(self_exec_id) & 1023);
}

const u64 *stp_user_frame(struct stp_context *c)
{
	const u64 *regs = stp_current_process() ? stp_user_registers(c) : NULL;

	return regs && stp_are_users(regs) && regs[STP_IP] ? regs : NULL;
}

u64 stp_stack_start(void)
{
	return PEEK(mm_struct, start_stack, OF_TASK(mm));
}

u64 stp_aux_word(u32 index)
{
	return stp_peek_word(OF_TASK(mm) + OFFSET_OF(mm_struct, saved_auxv) + index * sizeof(u64));
}

bool stp_read_user_word(u64 address, u32 size, u64 *word)
{
	*word = 0;
	if (stp_absent_task() || !stp_has_own_tables())
		return stp_try_read(word, (s64)address, size, 1);
	return !bpf_probe_read_user(word, size, address);
}

u64 stp_user_word(u64 address, u32 size)
{
	u64 word = 0;

	if (!stp_has_own_tables() || bpf_probe_read_user(&word, size, address))
		stp_try_read(&word, (s64)address, size, 1);
	return word;
}

u64 stp_own_thread_pointer(void)
{
	return stp_task_thread_pointer();
}

static u64 own_uprobes(void)
{
	return OFFSET_OF(task_struct, utask) < 0 ? 0 : PEEK(task_struct, utask, stp_task());
}

u64 stp_undo_step(u64 address)
{
	u64 task = own_uprobes();

	if (task && PEEK(uprobe_task, active_uprobe, task) &&
	    address - PEEK(uprobe_task, xol_vaddr, task) < XOL_SLOT_BYTES)
		return PEEK(uprobe_task, vaddr, task);
	return address;
}

static noinline u64 real_return_address(u64 address, u64 slot)
{
	u64 taken = own_uprobes() ? PEEK(uprobe_task, return_instances, own_uprobes()) : 0;

	for (int i = 0; taken && i < STP_MOST_RETURN_PROBES; i++) {
		if (PEEK(return_instance, stack, taken) == slot)
			return PEEK(return_instance, orig_ret_vaddr, taken);
		taken = PEEK(return_instance, next, taken);
	}
	return address;
}

u64 stp_undo_return_probe(u64 address, u64 slot)
{
	return address % STP_FRAME_PAGE ? address : real_return_address(address, slot);
}

/* providers/perf/tasks.h */

u32 stp_thread_number(u64 task)
{
	return PEEK(task_struct, pid, task);
}

bool stp_is_profiled(u64 task)
{
	return (!stp_target_set || stp_is_member(stp_visible_id(task, 1))) &&
	       (!USES(cgroup_scope) || stp_is_in_scope(task));
}

bool stp_serves_softirq(void)
{
	return stp_preempt_count_of(bpf_get_smp_processor_id()) & SERVING_SOFTIRQ;
}

enum stp_task_state stp_own_state(void)
{
	u32 state = OF_TASK(__state);

	if (!state || state == TASK_DEAD)
		return STP_TASK_RUNS_ON;
	return state & TASK_NOLOAD ? STP_TASK_AWAITS_WORK : STP_TASK_BLOCKS;
}

void stp_name_own_process(char name[16])
{
	bpf_probe_read_kernel(name, STP_PROCNAME_SIZE,
			      OF_TASK(group_leader) + OFFSET_OF(task_struct, comm));
	name[STP_PROCNAME_SIZE - 1] = '\0';
}

/* The recorder's context fields: see functions/event_context.c. */

STP_OPERATION(s64, stp_context_prio, struct stp_context *c)
{
	return (s32)OF_TASK(prio) - MAX_RT_PRIO;
}

STP_OPERATION(s64, stp_context_nice, struct stp_context *c)
{
	return (s32)OF_TASK(static_prio) - USUAL_PRIO;
}

static bool is_from_user_space(const struct stp_context *c)
{
	return c->may_sleep || c->site->flags & (STP_SITE_SYSCALL | STP_SITE_USER) ||
	       (c->regs && stp_are_users(c->regs));
}

/* BPF sees the flags only in the registers that an interrupt or a breakpoint has saved. */
STP_OPERATION(s64, stp_context_interruptible, struct stp_context *c)
{
	const u64 *regs = c->regs;

	if (is_from_user_space(c))
		return 1;
	return regs ? stp_interrupts_are_on(regs) : -1;
}

STP_OPERATION(s64, stp_context_preemptible, struct stp_context *c)
{
	if (is_from_user_space(c))
		return 1;
	return stp_context_interruptible(c) ? -1 : 0;
}
