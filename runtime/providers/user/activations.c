/* A hash table with a lock in each bucket.  No interrupt touches it. */
#include <linux/hash.h>
#include <linux/list_bl.h>
#include <linux/sched/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "providers/saved.h"
#include "providers/tracepoint.h"
#include "providers/user/activations.h"
#include "providers/user/user.h"
#include "stp_saved.h"

#define BUCKET_BITS 13
#define SPACE_BITS 9
#define MOST_BYTES SZ_64M
#define LEAST_SWEEP SZ_32K

/* An activation starts with its node. */
#define each_activation(activation, bucket)                                                        \
	for (struct stp_activation *activation = (void *)hlist_bl_first(bucket); activation;       \
	     activation = (void *)node_of(activation)->next)

static struct hlist_bl_node *node_of(struct stp_activation *activation)
{
	BUILD_BUG_ON(sizeof(activation->links) != sizeof(struct hlist_bl_node));
	return (struct hlist_bl_node *)activation->links;
}

static struct hlist_bl_head *buckets;
static atomic_long_t bytes, call_count;
static long sweep_at = LEAST_SWEEP; /* LONG_MAX during a sweep */
static unsigned long swept_at;

/* Counts the records of a process, with those of a few others.  Any fork on the machine would
 * otherwise search the whole table, with preemption off. */
static atomic_t *records_of(const struct mm_struct *mm)
{
	static atomic_t counts[1 << SPACE_BITS];

	return &counts[hash_ptr(mm, SPACE_BITS)];
}

static struct hlist_bl_head *bucket_of(const struct stp_frame_key *key)
{
	return &buckets[hash_64((unsigned long)key->space + key->goroutine + key->slot,
				BUCKET_BITS)];
}

static void *allocate(size_t size, gfp_t flags)
{
	void *memory = NULL;

	if (atomic_long_add_return(size, &bytes) <= MOST_BYTES || stp_module.limits.return_slots)
		memory = kmalloc(size, flags | __GFP_NOWARN);
	if (!memory)
		atomic_long_sub(size, &bytes);
	return memory;
}

static void release(void *memory, size_t size)
{
	atomic_long_sub(size, &bytes);
	kfree(memory);
}

static size_t call_size(const struct stp_site *site)
{
	return sizeof(struct stp_call) + stp_saved_share(site);
}

static struct stp_call *make_call(const struct stp_site *site, gfp_t flags)
{
	s64 most = stp_module.limits.return_slots;
	struct stp_call *call = NULL;

	if (!most || atomic_long_inc_return(&call_count) <= most)
		call = allocate(call_size(site), flags);
	if (call)
		call->site = site;
	else if (most)
		atomic_long_dec(&call_count);
	return call;
}

void stp_call_free(struct stp_call *call)
{
	if (stp_module.limits.return_slots)
		atomic_long_dec(&call_count);
	memset(call->share, 0, stp_saved_share(call->site)); /* gives up any long strings */
	release(call, call_size(call->site));
}

static void discard(struct stp_activation *activation)
{
	stp_activation_abandon(activation);
	atomic_dec(records_of(activation->key.space));
	mmdrop(activation->key.space);
	release(activation, sizeof(*activation));
}

/* Calls that never return, such as exit(), stay on record after their process has gone. */
static struct stp_activation *take_ended(struct hlist_bl_head *bucket, bool all_have_ended)
{
	struct stp_activation *found = NULL;

	hlist_bl_lock(bucket);
	each_activation(activation, bucket) {
		if (all_have_ended ||
		    !atomic_read(&((struct mm_struct *)activation->key.space)->mm_users)) {
			hlist_bl_del(node_of(activation));
			found = activation;
			break;
		}
	}
	hlist_bl_unlock(bucket);
	return found;
}

static void sweep(bool all_have_ended)
{
	struct stp_activation *activation;

	for (struct hlist_bl_head *bucket = buckets; bucket < buckets + BIT(BUCKET_BITS);
	     bucket++) {
		while (!hlist_bl_empty(bucket)) {
			cond_resched();
			activation = take_ended(bucket, all_have_ended);
			if (!activation)
				break;
			discard(activation);
		}
	}
}

/* One thread does it, and the others go on.  The buckets have their locks, so these words publish
 * nothing and need no order. */
static void sweep_ended(void)
{
	long left;

	if (xchg(&sweep_at, LONG_MAX) == LONG_MAX)
		return;
	sweep(false);
	left = atomic_long_read(&bytes);
	WRITE_ONCE(swept_at, jiffies);
	WRITE_ONCE(sweep_at, left + max_t(long, left / 8, LEAST_SWEEP));
}

/* KRETACTIVE may be reached long before a sweep is due. */
struct stp_call *stp_call_new(struct stp_activation *activation, const struct stp_site *site)
{
	struct stp_call *call = make_call(site, GFP_KERNEL);

	if (!activation->calls)
		activation->task = (unsigned long)current;
	if (call || !stp_module.limits.return_slots)
		return call;
	sweep_ended();
	return make_call(site, GFP_KERNEL);
}

