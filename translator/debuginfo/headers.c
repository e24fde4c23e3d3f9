/* Types from C headers, which are compiled for their DWARF alone. */
#include "common/files/digest.h"
#include "common/files/files.h"
#include "common/files/own_files.h"
#include "common/files/sysroot.h"
#include "common/system/process.h"
#include "common/target/toolchain.h"
#include "translator/debuginfo/btf.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEBUG_FLAGS "-g", "-fno-eliminate-unused-debug-types"

struct compilation {
	struct dbg *dbg;
	bool in_kernel;
	const char *here;
	const char *object, *depends; /* in the cache */
	struct buffer source, output;
};

static bool write_includes(struct compilation *c, const char *headers)
{
	while (*headers == '<') {
		size_t length = strcspn(headers + 1, "<>\n");

		if (!length || headers[length + 1] != '>')
			return false;
		buffer_printf(&c->source, "#include %.*s\n", (int)length + 2, headers);
		headers += length + 2;
	}
	/* A unit that defines nothing may get no DWARF. */
	buffer_add_text(&c->source, "int spile_types;\n");
	return !*headers;
}

/* A kernel's headers stay as they are for as long as its build id does; a user's may be edited. */
static bool is_fresh(const struct compilation *c)
{
	AUTO_BUFFER struct buffer text = { 0 };
	struct stat made, header;

	if (stat(c->object, &made) != 0 || !sum_holds(c->object) ||
	    (!c->in_kernel && !(sum_holds(c->depends) && read_file(c->depends, &text))))
		return false;
	for (char *rest = text.data, *path; (path = strsep(&rest, " \\\n"));)
		if (*path && !ends_with(path, ":") && !ends_with(path, "/types.c") &&
		    (stat(path, &header) != 0 || header.st_ctim.tv_sec > made.st_mtim.tv_sec ||
		     (header.st_ctim.tv_sec == made.st_mtim.tv_sec &&
		      header.st_ctim.tv_nsec >= made.st_mtim.tv_nsec)))
			return false;
	return true;
}

static bool compile_in(struct compilation *c, const char *folder)
{
	struct arena *arena = c->dbg->arena;
	const char *source = arena_printf(arena, "%s/types.c", folder);
	const char *object = arena_printf(arena, "%s/types.o", folder);
	const char *depends = arena_printf(arena, "%s/types.d", folder);
	const char *rules = arena_printf(
		arena, "obj-m := types.o\nccflags-y := -w -fno-lto -I$(srctree) %s %s\n",
		DEBUG_FLAGS);
	struct command command = { 0 };

	if (c->in_kernel) {
		struct toolchain tools = kernel_toolchain(c->dbg->kernel);

		command_add(arena, &command, "make", "-s", "-C", c->dbg->kernel->build_folder,
			    arena_printf(arena, "M=%s", folder), "types.o", NULL);
		vec_each(setting, &tools.make_settings)
			vec_push(arena, &command.words, setting);
	} else {
		command_add(arena, &command, cpu_tool(arena, c->dbg->cpu, "gcc"), DEBUG_FLAGS, "-w",
			    "-D_GNU_SOURCE", "-idirafter", c->here, "-MD", "-MF", depends, "-c",
			    source, "-o", object,
			    sysroot() ? arena_printf(arena, "--sysroot=%s", sysroot()) : NULL,
			    NULL);
	}
	vec_push(arena, &command.environment, "MAKEFLAGS=");
	vec_push(arena, &command.environment, arena_printf(arena, "TMPDIR=%s", folder));
	return replace_file(source, c->source.data, c->source.length, 0600) &&
	       replace_file(arena_printf(arena, "%s/Kbuild", folder), rules, strlen(rules), 0600) &&
	       command_run(&command, &c->output) == 0 &&
	       (c->in_kernel || (rename(depends, c->depends) == 0 && sum_write(c->depends))) &&
	       rename(object, c->object) == 0 && sum_write(c->object);
}

/* Returns NULL, or the compiler's first complaint. */
static const char *compile(struct compilation *c, const char *cache)
{
	struct arena *arena = c->dbg->arena;
	char *folder = arena_printf(arena, "%s/compiling-XXXXXX", cache);

	if (!mkdtemp(folder))
		return arena_printf(arena, "%s: %m", folder);
	bool compiled = compile_in(c, folder);
	const char *output = c->output.length ? c->output.data : arena_printf(arena, "%m");
	const char *complaint =
		strstr(output, "error: ") ? strstr(output, "error: ") + strlen("error: ") : output;

	remove_tree(folder);
	return compiled ? NULL : arena_strndup(arena, complaint, strcspn(complaint, "\n"));
}

static struct object *object_for(struct dbg *dbg, const char *headers, bool in_kernel)
{
	struct arena *arena = dbg->arena;
	AUTO_FREE char *here = get_current_dir_name();
	struct compilation c = { .dbg = dbg, .in_kernel = in_kernel, .here = here ?: "." };
	const char *cache = cache_folder(arena, "debuginfo");
	const char *key =
		in_kernel ? arena_printf(arena, "%s %s %s", headers, dbg->kernel->build_folder,
					 dbg_kernel_build_id(dbg))
			  : arena_printf(arena, "%s %s %s %s", headers, c.here, dbg->cpu->name,
					 sysroot() ?: "");
	const char *stem =
		arena_printf(arena, "%s/headers-%016" PRIx64, cache, key_add_text(0, key));

	c.object = arena_printf(arena, "%s.o", stem);
	c.depends = arena_printf(arena, "%s.d", stem);
	struct object *o = table_get(&dbg->objects, c.object);

	if (o)
		return o;
	o = object_new(dbg, in_kernel ? DBG_MODULE : DBG_USER, headers, c.object);
	o->is_headers = true;
	const char *fault = !write_includes(&c, headers) ? "write them as <a.h><b.h>"
			    : is_fresh(&c)		 ? NULL
							 : compile(&c, cache);

	if (fault)
		o->failure = arena_printf(arena, "cannot compile %s: %s", headers, fault);
	buffer_free(&c.source);
	buffer_free(&c.output);
	return o;
}

const struct dbg_type *dbg_find_header_type(struct dbg *dbg, const char *headers, bool in_kernel,
					    const char *name, const char **why)
{
	struct dbg_object *kernel = in_kernel ? dbg_kernel(dbg, why) : NULL;
	const struct dbg_type *type =
		kernel && object_of(kernel)->btf ? dbg_find_type(kernel, name, why) : NULL;

	/* Only the header can say which of two types of one name is meant. */
	if (type && !dbg_type_namesake(type))
		return type;
	return dbg_find_type(&object_for(dbg, headers, in_kernel)->handle, name, why) ?: type;
}
