/* What the files of BPF's library ask of the kernel and of each other.
 *
 * The library is ordinary C: it may loop, recurse and take any arguments.  The translator links
 * what a script needs of it, and makes that acceptable to the verifier (docs/architecture.md).  A
 * pointer is an address in the script's heap, and an address in the kernel is only a number.
 * Context, for all: any.  Nothing can sleep, but a request at the slow desk can pause. */
#ifndef STP_BPF_LIBRARY_H
#define STP_BPF_LIBRARY_H

#include "compat/basics.h"
#include "core/buffers.h"
#include "stp_bpf.h"
#include "stp_bpf_hit.h"
#include "stp_operations.h"
#include "stp_string.h"

/* The translator knows these functions by their link names: see its bytecode/imports.c. */

/* A helper's number, and a letter for each argument: a number, a pointer, a pointer in the next
 * heap, a size below STP_BPF_GUARD, the format's map, or an usher's wait by thread id.  A digit is
 * an enum stp_bpf_map, and a lone `t` passes the current task. */
#define HELPER(number, arguments) __asm__("helper:" #number ":" arguments)

u64 bpf_ktime_get_ns(void) HELPER(5, "");
u32 bpf_get_prandom_u32(void) HELPER(7, "");
u32 bpf_get_smp_processor_id(void) HELPER(8, "");
u64 bpf_get_current_task(void) HELPER(35, "");
s64 bpf_probe_read_user(void *to, u64 size, u64 from) HELPER(112, "psn");
s64 bpf_probe_read_kernel(void *to, u64 size, u64 from) HELPER(113, "psn");
s64 bpf_copy(void *to, u64 size, const void *from) HELPER(113, "psp");
s64 bpf_copy_to_next_heap(void *to, u64 size, const void *from) HELPER(113, "qsp");
s64 bpf_set_wait(u64 thread, u64 size, const void *from) HELPER(113, "wsp");
u64 bpf_jiffies64(void) HELPER(118, "");
u64 bpf_current_ancestor_cgroup(u64 level) HELPER(123, "n");
s64 bpf_ring_data_bell(u64, const void *data, u64 size, u64 flags) HELPER(130, "2psn");
s64 bpf_ring_news_bell(u64, const void *data, u64 size, u64 flags) HELPER(130, "3psn");
s64 bpf_name_symbol(char *to, u64 room, u64, const u64 *address, u64 size) HELPER(165, "psfps");
u64 bpf_ktime_get_tai_ns(void) HELPER(208, "");

/* The address of the current task's registers in user mode. */
u64 bpf_task_pt_regs(void) HELPER(175, "t");

/* The caller's frame, on its context's stack. */
u64 stp_frame_address(void) __asm__("frame:") __attribute__((__const__));

/* Gives control to whatever is running this code.  In a hit, that fetches the kernel's stack; at a
 * desk, it is the loader. */
void stp_pause_for_outside(void) __asm__("pause:");

#define STP_JOIN_(a, b) a##b
#define STP_JOIN(a, b) STP_JOIN_(a, b)
#define STP_IMPORT_(function, name, ...)                                                           \
	({                                                                                         \
		extern s64 function(void) __asm__(name) __VA_ARGS__;                               \
		function();                                                                        \
	})
#define STP_IMPORT(name, ...) STP_IMPORT_(STP_JOIN(import, __COUNTER__), name, __VA_ARGS__)
#define STP_FACT(name) STP_IMPORT(name, __attribute__((__const__)))

/* From the kernel's BTF, and -1 if it has no such thing.  A member may be a path, such as a.b. */
#define OFFSET_OF(type, member) STP_FACT("offset:" #type "." #member)
#define SIZE_OF(type) STP_FACT("size:" #type)
#define SIZE_OF_MEMBER(type, member) STP_FACT("size:" #type "." #member)
#define ENUMERATOR(name) STP_FACT("enumerator:" #name)

