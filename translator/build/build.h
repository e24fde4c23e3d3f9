/* Pass 4: C to a kernel module.
 *
 * kbuild compiles each file of the runtime once for a kernel, into the cache, when a module first
 * needs it.  A script's module is then made by replaying kbuild's commands on one small file, with
 * no make and no kernel header. */
#ifndef BUILD_BUILD_H
#define BUILD_BUILD_H

#include "common/target/kernel.h"

/* A zeroed struct asks for the defaults. */
struct build_options {
	const char *runtime_folder; /* -R */
	text_list make_settings;    /* -B */
	text_list module_info;	    /* --modinfo, each NAME=VALUE */
	const char *signing_key, *certificate;
	bool plain_kbuild; /* --kbuild */
	bool poison_cache; /* read nothing from the cache */
	unsigned verbosity;
};

enum build_kind {
	BUILD_SCRIPT,	    /* emitted C that includes only stp_script.h */
	BUILD_EMBEDDED_C,   /* emitted C with the user's own in it */
	BUILD_HAND_WRITTEN, /* a file on the runtime's public interface */
};

struct build_input {
	enum build_kind kind;
	const char *text;
	const char *path;  /* of a hand-written file */
	text_list defines; /* -D, for the user's C */
};

struct build_result {
	const char *name; /* made from the contents */
	const char *path; /* in the cache */
	const char *how;  /* for -v */
};

/* Each of these says why before it returns false. */

/* Builds the whole runtime, unless the cache has it. */
bool build_prepare(struct arena *arena, struct kernel *kernel, const struct build_options *options);

bool build_module(struct arena *arena, struct kernel *kernel, const struct build_options *options,
		  const struct build_input *given, struct build_result *result);

/* Writes a module to `path` under the given name, signed if the options have a key. */
bool build_export(struct arena *arena, struct kernel *kernel, const struct build_options *options,
		  const char *module, const char *name, const char *path);

/* NULL if the kernel's headers are installed; otherwise the cause and the remedy. */
const char *build_missing_headers(struct arena *arena, const struct kernel *kernel);

/* The same, of the programs that build for it. */
const char *build_missing_tools(struct arena *arena, struct kernel *kernel);

#endif
