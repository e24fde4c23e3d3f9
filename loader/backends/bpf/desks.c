/* Requests to the library in the kernel: see enum stp_bpf_request. */
#include "loader/backends/bpf/run.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

/* Nothing can preempt a program, so the slow desk takes about a millisecond at a time. */
#define TURNS_AT_A_TIME 10000

static int run_program(int program, uint64_t first, uint64_t second, int cpu)
{
	uint64_t context[] = { first, second };
	LIBBPF_OPTS(bpf_test_run_opts, options, .ctx_in = context, .ctx_size_in = sizeof(context),
		    .flags = cpu < 0 ? 0 : BPF_F_TEST_RUN_ON_CPU, .cpu = cpu < 0 ? 0 : cpu);

	return bpf_prog_test_run_opts(program, &options) ? -1 : (int)options.retval;
}

/* The kernel runs it on another CPU in an interrupt.  So no probe there can come in the middle, and
 * find the locks that it holds. */
int run_undisturbed(const struct bpf_run *run, int program, uint64_t first, uint64_t second)
{
	int here = sched_getcpu(), count = (int)header_of(run)->cpus;

	for (int step = 1; step < count; step++) {
		int result = run_program(program, first, second, (here + step) % count);

		if (result >= 0 || errno != ENXIO)
			return result;
	}
	return run_program(program, first, second, -1);
}

static struct stp_bpf_order *place_order(struct bpf_run *run, enum stp_bpf_desk desk,
					 enum stp_bpf_request request, const int64_t *arguments)
{
	struct stp_bpf_order *order = &header_of(run)->orders[desk];

	order->next = order->start;
	order->request = request;
	memcpy(order->arguments, arguments, sizeof(order->arguments));
	return order;
}

/* One stretch of a request.  The heap may move between two. */
static int64_t step_slowly(struct bpf_run *run, struct stp_bpf_order *order)
{
	HOLD_LOCK(run);

	order->need = STP_BPF_NEEDS_NOTHING;
	if (run_program(run->control->fd, STP_BPF_SLOW_DESK, TURNS_AT_A_TIME, -1) < 0)
		return -errno;
	if (order->need == STP_BPF_NEEDS_HEAP)
		grow_heap(run);
	return 0;
}

int64_t ask_slowly(struct bpf_run *run, enum stp_bpf_request request, int64_t argument)
{
	pthread_mutex_lock(&run->lock);
	struct stp_bpf_order *order =
		place_order(run, STP_BPF_SLOW_DESK, request, (int64_t[]){ argument, 0 });
	int64_t error = 0;

	pthread_mutex_unlock(&run->lock);
	while (order->next && !error) {
		error = step_slowly(run, order);
		if (order->need == STP_BPF_NEEDS_READER)
			wait_for_reader(run);
	}
	return error ?: order->result;
}

bool run_holder(struct bpf_run *run, int program, uint64_t start, int64_t argument)
{
	struct stp_bpf_order *order = &header_of(run)->orders[STP_BPF_QUICK_DESK];

	for (;; usleep(100)) {
		order->arguments[0] = argument;
		for (order->next = start; order->next;)
			if (run_undisturbed(run, program, STP_BPF_QUICK_DESK, STP_BPF_MOST_TURNS) <
				    0 ||
			    header_of(run)->overran)
				return false;
		if (order->result != -EBUSY)
			return true;
	}
}

/* The program gives 1 if it has interrupted a hit, which will soon be over. */
int64_t run_errand(struct bpf_run *run, enum stp_bpf_errand errand, uint64_t number)
{
	const struct loaded *loaded = load_program(
		run, (struct loading){ .number = program_of_type(run, PROGRAM_ERRAND) });
	int result = -1;

	while (loaded && (result = run_undisturbed(run, loaded->fd, errand, number)) == 1) {
		if (header_of(run)->overran)
			return -EBUSY;
		sched_yield();
	}
	int64_t outcome = result ? -errno : header_of(run)->errand_result;

	give_heap_time(run);
	return outcome;
}

static int64_t ask_locked(struct bpf_run *run, enum stp_bpf_request request,
			  const int64_t *arguments)
{
	struct stp_bpf_order *order = place_order(run, STP_BPF_QUICK_DESK, request, arguments);

	while (order->next)
		if (run_program(run->control->fd, STP_BPF_QUICK_DESK, STP_BPF_MOST_TURNS, -1) < 0)
			return -errno;
	return order->result;
}

int64_t ask_with_mail(struct bpf_run *run, enum stp_bpf_request request, const int64_t *arguments,
		      const struct buffer *mail, struct buffer *reply)
{
	const struct stp_bpf_header *header = header_of(run);

	if (mail && mail->length >= header->mail_size)
		return -E2BIG;
	pthread_mutex_lock(&run->quick_lock);
	if (mail)
		memcpy(heap_at(run, header->mail), mail->data, mail->length + 1);
	int64_t result = ask_locked(run, request, arguments);

	if (reply && result > 0 && result <= header->mail_size)
		buffer_add(reply, heap_at(run, header->mail), result);
	pthread_mutex_unlock(&run->quick_lock);
	return result;
}

int64_t ask(struct bpf_run *run, enum stp_bpf_request request, int64_t first, int64_t second)
{
	return ask_with_mail(run, request, (int64_t[]){ first, second }, NULL, NULL);
}
