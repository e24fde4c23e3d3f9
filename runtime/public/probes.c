/* Kprobes for hand-written modules.  #include this file.
 *
 * Each struct kprobe names its function with a string in .addr or .symbol_name, or holds an address
 * in .addr; .offset, .pre_handler and .post_handler are as for the kernel.  "sys_NAME" is the entry
 * of that system call, and "sys_open" covers openat too, which today's libc calls in its place.
 *
 * The handlers get the runtime's guards: they run with interrupts off, never nest, and may print.
 */
#ifndef STP_PUBLIC_PROBES_C
#define STP_PUBLIC_PROBES_C

#include "runtime.h"

#include "cpu/code.h"
#include "providers/attach.h"
#include "providers/module_symbols.h"
#include "providers/watching.h"

#ifdef ARCH_OPCODES_ARE_WORDS
#pragma GCC diagnostic ignored "-Wincompatible-pointer-types" /* for a name in .addr */
#endif

#define _STP_SYMBOL_SIZE 160

/* The kprobe that is really registered, in place of the module's own. */
struct _stp_hook {
	struct kprobe kprobe;
	struct kprobe *own;
	struct stp_site site;
	struct list_head link;
	char symbol[_STP_SYMBOL_SIZE];
};

static LIST_HEAD(_stp_hooks);

static void _stp_call_pre_handler(struct stp_context *c)
{
	struct kprobe *own = container_of(c->site, struct _stp_hook, site)->own;
	int *result = c->saved;

	raw_cpu_write(_stp_handler_level, _stp_level());
	*result = own->pre_handler(own, c->regs);
	raw_cpu_write(_stp_handler_level, 0);
}

static void _stp_call_post_handler(struct stp_context *c)
{
	struct kprobe *own = container_of(c->site, struct _stp_hook, site)->own;

	raw_cpu_write(_stp_handler_level, _stp_level());
	own->post_handler(own, c->regs, *(unsigned long *)c->saved);
	raw_cpu_write(_stp_handler_level, 0);
}

static int _stp_pre_hit(struct kprobe *kprobe, struct pt_regs *regs)
{
	struct _stp_hook *hook = container_of(kprobe, struct _stp_hook, kprobe);
	int result = 0;

	if (!stp_skip_if_idle(1))
		stp_hit(&hook->site, _stp_call_pre_handler, regs, NULL, &result);
	return result;
}

static void _stp_post_hit(struct kprobe *kprobe, struct pt_regs *regs, unsigned long flags)
{
	struct _stp_hook *hook = container_of(kprobe, struct _stp_hook, kprobe);

	if (!stp_skip_if_idle(1))
		stp_hit(&hook->site, _stp_call_post_handler, regs, NULL, &flags);
}

static bool _stp_overruns_at(unsigned long start, unsigned int offset)
{
	return start && arch_kprobe_would_overrun(arch_hook_address(start + offset));
}

/* The kernel tells the address of a name only once it is too late, so look in every module.  One
 * leaves sysfs before its symbols are freed. */
static bool _stp_would_overrun(const struct kprobe *kprobe)
{
	struct kset *modules = THIS_MODULE->mkobj.kobj.kset;
	const char *name = kprobe->symbol_name, *colon;
	struct kobject *entry;
	bool overruns = false;

	if (!name)
		return _stp_overruns_at((unsigned long)kprobe->addr, kprobe->offset);
	colon = strchr(name, ':');
	spin_lock(&modules->list_lock);
	list_for_each_entry(entry, &modules->list, entry) {
		struct module *module = container_of(entry, struct module_kobject, kobj)->mod;

		if (!module || (colon && str_has_prefix(name, module->name) != colon - name))
			continue;
		overruns |= _stp_overruns_at(stp_module_symbol(module, colon ? colon + 1 : name),
					     kprobe->offset);
	}
	spin_unlock(&modules->list_lock);
	return overruns;
}

