/* The one dispatcher of system call probes, on the tracepoints sys_enter and sys_exit. */
#include <linux/nospec.h>
#include <linux/sched.h>

#include "compat/frames.h"
#include "cpu/syscall.h"
#include "providers/saved.h"
#include "providers/thread_store.h"
#include "providers/tracepoint.h"
#include "stp_probes.h"

/* What is wanted of one row.  The lists are in the script's order, and end with NULL. */
struct call {
	const struct stp_site **entries, **returns;
	const struct stp_site *only; /* its entry site, if that is quick and all there is to do */
	bool remembered;	     /* its return needs a struct record */
	bool forks;
};

/* A call in progress.  A thread has at most one, so its key in the store is 0. */
struct record {
	u32 slot;
	s32 number;
	u64 shares[];
};

struct hook {
	struct stp_listener listener;
	bool wanted;
};

static struct call *calls;
static const struct stp_site **lists;
static struct stp_thread_store records;

/* By slot; NULL where the tracepoint has nothing to do. */
static const struct call *at_entry[STP_SYSCALL_SLOTS], *at_exit[STP_SYSCALL_SLOTS];

/* Any program chooses the number, so it must not index a table even in speculation.  For a 32-bit
 * call this fills in the arguments too. */
static __always_inline u32 slot_of(struct pt_regs *regs, u32 number, bool compat, u64 *args)
{
	u32 slot = likely(number < STP_SYSCALL_NUMBERS) ? number : STP_SLOT_UNKNOWN;

	if (unlikely(compat))
		slot = arch_compat_call((const u64 *)regs, number, args);
	return array_index_nospec(slot, (u32)STP_SYSCALL_SLOTS);
}

static __always_inline void describe(u64 *args, int number, u32 slot, bool compat)
{
	args[STP_SYSCALL_NUMBER] = (s64)number;
	args[STP_SYSCALL_COMPAT] = compat;
	args[STP_SYSCALL_SLOT] = slot;
}

static noinline void remember(const struct call *call, struct pt_regs *regs, const u64 *args)
{
	struct record *record = stp_thread_store_take(&records, 0);
	u64 *share;

	if (!record) {
		for (const struct stp_site **site = call->returns; *site; site++)
			stp_count_skipped(STP_SKIP_NO_SLOT, !!(*site)->entry);
		return;
	}
	record->slot = args[STP_SYSCALL_SLOT];
	record->number = args[STP_SYSCALL_NUMBER];
	share = record->shares;
	for (const struct stp_site **site = call->returns; *site; site++)
		share = stp_run_entry_half(*site, regs, args, share);
}

/* Context, down to on_exit(): the calling thread, which newer kernels may preempt. */

static noinline void enter_any_call(struct pt_regs *regs, int id)
{
	u64 args[STP_SYSCALL_ARGUMENTS];
	bool compat = arch_call_is_compat();
	u32 slot = slot_of(regs, id, compat, args);
	const struct call *call = at_entry[slot];

	if (!call)
		return;
	if (likely(!compat))
		arch_native_arguments(regs, args);
	describe(args, id, slot, compat);
	for (const struct stp_site **site = call->entries; *site; site++)
		stp_hit(*site, (*site)->handler, regs, args, NULL);
	if (call->remembered)
		remember(call, regs, args);
}

static noinline FULLY_SET_FRAME void enter_simple_call(const struct stp_site *site,
						       struct pt_regs *regs, u32 number)
{
	u64 args[STP_SYSCALL_ARGUMENTS] FULLY_SET;

	if (!(site->flags & STP_SITE_NO_PARAMETERS))
		arch_native_arguments(regs, args);
	describe(args, number, number, false);
	args[STP_SYSCALL_RESULT] = 0;
	stp_quick_hit(site, site->handler, regs, args);
}

static void on_enter(void *data, struct pt_regs *regs, long id)
{
	const struct call *call;

	if (unlikely((unsigned long)id >= STP_SYSCALL_NUMBERS || arch_call_is_compat())) {
		enter_any_call(regs, id);
		return;
	}
	id = array_index_nospec(id, STP_SYSCALL_NUMBERS);
	call = at_entry[id];
	if (!call)
		return;
	if (call->only)
		enter_simple_call(call->only, regs, id);
	else
		enter_any_call(regs, id);
}

