/* The contexts and their rings. */
#include "bpf/library.h"

#define FORCE_WAKEUP 2

struct stp_context **stp_contexts;
u32 stp_cpu_limit;
int stp_detached;

static u32 hot_count(void)
{
	return HEADER->cpus * STP_BPF_LEVELS;
}

static struct stp_writer *writers(void)
{
	return (struct stp_writer *)(u64)HEADER->writers;
}

static void furnish(struct stp_context *c, u32 number, struct stp_writer *writer)
{
	c->cpu = number;
	c->args = stp_hit_of(c)->args;
	c->frame = (char *)c + stp_bpf_plan.frame_offset;
	c->error_text = (char *)c + stp_bpf_plan.error_offset;
	c->writer = writer;
	stp_contexts[number] = c;
}

/* The slow desk runs nothing while hits are handled, so it writes in the first CPU's ring. */
int stp_bpf_set_up(void)
{
	struct stp_context *alone = stp_context_number(STP_BPF_SLOW_DESK);
	struct stp_context *quick = stp_context_number(STP_BPF_QUICK_DESK);
	u64 next = (u64)stp_first_context_of(HEADER->cpus);

	HEADER->writers = next;
	next += hot_count() * sizeof(struct stp_writer);
	stp_contexts = (struct stp_context **)next;
	next = round_up(next + (hot_count() + 1) * sizeof(*stp_contexts), 64);
	for (u32 hot = 0; hot < hot_count(); hot++) {
		struct stp_context *c = stp_context_number(STP_BPF_DESKS + hot);
		struct stp_writer *writer = &writers()[hot];

		furnish(c, hot, writer);
		stp_hit_of(c)->level = hot % STP_BPF_LEVELS;
		writer->cpu = hot / STP_BPF_LEVELS;
		writer->size =
			stp_hit_of(c)->level ? HEADER->nested_buffer_size : HEADER->buffer_size;
		writer->data = (char *)next;
		next += writer->size;
	}
	furnish(alone, hot_count(), writers());
	alone->may_sleep = 1;
	quick->error_text = (char *)quick + stp_bpf_plan.error_offset;
	stp_cpu_limit = hot_count() + 1;
	stp_heap_start(next);
	stp_state = STP_STATE_STARTING;
	return stp_meet_loader() ?: stp_hits_open() ?: stp_pending_open();
}

struct stp_context *stp_running_context(void)
{
	return (struct stp_context *)round_up(stp_frame_address(), stp_bpf_plan.stack_size);
}

void stp_bpf_count_records(struct stp_status *status)
{
	for (const struct stp_writer *writer = writers(); writer < writers() + hot_count();
	     writer++) {
		status->records += writer->written + writer->dropped_full + writer->dropped_large;
		status->dropped_full += writer->dropped_full;
		status->dropped_large += writer->dropped_large;
		status->overwritten += writer->overwritten;
	}
}

void stp_pause_for(enum stp_bpf_need need)
{
	HEADER->orders[STP_BPF_SLOW_DESK].need = need;
	stp_pause_for_outside();
}

/* A bell that is full has been rung already. */
void stp_ring_news_bell(void)
{
	bpf_ring_news_bell(0, HEADER, 0, FORCE_WAKEUP);
}

void stp_wake_loader(void)
{
	bpf_ring_data_bell(0, HEADER, 0, FORCE_WAKEUP);
	if (stp_stopping() || stp_message_size() || HEADER->wanted_size > HEADER->size)
		stp_ring_news_bell();
}

/* The acquire pairs with exchange_rings() in the loader's bpf/rings.c. */
int stp_wait_for_reader(struct stp_writer *writer, u64 tail)
{
	while (__atomic_load_n(&writer->tail, __ATOMIC_ACQUIRE) == tail)
		stp_pause_for(STP_BPF_NEEDS_READER);
	return 0;
}

char *stp_buffer_of(u32 cpu)
{
	return stp_contexts[cpu]->writer->data;
}
