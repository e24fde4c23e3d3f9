/* A hand-written module that breaks each rule of audit-module.  It is built, and never loaded. */
#include "runtime.h"

long (*kept)(void);

static noinline long call_found_by_kprobe(void)
{
	struct kprobe finder = { .symbol_name = "kallsyms_lookup_name" };

	if (register_kprobe(&finder))
		return 0;
	unregister_kprobe(&finder);
	return ((long (*)(const char *))finder.addr)("jiffies") + 1;
}

static noinline long jump_to_resolved(void)
{
	return ((long (*)(void))stp_module.addresses[0] ?: kept)();
}

static noinline void call_in_assembly(void)
{
#ifdef CONFIG_ARM64
	asm volatile("blr %0" : : "r"(kept) : "memory");
#else
	asm volatile("call *kept(%%rip)" ::: "memory");
#endif
}

static noinline void switch_ibt_off(void)
{
#ifdef CONFIG_ARM64
	asm volatile("msr sctlr_el1, xzr");
#else
	asm volatile("wrmsr" ::"c"(0x6a2), "a"(0), "d"(0));
#endif
}

int probe_start(void)
{
	call_in_assembly();
	switch_ibt_off();
	return call_found_by_kprobe() + jump_to_resolved();
}

void probe_exit(void)
{
}
