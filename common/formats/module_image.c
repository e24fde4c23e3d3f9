#include "common/formats/module_image.h"

#include <endian.h>
#include <gelf.h>
#include <string.h>
#include <sys/param.h>

static const char signature_mark[] = "~Module signature appended~\n";

/* What lies between a signature and its mark. */
struct signature_end {
	uint8_t details[8];
	uint32_t length; /* of the signature; big-endian */
};

/* Returns the offset in the image of the section's header, or 0. */
static size_t find_section(const struct buffer *image, const char *name, GElf_Shdr *header)
{
	size_t found = 0;
	size_t names;
	GElf_Ehdr file;

	elf_version(EV_CURRENT);
	Elf *elf = elf_memory(image->data, image->length);

	if (elf && gelf_getehdr(elf, &file) && gelf_getclass(elf) == ELFCLASS64 &&
	    elf_getshdrstrndx(elf, &names) == 0) {
		for (Elf_Scn *section = NULL; !found && (section = elf_nextscn(elf, section));) {
			if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
			    same_text(elf_strptr(elf, names, header->sh_name), name) &&
			    header->sh_offset <= image->length &&
			    header->sh_size <= image->length - header->sh_offset)
				found = file.e_shoff + elf_ndxscn(section) * sizeof(Elf64_Shdr);
		}
	}
	elf_end(elf);
	return found;
}

char *module_image_section(const struct buffer *image, const char *name, size_t *size)
{
	GElf_Shdr header;

	if (!find_section(image, name, &header))
		return NULL;
	*size = header.sh_size;
	return image->data + header.sh_offset;
}

const char *module_image_info(const struct buffer *image, const char *prefix)
{
	size_t size;
	const char *info = module_image_section(image, ".modinfo", &size);

	if (!info || !size || info[size - 1])
		return NULL;
	for (const char *entry = info; entry < info + size; entry += strlen(entry) + 1) {
		if (starts_with(entry, prefix))
			return entry + strlen(prefix);
	}
	return NULL;
}

/* Returns `length` if those bytes end with no signature. */
static size_t before_signature(const char *data, size_t length)
{
	size_t mark = strlen(signature_mark);
	struct signature_end end;

	if (length < mark + sizeof(end) || memcmp(data + length - mark, signature_mark, mark) != 0)
		return length;
	length -= mark + sizeof(end);
	memcpy(&end, data + length, sizeof(end));
	return length - MIN(length, be32toh(end.length));
}

bool module_image_is_signed(const struct buffer *image)
{
	return before_signature(image->data, image->length) != image->length;
}

/* Where the last section or its header ends; SIZE_MAX if that cannot be told. */
static size_t end_of_elf(const struct buffer *image)
{
	size_t end = SIZE_MAX, count;
	GElf_Shdr header;
	GElf_Ehdr file;

	elf_version(EV_CURRENT);
	Elf *elf = elf_memory(image->data, image->length);

	if (elf && gelf_getehdr(elf, &file) && file.e_type == ET_REL &&
	    elf_getshdrnum(elf, &count) == 0 && count) {
		end = file.e_shoff + count * file.e_shentsize;
		for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
			if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS)
				end = MAX(end, header.sh_offset + header.sh_size);
	}
	elf_end(elf);
	return end;
}

enum seal module_image_unseal(struct buffer *image)
{
	size_t length = image->length;

	for (size_t less; (less = before_signature(image->data, length)) != length;)
		length = less;
	enum seal seal = seal_check(image->data, length);

	if (seal == SEAL_SOUND && length == image->length)
		image->length -= SEAL_SIZE;

	/* The damage may be to the seal itself. */
	return seal == SEAL_ABSENT && end_of_elf(image) < length ? SEAL_BROKEN : seal;
}

/* The new name may not fit in place, so the section moves to the end of the file. */
static void rewrite_info(struct buffer *image, const char *old, const char *name)
{
	AUTO_BUFFER struct buffer info = { 0 };
	GElf_Shdr header;
	size_t header_at = find_section(image, ".modinfo", &header);

	if (!header_at)
		return;
	const char *start = image->data + header.sh_offset;
	const char *rest = old + strlen(old);

	buffer_add(&info, start, old - start);
	buffer_add_text(&info, name);
	buffer_add(&info, rest, start + header.sh_size - rest);
	while (image->length % 8)
		buffer_add_char(image, '\0');
	header.sh_offset = image->length;
	header.sh_size = info.length;
	buffer_add(image, info.data, info.length);
	memcpy(image->data + header_at, &header, sizeof(header));
}

const char *module_image_rename(struct buffer *image, const char *name)
{
	size_t size = 0;
	char *module = module_image_section(image, ".gnu.linkonce.this_module", &size);
	const char *old = module_image_info(image, "name=");

	if (!*name || strlen(name) > MODULE_NAME_MOST)
		return "a module's name has 1 to 55 characters";
	if (module_image_is_signed(image))
		return "it is signed, and a new name would break the signature";
	if (!module || !old || !*old)
		return "it is not a kernel module";
	char *field = memmem(module, size, old, strlen(old) + 1);

	if (!field || module + size - field <= MODULE_NAME_MOST)
		return "its name is not where the kernel keeps it";
	memset(field, 0, MODULE_NAME_MOST + 1);
	memcpy(field, name, strlen(name) + 1);
	rewrite_info(image, old, name);
	return NULL;
}
