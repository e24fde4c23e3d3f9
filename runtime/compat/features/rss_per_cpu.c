#include <linux/mm_types.h>

static inline struct percpu_counter *test_rss_per_cpu(struct mm_struct *mm)
{
	return &mm->rss_stat[0];
}
