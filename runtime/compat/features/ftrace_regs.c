#include <linux/ftrace.h>

static inline int test_ftrace_regs(struct ftrace_regs *regs)
{
	return !ftrace_get_regs(regs);
}