static void on_exit(void *data, struct pt_regs *regs, long result)
{
	u64 args[STP_SYSCALL_ARGUMENTS];
	int number = arch_call_number(regs);
	bool compat = arch_was_compat((const u64 *)regs, arch_call_is_compat());
	u32 slot = slot_of(regs, number, compat, args);
	const struct call *call = at_exit[slot];
	struct record *record = NULL;
	u64 *share = NULL;

	/* A 32-bit call's slot may depend on user memory, and so differ from that at its entry. */
	if ((call && call->remembered) || (unlikely(compat) && records.entries))
		record = stp_thread_store_find(&records, 0);
	if (record) {
		/* sigreturn() wipes its number, and execve() may change it. */
		slot = record->slot;
		number = record->number;
		call = at_exit[slot];
		share = record->shares;
	} else if (!call || (call->forks && !result)) {
		return; /* a new thread comes this way too, though it made no call */
	}
	if (likely(!compat))
		arch_native_arguments(regs, args);
	describe(args, number, slot, compat);
	args[STP_SYSCALL_RESULT] = result;
	for (const struct stp_site **site = call->returns; *site; site++)
		share = stp_run_return_half(*site, regs, args, share);
	if (record)
		stp_thread_store_release(record);
}

static struct hook hooks[] = {
	{ { "sys_enter", on_enter } },
	{ { "sys_exit", on_exit } },
};

/* Adds the list of a row's entry or return sites at *next. */
static const struct stp_site **list_sites(const struct stp_site ***next, u32 row, u32 returns,
					  const struct stp_site *sites, u32 count)
{
	const struct stp_site **list = *next;

	for (u32 i = 0; i < count; i++)
		if ((sites[i].flags & STP_SITE_RETURN) == returns &&
		    (sites[i].at.syscall.row == row || sites[i].at.syscall.row == STP_SYSCALL_ANY))
			*(*next)++ = &sites[i];
	*(*next)++ = NULL;
	return list;
}

/* Returns the size of the row's record, or 0 if it needs none. */
static u32 record_size(const struct call *call, u32 row)
{
	bool loses_number =
		row == STP_ROW_rt_sigreturn || row == STP_ROW_sigreturn || row == STP_ROW_execveat;
	u32 size = 0;

	if (!*call->returns || row == STP_ROW_exit || row == STP_ROW_exit_group)
		return 0;
	for (const struct stp_site **site = call->returns; *site; site++)
		size += stp_saved_share(*site);
	return size || loses_number ? sizeof(struct record) + size : 0;
}

static void fill_slots(bool has_records)
{
	for (u32 slot = 0; slot < STP_SYSCALL_SLOTS; slot++) {
		u32 row = stp_syscall_rows[slot];
		struct call *call = &calls[row];
		/* The return of a remembered call may show as one of these. */
		bool disguise = has_records && (row == STP_ROW_UNKNOWN || row == STP_ROW_execve);

		call->remembered |= disguise;
		if (call->entries[0] && !call->entries[1] && !call->remembered &&
		    stp_is_quick(call->entries[0]))
			call->only = call->entries[0];
		if (*call->entries || call->remembered) {
			at_entry[slot] = call;
			hooks[0].wanted = true;
		}
		if (*call->returns || call->remembered) {
			at_exit[slot] = call;
			hooks[1].wanted = true;
		}
	}
}

static int open_syscalls(const struct stp_site *sites, u32 count)
{
	const struct stp_site **next;
	u64 length = 2 * STP_SYSCALL_ROWS;
	u32 largest = 0;

	for (u32 i = 0; i < count; i++)
		length += sites[i].at.syscall.row == STP_SYSCALL_ANY ? STP_SYSCALL_ROWS : 1;
	calls = stp_alloc(STP_SYSCALL_ROWS * sizeof(*calls), -1, "system call probes");
	next = lists = stp_alloc(length * sizeof(*lists), -1, "system call probes");
	if (!calls || !lists)
		return -ENOMEM;

	for (u32 row = 0; row < STP_SYSCALL_ROWS; row++) {
		struct call *call = &calls[row];
		u32 size;

		call->entries = list_sites(&next, row, 0, sites, count);
		call->returns = list_sites(&next, row, STP_SITE_RETURN, sites, count);
		call->forks = row == STP_ROW_fork || row == STP_ROW_vfork || row == STP_ROW_clone ||
			      row == STP_ROW_clone3;
		size = record_size(call, row);
		call->remembered = size;
		largest = max(largest, size);
	}
	fill_slots(largest);
	if (!largest)
		return 0;
	return stp_thread_store_open(&records, largest, "the @entry values of system calls");
}

/* sys_exit goes first, so that no record is taken that would never be released. */
static int arm_syscalls(void)
{
	int error = 0;

	for (int i = ARRAY_SIZE(hooks) - 1; i >= 0 && !error; i--)
		if (hooks[i].wanted)
			error = stp_listen(&hooks[i].listener, "system call probes");
	return error;
}

static void disarm_syscalls(void)
{
	for (u32 i = 0; i < ARRAY_SIZE(hooks); i++)
		stp_unlisten(&hooks[i].listener);
	stp_trace_wait();
}

static void close_syscalls(void)
{
	stp_thread_store_close(&records);
	stp_free(lists);
	stp_free(calls);
}

STP_PART(syscall) = {
	.name = "syscall",
	.open = open_syscalls,
	.arm = arm_syscalls,
	.disarm = disarm_syscalls,
	.close = close_syscalls,
};