/* The reference keeps another process from getting the same address while a record has it. */
static struct stp_activation *make_activation(const struct stp_frame_key *key, gfp_t flags)
{
	struct stp_activation *activation = allocate(sizeof(*activation), flags);

	if (activation) {
		*activation = (struct stp_activation){ .key = *key };
		mmgrab(key->space);
		atomic_inc(records_of(key->space));
	}
	return activation;
}

/* Growth alone would bring no sweep after a peak, or once the table is full. */
struct stp_activation *stp_activation_new(const struct stp_frame_key *key)
{
	if (atomic_long_read(&bytes) > READ_ONCE(sweep_at) || jiffies - READ_ONCE(swept_at) > HZ)
		sweep_ended();
	return make_activation(key, GFP_KERNEL);
}

struct stp_activation *stp_activation_take(struct stp_frame_key *key)
{
	struct stp_activation *found = NULL;
	struct hlist_bl_head *bucket;

	key->space = current->mm;
	bucket = bucket_of(key);
	if (hlist_bl_empty(bucket))
		return NULL;
	hlist_bl_lock(bucket);
	each_activation(activation, bucket) {
		if (activation->key.slot == key->slot && activation->key.space == key->space &&
		    activation->key.goroutine == key->goroutine &&
		    activation->key.file == key->file) {
			hlist_bl_del(node_of(activation));
			found = activation;
			break;
		}
	}
	hlist_bl_unlock(bucket);
	return found;
}

static void insert(struct stp_activation *activation)
{
	struct hlist_bl_head *bucket = bucket_of(&activation->key);

	hlist_bl_lock(bucket);
	hlist_bl_add_head(node_of(activation), bucket);
	hlist_bl_unlock(bucket);
}

void stp_activation_put(struct stp_activation *activation)
{
	if (activation->calls || activation->landing)
		insert(activation);
	else
		discard(activation);
}

static void copy_call(struct stp_call *copy, const struct stp_call *call)
{
	const struct stp_site *site = call->site;
	const u64 args[] = { (unsigned long)(call->share + 1) };

	memcpy(copy, call, call_size(site));
	copy->next = NULL;
	if (site->entry && *call->share && stp_has_long_texts(call->share + 1, site->saved_size))
		*copy->share = stp_hit(site, stp_copy_long_texts, NULL, args, copy->share + 1);
}

/* NULL if there is no room.  Each call that is left out counts as skipped. */
static struct stp_activation *copy_for(struct task_struct *child,
				       const struct stp_activation *original)
{
	struct stp_frame_key key = original->key;
	struct stp_activation *copy;
	struct stp_call **end = NULL;

	key.space = child->mm;
	copy = make_activation(&key, GFP_NOWAIT);
	if (copy) {
		*copy = *original;
		copy->key = key;
		copy->task = (unsigned long)child;
		copy->calls = NULL;
		end = &copy->calls;
	}
	for (const struct stp_call *call = original->calls; call; call = call->next) {
		struct stp_call *own;

		if (!stp_user_wants(child, call->site->at.uprobe.process))
			continue;
		own = copy ? make_call(call->site, GFP_NOWAIT) : NULL;
		if (!own) {
			stp_count_skipped(STP_SKIP_NO_SLOT, 1);
			continue;
		}
		copy_call(own, call);
		*end = own;
		end = &own->next;
	}
	return copy;
}

/* Context: the parent, before the child first runs; it may not sleep.  The target set listened
 * first, and so has the child by now. */
static void on_fork(void *data, struct task_struct *parent, struct task_struct *child)
{
	struct stp_activation *copy, *copies = NULL;

	if (!child->mm || child->mm == parent->mm || !atomic_read(records_of(parent->mm)))
		return;
	for (struct hlist_bl_head *bucket = buckets; bucket < buckets + BIT(BUCKET_BITS);
	     bucket++) {
		if (hlist_bl_empty(bucket))
			continue;
		hlist_bl_lock(bucket);
		each_activation(activation, bucket) {
			if (activation->key.space != parent->mm ||
			    activation->task != (unsigned long)parent)
				continue;
			copy = copy_for(child, activation);
			if (copy) {
				copy->links[0] = copies;
				copies = copy;
			}
		}
		hlist_bl_unlock(bucket);
	}
	while (copies) {
		copy = copies;
		copies = copy->links[0];
		stp_activation_put(copy);
	}
}

static struct stp_listener forks = { "sched_process_fork", on_fork };

int stp_activations_open(void)
{
	buckets = stp_alloc(sizeof(*buckets) << BUCKET_BITS, -1, "the calls of process probes");
	return buckets ? 0 : -ENOMEM;
}

int stp_activations_follow_forks(void)
{
	return stp_listen(&forks, "return probes in programs");
}

void stp_activations_end(void)
{
	if (stp_unlisten(&forks))
		stp_trace_wait();
	if (buckets)
		sweep(true);
}

void stp_activations_close(void)
{
	stp_free(buckets);
}
