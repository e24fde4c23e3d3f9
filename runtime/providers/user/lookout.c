#include <linux/hashtable.h>
#include <linux/namei.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "compat/files.h"
#include "compat/fsnotify.h"
#include "providers/target_set.h"
#include "providers/user/lookout.h"
#include "providers/user/versions.h"
#include "stp_context.h"

#define FOLDER_EVENTS (FS_CREATE | FS_MOVED_TO | FS_OPEN | FS_EVENT_ON_CHILD)
#define FILE_EVENTS (FS_MODIFY | FS_CLOSE_WRITE | FS_OPEN)

/* A task waits with locks that the worker may turn out to need, so its wait has an end. */
#define LONGEST_WAIT (5 * HZ)

struct name {
	struct name *next;
	const struct inode *inode; /* only to compare */
	u64 round;		   /* the last that asked for it */
	char text[];
};

/* The worker alone changes these, but for the flags that events set. */
struct post {
	struct fsnotify_mark mark;
	struct hlist_node node;
	const struct inode *inode;
	struct name *names; /* only ever added to */
	u64 round;
	int is_written, is_closed;
	struct stp_file_news news;
};

static struct fsnotify_group *group;
static DEFINE_HASHTABLE(posts, 8);
static atomic_t live_posts;
static u64 rounds = 1; /* the number of this round, or between them of the last */

/* Each task that asks takes a ticket.  The last three are the latest that left without its round
 * because the worker might wait for it, that left as its time was up, and that was for an open. */
static atomic64_t asked;
static s64 served, gave_way, gave_up, opened;
static DECLARE_WAIT_QUEUE_HEAD(waiting);

/* While the worker looks for a name that is not cached, which takes this folder's lock. */
static struct inode __rcu *searched;

static void make_round(struct work_struct *work);
static DECLARE_DELAYED_WORK(round_work, make_round);
static bool is_running, is_over;

/* The worker itself holds the lock as a reader while it searches, so only a writer counts. */
static bool may_block_worker(void)
{
	struct inode *folder;
	bool is_locked;

	rcu_read_lock();
	folder = rcu_dereference(searched);
	is_locked = folder && !inode_trylock_shared(folder);
	if (folder && !is_locked)
		inode_unlock_shared(folder);
	rcu_read_unlock();
	return is_locked;
}

static void await_round(bool holds_folder, bool is_open)
{
	s64 ticket;
	long left;

	/* Before the ticket, so that the round which serves it sees this. */
	if (is_open && stp_target_set_admits(current))
		WRITE_ONCE(opened, atomic64_read(&asked) + 1);
	ticket = atomic64_inc_return(&asked);
	mod_delayed_work(system_long_wq, &round_work, 0);
	left = wait_event_killable_timeout(
		waiting, READ_ONCE(served) >= ticket || (holds_folder && may_block_worker()),
		LONGEST_WAIT);
	if (smp_load_acquire(&served) < ticket) /* pairs with make_round() */
		WRITE_ONCE(*(left ? &gave_way : &gave_up), ticket);
}

static bool is_round_due(void)
{
	return atomic64_read(&asked) > smp_load_acquire(&served); /* pairs with make_round() */
}

static struct name *find_name(struct post *post, const char *text)
{
	/* Pairs with the store in watch_name(). */
	struct name *name = smp_load_acquire(&post->names);

	while (name && strcmp(name->text, text))
		name = name->next;
	return name;
}

/* The acquire of the name's inode pairs with stp_lookout_find(). */
static void on_name(struct post *post, u32 mask, const struct inode *inode, const char *text)
{
	const struct name *name = find_name(post, text);
	u64 round = smp_load_acquire(&rounds); /* pairs with make_round() */

	if (!name || READ_ONCE(name->round) + 1 < round)
		return;
	if (!(mask & FS_OPEN))
		await_round(true, false);
	else if (inode != smp_load_acquire(&name->inode) || is_round_due())
		await_round(false, true);
}

/* A write may hold the file's lock, so it only leaves word for the close or the next open.  The
 * acquires pair with stp_lookout_file(), and with review() in versions.c. */
static void on_file(struct post *post, u32 mask)
{
	if (mask & FS_MODIFY) {
		WRITE_ONCE(post->is_written, true);
	} else if (mask & FS_CLOSE_WRITE) {
		WRITE_ONCE(post->is_closed, true);
		await_round(false, false);
	} else if (smp_load_acquire(&post->is_written) || is_round_due() ||
		   (smp_load_acquire(&post->news.wants_opens) && stp_target_set_admits(current))) {
		await_round(false, true);
	}
}

/* Context: the task that caused the event; it may sleep.  The opens of kernel threads are left out,
 * as they include those of our worker and of other scripts'. */
static int on_event(struct fsnotify_mark *mark, u32 mask, struct inode *inode, struct inode *folder,
		    const struct qstr *name, u32 cookie)
{
	struct post *post = container_of(mark, struct post, mark);

	if (!READ_ONCE(is_running) ||
	    (mask & FS_OPEN && (mask & FS_ISDIR || current->flags & PF_KTHREAD)))
		return 0;
	if (name)
		on_name(post, mask, inode, (const char *)name->name);
	else if (mask & FILE_EVENTS)
		on_file(post, mask);
	return 0;
}

static void free_post(struct fsnotify_mark *mark)
{
	struct post *post = container_of(mark, struct post, mark);

	for (struct name *name = post->names, *next; name; name = next) {
		next = name->next;
		kfree(name);
	}
	kfree(post);
	atomic_dec(&live_posts);
}

static const struct fsnotify_ops operations = { .handle_inode_event = on_event,
						.free_mark = free_post };

