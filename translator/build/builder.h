/* What the files of pass 4 share. */
#ifndef BUILD_BUILDER_H
#define BUILD_BUILDER_H

#include "common/base/buffer.h"
#include "common/target/toolchain.h"
#include "translator/build/build.h"
#include "translator/build/sources.h"

/* Files of a built runtime, in its folder of the cache. */
#define RUNTIME_ARCHIVE "runtime.a"
#define RUNTIME_FEATURES "stp_features.h"

/* The start of each name that one of the runtime's files defines for others. */
#define RUNTIME_PREFIX "stp_"

struct builder {
	struct arena *arena;
	struct kernel *kernel;
	const struct cpu *cpu;
	struct toolchain tools;
	const struct build_options *options;
	struct sources sources;
	uint64_t tools_key;   /* the kernel's build, the compiler and the linker */
	uint64_t runtime_key; /* those and the runtime's sources */
	const char *runtime;  /* the built runtime's folder, once runtime_find() has succeeded */
	bool is_partial;      /* it lacks some of the members */
	bool fell_short;      /* a module has failed to link, perhaps for want of those */
};

/* runtime.c.  Finds a built runtime in the cache, or builds one there.  It has the members that
 * `input` is likely to need, or all if that is NULL. */
bool runtime_find(struct builder *b, const struct build_input *input);

/* needs.c.  Adds the names of those members' files to `needed`.  It needs sources_read(). */
void needs_find(struct builder *b, const struct build_input *input, struct table *needed);

/* kbuild.c.  A run of make on a copy of the runtime's sources. */
struct kbuild {
	const char *folder;
	struct buffer settings;	 /* lines for settings.mk: see runtime/Kbuild */
	text_list arguments;	 /* more for make */
	unsigned progress_steps; /* the files that it will compile, to show progress; or 0 */
	struct buffer output;
};

void kbuild_open(struct builder *b, struct kbuild *k, const char *name);
const char *kbuild_path(struct builder *b, const struct kbuild *k, const char *name);
void kbuild_put(struct builder *b, const struct kbuild *k, const char *name, const void *data,
		size_t length);
bool kbuild_run(struct builder *b, struct kbuild *k);
void kbuild_close(struct kbuild *k);

/* Prints what the compiler and linker said, without make's own lines. */
void kbuild_show(const struct kbuild *k, bool with_warnings);

/* Says in one line why the runtime did not build.  Returns false. */
bool kbuild_complain_of_kernel(struct builder *b, const struct kbuild *k);

/* The symbols that the kernel does not export and the module needs, as a phrase; or NULL. */
const char *kbuild_unexported(struct builder *b, const struct kbuild *k);

/* plain.c and replay.c.  The two ways to a module.  Each appends its ELF file to `image`.
 * A failure that sets `fell_short` is silent. */
bool plain_build(struct builder *b, const struct build_input *input, struct buffer *image);

enum replay_result {
	REPLAY_BUILT,
	REPLAY_FAILED,
	REPLAY_UNSUITED, /* nothing is wrong, but this module needs plain kbuild */
};

enum replay_result replay_build(struct builder *b, const char *text, struct buffer *image);

/* Copies what replay_build() needs from a finished build of the runtime into `folder`. */
void replay_record(struct builder *b, const struct kbuild *k, const char *folder);

/* The compiler flags of emitted C, either way. */
#define SCRIPT_FLAGS "-O2 -fwrapv"

/* Says that C of our own making did not build.  Returns false. */
bool complain_of_own_fault(void);

/* imports.c.  The first symbol that the module imports with no version, if it needs one; or NULL.
 */
const char *unversioned_import(const struct buffer *image);

/* Whether it imports a symbol that is named as the runtime's are. */
bool imports_from_runtime(const struct buffer *image);

#endif
