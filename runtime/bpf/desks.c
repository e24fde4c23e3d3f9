/* Serves the loader's requests: see enum stp_bpf_request. */
#include "bpf/library.h"
#include "core/hit.h"
#include "data/heap.h"

static int open_parts(void)
{
	for (u32 i = 0; i < stp_module.use_count; i++) {
		const struct stp_use *use = &stp_module.uses[i];
		int error = use->part->open ? use->part->open(use->sites, use->count) : 0;

		if (error)
			return error;
	}
	return 0;
}

static int begin(struct stp_context *c)
{
	for (u32 i = 0; i < stp_module.use_count; i++) {
		const struct stp_part *part = stp_module.uses[i].part;
		int error = part->arm ? part->arm() : 0;

		if (error)
			return error;
	}
	if (stp_heap_spare)
		stp_heap_stock();
	stp_run_first_probes(c);
	stp_start_handling();
	for (u32 i = 0; i < stp_module.use_count; i++)
		if (stp_module.uses[i].part->start)
			stp_module.uses[i].part->start();
	return 0;
}

static int end(struct stp_context *c, bool with_probes)
{
	for (u32 i = 0; with_probes && i < stp_module.use_count; i++)
		if (stp_module.uses[i].part->disarm)
			stp_module.uses[i].part->disarm();
	if (with_probes)
		stp_run_last_probes(c);
	__atomic_store_n(&stp_state, STP_STATE_FINISHED, __ATOMIC_RELEASE); /* for give_status() */
	return 0;
}

static int serve_slowly(const struct stp_bpf_order *order)
{
	struct stp_context *c = stp_running_context();

	switch (order->request) {
	case STP_BPF_SET_UP:
		return stp_bpf_set_up();
	case STP_BPF_OPEN:
		return open_parts();
	case STP_BPF_BEGIN:
		return begin(c);
	case STP_BPF_END:
		return end(c, order->arguments[0]);
	}
	return -EINVAL;
}

void stp_bpf_serve_slowly(void)
{
	struct stp_bpf_order *order = &HEADER->orders[STP_BPF_SLOW_DESK];

	order->result = serve_slowly(order);
	if (order->result)
		stp_session_stop(STP_FAILED_BY_ERROR);
}

static s64 give_status(struct stp_status *status)
{
	memset(status, 0, sizeof(*status));
	status->state = __atomic_load_n(&stp_state, __ATOMIC_ACQUIRE); /* pairs with end() */
	status->failed = stp_session_failed();
	status->lost_messages = stp_messages_lost();
	status->memory = stp_heap_used();
	status->unread_pages = stp_unread_pages;
	stp_hits_count(status);
	stp_bpf_count_records(status);
	return sizeof(*status);
}

static s64 give_message(void)
{
	u32 size = stp_message_size();

	if (size) {
		memcpy(stp_mail(), stp_message_peek(), size);
		stp_message_drop();
	}
	return size;
}

static s64 upload(u32 size, u32 offset)
{
	for (u32 i = 0; i < stp_module.use_count; i++) {
		const struct stp_part *part = stp_module.uses[i].part;

		if (part->receive && !strcmp(part->name, stp_mail()))
			return part->receive(stp_mail() + offset, size);
	}
	return -ENOENT;
}

/* The acquire pairs with put_release() in translator/bytecode/functions.c. */
static s64 find_hit(s64 first)
{
	for (s64 i = first; i < stp_cpu_limit; i++)
		if (__atomic_load_n(&stp_hit_of(stp_contexts[i])->is_claimed, __ATOMIC_ACQUIRE))
			return i;
	return -ENOENT;
}

static s64 serve_quickly(u32 request, s64 first, s64 second)
{
	switch (request) {
	case STP_BPF_STOP:
		stp_session_stop(first);
		return 0;
	case STP_BPF_STATUS:
		return give_status((struct stp_status *)stp_mail());
	case STP_BPF_MESSAGE:
		return give_message();
	case STP_BPF_SET:
		return stp_set_parameter(stp_mail(), stp_mail() + strlen(stp_mail()) + 1,
					 first ? &second : NULL);
	case STP_BPF_UPLOAD:
		return upload(first, second);
	case STP_BPF_PEEK:
		return bpf_probe_read_kernel(stp_mail(), second, first) ?: second;
	case STP_BPF_EXAMINE:
		return stp_examine_code(first);
	case STP_BPF_MISSED:
		return stp_missed_by(first, second);
	case STP_BPF_FIND_HIT:
		return find_hit(first);
	case STP_BPF_DETACH:
		/* Pairs with stp_is_detached(), and must come before the loads of find_hit(). */
		__atomic_exchange_n(&stp_detached, first, __ATOMIC_SEQ_CST);
		return 0;
	case STP_BPF_LOSE:
		stp_count_skipped(first, 1);
		return 0;
	}
	return -EINVAL;
}

void stp_bpf_serve_quickly(void)
{
	struct stp_bpf_order *order = &HEADER->orders[STP_BPF_QUICK_DESK];

	order->result = serve_quickly(order->request, order->arguments[0], order->arguments[1]);
}
