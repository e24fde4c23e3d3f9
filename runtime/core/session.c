/* The life of the one run that a module serves. */
#include <linux/cred.h>
#include <linux/module.h>
#include <linux/pid_namespace.h>
#include <linux/rcupdate.h>
#include <linux/sched/signal.h>

#include "core/buffers.h"
#include "core/namespace.h"

/* A loader attaches at once, so one that has not by now was killed. */
#define ATTACH_PATIENCE (30 * HZ)

enum step {
	STEP_LOADED,
	STEP_ATTACHED,
	STEP_OPENED,
	STEP_STARTED,
	STEP_FINISHED,
	STEP_RELEASED,
};

struct pid_namespace *stp_pid_namespace __read_mostly;
struct pid *stp_target_process;
s64 stp_target_id __read_mostly, stp_loader_id, stp_loader_uid;

static DEFINE_MUTEX(step_lock); /* held through a step, which may wait for the reader */
static enum step step;
static u32 armed;		     /* uses whose arm() has been called */
static struct task_struct *stepping; /* the loader's thread, while it opens or starts the parts */

static DEFINE_MUTEX(parts_lock); /* keeps receive() apart from close() */
static u32 opened;
static bool receiving;

static unsigned long loaded_at;
static unsigned int fail_at;
static atomic_t fault_points;

int stp_injected_fault(const char *purpose)
{
	if (!fail_at || atomic_inc_return(&fault_points) != fail_at)
		return 0;
	return stp_start_error(-ENOMEM, "%s failed, as spile_fail_at=%u asked", purpose, fail_at);
}

s64 stp_id_in_namespace(struct task_struct *task, bool of_process)
{
	s64 id = __task_pid_nr_ns(task, of_process ? PIDTYPE_TGID : PIDTYPE_PID, stp_pid_namespace);

	return id ?: -(s64)(of_process ? task->tgid : task->pid);
}

/* A killed loader sends no command, and its file cannot close while it is arming. */
int stp_stopping(void)
{
	return READ_ONCE(stp_state) >= STP_STATE_STOPPING ||
	       (READ_ONCE(stepping) == current && fatal_signal_pending(current));
}

static int meet_loader(const struct stp_settings *settings)
{
	struct pid_namespace *namespace = task_active_pid_ns(current);

	if (namespace != &init_pid_ns)
		stp_pid_namespace = get_pid_ns(namespace);
	stp_loader_id = task_tgid_vnr(current);
	stp_loader_uid = __kuid_val(current_uid());
	stp_target_id = settings->target;
	if (!settings->target)
		return 0;
	stp_target_process = find_get_pid(settings->target);
	if (!stp_target_process)
		return stp_start_error(-ESRCH, "there is no process %u", settings->target);
	return 0;
}

int stp_session_attach(const struct stp_settings *settings)
{
	int error;

	if (cmpxchg(&stp_state, STP_STATE_LOADED, STP_STATE_STARTING) != STP_STATE_LOADED)
		return -EBUSY;
	step = STEP_ATTACHED;
	error = meet_loader(settings);
	if (!error)
		error = stp_contexts_open();
	if (!error)
		error = stp_hits_open();
	if (!error)
		error = stp_buffers_open(settings->buffer_size);
	return error;
}

/* For netlink commands, which must not wait for a step. */
static bool lock_before_opening(void)
{
	if (!mutex_trylock(&step_lock))
		return false;
	if (step == STEP_ATTACHED)
		return true;
	mutex_unlock(&step_lock);
	return false;
}

int stp_session_set(const char *name, const char *text, const s64 *number)
{
	int error;

	if (!lock_before_opening())
		return -EBUSY;
	error = stp_set_parameter(name, text, number);
	mutex_unlock(&step_lock);
	return error;
}

int stp_session_resolve(u32 first, const void *addresses, u32 count)
{
	if (!count || (u64)first + count > stp_module.address_count)
		return -EINVAL;
	if (!lock_before_opening())
		return -EBUSY;
	memcpy(stp_module.addresses + first, addresses, count * sizeof(u64));
	mutex_unlock(&step_lock);
	return 0;
}

int stp_session_upload(const char *name, const void *data, u32 size)
{
	int error = -ENOENT;

	mutex_lock(&parts_lock);
	for (u32 i = 0; i < stp_module.use_count; i++) {
		const struct stp_part *part = stp_module.uses[i].part;

		if (part->receive && strcmp(part->name, name) == 0) {
			error = receiving ? part->receive(data, size) : -EBUSY;
			break;
		}
	}
	mutex_unlock(&parts_lock);
	return error;
}

static int part_failed(const struct stp_part *part, const char *hook, int error)
{
	stp_session_stop(STP_FAILED_BY_ERROR);
	return stp_start_error(error, "cannot %s the '%s' probes: error %d", hook, part->name,
			       -error);
}

static int open_parts(void)
{
	while (opened < stp_module.use_count) {
		const struct stp_use *use = &stp_module.uses[opened++];
		int error = use->part->open ? use->part->open(use->sites, use->count) : 0;

		if (error)
			return part_failed(use->part, "set up", error);
	}
	mutex_lock(&parts_lock);
	receiving = true;
	mutex_unlock(&parts_lock);
	step = STEP_OPENED;
	return 0;
}

