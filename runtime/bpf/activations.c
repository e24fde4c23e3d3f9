/* The table of providers/user/activations.h.  A space is a process's id. */
#include "providers/user/activations.h"
#include "bpf/user.h"
#include "data/heap.h"
#include "data/scratch.h"
#include "providers/saved.h"
#include "stp_lock.h"
#include "stp_saved.h"

#define BUCKETS 8192
#define SPACES 512
#define MOST_BYTES (64 << 20)
#define FIRST_BYTES (2 << 20)
#define MOST_OWN_SPARES 32

/* Activations and calls take blocks of one size.  Each context keeps a few that are free. */
struct spares {
	void **first;
	u64 count;
};

static struct stp_activation **buckets;
static u32 *locks, *records; /* the second counts those of a space, with those of a few others */
static struct stp_scratch own_spares;
static struct spares shared_spares;
static u32 spares_lock;
static u64 block_size, bytes, call_count;

static void *pop(struct spares *spares)
{
	void **block = spares->first;

	if (block) {
		spares->first = *block;
		spares->count--;
	}
	return block;
}

static void push(struct spares *spares, void **block)
{
	*block = spares->first;
	spares->first = block;
	spares->count++;
}

static noinline void *allocate(void)
{
	struct stp_context *c = stp_running_context();
	void *block = pop(own_spares.of_cpu[c->cpu]);

	if (!block && READ_ONCE(shared_spares.first) && stp_lock_briefly(&spares_lock)) {
		block = pop(&shared_spares);
		stp_end_brief_lock(&spares_lock);
	}
	if (block || (READ_ONCE(bytes) > MOST_BYTES && !stp_module.limits.return_slots))
		return block;
	__atomic_fetch_add(&bytes, block_size, __ATOMIC_RELAXED);
	return stp_heap_carve(c, block_size);
}

static noinline void release(void *block)
{
	struct spares *own = own_spares.of_cpu[stp_running_context()->cpu];

	if (own->count < MOST_OWN_SPARES || !stp_lock_briefly(&spares_lock)) {
		push(own, block);
		return;
	}
	push(&shared_spares, block);
	stp_end_brief_lock(&spares_lock);
}

static u32 *records_of(const void *space)
{
	return &records[(u64)space % SPACES];
}

static u32 bucket_of(const struct stp_frame_key *key)
{
	return (stp_hash_long(0, (s64)((u64)key->space << 40) + key->goroutine + key->slot) >> 40) %
	       BUCKETS;
}

static bool lock(u32 bucket)
{
	if (stp_lock_briefly(&locks[bucket]))
		return true;
	stp_count_skipped(STP_SKIP_NMI, 1);
	return false;
}

static struct stp_activation **link_after(struct stp_activation *activation)
{
	return (struct stp_activation **)activation->links;
}

struct stp_call *stp_call_new(struct stp_activation *activation, const struct stp_site *site)
{
	u64 most = stp_module.limits.return_slots;
	struct stp_call *call = most && READ_ONCE(call_count) >= most ? NULL : allocate();

	if (!call)
		return NULL;
	if (most)
		__atomic_fetch_add(&call_count, 1, __ATOMIC_RELAXED);
	if (!activation->calls)
		activation->task = stp_task();
	call->site = site;
	return call;
}

void stp_call_free(struct stp_call *call)
{
	if (stp_module.limits.return_slots)
		__atomic_fetch_add(&call_count, -1, __ATOMIC_RELAXED);
	if (stp_module.flags & STP_MODULE_SAVES_TEXTS)
		memset(call->share, 0, stp_saved_share(call->site)); /* gives up any long strings */
	release(call);
}

struct stp_activation *stp_activation_new(const struct stp_frame_key *key)
{
	struct stp_activation *activation = allocate();

	if (activation) {
		*activation = (struct stp_activation){ .key = *key };
		__atomic_fetch_add(records_of(key->space), 1, __ATOMIC_RELAXED);
	}
	return activation;
}

static noinline void discard(struct stp_activation *activation)
{
	stp_activation_abandon(activation);
	__atomic_fetch_add(records_of(activation->key.space), -1, __ATOMIC_RELAXED);
	release(activation);
}

struct stp_activation *stp_activation_take(struct stp_frame_key *key)
{
	struct stp_activation **link, *found;
	u32 bucket;

	key->space = (void *)OF_TASK(tgid);
	bucket = bucket_of(key);
	if (!READ_ONCE(buckets[bucket]) || !lock(bucket))
		return NULL;
	for (link = &buckets[bucket]; (found = *link); link = link_after(found)) {
		if (found->key.slot == key->slot && found->key.space == key->space &&
		    found->key.goroutine == key->goroutine && found->key.file == key->file) {
			*link = *link_after(found);
			break;
		}
	}
	stp_end_brief_lock(&locks[bucket]);
	return found;
}