/* The kernel detaches the mark of an inode that goes, whose address another may then have. */
static struct post *post_at(struct inode *inode)
{
	struct post *post;

	hash_for_each_possible(posts, post, node, (unsigned long)inode)
		if (post->inode == inode &&
		    READ_ONCE(post->mark.flags) & FSNOTIFY_MARK_FLAG_ATTACHED)
			return post;
	post = kzalloc(sizeof(*post), GFP_KERNEL);
	if (!post)
		return NULL;
	atomic_inc(&live_posts);
	fsnotify_init_mark(&post->mark, group);
	post->mark.mask = S_ISDIR(inode->i_mode) ? FOLDER_EVENTS : FILE_EVENTS;
	post->inode = inode;
	post->is_closed = true;
	if (fsnotify_add_inode_mark(&post->mark, inode, 0)) {
		fsnotify_put_mark(&post->mark);
		return NULL;
	}
	hash_add(posts, &post->node, (unsigned long)inode);
	return post;
}

static struct name *watch_name(struct inode *folder, const char *text)
{
	struct post *post = post_at(folder);
	struct name *name = post ? find_name(post, text) : NULL;

	if (!post)
		return NULL;
	post->round = rounds;
	if (name)
		return name;
	name = kzalloc(struct_size(name, text, strlen(text) + 1), GFP_KERNEL);
	if (!name)
		return NULL;
	memcpy(name->text, text, strlen(text));
	name->next = post->names;
	smp_store_release(&post->names, name); /* pairs with find_name() */
	return name;
}

int stp_lookout_find(const struct path *folder, const char *text, struct path *found,
		     bool *was_guarded)
{
	struct name *name = watch_name(d_inode(folder->dentry), text);
	int error;

	if (!name)
		return -ENOMEM;
	*was_guarded = name->round && name->round + 1 >= rounds;

	/* A change is seen by the look-up, or is announced.  Pairs with the full barrier of the
	 * srcu_read_lock() under which the kernel calls on_event(). */
	smp_store_mb(name->round, rounds);
	error = vfs_path_lookup(folder->dentry, folder->mnt, text, LOOKUP_CACHED, found);
	if (error == -EAGAIN) {
		rcu_assign_pointer(searched, d_inode(folder->dentry));
		wake_up_all(&waiting);
		error = vfs_path_lookup(folder->dentry, folder->mnt, text, 0, found);
		RCU_INIT_POINTER(searched, NULL);
	}

	/* Pairs with on_name(): whoever sees the new file also sees that its round is due. */
	smp_store_release(&name->inode, error ? NULL : d_inode(found->dentry));
	return error;
}

struct stp_file_news *stp_lookout_file(struct inode *inode)
{
	struct post *post = post_at(inode);

	if (!post)
		return NULL;
	if (post->round == rounds)
		return &post->news;
	post->round = rounds;

	/* Once the flag is gone, an open has to find a round due.  The exchange pairs with
	 * on_file(). */
	if (READ_ONCE(post->is_written) && !is_round_due())
		atomic64_inc(&asked);
	post->news.was_written = xchg(&post->is_written, false);
	post->news.may_differ = xchg(&post->is_closed, false) || post->news.was_written;
	return &post->news;
}

bool stp_lookout_is_late(bool was_guarded)
{
	return !is_round_due() || READ_ONCE(gave_up) > served ||
	       (READ_ONCE(gave_way) > served && !was_guarded);
}

bool stp_lookout_saw_open(void)
{
	return READ_ONCE(opened) > served;
}

static void drop_posts(u64 kept_round)
{
	struct hlist_node *next;
	struct post *post;
	int bucket;

	hash_for_each_safe(posts, bucket, next, post, node) {
		if (post->round == kept_round)
			continue;
		hash_del(&post->node);
		fsnotify_destroy_mark(&post->mark, group);
		fsnotify_put_mark(&post->mark);
	}
}

static void make_round(struct work_struct *work)
{
	s64 last_ticket = atomic64_read_acquire(&asked); /* pairs with await_round() */

	if (READ_ONCE(is_over))
		return;
	smp_store_release(&rounds, rounds + 1); /* pairs with on_name() */
	stp_versions_review();
	smp_store_release(&served, last_ticket); /* pairs with await_round() and is_round_due() */
	wake_up_all(&waiting);
	drop_posts(rounds);
	stp_versions_prune();
	if (READ_ONCE(is_running))
		queue_delayed_work(system_long_wq, &round_work, is_round_due() ? 0 : HZ);
}

static void have_round(void)
{
	mod_delayed_work(system_long_wq, &round_work, 0);
	flush_delayed_work(&round_work);
}

void stp_lookout_ask(void)
{
	if (READ_ONCE(is_running))
		await_round(false, false);
}

int stp_lookout_start(void)
{
	struct fsnotify_group *made = fsnotify_alloc_group(&operations, 0);

	if (IS_ERR(made))
		return PTR_ERR(made);
	group = made;
	WRITE_ONCE(is_running, true);
	have_round();
	return 0;
}

/* Marks are freed by the kernel's own worker, once no event can be using them.  Until then a task
 * may still queue a round, which does nothing. */
void stp_lookout_stop(void)
{
	WRITE_ONCE(is_running, false);
	if (group)
		have_round();
	WRITE_ONCE(is_over, true);
	cancel_delayed_work_sync(&round_work);
	if (!group)
		return;
	smp_store_release(&served, S64_MAX); /* as in make_round() */
	wake_up_all(&waiting);
	drop_posts(0);
	while (atomic_read(&live_posts)) {
		fsnotify_wait_marks_destroyed();
		cond_resched();
	}
	fsnotify_wait_marks_destroyed();
	cancel_delayed_work_sync(&round_work);
	fsnotify_put_group(group);
	group = NULL;
}
