/* What stands behind runtime.h: the descriptor of a hand-written module, and the way from its
 * calls to a context.  No name here is for the module's own use. */
#ifndef STP_PUBLIC_MODULE_H
#define STP_PUBLIC_MODULE_H

#include "core/buffers.h"

static struct {
	struct task_struct *task; /* that is in probe_start() or probe_exit() */
	struct stp_context *context;
	bool owes_exit;
	char fault[256]; /* the first call that failed in probe_start() */

	/* Set by probes.c and counter.c, to undo whatever the module leaves. */
	void (*disarm)(void);
	void (*close)(void);
} _stp_run;

/* While this CPU runs one of the module's handlers: 1, and more for each NMI or breakpoint that it
 * is in. */
static DEFINE_PER_CPU(int, _stp_handler_level);
#define _stp_level() (1 + (int)((preempt_count() & NMI_MASK) >> NMI_SHIFT))

static __printf(1, 2) __maybe_unused void _stp_note_fault(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (!_stp_run.fault[0])
		vsnprintf(_stp_run.fault, sizeof(_stp_run.fault), format, args);
	va_end(args);
}

/* Calls `action` with `data` as c->saved: in the caller's context if it has one, and otherwise, as
 * from a timer of the module's own, in a hit. */
static void _stp_with_context(stp_handler *action, void *data)
{
	static const struct stp_site site = { .point = "a callback of the module" };
	struct stp_context *c;

	if (in_task() && READ_ONCE(_stp_run.task) == current) {
		c = _stp_run.context;
		c->may_sleep = !in_atomic() && !irqs_disabled() && !rcu_preempt_depth();
	} else if (this_cpu_read(_stp_handler_level) == _stp_level()) {
		c = raw_cpu_read(stp_this_context);
	} else {
		stp_hit(&site, action, NULL, NULL, data);
		return;
	}
	c->saved = data;
	action(c);
}

static void _stp_put_formatted(struct stp_context *c)
{
	u32 length = snprintf(NULL, 0, "%pV", c->saved);
	char *at = stp_out_reserve(c, sizeof(length) + length + 1);

	if (!at)
		return;
	length = scnprintf(at + sizeof(length), length + 1, "%pV", c->saved);
	memcpy(at, &length, sizeof(length));
	stp_out_commit(c, STP_RECORD_TEXT, at + sizeof(length) + length);
}

static void _stp_printf(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	_stp_with_context(_stp_put_formatted, &(struct va_format){ format, &args });
	va_end(args);
}

static void _stp_fail_formatted(struct stp_context *c)
{
	stp_fail(c, "%pV", c->saved);
}

static void _stp_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	_stp_with_context(_stp_fail_formatted, &(struct va_format){ format, &args });
	va_end(args);
}

static void _stp_exit(void)
{
	stp_session_stop(0);
}

static void _stp_print_flush(void)
{
	_stp_with_context(stp_out_publish, NULL);
}

static void _stp_enter_phase(struct stp_context *c)
{
	_stp_run.context = c;
	WRITE_ONCE(_stp_run.task, current);
}

static void _stp_leave_phase(struct stp_context *c)
{
	WRITE_ONCE(_stp_run.task, NULL);
	c->may_sleep = 1;
}

static void _stp_call_start(struct stp_context *c)
{
	int result;

	_stp_enter_phase(c);
	result = probe_start();
	_stp_leave_phase(c);
	_stp_run.owes_exit = result >= 0;
	if (result < 0)
		stp_fail(c, "probe_start() returned %d%s%s", result, _stp_run.fault[0] ? ": " : "",
			 _stp_run.fault);
	else if (_stp_run.fault[0])
		stp_notice("%s", _stp_run.fault);
}

static void _stp_call_exit(struct stp_context *c)
{
	if (!_stp_run.owes_exit)
		return;
	_stp_run.owes_exit = false;
	_stp_enter_phase(c);
	probe_exit();
	_stp_leave_phase(c);
}

static void _stp_disarm(void)
{
	if (_stp_run.disarm)
		_stp_run.disarm();
}

static void _stp_close(void)
{
	/* The loader was killed.  There is nobody to print to, but the module must still undo what
	 * it has set up by itself. */
	if (_stp_run.owes_exit)
		probe_exit();
	if (_stp_run.close)
		_stp_run.close();
}

static const struct stp_part _stp_part = {
	.name = "hand-written",
	.disarm = _stp_disarm,
	.close = _stp_close,
};

static const struct stp_site _stp_phases[] = {
	{ .handler = _stp_call_start,
	  .at = { STP_AT_PHASE, .phase.when = STP_PHASE_BEGIN },
	  .point = "probe_start" },
	{ .handler = _stp_call_exit,
	  .at = { STP_AT_PHASE, .phase.when = STP_PHASE_END },
	  .point = "probe_exit" },
	{ .handler = _stp_call_exit,
	  .at = { STP_AT_PHASE, .phase.when = STP_PHASE_ERROR },
	  .point = "probe_exit" },
};

extern const struct stp_part stp_phase_part;

static const struct stp_use _stp_uses[] = {
	{ &stp_phase_part, _stp_phases, ARRAY_SIZE(_stp_phases) },
	{ &_stp_part, NULL, 0 },
};

#define _STP_USUAL(field, name, usual, least, most) _stp_usual_##field = (usual),
enum {
	STP_LIMITS(_STP_USUAL)
};

#ifndef MAXSKIPPED
#define MAXSKIPPED _stp_usual_skipped
#endif
#ifndef MINSTACKSPACE
#define MINSTACKSPACE _stp_usual_stack_bytes
#endif
#ifdef STP_NETLINK_ONLY
#define _STP_TRANSPORT_FLAG STP_MODULE_NETLINK_ONLY
#else
#define _STP_TRANSPORT_FLAG STP_MODULE_STREAMS
#endif
#ifdef STP_NO_OVERLOAD
#define _STP_OVERLOAD_FLAG STP_MODULE_NO_OVERLOAD
#else
#define _STP_OVERLOAD_FLAG 0
#endif

const struct stp_module stp_module = {
	.limits = {
		.string_size = _stp_usual_string_size,
		.skipped = MAXSKIPPED,
		.stack_bytes = MINSTACKSPACE,
		.overload_threshold = _stp_usual_overload_threshold,
		.overload_interval = _stp_usual_overload_interval,
	},
	.flags = _STP_TRANSPORT_FLAG | _STP_OVERLOAD_FLAG,
	.uses = _stp_uses,
	.use_count = ARRAY_SIZE(_stp_uses),
};

/* stap defines this, to name the build of the kernel that the module is for. */
#ifndef _STP_KERNEL_ENTRY
#define _STP_KERNEL_ENTRY ""
#endif

static const char _stp_manifest[] __used __section(".comment.spile") = "spile 1\n" _STP_KERNEL_ENTRY
								       "uses phase\n";

#endif
