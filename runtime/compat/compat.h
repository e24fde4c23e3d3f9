/* What differs between kernels.  The rest of the runtime is written for the newest interface.
 *
 * Distributions backport, so nothing here looks at a version.  HAVE_NAME is defined when
 * features/name.c compiles; see find-features.  The tests are compiled as one file, so each names
 * its function test_name and defines no macro.
 *
 * This header includes no kernel header, and is included after them.  A difference that needs
 * more than a macro has a header of its own in this folder, which includes this one. */
#ifndef STP_COMPAT_H
#define STP_COMPAT_H

#include "stp_features.h"

#ifndef HAVE_TIMER_DELETE_SYNC
#define timer_delete_sync(timer) del_timer_sync(timer)
#endif

#ifndef HAVE_HRTIMER_SETUP
#define hrtimer_setup(timer, callback, clock, mode)                                                \
	do {                                                                                       \
		hrtimer_init(timer, clock, mode);                                                  \
		(timer)->function = (callback);                                                    \
	} while (0)
#endif

#ifdef HAVE_TRACE_PUTS_LENGTH
#define __trace_puts(address, text) __trace_puts(address, text, strlen(text))
#endif

#ifndef HAVE_TASK_STATE
#define stp_state_of_task(task) READ_ONCE((task)->state)
#else
#define stp_state_of_task(task) READ_ONCE((task)->__state)
#endif

#ifndef HAVE_PDE_DATA
#define pde_data PDE_DATA
#endif

#ifndef HAVE_PERF_EXTENDED_TYPES
#define PERF_PMU_CAP_EXTENDED_HW_TYPE 0
#define PERF_PMU_TYPE_SHIFT 32
#endif

#endif