static const char *_stp_why_refused(int error)
{
	if (error == -ENOENT)
		return "the kernel has no such function; see /proc/kallsyms";
	return error == -ERANGE ? ARCH_OVERRUN_REASON : "the kernel refuses a kprobe there";
}

/* With a NULL name it probes own->addr. */
static int _stp_add_hook(struct kprobe *own, const char *name)
{
	struct _stp_hook *hook = stp_alloc(sizeof(*hook), -1, "a kprobe");
	int error;

	if (!hook)
		return -ENOMEM;
	if (name) {
		snprintf(hook->symbol, sizeof(hook->symbol), "%s%s",
			 strstarts(name, "sys_") ? ARCH_SYSCALL_PREFIX : "", name);
		hook->kprobe.symbol_name = hook->symbol;
	} else {
		snprintf(hook->symbol, sizeof(hook->symbol), "%ps", own->addr);
		hook->kprobe.addr = own->addr;
	}
	hook->own = own;
	hook->site.point = hook->symbol;
	hook->kprobe.offset = own->offset;
	hook->kprobe.pre_handler = own->pre_handler ? _stp_pre_hit : NULL;
	hook->kprobe.post_handler = own->post_handler ? _stp_post_hit : NULL;
	error = stp_injected_fault("registering a kprobe");
	if (!error)
		error = _stp_would_overrun(&hook->kprobe) ? -ERANGE
							  : register_kprobe(&hook->kprobe);
	if (!error) {
		list_add(&hook->link, &_stp_hooks);
		return 0;
	}
	_stp_note_fault("cannot probe %s: %s", hook->symbol, _stp_why_refused(error));
	stp_free(hook);
	return error;
}

/* Removes the hooks of `count` probes, or all hooks if `probes` is NULL.  They go in batches, as
 * each call to the kernel waits for a grace period. */
static void _stp_remove_hooks(const struct kprobe *probes, int count)
{
	struct kprobe *batch[64];
	int size;

	do {
		struct _stp_hook *hook;

		size = 0;
		list_for_each_entry(hook, &_stp_hooks, link) {
			if (size < ARRAY_SIZE(batch) &&
			    (!probes || (hook->own >= probes && hook->own < probes + count)))
				batch[size++] = &hook->kprobe;
		}
		stp_remove_kprobes(batch, size);
		for (int i = 0; i < size; i++) {
			hook = container_of(batch[i], struct _stp_hook, kprobe);
			hook->own->nmissed += hook->kprobe.nmissed;
			stp_count_skipped(STP_SKIP_MISSED, hook->kprobe.nmissed);
			list_del(&hook->link);
			stp_free_hooks(hook);
		}
	} while (size == ARRAY_SIZE(batch));
}

static void _stp_remove_all_hooks(void)
{
	_stp_remove_hooks(NULL, 0);
}

/* Optional: every probe is off before probe_exit() runs.  Context: probe_start(), probe_exit(). */
static void _stp_unregister_kprobes(struct kprobe *probes, int count)
{
	_stp_remove_hooks(probes, count);
}

/* Registers all, or none and returns a negative errno.  Context: probe_start(). */
static __maybe_unused int _stp_register_kprobes(struct kprobe *probes, int count)
{
	int error = 0;

	_stp_run.disarm = _stp_remove_all_hooks;
	for (struct kprobe *own = probes; own < probes + count && !error; own++) {
		const char *name = own->symbol_name;

		/* Nothing of ours can be probed, so what points into this module is a string. */
		if (!name && within_module((unsigned long)own->addr, THIS_MODULE))
			name = (const char *)own->addr;
		error = _stp_add_hook(own, name);
		if (!error && name && strcmp(name, "sys_open") == 0)
			error = _stp_add_hook(own, "sys_openat");
	}
	if (error)
		_stp_unregister_kprobes(probes, count);
	return error;
}

#endif
