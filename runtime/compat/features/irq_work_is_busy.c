#include <linux/irq_work.h>

static inline bool test_irq_work_is_busy(struct irq_work *work)
{
	return irq_work_is_busy(work);
}
