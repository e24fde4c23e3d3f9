/* The buffers, and the reader's side of them.
 *
 * Relay owns the memory and follows CPUs as they come online.  Its own positions go unused, since
 * they have no commit step, and so do its files, since lockdown closes debugfs. */
#include <linux/cpu.h>
#include <linux/irq_work.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/relay.h>
#include <linux/uaccess.h>

#include "core/buffers.h"

#define MB (1U << 20)
#define GATHER_MS 20

u32 stp_buffer_size __read_mostly;

static struct rchan *channel;
static DECLARE_WAIT_QUEUE_HEAD(reader_wait);
static DECLARE_WAIT_QUEUE_HEAD(control_wait);
static DECLARE_WAIT_QUEUE_HEAD(room_wait);
static DEFINE_MUTEX(reader_lock);
static struct stp_exchange *exchange; /* the reader's request and our reply */
static int flush_wanted;

static void wake_loader(struct irq_work *work)
{
	wake_up_interruptible(&reader_wait);
	if (stp_stopping() || stp_message_peek())
		wake_up_interruptible(&control_wait);
	if (stp_stopping() && READ_ONCE(stp_detached))
		stp_disarm_soon();
}

static DEFINE_IRQ_WORK(wake_work, wake_loader);

void stp_wake_loader(void)
{
	/* On a CPU that is going offline, the work would stay claimed and never run. */
	if (cpu_online(raw_smp_processor_id()))
		irq_work_queue(&wake_work);
}

static struct stp_writer *writer_of(u32 cpu)
{
	return stp_contexts[cpu] ? stp_contexts[cpu]->writer : NULL;
}

/* Given no file name, relay only checks that this is not NULL. */
static struct dentry *create_no_file(const char *name, struct dentry *parent, umode_t mode,
				     struct rchan_buf *buffer, int *is_global)
{
	return (struct dentry *)buffer;
}

static int remove_no_file(struct dentry *file)
{
	return 0;
}

static struct rchan_callbacks relay_callbacks = {
	.create_buf_file = create_no_file,
	.remove_buf_file = remove_no_file,
};

static bool uses_relay(void)
{
	return !(stp_module.flags & STP_MODULE_NETLINK_ONLY);
}

char *stp_buffer_of(u32 cpu)
{
	struct rchan_buf *buffer;

	if (cpu >= stp_cpu_limit || !writer_of(cpu))
		return NULL;
	if (!channel)
		return writer_of(cpu)->data;
	buffer = *per_cpu_ptr(channel->buf, cpu);
	return buffer ? buffer->start : NULL;
}

static u32 usual_size(void)
{
	u64 all = min_t(u64, (u64)totalram_pages() * PAGE_SIZE / 16, 256 * MB);
	u64 each = all / (uses_relay() ? num_online_cpus() : num_possible_cpus());
	u64 size = stp_module.flags & STP_MODULE_STREAMS ? 4 * MB : MB;

	size = max_t(u64, min(size, each), MB / 8);

	/* A record may take half of it, and have many full strings. */
	return rounddown_pow_of_two(max_t(u64, size, 32 * stp_module.limits.string_size));
}

static int open_relay(void)
{
	u64 total = (u64)stp_buffer_size * num_online_cpus();
	int error = stp_injected_fault("opening the output buffers");

	if (error)
		return error;

	/* Without the lock, relay would give no buffer to a CPU that is just coming online. */
	cpus_read_lock();
	if (total / PAGE_SIZE < si_mem_available() / 4 * 3)
		channel = relay_open(NULL, NULL, stp_buffer_size, 1, &relay_callbacks, NULL);
	cpus_read_unlock();
	if (channel)
		return 0;
	return stp_start_error(-ENOMEM,
			       "there is no memory for %llu KB of output buffers; ask for smaller "
			       "ones with stap -s MB or staprun -b MB",
			       total / 1024);
}

static size_t exchange_size(void)
{
	return sizeof(*exchange) + stp_cpu_limit * sizeof(exchange->positions[0]);
}

int stp_buffers_open(u32 size)
{
	const char *purpose = "the output buffers";
	int cpu;

	stp_buffer_size = size ? roundup_pow_of_two(size) : usual_size();
	if (!uses_relay() && stp_check_room((u64)stp_buffer_size * num_possible_cpus(), purpose))
		return -ENOMEM;
	exchange = stp_alloc(exchange_size(), -1, purpose);
	if (!exchange)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		u64 inside = uses_relay() ? 0 : stp_buffer_size;
		struct stp_writer *writer = stp_alloc(sizeof(*writer) + inside, cpu, purpose);

		if (!writer)
			return -ENOMEM;
		writer->size = stp_buffer_size;
		writer->cpu = cpu;
		writer->data = inside ? (char *)(writer + 1) : NULL;
		stp_contexts[cpu]->writer = writer;
	}
	return uses_relay() ? open_relay() : 0;
}

void stp_buffers_close(void)
{
	irq_work_sync(&wake_work);
	stp_detached_close();
	if (channel)
		relay_close(channel);
	channel = NULL;
	for (u32 cpu = 0; cpu < stp_cpu_limit; cpu++)
		stp_free(writer_of(cpu));
	stp_free(exchange);
	exchange = NULL;
}

