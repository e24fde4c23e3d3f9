/* Checks the imports of a module that skipped modpost. */
#include "common/formats/module_image.h"
#include "translator/build/builder.h"

#include <elf.h>
#include <string.h>

struct section {
	const char *data;
	size_t size;
};

/* An entry of the section __versions. */
struct symbol_version {
	uint64_t crc;
	char name[56];
};

static struct section section_named(const struct buffer *image, const char *name)
{
	struct section section = { 0 };

	section.data = module_image_section(image, name, &section.size);
	return section;
}

static bool in_table(struct section table, const char *name)
{
	const struct symbol_version *versions = (const void *)table.data;

	for (size_t i = 0; versions && i < table.size / sizeof(*versions); i++)
		if (strncmp(versions[i].name, name, sizeof(versions[i].name)) == 0)
			return true;
	return false;
}

static bool in_strings(struct section strings, const char *name)
{
	for (size_t at = 0; at < strings.size; at += strlen(strings.data + at) + 1)
		if (same_text(strings.data + at, name))
			return true;
	return false;
}

/* The next symbol that the module imports, from number `*index` on; or NULL. */
static const char *next_import(const struct buffer *image, size_t *index)
{
	struct section symbols = section_named(image, ".symtab");
	struct section names = section_named(image, ".strtab");
	const Elf64_Sym *all = (const void *)symbols.data;

	while (all && names.data && *index < symbols.size / sizeof(*all)) {
		const Elf64_Sym *s = &all[(*index)++];

		if (s->st_shndx == SHN_UNDEF && ELF64_ST_BIND(s->st_info) == STB_GLOBAL)
			return names.data + s->st_name;
	}
	return NULL;
}

const char *unversioned_import(const struct buffer *image)
{
	struct section table = section_named(image, "__versions");
	struct section extended = section_named(image, "__version_ext_names");
	size_t index = 0;

	if (!table.data && !extended.data)
		return NULL;
	for (const char *name; (name = next_import(image, &index));)
		if (!in_table(table, name) && !in_strings(extended, name))
			return name;
	return NULL;
}

bool imports_from_runtime(const struct buffer *image)
{
	size_t index = 0;

	for (const char *name; (name = next_import(image, &index));)
		if (starts_with(name, RUNTIME_PREFIX))
			return true;
	return false;
}
