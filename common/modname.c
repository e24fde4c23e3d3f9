#include "common/modname.h"

#include <string.h>

static bool fits(size_t size, uint64_t offset, uint64_t length)
{
	return offset <= size && length <= size - offset;
}

Elf64_Shdr *module_section(void *image, size_t size, const char *name)
{
	const Elf64_Ehdr *file = image;
	size_t length = strlen(name) + 1;

	if (size < sizeof(*file) || memcmp(file->e_ident, ELFMAG, SELFMAG) != 0 ||
	    file->e_ident[EI_CLASS] != ELFCLASS64 || file->e_shstrndx >= file->e_shnum ||
	    file->e_shoff % _Alignof(Elf64_Shdr) != 0 ||
	    !fits(size, file->e_shoff, file->e_shnum * sizeof(Elf64_Shdr)))
		return NULL;
	Elf64_Shdr *sections = (Elf64_Shdr *)((char *)image + file->e_shoff);
	const Elf64_Shdr *names = &sections[file->e_shstrndx];

	if (!fits(size, names->sh_offset, names->sh_size))
		return NULL;
	for (Elf64_Shdr *s = sections; s < sections + file->e_shnum; s++)
		if (fits(names->sh_size, s->sh_name, length) &&
		    memcmp((char *)image + names->sh_offset + s->sh_name, name, length) == 0)
			return fits(size, s->sh_offset, s->sh_size) ? s : NULL;
	return NULL;
}

/* The value of "name=", and in `room` its bytes and the NULs after it. */
static char *name_in_info(char *info, size_t size, size_t *room)
{
	static const char tag[] = "name=";
	const char *end = info + size;

	if (size == 0 || end[-1] != '\0')
		return NULL;
	for (char *entry = info; entry < end; entry += strlen(entry) + 1) {
		if (!starts_with(entry, tag))
			continue;
		char *value = entry + strlen(tag);

		for (*room = strlen(value); value + *room < end && !value[*room];)
			++*room;
		return value;
	}
	return NULL;
}

bool module_rename(void *image, size_t size, const char *name)
{
	const Elf64_Shdr *info = module_section(image, size, ".modinfo");
	const Elf64_Shdr *module = module_section(image, size, ".gnu.linkonce.this_module");
	size_t length = strlen(name);
	size_t room;

	if (!info || !module || length > MODULE_NAME_MAX)
		return false;
	char *old = name_in_info((char *)image + info->sh_offset, info->sh_size, &room);

	if (!old || !*old || length >= room)
		return false;
	/* The name is the only text in struct module, whose layout differs between kernels. */
	char *start = (char *)image + module->sh_offset;
	char *field = memmem(start, module->sh_size, old, strlen(old) + 1);

	if (!field || !fits(module->sh_size, field - start, MODULE_NAME_MAX + 1))
		return false;
	memset(field, 0, MODULE_NAME_MAX + 1);
	memcpy(field, name, length + 1);
	memset(old, 0, room);
	memcpy(old, name, length + 1);
	return true;
}
