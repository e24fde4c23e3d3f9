#include <linux/pagemap.h>

static inline size_t test_fault_in_readable(void)
{
	return fault_in_readable(NULL, 1);
}
