#include <linux/irq_work.h>
#include <linux/llist.h>
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/workqueue.h>

#include "core/session.h"
#include "data/heap.h"
#include "stp_lock.h"

#define SHARE_OF_MEMORY 4 /* arrays grow to one part in so many */
#define USUAL_BLOCK SZ_512K
#define LEAST_BLOCK SZ_64K
#define BLOCK_SLACK 256 /* so that a block with its headers is a whole power of two */

struct block {
	struct llist_node link;
	char data[];
};

static struct stp_heap_plan plan;
static u64 block_size, most_bytes;
static u64 opening_bytes; /* the tables of arrays with a size, which are no part of growth */
static atomic64_t allocated, stocked;
static const char *why_spent;
static LLIST_HEAD(stock); /* workers add to it with no lock, since they may be probed */

static u32 lock; /* guards these three, and taking from the stock */
static LLIST_HEAD(taken);
static char *next, *end;

/* A CPU that draws on the stock wakes a worker of its own, which holds back the task that makes
 * the keys.  One that may run anywhere makes up for a CPU that never schedules. */
struct worker {
	struct irq_work wake;
	struct work_struct work;
};

static struct worker *worker_of_cpu;
static struct work_struct work_anywhere;
static struct workqueue_struct *unbound;

static u64 grown(void)
{
	return atomic64_read(&allocated) - opening_bytes;
}

u64 stp_heap_kilobytes(void)
{
	return atomic64_read(&allocated) / 1024;
}

const char *stp_heap_why_spent(void)
{
	return READ_ONCE(why_spent);
}

static bool runs_low(void)
{
	return 2 * atomic64_read(&stocked) < plan.headroom;
}

int stp_heap_is_ample(void)
{
	return !runs_low() && grown() < most_bytes / 4;
}

/* The report of a run that has taken its share may need arrays too. */
static u64 most_growth(void)
{
	return stp_stopping() ? most_bytes + most_bytes / 2 : most_bytes;
}

static const char *try_to_add_block(bool is_growth)
{
	u64 total = atomic64_add_return(block_size, &allocated);
	struct block *block;

	if (stp_passes_memory_limit(block_size))
		return "all that the script's limit allows; raise it with -DSTP_MAXMEMORY=KB";
	if (is_growth && total - opening_bytes > most_growth())
		return "a quarter of this machine's memory; allow more with -DSTP_MAXMEMORY=KB";
	block = stp_alloc_quietly(block_size - BLOCK_SLACK);
	if (!block)
		return "all that this machine can spare";
	atomic64_add(block_size, &stocked);
	llist_add(&block->link, &stock);
	return NULL;
}

static bool add_block(bool is_growth)
{
	const char *why = try_to_add_block(is_growth);

	if (why)
		atomic64_sub(block_size, &allocated);
	WRITE_ONCE(why_spent, why);
	return !why;
}

static u64 stock_for(u64 used)
{
	return max3(plan.headroom, min(used, plan.full_headroom), plan.doubles ? used : used / 4);
}

static void fill_stock(u64 extra)
{
	while (plan.headroom && !stp_stopping()) {
		u64 ready = atomic64_read(&stocked);
		u64 used = grown() - min(grown(), ready);

		if (ready >= stock_for(used) + extra || !add_block(true))
			return;
		cond_resched();
	}
}

static void on_work(struct work_struct *work)
{
	fill_stock(0);
}

static void wake_workers(struct irq_work *wake)
{
	queue_work(system_highpri_wq, &container_of(wake, struct worker, wake)->work);
	queue_work(unbound, &work_anywhere);
}

/* Waking can itself hit a probe that needs memory.  So it is repeated only for a block that was
 * taken, lest the CPU never reach its worker. */
