/* The runtime's public interface, for a module written by hand in C and run by `stap FILE.c`.
 *
 * Include this first, in the module's one source file, then "counter.c" and "probes.c" as needed.
 * Define STP_NETLINK_ONLY before it to have the output travel by netlink, with no relay buffers.
 * MAXSKIPPED, MINSTACKSPACE and STP_NO_OVERLOAD are read too.  See examples/count.c. */
#ifndef STP_PUBLIC_RUNTIME_H
#define STP_PUBLIC_RUNTIME_H

#include <linux/cpumask.h>
#include <linux/kernel.h>
#include <linux/kprobes.h>
#include <linux/module.h>

#include "core/hit.h"
#include "core/namespace.h"
#include "stp_out.h"

/* The module defines these two.  Both may sleep, and no handler runs while they do.
 * A negative result from probe_start() fails the run.  After any other, probe_exit() is called
 * once, even if the loader is killed. */
int probe_start(void);
void probe_exit(void);

/* These may be called in any context, from probe_start() to probe_exit(). */

/* Prints, with the conversions of the kernel's printk().  In probe_start() and probe_exit() it
 * waits for room, so hold no spinlock there: a kernel without CONFIG_PREEMPT_COUNT cannot tell. */
static __printf(1, 2) void _stp_printf(const char *format, ...) __maybe_unused;
#define _stp_print(text) _stp_printf("%s", text)

/* Prints a line on the loader's standard error. */
#define _stp_warn(...) stp_notice(__VA_ARGS__)

/* Prints an error and fails the run; the caller goes on. */
static __printf(1, 2) void _stp_error(const char *format, ...) __maybe_unused;

/* Ends the run. */
static void _stp_exit(void) __maybe_unused;

/* Sends what has been printed, which otherwise goes when the handler returns. */
static void _stp_print_flush(void) __maybe_unused;

/* The process id of -c or -x, or 0; and the current process's, to compare it with. */
#define _stp_target ((pid_t)stp_target(NULL))
#define _stp_pid() ((pid_t)stp_visible_pid(current))

/* for_each_cpu(cpu), with no mask, visits each CPU that is or can come online. */
#undef for_each_cpu
#define for_each_cpu(cpu, ...) _stp_for_each_cpu(cpu, ##__VA_ARGS__, cpu_possible_mask)
#define _stp_for_each_cpu(cpu, mask, ...)                                                          \
	for ((cpu) = cpumask_first(mask); (cpu) < nr_cpu_ids; (cpu) = cpumask_next(cpu, mask))

#include "public/module.h"

#endif
