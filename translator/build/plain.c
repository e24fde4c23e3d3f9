/* The slow way to a module: kbuild compiles it, with the kernel's headers at hand, and links it
 * against the runtime's archive. */
#include "common/files/files.h"
#include "translator/build/builder.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool copy_from_runtime(struct builder *b, const struct kbuild *k, const char *name)
{
	AUTO_BUFFER struct buffer contents = { 0 };
	const char *path = arena_printf(b->arena, "%s/%s", b->runtime, name);

	if (!read_file(path, &contents))
		return complain("cannot read %s: %m; run again with --poison-cache", path);
	kbuild_put(b, k, name, contents.data, contents.length);
	return true;
}

/* In a header, no value needs quoting for make or a shell. */
static void put_defines(struct builder *b, const struct kbuild *k, const text_list *defines)
{
	AUTO_BUFFER struct buffer header = { 0 };

	vec_each(define, defines) {
		int length = (int)strcspn(define, "=");

		buffer_printf(&header, "#line 1 \"<option -D>\"\n#undef %.*s\n#define %.*s %s\n\n",
			      (int)strcspn(define, "=("), define, length, define,
			      define[length] ? define + length + 1 : "1");
	}
	kbuild_put(b, k, "defines.h", header.data, header.length);
}

/* Errors name the user's file, and it can include the files beside it. */
static void adopt_file(struct builder *b, struct kbuild *k, const char *path, struct buffer *source)
{
	AUTO_FREE char *real = realpath(path, NULL);

	buffer_add_text(source, "#line 1 \"");
	for (const char *at = real ? real : path; *at; at++) {
		if (strchr("\"\\?\n", *at))
			buffer_printf(source, "\\%03o", (unsigned)*at);
		else
			buffer_add_char(source, *at);
	}
	buffer_add_text(source, "\"\n");
	if (real && symlink(dirname(real), kbuild_path(b, k, "beside")) == 0)
		buffer_add_text(&k->settings, "CFLAGS_script.o += -iquote $(src)/beside\n");
}

static bool explain_failure(struct builder *b, const struct kbuild *k,
			    const struct build_input *input)
{
	const char *unexported = kbuild_unexported(b, k);

	b->fell_short = b->is_partial && unexported;
	if (b->fell_short)
		return false;
	if (unexported && input->kind == BUILD_SCRIPT)
		return complain("kernel %s does not export %s, which this script's probes or "
				"functions need in a module; try --bpf",
				b->kernel->release, unexported);
	kbuild_show(k, input->kind == BUILD_HAND_WRITTEN);
	switch (input->kind) {
	case BUILD_HAND_WRITTEN:
		return complain("%s does not build", input->path);
	case BUILD_EMBEDDED_C:
		return complain("the script's embedded C does not build");
	case BUILD_SCRIPT:
		break;
	}
	return k->arguments.count ? complain("the module does not build with those -B settings")
				  : complain_of_own_fault();
}

bool plain_build(struct builder *b, const struct build_input *input, struct buffer *image)
{
	__attribute__((cleanup(kbuild_close))) struct kbuild k = { 0 };
	AUTO_BUFFER struct buffer source = { 0 };

	kbuild_open(b, &k, "module");
	if (!copy_from_runtime(b, &k, RUNTIME_ARCHIVE) ||
	    !copy_from_runtime(b, &k, RUNTIME_FEATURES))
		return false;
	put_defines(b, &k, &input->defines);
	buffer_add_text(&k.settings, "SPILE_SCRIPT := script.o\n"
				     "SPILE_ARCHIVE := " RUNTIME_ARCHIVE "\n"
				     "CFLAGS_script.o := -I$(src)/public\n");
	if (input->kind == BUILD_SCRIPT)
		buffer_add_text(&k.settings, "CFLAGS_script.o += -w\n");
	else
		buffer_add_text(&k.settings, "CFLAGS_script.o += -include $(src)/defines.h "
					     "-Wno-error -Wno-strict-prototypes "
					     "-Wno-missing-prototypes -Wno-missing-declarations\n");
	if (input->kind == BUILD_HAND_WRITTEN)
		adopt_file(b, &k, input->path, &source);
	else
		buffer_add_text(&k.settings, "CFLAGS_script.o += " SCRIPT_FLAGS "\n");
	buffer_add_text(&source, input->text);
	kbuild_put(b, &k, "script.c", source.data, source.length);
	k.arguments = b->options->make_settings;

	if (!kbuild_run(b, &k))
		return explain_failure(b, &k, input);
	if (b->options->verbosity == 1)
		kbuild_show(&k, true);
	return read_file(kbuild_path(b, &k, "spile.ko"), image) ||
	       complain("kbuild left no module: %m");
}
