#include "loader/symbols/libraries.h"

#include "common/files.h"
#include "common/table.h"

#include <glob.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void add_once(struct arena *arena, text_list *out, const char *path)
{
	if (path && !text_list_has(out, path))
		vec_push(arena, out, path);
}

static void add_folders(struct arena *arena, text_list *folders, const char *list,
			const char *origin)
{
	char *rest = arena_strdup(arena, list ?: "");

	for (const char *folder; (folder = strsep(&rest, ":\n"));) {
		if (starts_with(folder, "$ORIGIN") || starts_with(folder, "${ORIGIN}"))
			folder = arena_printf(arena, "%s%s", origin, strchrnul(folder, '/'));
		if (*folder && *folder != '#')
			add_once(arena, folders, folder);
	}
}

static void add_system_folders(struct arena *arena, text_list *folders)
{
	AUTO_BUFFER struct buffer list = { 0 };
	glob_t files;

	if (glob("/etc/ld.so.conf.d/*.conf", 0, NULL, &files) == 0) {
		for (size_t i = 0; i < files.gl_pathc; i++) {
			read_file(files.gl_pathv[i], &list);
			buffer_add_char(&list, '\n');
		}
		globfree(&files);
	}
	buffer_add_text(&list, "/lib64:/usr/lib64:/lib:/usr/lib:/usr/lib32");
	add_folders(arena, folders, list.data, "");
}

void libraries_of_object(struct arena *arena, struct object *object, text_list *out)
{
	text_list names = { 0 }, folders = { 0 };
	GElf_Shdr header;
	GElf_Dyn entry;

	if (!object_read(object))
		return;
	const char *origin = dirname(arena_strdup(arena, object->path));
	Elf_Data *data = elf_getdata(object_section(object, ".interp", &header), NULL);

	if (data && data->d_buf)
		add_once(arena, out, arena_strndup(arena, data->d_buf, data->d_size));
	add_folders(arena, &folders, getenv("LD_LIBRARY_PATH"), origin);
	data = elf_getdata(object_section(object, ".dynamic", &header), NULL);
	for (int i = 0; data && gelf_getdyn(data, i, &entry); i++) {
		const char *text = elf_strptr(object->elf, header.sh_link, entry.d_un.d_val);

		if (entry.d_tag == DT_NEEDED)
			add_once(arena, &names, text);
		else if (entry.d_tag == DT_RPATH || entry.d_tag == DT_RUNPATH)
			add_folders(arena, &folders, text, origin);
	}
	if (names.count)
		add_system_folders(arena, &folders);
	vec_each(name, &names) {
		const char *path = arena_strdup(arena, name);

		for (uint32_t i = 0; !strchr(name, '/') && i < folders.count; i++) {
			path = arena_printf(arena, "%s/%s", folders.items[i], name);
			if (file_exists(path))
				break;
		}
		add_once(arena, out, path);
	}
}

void libraries_of_process(struct arena *arena, pid_t process, struct table *seen, text_list *out)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/maps", process);
	AUTO_BUFFER struct buffer maps = { 0 };

	if (!read_file(path, &maps))
		return;
	for (char *rest = maps.data, *line; (line = strsep(&rest, "\n"));) {
		/* START-END MODE OFFSET DEVICE INODE PATH */
		unsigned long long start = strtoull(line, &line, 16);
		unsigned long long end = *line ? strtoull(line + 1, &line, 16) : 0;
		const char *identity = starts_with(line, " r-xp ") ? strchr(line + 6, ' ') : NULL;

		if (!identity || !strchr(identity, '/') || table_get(seen, identity))
			continue;
		table_put(arena, seen, arena_strdup(arena, identity), seen);
		vec_push(arena, out,
			 arena_printf(arena, "/proc/%d/map_files/%llx-%llx", process, start, end));
	}
}

static void add_interpreter(struct arena *arena, const char *program, text_list *out)
{
	FILE *file = fopen(program, "re");
	char line[256];

	if (!file)
		return;
	char *rest = fgets(line, sizeof(line), file) && starts_with(line, "#!") ? line + 2 : NULL;

	fclose(file);
	for (const char *word; (word = strsep(&rest, " \t\n"));)
		if (*word)
			add_once(arena, out, find_program(arena, arena_strdup(arena, word)));
}

void programs_of_command(struct arena *arena, const char *command, text_list *out)
{
	static const char separators[] = " \t\n;|&<>()'\"`";
	char *rest = arena_strdup(arena, command);

	for (const char *word; (word = strsep(&rest, separators));) {
		const char *program = *word ? find_program(arena, word) : NULL;
		struct stat status;

		if (!program || stat(program, &status) != 0 || !S_ISREG(status.st_mode) ||
		    !(status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)))
			continue;
		add_once(arena, out, program);
		add_interpreter(arena, program, out);
	}
	if (strpbrk(command, ";|&<>()`$*?"))
		add_once(arena, out, "/bin/sh");
}
