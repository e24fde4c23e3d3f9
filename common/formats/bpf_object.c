#include "common/formats/bpf_object.h"

#include "common/files/digest.h"

#include <string.h>

struct head {
	char magic[sizeof(BPF_OBJECT_MAGIC) - 1];
	uint32_t version, sizes[BPF_SECTIONS];
};

void bpf_object_write(const struct bpf_object_file *object, struct buffer *out)
{
	struct head head = { .version = BPF_OBJECT_VERSION };

	memcpy(head.magic, BPF_OBJECT_MAGIC, sizeof(head.magic));
	for (int i = 0; i < BPF_SECTIONS; i++)
		head.sizes[i] = object->sections[i].size;
	buffer_add(out, &head, sizeof(head));
	for (int i = 0; i < BPF_SECTIONS; i++)
		buffer_add(out, object->sections[i].data, object->sections[i].size);
	seal_add(out);
}

const char *bpf_object_read(const struct buffer *file, struct bpf_object_file *object)
{
	static const char damaged[] =
		"it is damaged, and does not match its checksum; copy it again, "
		"or build it again with stap --bpf -p4";
	size_t at = sizeof(struct head);
	struct head head;

	if (file->length < sizeof(head) || !starts_with(file->data, BPF_OBJECT_MAGIC))
		return "it is not a BPF object of spile's; make one with stap --bpf -p4 -m NAME "
		       "SCRIPT";
	memcpy(&head, file->data, sizeof(head));
	if (head.version > BPF_OBJECT_VERSION)
		return "it is of a newer version than this staprun knows; upgrade staprun";
	if (seal_check(file->data, file->length) != SEAL_SOUND)
		return damaged;
	for (int i = 0; i < BPF_SECTIONS; at += head.sizes[i++]) {
		if (at + head.sizes[i] + SEAL_SIZE > file->length)
			return damaged;
		object->sections[i].data = file->data + at;
		object->sections[i].size = head.sizes[i];
	}
	return NULL;
}

const char *plan_text(const text_list *entry, const char *name)
{
	size_t length = strlen(name);

	vec_each(field, entry)
		if (starts_with(field, name) && field[length] == '=')
			return field + length + 1;
	return "";
}

int64_t plan_number(const text_list *entry, const char *name)
{
	int64_t number;

	return parse_integer(plan_text(entry, name), &number) ? number : 0;
}
