/* Interrupts, and work that is put off to one. */
#ifndef STP_COMPAT_INTERRUPTS_H
#define STP_COMPAT_INTERRUPTS_H

#include <linux/hardirq.h>
#include <linux/irq_work.h>

#include "compat/compat.h"

#ifndef in_hardirq
#define in_hardirq in_irq
#endif

#ifndef HAVE_IRQ_WORK_IS_BUSY
#define irq_work_is_busy(work) (atomic_read(&(work)->flags) & IRQ_WORK_BUSY)
#define IRQ_WORK_INIT_HARD(callback)                                                               \
	((struct irq_work){ .flags = ATOMIC_INIT(IRQ_WORK_HARD_IRQ), .func = (callback) })
#endif

#endif
