/* Makes NMIs, which emulation has no counters to make.  Writing N to
 * /sys/module/spile_nmi/parameters/send from CPU 0 sends that many to CPU 1, one at a time, and
 * each calls spile_in_nmi() once. */
#include <linux/delay.h>
#include <linux/module.h>
#include <asm/apic.h>
#include <asm/nmi.h>

#define RECEIVER 1

static bool on_its_way;
static long received;

long spile_in_nmi(long count);

noinline long spile_in_nmi(long count)
{
	barrier();
	return count + 1;
}

static int on_nmi(unsigned int type, struct pt_regs *regs)
{
	if (raw_smp_processor_id() != RECEIVER || !READ_ONCE(on_its_way))
		return NMI_DONE;
	received = spile_in_nmi(received);
	smp_store_release(&on_its_way, false);
	return NMI_HANDLED;
}

static int send(const char *text, const struct kernel_param *parameter)
{
	long count;
	int error = kstrtol(text, 0, &count);

	while (!error && count-- > 0) {
		if (!cpu_online(RECEIVER))
			return -ENODEV;
		smp_store_mb(on_its_way, true);
		preempt_disable();
		apic->send_IPI_mask(cpumask_of(RECEIVER), NMI_VECTOR);
		preempt_enable();
		do
			usleep_range(100, 200);
		while (smp_load_acquire(&on_its_way));
	}
	return error;
}

static const struct kernel_param_ops send_ops = { .set = send };
module_param_cb(send, &send_ops, NULL, 0200);

static int __init start(void)
{
	return register_nmi_handler(NMI_LOCAL, on_nmi, 0, "spile_nmi");
}

static void __exit stop(void)
{
	unregister_nmi_handler(NMI_LOCAL, "spile_nmi");
}

module_init(start);
module_exit(stop);
MODULE_DESCRIPTION("Sends NMIs for spile's tests");
MODULE_LICENSE("GPL");