void stp_buffers_count(struct stp_status *status)
{
	for (u32 cpu = 0; cpu < stp_cpu_limit; cpu++) {
		const struct stp_writer *writer = writer_of(cpu);

		if (!writer)
			continue;
		status->records += writer->written;
		status->dropped_full += writer->dropped_full;
		status->dropped_large += writer->dropped_large;
		status->overwritten += writer->overwritten;
		if (!uses_relay())
			status->memory -= stp_buffer_size;
	}
	status->records += status->dropped_full + status->dropped_large;
}

int stp_wait_for_reader(struct stp_writer *writer, u64 tail)
{
	wake_up_interruptible(&reader_wait);
	return wait_event_killable(room_wait, READ_ONCE(writer->tail) != tail);
}

static bool is_finished(void)
{
	return smp_load_acquire(&stp_state) == STP_STATE_FINISHED; /* see stp_session_finish() */
}

/* Asks each writer for a wake-up once `bytes` are unread, and says whether any has them now. */
static bool has_unread(u64 bytes)
{
	bool found = READ_ONCE(flush_wanted) || is_finished();
	int cpu;

	for_each_possible_cpu(cpu)
		WRITE_ONCE(writer_of(cpu)->wake_at, writer_of(cpu)->tail + bytes);
	smp_mb(); /* pairs with start_run() in out.c */
	for_each_possible_cpu(cpu) {
		struct stp_writer *writer = writer_of(cpu);

		/* One that is writing may have missed the mark, so the wait must have an end. Pairs
		 * with stp_out_publish(). */
		found |= bytes == 1 && smp_load_acquire(&writer->writing);
		found |= READ_ONCE(writer->head) - writer->tail >= bytes;
	}
	return found;
}

static int take_tails(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct stp_writer *writer = writer_of(cpu);
		u64 tail = exchange->positions[cpu];

		if (tail < writer->tail || tail > READ_ONCE(writer->head) || tail % 8)
			return -EINVAL;
		smp_store_release(&writer->tail, tail); /* pairs with make_room() in out.c */
	}
	wake_up(&room_wait);
	return 0;
}

/* The acquires pair with stp_out_publish() in out.c. */
static void give_heads(void)
{
	int cpu;

	xchg(&flush_wanted, 0);
	exchange->finished = is_finished();
	exchange->watermark = exchange->finished ? U64_MAX : stp_clock_ns();
	smp_mb(); /* pairs with start_run() in out.c */
	for_each_possible_cpu(cpu) {
		struct stp_writer *writer = writer_of(cpu);
		u64 writing = smp_load_acquire(&writer->writing);

		if (writing)
			exchange->watermark = min(exchange->watermark, writing - 1);
		exchange->positions[cpu] = smp_load_acquire(&writer->head);
	}
}

/* Each second makes up for a wake-up that stp_wake_loader() had to leave out. */
static void wait_for_data(void)
{
	while (!wait_event_interruptible_timeout(reader_wait, has_unread(1), HZ))
		wake_loader(NULL);
}

/* A signal only cuts the wait short. */
static int exchange_positions(void __user *user)
{
	if (copy_from_user(exchange, user, exchange_size()))
		return -EFAULT;
	if (exchange->wait > STP_WAIT_FOR_DATA || take_tails())
		return -EINVAL;
	if (exchange->wait == STP_WAIT_FOR_DATA)
		wait_for_data();
	else if (exchange->wait == STP_WAIT_BRIEFLY)
		wait_event_interruptible_timeout(reader_wait, has_unread(stp_buffer_size / 8),
						 msecs_to_jiffies(GATHER_MS));
	give_heads();
	return copy_to_user(user, exchange, exchange_size()) ? -EFAULT : 0;
}

static int resume(void __user *user)
{
	int cpu;

	stp_resume();
	memset(exchange, 0, exchange_size());
	for_each_possible_cpu(cpu)
		exchange->positions[cpu] = writer_of(cpu)->tail;
	return copy_to_user(user, exchange, exchange_size()) ? -EFAULT : 0;
}

int stp_buffers_request(unsigned int request, u64 user_address)
{
	void __user *user = u64_to_user_ptr(user_address);
	int error = 0;

	if (!mutex_trylock(&reader_lock))
		return -EBUSY;
	if (request == STP_IOCTL_DETACH)
		stp_detach();
	else if (request == STP_IOCTL_RESUME)
		error = resume(user);
	else
		error = stp_detached ? -EBUSY : exchange_positions(user);
	mutex_unlock(&reader_lock);
	return error;
}

u64 stp_buffers_flush(void)
{
	u64 now = stp_clock_ns();

	xchg(&flush_wanted, 1);
	wake_up_interruptible(&reader_wait);
	return now;
}

void stp_watch_for_news(struct file *file, poll_table *table)
{
	poll_wait(file, &control_wait, table);
}

static vm_fault_t map_page(struct vm_fault *fault)
{
	unsigned long pages = stp_buffer_size / PAGE_SIZE;
	char *data = stp_buffer_of(min_t(unsigned long, fault->pgoff / pages, stp_cpu_limit));

	if (!data)
		return VM_FAULT_SIGBUS;
	fault->page = vmalloc_to_page(data + fault->pgoff % pages * PAGE_SIZE);
	get_page(fault->page);
	return 0;
}

static const struct vm_operations_struct mapping_ops = { .fault = map_page };

/* The file is open for reading only, so no mapping can write to the buffers. */
int stp_buffers_map(struct file *file, struct vm_area_struct *area)
{
	if (!channel)
		return -ENODEV;
	area->vm_ops = &mapping_ops;
	return 0;
}
