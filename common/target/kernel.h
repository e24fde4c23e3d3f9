/* The kernel that a module is built for, and where its files are. */
#ifndef COMMON_TARGET_KERNEL_H
#define COMMON_TARGET_KERNEL_H

#include "common/base/table.h"
#include "common/target/facts.h"

struct kernel {
	struct arena *arena;
	const char *release;
	const char *modules_folder; /* /lib/modules/RELEASE */
	const char *build_folder;   /* the headers; may not exist */
	bool is_running;	    /* the release is that of this machine's kernel */

	const char *machine; /* what -a or a host has said that it is for; or NULL */

	/* Set for a kernel that runs on another machine, and is known by what it tells. */
	fact_reader *ask_host;
	const char *host_build_id;

	bool config_read;
	bool is_configured; /* `config` is from a whole file, as kbuild wrote it */
	struct table config;
};

/* `choice` is a release, the absolute path of a build tree, or NULL for the running kernel.
 * Missing headers are no fault here: only compiling needs them. */
void kernel_open(struct kernel *kernel, struct arena *arena, const char *choice);

/* One of a kernel's files or folders: this machine's, or if it has none, the sysroot's. */
const char *kernel_file(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

/* NULL unless the kernel is running, here or on a host that can be asked. */
fact_reader *kernel_facts_reader(const struct kernel *kernel);

/* The value of an option such as "CONFIG_SMP", without quotes; "" if it is not set. */
const char *kernel_config(struct kernel *kernel, const char *option);

/* The bootable image, from /boot, the modules folder or the build tree; NULL if there is none. */
const char *kernel_image(const struct kernel *kernel);

/* In hex; "" if the kernel does not show it. */
const char *kernel_running_build_id(struct arena *arena);

/* The same, of one of its loaded modules. */
const char *kernel_module_build_id(struct arena *arena, const char *module);

/* Where the running kernel has a symbol of its own; 0 if that is hidden from this process. */
uint64_t kernel_symbol_address(const char *name);

/* The releases under /lib/modules that have headers, oldest first. */
text_list kernel_releases(struct arena *arena);

#endif
