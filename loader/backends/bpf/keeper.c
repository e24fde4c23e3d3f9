/* The thread that grows the heap, follows CPUs, files and the target, and passes news on. */
#include "loader/backends/bpf/run.h"

#include <errno.h>
#include <linux/netlink.h>
#include <poll.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LONGEST_SLEEP_MS 1000 /* a hit that was given up rings no bell */

enum watched {
	WATCH_NEWS,
	WATCH_END,
	WATCH_TARGET, /* this and the rest are the keeper's to close */
	WATCH_CPUS,
	WATCH_FILES,
	WATCHED,
};

struct keeper {
	struct bpf_run *run;
	pthread_t thread;
	_Atomic bool is_ending;
	struct pollfd watched[WATCHED];
	double review_at;
	sem_t is_ready;
};

/* A CPU that goes offline takes its perf events along. */
static int watch_cpus(struct bpf_run *run)
{
	struct sockaddr_nl kernel = { .nl_family = AF_NETLINK, .nl_groups = 1 };
	int fd = program_of_type(run, PROGRAM_PERF)
			 ? socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_KOBJECT_UEVENT)
			 : -1;

	if (fd < 0 || bind(fd, (struct sockaddr *)&kernel, sizeof(kernel)) == 0)
		return fd;
	close(fd);
	return -1;
}

static void follow_cpu(struct keeper *k)
{
	static const char online[] = "online@/devices/system/cpu/cpu";
	char event[256] = "";

	if (recv(k->watched[WATCH_CPUS].fd, event, sizeof(event) - 1, MSG_DONTWAIT) > 0 &&
	    starts_with(event, online) &&
	    !attach_samples(k->run, (int)strtol(event + sizeof(online) - 1, NULL, 10)))
		ask(k->run, STP_BPF_STOP, STP_FAILED_BY_ERROR, 0);
}

void heed_failures(struct bpf_run *run)
{
	if (run->has_failed || (!header_of(run)->overran && !run->timer_error))
		return;
	if (run->timer_error)
		post_notice(run, STP_MESSAGE_ERROR,
			    "the kernel would not run a timer's handler: %s",
			    strerror(run->timer_error));
	else
		post_notice(run, STP_MESSAGE_ERROR,
			    "one hit turned its loops more often than BPF allows, and was given up "
			    "halfway, so no report can be made; do the work in an end probe, or "
			    "run the "
			    "script as a module");
	run->has_failed = run->is_stopping = true;
	ask(run, STP_BPF_STOP, STP_FAILED_BY_ERROR, 0);
}

/* Returns how long it may sleep. */
static int heed(struct keeper *k)
{
	struct bpf_run *run = k->run;
	HOLD_LOCK(run);

	if (k->watched[WATCH_TARGET].revents) {
		header_of(run)->target_has_ended = 1;
		close(k->watched[WATCH_TARGET].fd);
		k->watched[WATCH_TARGET].fd = -1;
	}
	if (k->watched[WATCH_CPUS].revents)
		follow_cpu(k);
	if (k->watched[WATCH_NEWS].revents || k->watched[WATCH_END].revents) {
		silence_bell(&run->news_bell);
		eventfd_write(run->news, 1);
		tend_uprobes(run);
	}
	if (k->watched[WATCH_FILES].revents || seconds_now() >= k->review_at) {
		k->review_at = seconds_now() + LONGEST_SLEEP_MS / 1000.0;
		review_versions(run);
		check_starving(run);
	}
	heed_failures(run);
	if (!run->is_stopping)
		grow_heap(run);
	int turn = take_turns(run);

	return turn < 0 ? LONGEST_SLEEP_MS : MIN(turn, LONGEST_SLEEP_MS);
}

void hurry_thread(void)
{
	setpriority(PRIO_PROCESS, gettid(), PRIO_MIN);
}

/* A run that ends with no loader should cost nothing while it waits for one. */
static bool is_abandoned(struct bpf_run *run)
{
	HOLD_LOCK(run);
	struct stp_status status;

	return run->is_detached && run->program->backend->status(run->program, &status) &&
	       status.state != STP_STATE_RUNNING;
}

static void disarm(struct bpf_run *run)
{
	run->is_stopping = true;
	end_pipes(run);
	HOLD_LOCK(run);

	remove_pipes(run);
	settle_hooks(run);
	close_links(run);
}

static void *keep(void *argument)
{
	struct keeper *k = argument;

	hurry_thread();
	pthread_mutex_lock(&k->run->lock);
	k->watched[WATCH_FILES].fd = watch_versions(k->run);
	pthread_mutex_unlock(&k->run->lock);
	sem_post(&k->is_ready);
	for (int sleep = heed(k); !k->is_ending;) {
		if (is_abandoned(k->run)) {
			disarm(k->run);
			break;
		}
		if (poll(k->watched, WATCHED, sleep) >= 0)
			sleep = heed(k);
	}
	HOLD_LOCK(k->run);

	if (!k->run->is_settled)
		review_versions(k->run);
	stop_guarding_versions(k->run);
	for (int i = WATCH_TARGET; i < WATCHED; i++)
		close_indirect(&k->watched[i].fd);
	return NULL;
}

bool start_keeper(struct bpf_run *run)
{
	pthread_mutex_lock(&run->lock);
	struct keeper *k = arena_new(&run->arena, struct keeper);
	int64_t target = header_of(run)->target;
	int descriptors[WATCHED] = {
		[WATCH_NEWS] = run->maps[STP_BPF_NEWS_BELL],
		[WATCH_END] = run->news_bell.event,
		[WATCH_TARGET] = target ? (int)syscall(SYS_pidfd_open, target, 0) : -1,
		[WATCH_CPUS] = watch_cpus(run),
	};

	k->run = run;
	header_of(run)->target_has_ended = target && descriptors[WATCH_TARGET] < 0;
	for (int i = 0; i < WATCHED; i++)
		k->watched[i] = (struct pollfd){ descriptors[i], POLLIN, 0 };
	sem_init(&k->is_ready, 0, 0);
	bool has_started = start_timers(run) && start_pipes(run);

	pthread_mutex_unlock(&run->lock);
	if (!has_started)
		return false;
	errno = pthread_create(&k->thread, NULL, keep, k);
	if (errno)
		return complain("cannot start a thread for %s: %m", run->program->name);
	run->keeper = k;
	while (sem_wait(&k->is_ready) != 0)
		;
	return true;
}

void end_keeper(struct bpf_run *run)
{
	end_timers(run);
	if (run->keeper) {
		run->keeper->is_ending = true;
		ring_bell(&run->news_bell);
		pthread_join(run->keeper->thread, NULL);
	}
	run->keeper = NULL;
	end_pipes(run);
}
