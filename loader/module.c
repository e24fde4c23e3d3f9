#include "loader/module.h"

#include "common/files.h"
#include "common/inputs.h"
#include "common/kernel.h"
#include "common/module_image.h"
#include "common/signatures.h"
#include "common/table.h"
#include "stp_protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

static bool check_kernel(const struct module *module)
{
	const char *magic = module_image_info(&module->image, "vermagic=") ?: "";
	const char *release = arena_strndup(module->arena, magic, strcspn(magic, " "));
	const char *build_id = "";
	struct utsname system;

	vec_each(entry, &module->manifest.entries) {
		if (same_text(manifest_field(&entry, 0), "kernel")) {
			release = manifest_field(&entry, 1);
			build_id = manifest_field(&entry, 2);
		}
	}
	if (uname(&system) == 0 && !same_text(release, system.release))
		return complain(
			"%s was built for kernel %s, but %s is running; build it again with "
			"stap -r %s, or run it in a guest with stap --vm",
			module->path, release, system.release, system.release);
	if (!*build_id)
		return true;
	const char *running = kernel_running_build_id(module->arena);

	if (!*running)
		return complain("cannot tell whether %s was built for this very kernel, as "
				"/sys/kernel/notes shows no build id; mount -t sysfs sysfs /sys",
				module->path);
	if (!same_text(running, build_id))
		return complain(
			"%s was built for another build of kernel %s (build id %s, but %s "
			"is running); reboot if the kernel was updated, or build the module "
			"again from the running kernel's own files",
			module->path, release, build_id, running);
	return true;
}

static bool refuse_damaged(const struct module *module)
{
	return complain("%s is damaged: it was changed after it was %s, and does not match its "
			"checksum; copy it again, or build it again with stap -p4",
			module->path, module_image_is_signed(&module->image) ? "signed" : "built");
}

bool module_read(struct module *module, struct arena *arena, const char *path)
{
	size_t size;

	*module = (struct module){ .arena = arena, .path = path };
	if (!read_input(path, MODULE_MOST_BYTES, &module->image))
		return complain("cannot read %s: %s", path, input_fault());
	bool is_damaged = module_image_unseal(&module->image) == SEAL_BROKEN;
	const char *name = module_image_info(&module->image, "name=");
	const char *manifest = module_image_section(&module->image, MANIFEST_SECTION, &size);

	if (is_damaged && (!name || !manifest))
		return refuse_damaged(module);
	if (!name)
		return complain("%s is not a kernel module; make one with stap -p4 -m NAME SCRIPT",
				path);
	if (!manifest)
		return complain("%s was not built by spile; build it again with spile's stap -p4",
				path);
	module->name = arena_strdup(arena, name);
	const char *fault = manifest_parse(arena, manifest, size, &module->manifest);

	if (fault)
		return complain("cannot run %s: %s", path, fault);
	return check_kernel(module) && (!is_damaged || refuse_damaged(module));
}

bool module_make_name_unique(struct module *module)
{
	uint16_t salt = 0; /* pids repeat across namespaces */

	if (module_image_is_signed(&module->image))
		return true;
	if (getrandom(&salt, sizeof(salt), GRND_NONBLOCK) < 0)
		salt = (uint16_t)(uint64_t)(seconds_now() * 1e6);
	module->name = arena_printf(module->arena, "%.40s_%04x_%d", module->name, salt, getpid());
	const char *fault = module_image_rename(&module->image, module->name);

	return !fault || complain("cannot rename %s: %s", module->path, fault);
}

text_list module_entries(const struct module *module, const char *kind)
{
	text_list found = { 0 };

	vec_each(entry, &module->manifest.entries) {
		if (same_text(manifest_field(&entry, 0), kind))
			vec_push(module->arena, &found, manifest_field(&entry, 1));
	}
	return found;
}

const char *module_option(const struct module *module, const char *name)
{
	vec_each(entry, &module->manifest.entries) {
		if (same_text(manifest_field(&entry, 0), "option") &&
		    same_text(manifest_field(&entry, 1), name))
			return manifest_field(&entry, 2);
	}
	return NULL;
}

bool module_has_parameter(const struct module *module, const char *setting)
{
	AUTO_FREE char *entry = xasprintf("parmtype=%.*s:", (int)strcspn(setting, "="), setting);

	return module_image_info(&module->image, entry) != NULL;
}

static void remove_orphans(void)
{
	AUTO_BUFFER struct buffer modules = { 0 };

	read_file("/proc/modules", &modules);
	for (char *rest = modules.data; rest;) {
		char *line = strsep(&rest, "\n");
		const char *taints = strchr(line, '(');

		/* Ours are among those marked as out of tree. */
		if (!taints || !strchr(taints, 'O'))
			continue;
		const char *name = strsep(&line, " ");
		AUTO_FREE char *path =
			xasprintf("/sys/module/%s/parameters/" STP_ORPHAN_PARAMETER, name);
		AUTO_BUFFER struct buffer orphaned = { 0 };

		if (read_file(path, &orphaned) && buffer_text(&orphaned)[0] == 'Y')
			syscall(SYS_delete_module, name, O_NONBLOCK);
	}
}

