#include "common/target/kernel.h"

#include "common/files/files.h"
#include "common/files/sysroot.h"

#include <dirent.h>
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

static const char *release_of_tree(struct arena *arena, const char *folder)
{
	AUTO_BUFFER struct buffer text = { 0 };
	const char *header = arena_printf(arena, "%s/include/generated/utsrelease.h", folder);
	const char *quote = read_file(header, &text) ? strchr(buffer_text(&text), '"') : NULL;

	if (!quote)
		die("%s is not a built kernel tree: it has no include/generated/utsrelease.h; "
		    "give -r a kernel release or the folder of its headers",
		    folder);
	return arena_strndup(arena, quote + 1, strcspn(quote + 1, "\""));
}

const char *kernel_file(struct arena *arena, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	const char *path = arena_vprintf(arena, format, args);

	va_end(args);
	return file_exists(path) ? path : sysroot_file(arena, path);
}

void kernel_open(struct kernel *kernel, struct arena *arena, const char *choice)
{
	struct utsname self;
	bool is_tree = choice && choice[0] == '/';

	uname(&self);
	*kernel = (struct kernel){ .arena = arena };
	kernel->release = is_tree ? release_of_tree(arena, choice)
				  : arena_strdup(arena, choice ? choice : self.release);
	kernel->modules_folder = kernel_file(arena, "/lib/modules/%s", kernel->release);
	kernel->build_folder =
		is_tree ? choice : kernel_file(arena, "/lib/modules/%s/build", kernel->release);
	kernel->is_running = same_text(kernel->release, self.release);
}

fact_reader *kernel_facts_reader(const struct kernel *kernel)
{
	return kernel->ask_host ?: kernel->is_running ? read_fact_here : NULL;
}

static bool find_config(const struct kernel *kernel, struct buffer *text)
{
	struct arena *arena = kernel->arena;

	return (kernel->ask_host && kernel->ask_host(FACT_CONFIG, text)) ||
	       read_file(arena_printf(arena, "%s/.config", kernel->build_folder), text) ||
	       read_file(kernel_file(arena, "/boot/config-%s", kernel->release), text) ||
	       (kernel->is_running && read_fact_here(FACT_CONFIG, text));
}

static void read_config(struct kernel *kernel)
{
	struct arena *arena = kernel->arena;
	AUTO_BUFFER struct buffer text = { 0 };

	if (!find_config(kernel, &text))
		return;
	kernel->is_configured = strstr(buffer_text(&text), " Kernel Configuration\n");
	for (char *rest = arena_strdup(arena, buffer_text(&text)); rest;) {
		char *value = strsep(&rest, "\n");
		const char *name = strsep(&value, "=");

		if (!value || name[0] == '#')
			continue;
		if (value[0] == '"' && ends_with(++value, "\""))
			value[strlen(value) - 1] = '\0';
		table_put(arena, &kernel->config, name, value);
	}
}

const char *kernel_config(struct kernel *kernel, const char *option)
{
	if (!kernel->config_read)
		read_config(kernel);
	kernel->config_read = true;
	const char *value = table_get(&kernel->config, option);

	return value ? value : "";
}

text_list kernel_releases(struct arena *arena)
{
	AUTO_FREE struct dirent **entries = NULL;
	int count = scandir("/lib/modules", &entries, NULL, versionsort);
	text_list releases = { 0 };

	for (int i = 0; i < count; i++) {
		AUTO_FREE struct dirent *entry = entries[i];

		if (entry->d_name[0] != '.' &&
		    is_folder(arena_printf(arena, "/lib/modules/%s/build", entry->d_name)))
			vec_push(arena, &releases, arena_strdup(arena, entry->d_name));
	}
	return releases;
}

static const char *build_id_in(struct arena *arena, const char *path)
{
	AUTO_BUFFER struct buffer notes = { 0 };
	AUTO_BUFFER struct buffer hex = { 0 };
	Elf64_Nhdr note;

	read_file(path, &notes);
	for (size_t at = 0; !hex.length && at + sizeof(note) <= notes.length;) {
		memcpy(&note, notes.data + at, sizeof(note));
		const char *owner = notes.data + at + sizeof(note);
		size_t id = at + sizeof(note) + ((note.n_namesz + 3UL) & ~3UL);

		at = id + ((note.n_descsz + 3UL) & ~3UL);
		if (at > notes.length || note.n_type != NT_GNU_BUILD_ID || !same_text(owner, "GNU"))
			continue;
		for (size_t i = 0; i < note.n_descsz; i++)
			buffer_printf(&hex, "%02x", (unsigned char)notes.data[id + i]);
	}
	return arena_strdup(arena, buffer_text(&hex));
}

const char *kernel_running_build_id(struct arena *arena)
{
	return build_id_in(arena, "/sys/kernel/notes");
}

const char *kernel_module_build_id(struct arena *arena, const char *module)
{
	return build_id_in(arena,
			   arena_printf(arena, "/sys/module/%s/notes/.note.gnu.build-id", module));
}

/* The kernel makes each line as it is read, so stopping early saves most of the time. */
uint64_t kernel_symbol_address(const char *name)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	AUTO_FREE char *ending = xasprintf(" %s\n", name);
	uint64_t address = 0;
	char line[1024];

	while (symbols && fgets(line, sizeof(line), symbols)) {
		if (ends_with(line, ending)) {
			address = strtoull(line, NULL, 16);
			break;
		}
	}
	if (symbols)
		fclose(symbols);
	return address;
}