static void ask_for_more(const struct stp_context *c, bool took_block)
{
	/* On a CPU that is going offline, the work would stay claimed and never run. */
	if (unbound && cpu_online(c->cpu) &&
	    (took_block || !work_pending(&worker_of_cpu[c->cpu].work)))
		irq_work_queue(&worker_of_cpu[c->cpu].wake);
}

static bool take_block(struct stp_context *c)
{
	bool may_sleep = !c || c->may_sleep;
	struct llist_node *link;

	if (may_sleep && llist_empty(&stock))
		add_block(c != NULL);
	link = llist_del_first(&stock);
	if (link) {
		atomic64_sub(block_size, &stocked);
		llist_add(link, &taken);
		next = container_of(link, struct block, link)->data;
		end = (char *)link + block_size - BLOCK_SLACK;
	}
	if (!may_sleep)
		ask_for_more(c, link);
	else if (c)
		fill_stock(0);
	return link;
}

/* While the caller may sleep no other handler runs, so none waits for the lock. */
void *stp_heap_carve(struct stp_context *c, u64 size)
{
	char *piece = NULL;

	size = round_up(size, 8);
	if (size > block_size - BLOCK_SLACK - sizeof(struct block))
		return NULL;
	stp_lock_briefly(&lock);
	if (size <= (u64)(end - next) || take_block(c)) {
		piece = next;
		next += size;
	}
	stp_end_brief_lock(&lock);

	/* Now every CPU that draws is held back, so the rest of the stock lasts however many do. */
	if (c && !c->may_sleep && runs_low() && !stp_heap_why_spent())
		ask_for_more(c, false);
	return piece;
}

int stp_heap_open(const struct stp_heap_plan *given)
{
	const char *purpose = "the growth of arrays";

	plan = *given;
	most_bytes = stp_module.limits.memory_kb * 1024;
	if (!most_bytes)
		most_bytes = (u64)totalram_pages() * PAGE_SIZE / SHARE_OF_MEMORY;
	block_size = clamp_t(u64, most_bytes / 32, LEAST_BLOCK, USUAL_BLOCK);
	block_size = roundup_pow_of_two(max(block_size, plan.largest_piece + 2 * BLOCK_SLACK));
	plan.headroom = min(plan.headroom, most_bytes / 4);
	plan.full_headroom = min(plan.full_headroom, most_bytes / 4);
	plan.first_stock = min(plan.first_stock, most_bytes / 4);
	if (!plan.headroom)
		return 0;
	INIT_WORK(&work_anywhere, on_work);
	worker_of_cpu = stp_alloc(stp_cpu_limit * sizeof(*worker_of_cpu), -1, purpose);
	if (!worker_of_cpu)
		return -ENOMEM;
	for (u32 cpu = 0; cpu < stp_cpu_limit; cpu++) {
		init_irq_work(&worker_of_cpu[cpu].wake, wake_workers);
		INIT_WORK(&worker_of_cpu[cpu].work, on_work);
	}
	if (!stp_injected_fault(purpose))
		unbound = alloc_workqueue("spile_arrays", WQ_UNBOUND | WQ_HIGHPRI, 1);
	return unbound ? 0 : stp_start_error(-ENOMEM, "the kernel has no memory for %s", purpose);
}

/* A stock that falls short is no failure, since the script may never need it. */
int stp_heap_stock(void)
{
	opening_bytes = atomic64_read(&allocated);
	fill_stock(plan.first_stock);
	return 0;
}

static void free_blocks(struct llist_head *list)
{
	for (struct llist_node *link; (link = llist_del_first(list)); cond_resched())
		stp_free(link);
}

void stp_heap_close(void)
{
	if (unbound) {
		for (u32 cpu = 0; cpu < stp_cpu_limit; cpu++) {
			irq_work_sync(&worker_of_cpu[cpu].wake);
			cancel_work_sync(&worker_of_cpu[cpu].work);
		}
		destroy_workqueue(unbound);
	}
	stp_free(worker_of_cpu);
	free_blocks(&stock);
	free_blocks(&taken);
}