static bool file_has(const char *path, const char *text)
{
	AUTO_BUFFER struct buffer contents = { 0 };

	return read_file(path, &contents) && strstr(buffer_text(&contents), text);
}

static const char *why_refused(const struct module *module, int error)
{
	const char *signature =
		signatures_refusal(module->arena, module_image_is_signed(&module->image), error);

	if (signature && error != EPERM)
		return signature;
	switch (error) {
	case EPERM:
		if (geteuid() != 0)
			return "only root may load modules; use sudo, or try the script in a guest "
			       "with stap --vm";
		if (file_has("/proc/sys/kernel/modules_disabled", "1"))
			return "kernel.modules_disabled is set, and only a reboot clears it";
		if (signature)
			return signature;
		return "this process lacks CAP_SYS_MODULE, as in most containers, or a security "
		       "policy forbids modules; run on the host, or in a guest with stap --vm";
	case EEXIST:
	case EBUSY:
		return "a module of that name is already loaded; give it a name of its own with "
		       "staprun -R, or another with stap -m NAME";
	case ENOSYS:
		return "this kernel takes no modules; try the script in a guest with stap --vm";
	case ENOEXEC:
	case ENOENT:
	case EINVAL:
		return "it does not fit this kernel, or a parameter's value is wrong; dmesg has "
		       "the "
		       "details";
	default:
		return strerror(error);
	}
}

bool module_load(const struct module *module, const text_list *parameters)
{
	AUTO_BUFFER struct buffer settings = { 0 };

	vec_each(parameter, parameters)
		buffer_printf(&settings, strchr(parameter, ' ') ? "\"%s\" " : "%s ", parameter);
	remove_orphans();
	if (syscall(SYS_init_module, module->image.data, module->image.length,
		    buffer_text(&settings)) == 0)
		return true;
	return complain("cannot load module %s: %s", module->name, why_refused(module, errno));
}

bool module_unload(const struct module *module)
{
	/* Work that a probe queued on a task pins the module until that task runs.  Another loader
	 * may remove it before we do. */
	for (int tries = 0; syscall(SYS_delete_module, module->name, O_NONBLOCK) != 0; tries++) {
		if (errno == ENOENT || errno == EBUSY)
			break;
		/* The kernel's lock on modules is waited for interruptibly. */
		if ((errno != EWOULDBLOCK && errno != EINTR) || tries == 500)
			return complain("cannot unload module %s: %m; its probes are off, and the "
					"next run will remove it",
					module->name);
		usleep(10000);
	}
	return true;
}

static const char *symbol_key(struct arena *arena, const char *symbol, const char *object)
{
	char *key = arena_printf(arena, "%s\t[%s]", symbol, object);

	for (char *dash = strchr(key, '\t'); (dash = strchr(dash, '-'));)
		*dash = '_';
	return key;
}

/* `wanted` maps "SYMBOL\t[MODULE]" to where its address goes. */
static void find_module_symbols(const struct table *wanted)
{
	AUTO_BUFFER struct buffer symbols = { 0 };

	if (!read_file("/proc/kallsyms", &symbols))
		caution("cannot read /proc/kallsyms: %m");
	for (char *rest = symbols.data; rest;) {
		char *line = strsep(&rest, "\n");
		char *name = strchr(line, '\t') ? strrchr(line, ' ') : NULL;
		uint64_t *address = name ? table_get(wanted, name + 1) : NULL;

		if (!address || *address)
			continue;
		*address = strtoull(line, NULL, 16);
		if (!*address) {
			caution("/proc/kallsyms hides the addresses in kernel modules; set "
				"kernel.kptr_restrict to 1");
			return;
		}
	}
}

uint64_t *module_addresses(const struct module *module, uint64_t anchor, uint32_t *count)
{
	struct arena *arena = module->arena;
	VEC(const uint64_t *) bases = { 0 };
	VEC(uint64_t) addresses = { 0 };
	struct table wanted = { 0 };

	vec_each(entry, &module->manifest.entries) {
		if (!same_text(manifest_field(&entry, 0), "address"))
			continue;
		const char *object = manifest_field(&entry, 1);
		uint64_t *base = &anchor;
		int64_t offset;

		if (!parse_integer(manifest_field(&entry, 3), &offset)) {
			base = arena_new(arena, uint64_t);
			offset = 0;
		} else if (!same_text(object, "kernel")) {
			const char *key = symbol_key(arena, manifest_field(&entry, 2), object);

			base = table_get(&wanted, key) ?: arena_new(arena, uint64_t);
			table_put(arena, &wanted, key, base);
		}
		vec_push(arena, &bases, base);
		vec_push(arena, &addresses, (uint64_t)offset);
	}
	if (wanted.entries.count)
		find_module_symbols(&wanted);
	for (uint32_t i = 0; i < addresses.count; i++)
		addresses.items[i] = *bases.items[i] ? *bases.items[i] + addresses.items[i] : 0;
	*count = addresses.count;
	return addresses.items;
}
