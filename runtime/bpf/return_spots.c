/* As providers/user/return_spots.c.  The loader sets the breakpoint, while an usher holds the
 * thread that needs it. */
#include "providers/user/return_spots.h"
#include "cpu/bpf.h"
#include "bpf/user.h"
#include "providers/user/probed.h"
#include "providers/user/spots.h"

#define LISTS 1024
#define MOST_WATCHES 4096 /* each takes a descriptor or more */

enum state {
	ASKED,
	TAKEN, /* by the loader */
	ARMED,
	REFUSED,
};

struct watch {
	struct watch *next, *next_asked;
	struct stp_bpf_file *code;
	struct stp_duty duty;
	struct stp_spot spot;
	u64 asked_at;
	u32 table; /* of its cookie */
	u32 state, width, length;
	bool has_shadow_stack, was_in_time;
	u8 mapped[STP_BPF_JUDGED_BYTES];
};

static const struct stp_user_step returned = { .role = STP_USER_RETURNED };
static const bool yes = true;

/* Only ever added to.  Two threads may each add the same spot, which only costs a breakpoint. */
static struct watch **lists;
static struct watch *asked, *taken;
static u32 watch_count;

/* The exchange pairs with the acquires of stp_watch_return_spot() and give_watch(). */
static void push(struct watch **list, struct watch **link, struct watch *watch)
{
	do
		*link = READ_ONCE(*list);
	while (!__sync_bool_compare_and_swap(list, *link, watch));
}

static noinline struct watch *add(const struct stp_site *site, const u64 *regs, u64 address,
				  const struct stp_area *area, u64 key)
{
	struct stp_bpf_file *code =
		watch_count < MOST_WATCHES ? stp_describe_file(area, key) : NULL;
	struct watch *watch = code ? stp_heap_take(sizeof(*watch)) : NULL;

	if (!watch)
		return NULL;
	watch_count++;
	*watch = (struct watch){
		.code = code,
		.duty = { site, &returned },
		.spot = { .file = site->at.uprobe.file,
			  .count = 1,
			  .duties = &watch->duty,
			  .offset = address - area->start + area->offset,
			  .in_go = site->flags & STP_SITE_GO },
		.asked_at = bpf_ktime_get_ns(),
		.table = (u64)&watch->spot + STP_BPF_IS_SPOT,
		.width = arch_address_width(regs),
		.length = min_t(u64, area->end - address, STP_LONGEST_INSTRUCTION),
		.has_shadow_stack = stp_has_shadow_stack(),
	};
	if (!stp_try_read(watch->mapped, (s64)address, watch->length, 1))
		watch->length = 0;
	push(&lists[watch->spot.offset % LISTS], &watch->next, watch);
	push(&asked, &watch->next_asked, watch);
	return watch;
}

const bool *stp_watch_return_spot(const struct stp_site *site, const u64 *regs, u64 address)
{
	struct stp_area area;
	struct watch *watch;
	u64 key, offset;

	if (!stp_find_area(address, &area) || !area.file ||
	    (area.flags & (VM_EXEC | VM_WRITE | VM_MAYSHARE | VM_HUGETLB)) != VM_EXEC)
		return NULL;
	key = stp_key_of_file(area.file);
	offset = address - area.start + area.offset;
	watch = __atomic_load_n(&lists[offset % LISTS], __ATOMIC_ACQUIRE); /* pairs with push() */
	while (watch && (watch->spot.offset != offset || watch->code->key != key ||
			 watch->spot.file != site->at.uprobe.file))
		watch = watch->next;
	watch = watch ?: add(site, regs, address, &area, key);
	if (!watch || READ_ONCE(watch->state) >= ARMED)
		return watch && watch->state == ARMED ? &yes : NULL;

	/* The kernel sets no breakpoint on an instruction while a thread is stopped at it, and the
	 * loader cannot wait for itself. */
	bool waits = address != regs[STP_IP] && stp_visible_id(stp_task(), 1) != HEADER->loader_pid;

	if (waits)
		bpf_set_wait(OF_TASK(pid), sizeof(yes), &yes);
	stp_ring_news_bell();
	return waits ? &watch->was_in_time : NULL;
}

/* Context, for the rest: a part's hooks. */

/* The exchange pairs with push(). */
static int give_watch(void)
{
	struct watch *watch = taken ?: __atomic_exchange_n(&asked, NULL, __ATOMIC_ACQUIRE);

	if (!watch)
		return 0;
	taken = watch->next_asked;
	watch->state = TAKEN;
	return stp_reply_with(
		&(struct stp_bpf_watch){ (u64)watch, watch->spot.offset, watch->spot.file },
		sizeof(struct stp_bpf_watch), watch->code);
}

int stp_watches_answer(const struct stp_bpf_question *question)
{
	struct watch *watch = (struct watch *)question->subject;
	const u8 *stored = (const u8 *)(question + 1);
	u64 cookie = STP_BPF_COOKIE(&watch->table, 0);

	switch (question->kind) {
	case STP_BPF_KEY:
		return stp_answer_key(question->subject);
	case STP_BPF_NEXT_WATCH:
		return give_watch();
	case STP_BPF_JUDGE:
		return arch_is_as_stored(watch->mapped, stored, watch->length) &&
				       arch_holds_breakpoint(stored, watch->width,
							     watch->has_shadow_stack)
			       ? stp_reply_with(&cookie, sizeof(cookie), NULL)
			       : 0;
	default:
		watch->was_in_time = question->number &&
				     bpf_ktime_get_ns() - watch->asked_at < STP_BPF_LONGEST_WAIT_NS;
		/* Hits read only the state.  One that waited reads was_in_time after its next claim
		 * of a context, which pairs with this. */
		__atomic_store_n(&watch->state, question->number ? ARMED : REFUSED,
				 __ATOMIC_RELEASE);
		return 0;
	}
}

int stp_watches_open(void)
{
	lists = stp_alloc(LISTS * sizeof(*lists), -1, "process probes");
	return lists ? 0 : -ENOMEM;
}