/* Where a symbol of the kernel's is; 0 if that is not known. */
#define ADDRESS_OF(symbol)                                                                         \
	(STP_FACT("address:" #symbol) < 0 ? 0 : stp_module.addresses[STP_FACT("address:" #symbol)])

/* What to add to a CPU's entry of __per_cpu_offset.  Newer kernels link these at addresses. */
#define PER_CPU_OFFSET_OF(symbol)                                                                  \
	(STP_FACT("per_cpu:" #symbol) < 0 ? ADDRESS_OF(symbol) : STP_FACT("per_cpu:" #symbol))

/* Whether the script uses that part; or for "user_calls", has a spot that is not plain. */
#define USES(part) STP_FACT("uses:" #part)

/* A member of stp_task(), or a word of one that is an array.  This costs far less than PEEK. */
#define OF_TASK(member)                                                                            \
	(stp_absent_task() ? (s64)PEEK(task_struct, member, stp_absent_task())                     \
			   : STP_IMPORT("task:" #member ":0"))
#define WORD_OF_TASK(member, offset)                                                               \
	(stp_absent_task() ? (s64)stp_peek_word(stp_absent_task() +                                \
						OFFSET_OF(task_struct, member) + (offset))         \
			   : STP_IMPORT("task:" #member ":" #offset))

/* A member of the kernel's struct at an address, or 0 if it cannot be read. */
#define PEEK(type, member, address)                                                                \
	stp_peek(address, OFFSET_OF(type, member), SIZE_OF_MEMBER(type, member))

/* What to add to a per-CPU variable's address, for that CPU's copy; 0 if that is not known. */
#define AREA_OF_CPU(cpu) stp_peek(ADDRESS_OF(__per_cpu_offset), (s64)(cpu)*8, 8)

#define HEADER ((struct stp_bpf_header *)STP_BPF_HEADER)
#define STP_PID_LIMIT (4 << 20)
#define PF_KTHREAD 0x00200000

/* Just past the NUL of the word at `at`, given its stp_word_ends(). */
STP_INLINE char *stp_past_end(char *at, u64 ends)
{
	return at + stp_word_length(ends) + 1;
}

/* contexts.c */

STP_INLINE struct stp_context *stp_context_number(u64 number)
{
	return (struct stp_context *)(stp_bpf_plan.contexts + number * stp_bpf_plan.context_size);
}

STP_INLINE struct stp_context *stp_first_context_of(u64 cpu)
{
	return stp_context_number(STP_BPF_DESKS + cpu * STP_BPF_LEVELS);
}

/* As in core/task.h: the task that a handler is about. */
STP_INLINE u64 stp_absent_task(void)
{
	u64 context = round_up(stp_frame_address(), stp_bpf_plan.stack_size);

	return USES(process) ? stp_hit_of((struct stp_context *)context)->absent : 0;
}

STP_INLINE u64 stp_task(void)
{
	return stp_absent_task() ?: bpf_get_current_task();
}

STP_INLINE char *stp_mail(void)
{
	return (char *)(u64)HEADER->mail;
}

void stp_ring_news_bell(void);
int stp_bpf_set_up(void);
void stp_bpf_count_records(struct stp_status *status);
void stp_pause_for(enum stp_bpf_need need); /* only at the slow desk */

/* hits.c */

/* Whether the loader runs its handler, as a rule in an interrupt on another CPU. */
STP_INLINE bool stp_is_loaders(const struct stp_site *site)
{
	return site->at.kind == STP_AT_TIMER || site->at.kind == STP_AT_INPUT ||
	       site->at.kind == STP_AT_PROCFS || stp_absent_task();
}

s64 stp_bpf_finish_hit(struct stp_context *c);

/* quick.c */
s64 stp_quick_enter(struct stp_context *c, const struct stp_site *site, s64 flags);
s64 stp_quick_leave(struct stp_context *c);

/* heap.c */
extern u64 stp_heap_next; /* its first free byte */
void stp_heap_start(u64 first);
u64 stp_heap_used(void);

/* For the quick desk.  If it gives NULL, the loader may grow the heap and ask again. */
void *stp_heap_take(u64 size);
extern u64 stp_heap_spare; /* what parts other than arrays want ready when hits begin */

/* memory.c */
extern u64 stp_unread_pages;
u64 stp_peek(u64 address, s64 offset, s64 size);

/* From Linux 6.2 a program can load from any address, at a fifth of the helper's cost.  A fault
 * gives 0.  A kernel with no bpf_arch_uaddress_limit() lets through a user's address and the
 * vsyscall page, so these take only those that stp_loads_directly() allows. */
u64 stp_load_1(u64 address) __asm__("load:1");
u64 stp_load_2(u64 address) __asm__("load:2");
u64 stp_load_4(u64 address) __asm__("load:4");
u64 stp_load_8(u64 address) __asm__("load:8");

#define HAS_DIRECT_LOADS STP_FACT("function_id:bpf_rdonly_cast")

STP_INLINE bool stp_loads_directly(u64 address)
{
	return STP_FACT("function_id:bpf_arch_uaddress_limit") ||
	       address + (1 << 24) >= 0xff00000000000000ULL + (1 << 24);
}

STP_INLINE u64 stp_peek_word(u64 address)
{
	u64 word; /* which a failure clears */

	if (HAS_DIRECT_LOADS)
		return stp_loads_directly(address) ? stp_load_8(address) : 0;
	bpf_probe_read_kernel(&word, sizeof(word), address);
	return word;
}

u64 stp_file_at(s64 descriptor); /* the struct file of one of the current task's */

enum stp_no_frame {
	STP_FRAME_ELSEWHERE = -1, /* on swap, say; or it cannot be told */
	STP_FRAME_UNTOUCHED = -2,
};

/* trees.c.  Each gives an entry of the kernel's tree at that address, or 0.  The second also stores
 * the last index that has the same. */
u64 stp_xarray_load(u64 array, u64 index);
u64 stp_maple_load(u64 tree, u64 index, u64 *last);
u64 stp_xarray_next(u64 array, u64 index); /* the first index from there on with an entry, or 0 */

/* identity.c */
extern u64 stp_pid_namespace; /* as in core/namespace.h */
int stp_meet_loader(void);
s64 stp_visible_id(u64 task, int of_process);
s64 stp_task_of_id(struct stp_context *c, s64 id);
u64 stp_next_thread(u64 after); /* in the initial namespace; 0 after the last */

/* target_set.c */
extern u64 *stp_target_set; /* NULL if there is no target */

s64 stp_target_set_next(struct stp_context *c, s64 pid);

STP_INLINE bool stp_is_member(u64 pid)
{
	return pid < STP_PID_LIMIT && stp_target_set[pid / 64] >> pid % 64 & 1;
}

/* cgroup.c: true of every task if there is no --cgroup. */
bool stp_is_in_scope(u64 task);

/* pending.c.  These give NULL if there is no room, or no such call. */
extern char *stp_pending_entries;

/* The calls on one stack are near each other, so that they can be found when its task ends. */
#define STP_STACK_BITS 14
#define STP_PENDING_SPREAD 32

STP_INLINE struct stp_pending *stp_pending_at(u64 key, u64 step)
{
	u64 index = stp_hash_long(0, (u32)(key >> STP_STACK_BITS)) >> 40 &
		    (stp_bpf_plan.pending_count - 1);

	return (struct stp_pending *)(stp_pending_entries +
				      (index + step) * stp_bpf_plan.pending_size);
}

STP_INLINE struct stp_pending *stp_pending_home(u64 key)
{
	return stp_pending_at(key, ((key >> 4) + (key >> 48)) % STP_PENDING_SPREAD);
}

int stp_pending_open(void);
struct stp_pending *stp_pending_take(struct stp_context *c, u64 key, s64 handlers);
struct stp_pending *stp_pending_find(u64 key);

/* interrupts.c.  The count has every bit if it cannot be read. */
#define SOFTIRQS_OFF 0xff00
#define IN_INTERRUPT 0xf0100
u32 stp_preempt_count_of(u64 cpu);

/* syscalls.c */
void stp_fetch_call_registers(struct stp_context *c); /* from the hit's key */
const struct stp_group *stp_settle_return(struct stp_context *c, const u32 *groups);

/* kprobes.c */
s64 stp_examine_code(u64 address);
s64 stp_missed_by(s64 descriptor, bool for_room);

#endif
