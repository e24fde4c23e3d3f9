/* Builds the guest's initrd: its first process, and the drivers that the kernel has as modules. */
#include "hosts/vm/machine.h"

#include "common/files/digest.h"
#include "common/files/files.h"
#include "common/files/own_files.h"
#include "common/files/unpack.h"

#include <elf.h>
#include <string.h>
#include <sys/stat.h>

static const struct driver {
	const char *group; /* the guest loads "base" always, and the others if it has the device */
	const char *module, *option;
} drivers[] = {
	{ "base", "virtio_pci", "CONFIG_VIRTIO_PCI" },
	{ "base", "virtio_console", "CONFIG_VIRTIO_CONSOLE" },
	{ "base", "virtiofs", "CONFIG_VIRTIO_FS" },
	{ "base", "overlay", "CONFIG_OVERLAY_FS" },
	{ "disk", "virtio_blk", NULL },
	{ "network", "virtio_net", NULL },
};

struct initrd {
	struct kernel *kernel;
	text_list modules; /* the path of each module of the kernel, listed on first need */
	text_list added;
	struct buffer archive;
	unsigned members;
};

static void pad(struct buffer *archive)
{
	while (archive->length % 4)
		buffer_add_char(archive, '\0');
}

/* One member of a "newc" cpio archive. */
static void add_member(struct initrd *initrd, const char *name, mode_t mode, const char *data,
		       size_t length)
{
	buffer_printf(&initrd->archive, "070701%08x%08x%08x%08x%08x%08x%08zx%032x%08zx%08x",
		      ++initrd->members, mode, 0, 0, 1, 0, length, 0, strlen(name) + 1, 0);
	buffer_add(&initrd->archive, name, strlen(name) + 1);
	pad(&initrd->archive);
	buffer_add(&initrd->archive, data, length);
	pad(&initrd->archive);
}

static bool read_module(const char *path, struct buffer *out)
{
	AUTO_BUFFER struct buffer packed = { 0 };

	if (ends_with(path, ".ko"))
		return read_file(path, out);
	return read_file(path, &packed) && unpack(packed.data, packed.length, out);
}

/* A build tree that was never installed holds its modules itself. */
static const char *modules_home(const struct kernel *kernel)
{
	const char *installed = arena_printf(kernel->arena, "%s/kernel", kernel->modules_folder);
	const char *order = arena_printf(kernel->arena, "%s/modules.order", kernel->build_folder);

	return file_exists(order) && starts_with(kernel_image(kernel), kernel->build_folder)
		       ? kernel->build_folder
		       : installed;
}

static const char *find_module(struct initrd *initrd, const char *name)
{
	static const char *const endings[] = { ".ko", ".ko.xz", ".ko.zst", ".ko.gz" };
	struct arena *arena = initrd->kernel->arena;

	if (initrd->modules.count == 0)
		for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
			list_files(arena, modules_home(initrd->kernel), endings[i],
				   &initrd->modules);
	vec_each(path, &initrd->modules) {
		const char *file = strrchr(path, '/') + 1;

		if (strncmp(file, name, strlen(name)) == 0 && file[strlen(name)] == '.')
			return path;
	}
	return NULL;
}

/* The "depends" entry of .modinfo, which is right even where depmod has not run. */
static char *dependencies(struct arena *arena, const struct buffer *module)
{
	static const char key[] = "\0depends=";
	const char *entry = memmem(buffer_text(module), module->length, key, sizeof(key) - 1);

	if (!entry)
		return NULL;
	entry += sizeof(key) - 1;
	return arena_strndup(arena, entry, strnlen(entry, module->data + module->length - entry));
}

static bool add_module(struct initrd *initrd, const char *group, const char *name)
{
	struct arena *arena = initrd->kernel->arena;
	AUTO_BUFFER struct buffer module = { 0 };
	const char *path = find_module(initrd, name);

	if (!path || text_list_has(&initrd->added, name))
		return true;
	vec_push(arena, &initrd->added, name);
	if (!read_module(path, &module))
		return complain("cannot read the module %s; reinstall the kernel's package", path);
	for (char *rest = dependencies(arena, &module); rest && *rest;)
		if (!add_module(initrd, group, strsep(&rest, ",")))
			return false;
	add_member(initrd, arena_printf(arena, "%s-%03u-%s.ko", group, initrd->members, name),
		   S_IFREG | 0644, module.data, module.length);
	return true;
}

static bool add_driver(struct initrd *initrd, const struct driver *driver)
{
	struct kernel *kernel = initrd->kernel;
	bool config_known = *kernel_config(kernel, "CONFIG_MODULES") != '\0';

	if (driver->option && config_known &&
	    !same_text(kernel_config(kernel, driver->option), "y") &&
	    !find_module(initrd, driver->module))
		return complain(
			"kernel %s cannot be a guest: it needs %s, and the module %s is not "
			"in %s; install the package linux-image-%s, or choose another "
			"kernel with -r",
			kernel->release, driver->option, driver->module, modules_home(kernel),
			kernel->release);
	return add_module(initrd, driver->group, driver->module);
}

static bool build(struct kernel *kernel, const struct buffer *init, const char *path)
{
	struct initrd initrd = { .kernel = kernel };
	bool built = true;

	add_member(&initrd, "dev", S_IFDIR | 0755, "", 0);
	add_member(&initrd, "init", S_IFREG | 0755, init->data, init->length);
	for (size_t i = 0; built && i < ARRAY_SIZE(drivers); i++)
		built = add_driver(&initrd, &drivers[i]);
	add_member(&initrd, "TRAILER!!!", 0, "", 0);
	if (built && !(replace_file(path, initrd.archive.data, initrd.archive.length, 0600) &&
		       sum_write(path)))
		built = complain("cannot write %s: %m", path);
	buffer_free(&initrd.archive);
	return built;
}

const char *vm_initrd(struct kernel *kernel)
{
	struct arena *arena = kernel->arena;
	const struct cpu *cpu = kernel_cpu(kernel);
	const char *program = guest_init_path(arena);
	AUTO_BUFFER struct buffer init = { 0 };
	struct stat image = { 0 };

	if (!read_file(program, &init)) {
		complain("cannot read %s: %m; reinstall spile", program);
		return NULL;
	}
	if (init.length < sizeof(Elf64_Ehdr) ||
	    ((const Elf64_Ehdr *)init.data)->e_machine != cpu->elf_machine) {
		complain("%s is not for %s; install spile in the sysroot too, at the same path",
			 program, cpu->name);
		return NULL;
	}
	stat(kernel_image(kernel), &image);
	uint64_t key = key_add(0, init.data, init.length);

	key = key_add(key, &image.st_ino, sizeof(image.st_ino));
	key = key_add(key, &image.st_ctim, sizeof(image.st_ctim));
	const char *path = arena_printf(arena, "%s/initrd-%s-%016llx", cache_folder(arena, "vm"),
					kernel->release, (unsigned long long)key);

	return sum_holds(path) || build(kernel, &init, path) ? path : NULL;
}
