/* Pass 4.  In: C text.  Out: a module in the cache, by the quickest way that suits it. */
#include "common/files/files.h"
#include "common/files/own_files.h"
#include "common/formats/module_image.h"
#include "translator/build/builder.h"
#include "translator/build/cache.h"
#include "translator/build/scratch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Raise this when the files of this folder change what they make of the same input. */
#define BUILD_REVISION 1

bool complain_of_own_fault(void)
{
	return complain("the C made from this script does not build.  Unless the lines above show "
			"a fault of this machine, this is a fault of spile: please report it, with "
			"the script; -k keeps the C");
}

const char *build_missing_headers(struct arena *arena, const struct kernel *kernel)
{
	if (file_exists(arena_printf(arena, "%s/Makefile", kernel->build_folder)))
		return NULL;
	text_list others = kernel_releases(arena);

	return arena_printf(arena,
			    "there are no headers for kernel %s in %s; install them (Debian: apt "
			    "install linux-headers-%s)%s%s",
			    kernel->release, kernel->build_folder, kernel->release,
			    others.count ? "; those installed are for " : "",
			    text_list_join(arena, &others, ", "));
}

const char *build_missing_tools(struct arena *arena, struct kernel *kernel)
{
	struct toolchain tools = kernel_toolchain(kernel);

	if (!tools.compiler)
		return arena_printf(arena, "there is no C compiler; install %s",
				    tools.compiler_package);
	if (!tools.linker)
		return arena_printf(arena, "there is no linker; install %s", tools.linker_package);
	return find_program(arena, "make") ? NULL : "there is no make; install it";
}

/* Size and time stand for the contents of a file that a package or a kernel build put there. */
static uint64_t hash_stamp(uint64_t hash, const char *path)
{
	struct stat status = { 0 };

	if (path)
		stat(path, &status);
	return key_add_number(key_add_number(hash, status.st_size), status.st_mtime);
}

static uint64_t tools_key(struct arena *arena, struct kernel *kernel, const struct toolchain *tools)
{
	static const char *const marks[] = { ".config", "Module.symvers",
					     "include/generated/autoconf.h",
					     "include/generated/utsrelease.h" };
	AUTO_FREE char *folder = realpath(kernel->build_folder, NULL);
	uint64_t key = key_add_number(0, BUILD_REVISION);

	key = key_add_text(key_add_text(key, kernel->release), folder ? folder : "");
	for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
		key = hash_stamp(key, arena_printf(arena, "%s/%s", kernel->build_folder, marks[i]));
	return hash_stamp(hash_stamp(key, tools->compiler), tools->linker);
}

static bool builder_open(struct builder *b, struct arena *arena, struct kernel *kernel,
			 const struct build_options *options)
{
	const char *missing = build_missing_headers(arena, kernel);
	const char *given = options->runtime_folder;
	AUTO_FREE char *real = given ? realpath(given, NULL) : NULL;

	*b = (struct builder){ .arena = arena, .kernel = kernel, .options = options };
	if (missing)
		return complain("%s", missing);
	if (!*kernel_config(kernel, "CONFIG_MODULES") && *kernel_config(kernel, "CONFIG_MMU"))
		return complain("kernel %s takes no modules, as it lacks CONFIG_MODULES; try --bpf",
				kernel->release);
	if (given && !real)
		return complain("cannot use the runtime folder %s: %m", given);
	b->cpu = kernel_cpu(kernel);
	b->tools = kernel_toolchain(kernel);
	b->tools_key = tools_key(arena, kernel, &b->tools);
	sources_open(&b->sources, arena,
		     real ? arena_strdup(arena, real) : data_path(arena, "runtime"),
		     options->poison_cache);
	b->runtime_key = key_add_number(b->tools_key, b->sources.hash);
	return true;
}

bool build_prepare(struct arena *arena, struct kernel *kernel, const struct build_options *options)
{
	struct builder b;

	if (!builder_open(&b, arena, kernel, options) || !runtime_find(&b, NULL))
		return false;
	cache_trim(arena);
	return true;
}

static uint64_t hash_list(uint64_t hash, const text_list *list)
{
	vec_each(text, list)
		hash = key_add_text(hash, text);
	return key_add_number(hash, list->count);
}

static uint64_t module_key(const struct builder *b, const struct build_input *input)
{
	uint64_t key = key_add_text(key_add_text(b->runtime_key, SCRIPT_FLAGS), input->text);

	key = key_add_number(key_add_number(key, input->kind), b->options->plain_kbuild);
	key = hash_list(key, &b->options->make_settings);
	return input->kind == BUILD_SCRIPT ? key : hash_list(key, &input->defines);
}

/* Whether the key covers all that goes into the module. */
static bool is_self_contained(struct builder *b, const struct build_input *input)
{
	if (b->options->make_settings.count)
		return false;
	if (input->kind == BUILD_SCRIPT)
		return true;
	sources_read(&b->sources);
	return !sources_has_foreign_include(&b->sources, input->text);
}

