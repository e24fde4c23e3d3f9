#include <linux/kprobes.h>

static inline struct kretprobe *test_get_kretprobe(struct kretprobe_instance *instance)
{
	return get_kretprobe(instance);
}