void stp_activation_put(struct stp_activation *activation)
{
	u32 bucket = bucket_of(&activation->key);

	if ((!activation->calls && !activation->landing) || !lock(bucket)) {
		discard(activation);
		return;
	}
	*link_after(activation) = buckets[bucket];
	WRITE_ONCE(buckets[bucket], activation);
	stp_end_brief_lock(&locks[bucket]);
}

/* The first from there on that has any, or BUCKETS.  Nearly all are empty. */
static noinline u32 next_in_use(u32 bucket)
{
	for (; bucket < BUCKETS; bucket++) {
		const u64 *at = (const u64 *)&buckets[bucket];

		if (*at)
			break;
		if (bucket % 8 == 0 && !(at[1] | at[2] | at[3] | at[4] | at[5] | at[6] | at[7]))
			bucket += 7;
	}
	return bucket;
}

void stp_calls_forget(u64 task)
{
	void *space = (void *)PEEK(task_struct, tgid, task);

	if (!buckets || (task && !READ_ONCE(*records_of(space))))
		return;
	for (u32 bucket = 0; (bucket = next_in_use(bucket)) < BUCKETS; bucket++) {
		struct stp_activation **link = &buckets[bucket], *activation;

		if (!lock(bucket))
			continue;
		while ((activation = *link)) {
			if (task && activation->key.space != space) {
				link = link_after(activation);
				continue;
			}
			*link = *link_after(activation);
			discard(activation);
		}
		stp_end_brief_lock(&locks[bucket]);
	}
}

static void copy_call(struct stp_context *c, struct stp_call *copy, const struct stp_call *call)
{
	const struct stp_site *site = call->site;

	memcpy(copy, call, sizeof(*call) + stp_saved_share(site));
	copy->next = NULL;
	if (!(stp_module.flags & STP_MODULE_SAVES_TEXTS) || !site->entry || !*call->share ||
	    !stp_has_long_texts(call->share + 1, site->saved_size))
		return;
	*copy->share = stp_quick_enter(c, site, 0);
	if (!*copy->share)
		return;
	stp_hit_of(c)->args[0] = (u64)(call->share + 1);
	c->saved = copy->share + 1;
	stp_copy_long_texts(c);
	*copy->share = stp_quick_leave(c);
}

/* NULL if there is no room.  Each call that is left out counts as skipped. */
static struct stp_activation *copy_for(struct stp_context *c, u64 child,
				       const struct stp_activation *original)
{
	struct stp_activation like = *original, *copy;
	struct stp_call **end = &like.calls;

	like.key.space = (void *)PEEK(task_struct, tgid, child);
	copy = stp_activation_new(&like.key);
	for (const struct stp_call *call = original->calls; call; call = call->next) {
		if (!stp_wants_task(child, call->site->at.uprobe.process))
			continue;
		*end = copy ? stp_call_new(copy, call->site) : NULL;
		stp_count_skipped(STP_SKIP_NO_SLOT, !*end);
		if (*end) {
			copy_call(c, *end, call);
			end = &(*end)->next;
		}
	}
	*end = NULL;
	like.task = child;
	if (copy)
		*copy = like;
	return copy;
}

void stp_calls_copy(struct stp_context *c, u64 child)
{
	struct stp_activation *copies = NULL, *copy;
	void *space = (void *)OF_TASK(tgid);

	if (!buckets || !READ_ONCE(*records_of(space)) ||
	    PEEK(task_struct, mm, child) == (u64)OF_TASK(mm))
		return;
	for (u32 bucket = 0; (bucket = next_in_use(bucket)) < BUCKETS; bucket++) {
		if (!lock(bucket))
			continue;
		for (struct stp_activation *own = buckets[bucket]; own; own = *link_after(own)) {
			copy = own->key.space == space && own->task == stp_task()
				       ? copy_for(c, child, own)
				       : NULL;
			if (copy) {
				*link_after(copy) = copies;
				copies = copy;
			}
		}
		stp_end_brief_lock(&locks[bucket]);
	}
	while ((copy = copies)) {
		copies = *link_after(copy);
		stp_activation_put(copy);
	}
}

int stp_calls_open(const struct stp_site *sites, u32 count)
{
	const char *purpose = "the calls of process probes";

	block_size = sizeof(struct stp_activation);
	for (u32 i = 0; i < count; i++)
		block_size = max_t(u64, block_size,
				   sizeof(struct stp_call) + stp_saved_share(&sites[i]));
	stp_heap_spare += FIRST_BYTES;
	locks = stp_alloc((BUCKETS + SPACES) * sizeof(*locks), -1, purpose);
	records = locks + BUCKETS;
	if (!locks || stp_scratch_open(&own_spares, sizeof(struct spares), purpose))
		return -ENOMEM;
	buckets = stp_alloc(BUCKETS * sizeof(*buckets), -1, purpose);
	return buckets ? 0 : -ENOMEM;
}