static bool compile(struct builder *b, const struct build_input *input, struct buffer *image,
		    const char **how)
{
	if (input->kind == BUILD_SCRIPT && !b->options->plain_kbuild &&
	    !b->options->make_settings.count) {
		enum replay_result result = replay_build(b, input->text, image);

		*how = "compiled";
		if (result != REPLAY_UNSUITED)
			return result == REPLAY_BUILT;
		buffer_clear(image);
	}
	*how = "compiled with kbuild";
	return plain_build(b, input, image);
}

static bool compile_with_runtime(struct builder *b, const struct build_input *input,
				 struct buffer *image, const char **how)
{
	if (runtime_find(b, input) && compile(b, input, image, how))
		return true;
	if (!b->fell_short)
		return false;
	if (b->options->verbosity)
		fprintf(stderr, "The module needs more of the runtime than its text showed.\n");
	buffer_clear(image);
	return runtime_find(b, NULL) && compile(b, input, image, how);
}

static void name_result(const struct builder *b, const struct build_input *input,
			struct build_result *result)
{
	result->path = cache_entry(b->arena, CACHE_MODULES, module_key(b, input), ".ko");
	const char *base = basename(result->path);

	result->name = arena_strndup(b->arena, base, strcspn(base, "."));
}

static bool give_name(struct buffer *image, const char *name)
{
	const char *fault = module_image_rename(image, name);

	return !fault ||
	       complain("cannot name the module, as %s; run again with --poison-cache", fault);
}

static const char *with_module_info(struct arena *arena, const char *text, const text_list *info)
{
	AUTO_BUFFER struct buffer out = { 0 };

	if (!info->count)
		return text;
	buffer_printf(&out,
		      "%s\nstatic const char stp_module_info[] __attribute__((__used__, "
		      "__section__(\".modinfo\"), __aligned__(1))) = {",
		      text);
	vec_each(entry, info)
		for (size_t i = 0; i <= strlen(entry); i++)
			buffer_printf(&out, " %d,", entry[i]);
	buffer_add_text(&out, " };\n");
	return arena_strdup(arena, out.data);
}

bool build_module(struct arena *arena, struct kernel *kernel, const struct build_options *options,
		  const struct build_input *given, struct build_result *result)
{
	struct build_input whole = *given;
	const struct build_input *input = &whole;
	AUTO_BUFFER struct buffer image = { 0 };
	struct builder b;

	if (!builder_open(&b, arena, kernel, options))
		return false;
	whole.text = with_module_info(arena, given->text, &options->module_info);
	name_result(&b, input, result);
	result->how = "reused";
	if (!options->poison_cache && !scratch_is_kept() && is_self_contained(&b, input) &&
	    cache_get(result->path, &image) &&
	    same_text(module_image_info(&image, "name="), result->name))
		return true;

	buffer_clear(&image);
	if (!compile_with_runtime(&b, input, &image, &result->how))
		return false;
	name_result(&b, input, result); /* the runtime's sources may have changed meanwhile */
	if (!give_name(&image, result->name))
		return false;
	cache_put(result->path, &image);
	cache_trim(arena);
	return true;
}

static bool sign(struct arena *arena, struct kernel *kernel, const struct build_options *options,
		 struct buffer *image)
{
	AUTO_BUFFER struct buffer output = { 0 };
	const char *digest = kernel_config(kernel, "CONFIG_MODULE_SIG_HASH");
	const char *path = scratch_path(arena, "signed.ko");
	struct command signer = { 0 };

	command_add(arena, &signer,
		    arena_printf(arena, "%s/scripts/sign-file", kernel->build_folder),
		    *digest ? digest : "sha256", options->signing_key, options->certificate, path,
		    NULL);
	if (!replace_file(path, image->data, image->length, 0600))
		return complain("cannot write %s: %m", path);
	buffer_clear(image);
	if (scratch_run(&signer, &output, NULL, NULL) == 0 && read_file(path, image))
		return true;
	fputs(buffer_text(&output), stderr);
	return complain("cannot sign the module with the key %s and the certificate %s; the key "
			"must be in PEM form, with any passphrase in KBUILD_SIGN_PIN, and the "
			"certificate its own",
			options->signing_key, options->certificate);
}

bool build_export(struct arena *arena, struct kernel *kernel, const struct build_options *options,
		  const char *module, const char *name, const char *path)
{
	AUTO_BUFFER struct buffer image = { 0 };

	if (!cache_get(module, &image))
		return complain("%s was changed or removed just after it was built; run again",
				module);
	if (!give_name(&image, name))
		return false;
	seal_add(&image);
	if (options->signing_key && !sign(arena, kernel, options, &image))
		return false;
	return replace_file(path, image.data, image.length, 0644) ||
	       complain("cannot write %s: %m", path);
}
