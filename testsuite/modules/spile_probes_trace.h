/* The tracepoints of spile_probes.c. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM spile_probes

#if !defined(SPILE_PROBES_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define SPILE_PROBES_TRACE_H

#include <linux/tracepoint.h>

/* clang-format off */
TRACE_EVENT(spile_nine,
	TP_PROTO(int a, long b, char c, short d, long e, long f, int g, long h, const char *i),
	TP_ARGS(a, b, c, d, e, f, g, h, i),
	TP_STRUCT__entry(__field(int, a)),
	TP_fast_assign(__entry->a = a;),
	TP_printk("%d", __entry->a)
);
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE spile_probes_trace
#include <trace/define_trace.h>
