#include "loader/session/signals.h"

#include "loader/session/stream.h"

#include <errno.h>
#include <stdatomic.h>
#include <unistd.h>

/* Its handler does nothing but make a blocked system call fail. */
#define NUDGE SIGURG
#define NUDGE_NS 100000000

/* Ends the watcher's wait. */
#define WAKE SIGRTMIN

/* One Ctrl-C may reach us twice: from the terminal, and through a parent that passes it on. */
#define REPEAT_SECONDS 1.0

struct watcher {
	struct session *session;
	sigset_t signals;
	pthread_t thread, caller;
	double interrupted_at;
	_Atomic bool ending;
};

static void do_nothing(int signal)
{
	(void)signal;
}

static void nudge_other_threads(const struct watcher *watcher)
{
	pid_t reader = watcher->session->reader_thread;

	pthread_kill(watcher->caller, NUDGE);
	if (reader)
		tgkill(getpid(), reader, NUDGE);
}

static void take_interruption(struct watcher *watcher, const siginfo_t *signal)
{
	struct session *session = watcher->session;
	const struct children *children = &session->children;

	if (session->interruptions && seconds_now() - watcher->interrupted_at < REPEAT_SECONDS)
		return;
	watcher->interrupted_at = seconds_now();

	/* Only a probe that never ends is left by now; our exit stops it, and disarms. */
	if (++session->interruptions == 3)
		_exit(128 + signal->si_signo);
	session_stop(session);

	/* A terminal has signalled the command too. */
	if (signal->si_code != SI_KERNEL && children->target > 0 && !children->target_ended)
		kill(children->target, signal->si_signo);
}

static void *watch(void *argument)
{
	const struct timespec moment = { .tv_nsec = NUDGE_NS };
	struct watcher *watcher = argument;
	struct session *session = watcher->session;

	while (!watcher->ending) {
		siginfo_t signal;
		int number = sigtimedwait(&watcher->signals, &signal,
					  session->interruptions ? &moment : NULL);

		if (number < 0) {
			if (errno == EAGAIN)
				nudge_other_threads(watcher);
		} else if (number == SIGCHLD) {
			children_reap(&session->children);
			if (session->children.target_ended)
				session_stop(session);
		} else if (number == SIGUSR2) {
			session->switch_wanted = true;
			session->switch_signals++;
			stream_wake(session);
		} else if (number == SIGQUIT && session->can_detach &&
			   (session->detach_wanted || !session->interruptions)) {
			watcher->interrupted_at = seconds_now();
			if (!atomic_exchange(&session->detach_wanted, true))
				session->interruptions++;
			nudge_other_threads(watcher);
		} else if (number != WAKE) {
			take_interruption(watcher, &signal);
		}
	}
	return NULL;
}

struct watcher *watcher_start(struct session *session)
{
	struct watcher *watcher = arena_new(&session->arena, struct watcher);
	const int taken[] = { SIGINT, SIGTERM, SIGQUIT, SIGCHLD, SIGUSR2, WAKE };
	struct sigaction hangup;

	watcher->session = session;
	watcher->caller = pthread_self();
	sigemptyset(&watcher->signals);
	for (size_t i = 0; i < ARRAY_SIZE(taken); i++)
		sigaddset(&watcher->signals, taken[i]);
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* nohup */
		sigaddset(&watcher->signals, SIGHUP);
	sigset_t blocked = watcher->signals;

	/* A write that cannot go on should fail, and not kill us. */
	sigaddset(&blocked, SIGPIPE);
	sigaddset(&blocked, SIGXFSZ);
	pthread_sigmask(SIG_BLOCK, &blocked, &session->children.signal_mask);
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
	sigaction(NUDGE, &(struct sigaction){ .sa_handler = do_nothing }, NULL);
	errno = pthread_create(&watcher->thread, NULL, watch, watcher);
	if (!errno)
		return watcher;
	complain("cannot start a thread: %m");
	return NULL;
}

void watcher_end(struct watcher *watcher)
{
	watcher->ending = true;
	pthread_kill(watcher->thread, WAKE);
	pthread_join(watcher->thread, NULL);
}
