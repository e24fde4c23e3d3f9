/* The reader's side of the rings, which runtime/core/buffers.c is for a module. */
#include "loader/backends/bpf/run.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#define GATHER_MS 20

static int ignore(void *unused, void *data, size_t size)
{
	(void)unused, (void)data, (void)size;
	return 0;
}

bool open_bell(struct bpf_run *run, struct bell *bell, enum stp_bpf_map map)
{
	run->maps[map] = keep_descriptor(run, bpf_map_create(BPF_MAP_TYPE_RINGBUF, "spile_bell", 0,
							     0, sysconf(_SC_PAGESIZE), NULL));
	bell->event = keep_descriptor(run, eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
	if (run->maps[map] >= 0 && bell->event >= 0)
		bell->ring = ring_buffer__new(run->maps[map], ignore, NULL, NULL);
	return bell->ring;
}

void ring_bell(const struct bell *bell)
{
	eventfd_write(bell->event, 1);
}

void silence_bell(const struct bell *bell)
{
	ring_buffer__consume(bell->ring);
	eventfd_read(bell->event, &(eventfd_t){ 0 });
}

static struct stp_writer *writers_of(const struct bpf_run *run)
{
	return heap_at(run, header_of(run)->writers);
}

bool open_rings(struct program *program)
{
	struct bpf_run *run = run_of(program);
	const struct stp_writer *writers = writers_of(run);

	program->rings = arena_array(program->arena, struct ring_memory, program->ring_count);
	for (uint32_t i = 0; i < program->ring_count; i++)
		program->rings[i] = (struct ring_memory){ heap_at(run, (uintptr_t)writers[i].data),
							  writers[i].size, writers[i].cpu };
	return true;
}

/* Asks each writer for a wake-up once it has any records, or else many, and says whether one has.
 */
static bool has_unread(struct bpf_run *run, bool wants_any)
{
	struct stp_writer *writers = writers_of(run), *end = writers + run->program->ring_count;
	bool found = run->flush_wanted || run->is_finished;

	for (struct stp_writer *w = writers; w < end; w++)
		__atomic_store_n(&w->wake_at, w->tail + (wants_any ? 1 : w->size / 8),
				 __ATOMIC_RELAXED);
	__atomic_thread_fence(__ATOMIC_SEQ_CST); /* pairs with start_run() in runtime/core/out.c */
	for (struct stp_writer *w = writers; w < end; w++) {
		/* One that is writing may have missed the mark, so the wait must have an end. Pairs
		 * with stp_out_publish(). */
		found |= wants_any && __atomic_load_n(&w->writing, __ATOMIC_ACQUIRE);
		found |= __atomic_load_n(&w->head, __ATOMIC_RELAXED) - w->tail >=
			 (wants_any ? 1 : w->size / 8);
	}
	return found;
}

/* The lock is let go meanwhile. */
static void wait_for_data(struct bpf_run *run, enum stp_wait wait)
{
	struct pollfd bells[] = { { run->maps[STP_BPF_DATA_BELL], POLLIN, 0 },
				  { run->data_bell.event, POLLIN, 0 } };

	if (wait == STP_WAIT_NEVER || has_unread(run, wait == STP_WAIT_FOR_DATA))
		return;
	pthread_mutex_unlock(&run->ring_lock);
	if (poll(bells, ARRAY_SIZE(bells), wait == STP_WAIT_FOR_DATA ? -1 : GATHER_MS) > 0)
		silence_bell(&run->data_bell);
	pthread_mutex_lock(&run->ring_lock);
}

/* The release pairs with make_room() in runtime/core/out.c, and the acquires with
 * stp_out_publish(). */
bool exchange_rings(struct program *program, struct stp_exchange *exchange)
{
	struct bpf_run *run = run_of(program);
	struct stp_writer *writers = writers_of(run);

	pthread_mutex_lock(&run->ring_lock);
	for (uint32_t i = 0; i < program->ring_count; i++)
		__atomic_store_n(&writers[i].tail, exchange->positions[i], __ATOMIC_RELEASE);
	pthread_cond_broadcast(&run->room_made);
	wait_for_data(run, exchange->wait);
	run->flush_wanted = false;
	exchange->finished = run->is_finished;
	exchange->watermark = exchange->finished ? UINT64_MAX : (uint64_t)clock_ns(CLOCK_MONOTONIC);
	__atomic_thread_fence(__ATOMIC_SEQ_CST); /* as above */
	for (uint32_t i = 0; i < program->ring_count; i++) {
		uint64_t writing = __atomic_load_n(&writers[i].writing, __ATOMIC_ACQUIRE);

		if (writing && !exchange->finished)
			exchange->watermark = MIN(exchange->watermark, writing - 1);
		exchange->positions[i] = __atomic_load_n(&writers[i].head, __ATOMIC_ACQUIRE);
	}
	pthread_mutex_unlock(&run->ring_lock);
	return true;
}

static void wake_reader(struct bpf_run *run)
{
	run->flush_wanted = true;
	ring_bell(&run->data_bell);
}

bool flush_rings(struct program *program, uint64_t *now)
{
	drain_pipes(run_of(program));
	*now = clock_ns(CLOCK_MONOTONIC);
	wake_reader(run_of(program));
	return true;
}

/* The desk looks again for itself, so this may return too soon. */
void wait_for_reader(struct bpf_run *run)
{
	const struct stp_writer *writer = writers_of(run);

	pthread_mutex_lock(&run->ring_lock);
	wake_reader(run);
	if (writer->full_tail == writer->tail + 1)
		pthread_cond_wait(&run->room_made, &run->ring_lock);
	pthread_mutex_unlock(&run->ring_lock);
}
