/* A module's file, and its way into and out of the kernel. */
#include "loader/backends/module/module.h"

#include "common/files/files.h"
#include "common/files/inputs.h"
#include "common/formats/module_image.h"
#include "common/system/signatures.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool check_kernel(const struct program *program)
{
	const char *magic = module_image_info(&module_of(program)->image, "vermagic=") ?: "";

	return program_suits_kernel(program,
				    arena_strndup(program->arena, magic, strcspn(magic, " ")));
}

static bool refuse_damaged(const struct program *program)
{
	return complain("%s is damaged: it was changed after it was %s, and does not match its "
			"checksum; copy it again, or build it again with stap -p4",
			program->path,
			module_image_is_signed(&module_of(program)->image) ? "signed" : "built");
}

static bool read_image(struct program *program, struct buffer *image)
{
	const char *path = program->path;
	size_t size;

	if (!read_input(path, MODULE_MOST_BYTES, image))
		return complain("cannot read %s: %s", path, input_fault());
	bool is_damaged = module_image_unseal(image) == SEAL_BROKEN;
	const char *name = module_image_info(image, "name=");
	const char *manifest = module_image_section(image, MANIFEST_SECTION, &size);

	if (is_damaged && (!name || !manifest))
		return refuse_damaged(program);
	if (!name)
		return complain("%s is not a kernel module; make one with stap -p4 -m NAME SCRIPT",
				path);
	if (!manifest)
		return complain("%s was not built by spile; build it again with spile's stap -p4",
				path);
	program->name = arena_strdup(program->arena, name);
	const char *fault = program_set_manifest(program, manifest, size);

	if (fault)
		return complain("cannot run %s: %s", path, fault);
	return check_kernel(program) && (!is_damaged || refuse_damaged(program));
}

/* Changes the image in memory only.  A signed module keeps its name. */
static bool make_name_unique(struct program *program, struct buffer *image)
{
	uint16_t salt = 0; /* pids repeat across namespaces */

	if (module_image_is_signed(image))
		return true;
	if (getrandom(&salt, sizeof(salt), GRND_NONBLOCK) < 0)
		salt = (uint16_t)(uint64_t)(seconds_now() * 1e6);
	program->name =
		arena_printf(program->arena, "%.40s_%04x_%d", program->name, salt, getpid());
	const char *fault = module_image_rename(image, program->name);

	return !fault || complain("cannot rename %s: %s", program->path, fault);
}

bool module_read(struct program *program, bool wants_unique_name)
{
	struct buffer *image = &module_new(program)->image;

	return read_image(program, image) &&
	       (!wants_unique_name || make_name_unique(program, image));
}

bool module_has_parameter(const struct program *program, const char *setting)
{
	AUTO_FREE char *entry = xasprintf("parmtype=%.*s:", (int)strcspn(setting, "="), setting);

	return module_image_info(&module_of(program)->image, entry) != NULL;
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

static const char *why_refused(const struct program *program, int error)
{
	const char *signature = signatures_refusal(
		program->arena, module_image_is_signed(&module_of(program)->image), error);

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

/* First removes the modules that killed loaders left behind. */
bool module_load(struct program *program, const text_list *settings)
{
	const struct buffer *image = &module_of(program)->image;
	AUTO_BUFFER struct buffer parameters = { 0 };

	vec_each(setting, settings)
		if (module_has_parameter(program, setting))
			buffer_printf(&parameters, strchr(setting, ' ') ? "\"%s\" " : "%s ",
				      setting);
	remove_orphans();
	if (syscall(SYS_init_module, image->data, image->length, buffer_text(&parameters)) == 0)
		return true;
	return complain("cannot load module %s: %s", program->name, why_refused(program, errno));
}

bool module_unload(struct program *program)
{
	/* Work that a probe queued on a task pins the module until that task runs.  Another loader
	 * may remove it before we do. */
	for (int tries = 0; syscall(SYS_delete_module, program->name, O_NONBLOCK) != 0; tries++) {
		if (errno == ENOENT || errno == EBUSY)
			break;
		/* The kernel's lock on modules is waited for interruptibly. */
		if ((errno != EWOULDBLOCK && errno != EINTR) || tries == 500)
			return complain("cannot unload module %s: %m; its probes are off, and the "
					"next run will remove it",
					program->name);
		usleep(10000);
	}
	return true;
}
