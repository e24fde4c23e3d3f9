/* Finds probed modules, checks their builds, and tells the parts when they come and go. */
#include <linux/elf.h>
#include <linux/kobject.h>
#include <linux/mutex.h>
#include <linux/uaccess.h>

#include "compat/hex.h"
#include "compat/module_memory.h"
#include "providers/attach.h"
#include "providers/modules.h"
#include "stp_context.h"
#include "stp_module.h"
#include "stp_probes.h"

#define LONGEST_BUILD_ID 64

/* Guards every target, and stp_attaching_late. */
static DEFINE_MUTEX(lock);

static const struct stp_in_module *module_of(const struct stp_site *site)
{
	return site->at.kind == STP_AT_CODE ? &site->at.code.module : &site->at.tracepoint.module;
}

static const char *name_of(const struct stp_target *target)
{
	return module_of(target->sites[0])->name;
}

/* The kernel keeps no pointer to the note, but loads it with the read-only data.  The search
 * crosses the gaps between variables, where KASAN would report an ordinary read. */
static bool has_build_id(const struct module *module, const char *hex)
{
	size_t size, length = strlen(hex) / 2;
	const u8 *data = stp_module_rodata(module, &size);
	struct {
		struct elf_note header;
		char owner[4];
		u8 id[LONGEST_BUILD_ID];
	} seen, note = { { sizeof(note.owner), length, 3 /* NT_GNU_BUILD_ID */ }, "GNU" };

	if (!length)
		return true;
	if (length > sizeof(note.id) || hex2bin(note.id, hex, length))
		return false;
	length += offsetof(typeof(note), id);
	for (size_t at = 0; at + length <= size; at += 4)
		if ((u32)READ_ONCE_NOCHECK(*(const unsigned long *)(data + at)) ==
			    sizeof(note.owner) &&
		    !copy_from_kernel_nofault(&seen, data + at, length) &&
		    !memcmp(&seen, &note, length))
			return true;
	return false;
}

static int attach(struct stp_follower *follower, struct stp_target *target, struct module *module)
{
	const struct stp_site *site = target->sites[0];
	int error;

	if (target->module || stp_stopping())
		return 0;
	target->module = module;
	target->seen = true;
	if (!has_build_id(module, module_of(site)->build_id))
		return stp_attach_error(
			-ESTALE, site,
			"the loaded module is another build than the one that the "
			"script was translated for; translate it again, or load that one");
	error = follower->attach(target);
	if (error)
		follower->detach(target);
	return error;
}

static void detach(struct stp_follower *follower, struct stp_target *target)
{
	if (target->module)
		follower->detach(target);
	target->module = NULL;
}

static void tell_targets(struct stp_follower *follower, struct module *module, bool loaded)
{
	mutex_lock(&lock);
	stp_attaching_late = true;
	for (u32 i = 0; i < follower->count; i++) {
		if (strcmp(name_of(&follower->targets[i]), module->name))
			continue;
		if (loaded)
			attach(follower, &follower->targets[i], module);
		else
			detach(follower, &follower->targets[i]);
	}
	stp_attaching_late = false;
	mutex_unlock(&lock);
}

/* LIVE catches a module that was halfway loaded when we began to listen. */
static int on_coming(struct notifier_block *block, unsigned long state, void *module)
{
	if (state == MODULE_STATE_COMING || state == MODULE_STATE_LIVE)
		tell_targets(container_of(block, struct stp_follower, coming), module, true);
	return NOTIFY_DONE;
}

static int on_going(struct notifier_block *block, unsigned long state, void *module)
{
	if (state == MODULE_STATE_GOING)
		tell_targets(container_of(block, struct stp_follower, going), module, false);
	return NOTIFY_DONE;
}

/* The loaded module of that name, with a reference; or NULL. */
static struct module *get_module(const char *name)
{
	struct kobject *entry = kset_find_obj(THIS_MODULE->mkobj.kobj.kset, name);
	struct module *module;

	if (!entry)
		return NULL;
	module = container_of(entry, struct module_kobject, kobj)->mod;
	if (module && (module->state != MODULE_STATE_LIVE || !try_module_get(module)))
		module = NULL;
	kobject_put(entry);
	return module;
}

static bool in_same_module(const struct stp_site *a, const struct stp_site *b)
{
	return !strcmp(module_of(a)->name, module_of(b)->name) &&
	       !strcmp(module_of(a)->build_id, module_of(b)->build_id);
}

static struct stp_target *find_target(struct stp_follower *follower, const struct stp_site *site)
{
	for (u32 i = follower->count; i-- > 0;)
		if (in_same_module(follower->targets[i].sites[0], site))
			return &follower->targets[i];
	return NULL;
}

int stp_follower_open(struct stp_follower *follower, const struct stp_site *sites, u32 count)
{
	u32 listed = 0, runs = 1;

	for (u32 i = 1; i < count; i++)
		runs += !in_same_module(&sites[i - 1], &sites[i]);
	follower->targets = stp_alloc(runs * sizeof(*follower->targets), -1, "module probes");
	follower->sites = stp_alloc(count * sizeof(*follower->sites), -1, "module probes");
	if (!follower->targets || !follower->sites)
		return -ENOMEM;

	for (u32 first = 0; first < count; first++) {
		struct stp_target *target;
		int error;

		if (find_target(follower, &sites[first]))
			continue;
		target = &follower->targets[follower->count++];
		target->sites = &follower->sites[listed];
		for (u32 i = first; i < count; i++)
			if (in_same_module(&sites[first], &sites[i]))
				target->sites[target->count++] = &sites[i];
		listed += target->count;
		error = follower->prepare(target);
		if (error)
			return error;
	}
	return 0;
}

int stp_follower_arm(struct stp_follower *follower)
{
	int error = 0;

	/* After the kernel has set up a module's jump labels, tracepoints and kprobe blocklist, and
	 * before it takes them down. */
	follower->going = (struct notifier_block){ .notifier_call = on_going, .priority = 100 };
	follower->coming = (struct notifier_block){ .notifier_call = on_coming, .priority = -100 };
	register_module_notifier(&follower->going);
	register_module_notifier(&follower->coming);

	for (u32 i = 0; i < follower->count && !error && !stp_stopping(); i++) {
		struct module *module = get_module(name_of(&follower->targets[i]));

		if (!module)
			continue;
		mutex_lock(&lock);
		error = attach(follower, &follower->targets[i], module);
		mutex_unlock(&lock);
		module_put(module);
	}
	return error;
}

void stp_follower_disarm(struct stp_follower *follower)
{
	unregister_module_notifier(&follower->coming);
	mutex_lock(&lock);
	for (u32 i = 0; i < follower->count; i++)
		detach(follower, &follower->targets[i]);
	mutex_unlock(&lock);
	unregister_module_notifier(&follower->going);

	/* With several, a wildcard or a list of alternatives is likelier than a mistake. */
	if (follower->count == 1 && !follower->targets[0].seen)
		stp_notice("the module %s was never loaded, so its probes did not fire",
			   name_of(&follower->targets[0]));
}

void stp_follower_close(struct stp_follower *follower)
{
	for (u32 i = 0; i < follower->count; i++)
		stp_free_hooks(follower->targets[i].data);
	stp_free(follower->sites);
	stp_free(follower->targets);
}