static int arm_and_begin(void)
{
	struct stp_context *c;

	while (armed < stp_module.use_count && !stp_stopping()) {
		const struct stp_part *part = stp_module.uses[armed++].part;
		int error = part->arm ? part->arm() : 0;

		if (error)
			return part_failed(part, "arm", error);
	}
	if (stp_stopping())
		return 0;
	step = STEP_STARTED;
	c = stp_borrow_context();
	stp_run_first_probes(c);
	stp_return_context(c);
	stp_start_handling();
	for (u32 i = 0; i < armed && !stp_stopping(); i++) {
		if (stp_module.uses[i].part->start)
			stp_module.uses[i].part->start();
	}
	return 0;
}

static int take_step(enum step from, int (*action)(void))
{
	int error;

	if (mutex_lock_killable(&step_lock))
		return -EINTR;
	WRITE_ONCE(stepping, current);
	error = step == from && !stp_session_failed() ? action() : -EBUSY;
	WRITE_ONCE(stepping, NULL);
	mutex_unlock(&step_lock);
	return error;
}

int stp_session_open(void)
{
	return take_step(STEP_ATTACHED, open_parts);
}

int stp_session_start(void)
{
	return take_step(STEP_OPENED, arm_and_begin);
}

int stp_session_snapshot(struct stp_snapshot *request)
{
	int error = -ENOENT;

	/* The lock keeps out the begin and end probes, which run with interrupts on. */
	if (mutex_lock_killable(&step_lock))
		return -EINTR;
	if (step != STEP_STARTED)
		error = -EBUSY;
	else if (stp_module.take_snapshot)
		error = stp_module.take_snapshot(request);
	mutex_unlock(&step_lock);
	return error;
}

int stp_session_is_under_way(void)
{
	return READ_ONCE(step) == STEP_STARTED;
}

void stp_session_rejoin(void)
{
	WRITE_ONCE(stp_loader_id, stp_visible_pid(current));
}

static void disarm_parts(void)
{
	bool had_probes = false;

	while (armed) {
		const struct stp_part *part = stp_module.uses[--armed].part;

		if (part->disarm)
			part->disarm();
	}

	/* Handlers run with interrupts off, so none outlasts a grace period. */
	for (u32 i = 0; i < opened; i++)
		had_probes |= stp_module.uses[i].part != &stp_phase_part;
	if (had_probes)
		synchronize_rcu_expedited();
}

void stp_session_disarm(void)
{
	mutex_lock(&step_lock);
	if (armed)
		disarm_parts();
	mutex_unlock(&step_lock);
}

static void run_last_probes(void)
{
	struct stp_context *c = stp_borrow_context();

	stp_run_last_probes(c);
	stp_return_context(c);
}

static void close_parts(void)
{
	mutex_lock(&parts_lock);
	receiving = false;
	mutex_unlock(&parts_lock);
	while (opened) {
		const struct stp_part *part = stp_module.uses[--opened].part;

		if (part->close)
			part->close();
	}
}

void stp_session_finish(int with_probes)
{
	stp_session_stop(0);
	mutex_lock(&step_lock);
	if (step < STEP_FINISHED) {
		disarm_parts();
		if (with_probes && step == STEP_STARTED)
			run_last_probes();
		stp_check_hits();
		close_parts();
		step = STEP_FINISHED;
		/* Pairs with is_finished() in buffers.c, and give_status() in transport/control.c.
		 */
		smp_store_release(&stp_state, STP_STATE_FINISHED);
		stp_wake_loader();
	}
	mutex_unlock(&step_lock);
}

void stp_session_release(void)
{
	stp_session_finish(0);
	stp_buffers_close();
	stp_hits_close();
	stp_contexts_close();
	put_pid(stp_target_process);
	stp_target_process = NULL;
	if (stp_pid_namespace)
		put_pid_ns(stp_pid_namespace);
	stp_pid_namespace = NULL;
	WRITE_ONCE(step, STEP_RELEASED);
}

static int show_orphaned(char *text, const struct kernel_param *parameter)
{
	enum step now = READ_ONCE(step);
	unsigned long since = READ_ONCE(loaded_at);
	bool forgotten =
		now == STEP_LOADED && since && time_after(jiffies, since + ATTACH_PATIENCE);

	return sprintf(text, "%c\n", now == STEP_RELEASED || forgotten ? 'Y' : 'N');
}

int stp_refuse_parameter(const char *text, const struct kernel_param *parameter)
{
	return -EPERM;
}

static const struct kernel_param_ops orphaned_ops = { .set = stp_refuse_parameter,
						      .get = show_orphaned };

module_param_cb(spile_orphaned, &orphaned_ops, NULL, 0400);
module_param_named(spile_fail_at, fail_at, uint, 0);
MODULE_PARM_DESC(spile_fail_at, "For tests: fail the Nth allocation or registration");

void stp_session_load(void)
{
	WRITE_ONCE(loaded_at, jiffies | 1);
}

/* The session file pins the module, so any run is over by now, or else detached. */
void stp_session_unload(void)
{
	if (step == STEP_STARTED) {
		stp_session_finish(1);
		stp_session_release();
	}
	stp_buffers_close();
	stp_check_memory();
}
