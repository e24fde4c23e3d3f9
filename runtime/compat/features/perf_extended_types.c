#include <linux/perf_event.h>

static inline int test_perf_extended_types(void)
{
	return PERF_PMU_CAP_EXTENDED_HW_TYPE;
}
