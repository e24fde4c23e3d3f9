/* A module's file, and its way into and out of the kernel.  Whatever fails says why. */
#ifndef LOADER_MODULE_H
#define LOADER_MODULE_H

#include "common/manifest.h"

struct module {
	struct arena *arena;
	const char *path, *name;
	struct buffer image;
	struct manifest manifest;
};

/* Refuses a file that is no module of ours, is damaged, or was built for another kernel. */
bool module_read(struct module *module, struct arena *arena, const char *path);

/* Changes the image in memory only.  A signed module keeps its name. */
bool module_make_name_unique(struct module *module);

/* Field 1 of each entry of a kind in the manifest. */
text_list module_entries(const struct module *module, const char *kind);

/* The value of an "option" entry, or NULL. */
const char *module_option(const struct module *module, const char *name);

/* Whether "name=value" is for a parameter that the kernel sets, and not for a script's global. */
bool module_has_parameter(const struct module *module, const char *setting);

/* First removes the modules that killed loaders left behind. */
bool module_load(const struct module *module, const text_list *parameters);
bool module_unload(const struct module *module);

/* The run-time value of each "address" entry, or 0 for one whose kernel module is not loaded.
 * `anchor` is that of STP_ANCHOR. */
uint64_t *module_addresses(const struct module *module, uint64_t anchor, uint32_t *count);

#endif
