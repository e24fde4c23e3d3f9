#include <linux/elf.h>
#include <linux/fs.h>
#include <linux/sched.h>
#include <linux/siphash.h>

#include "providers/user/build_sum.h"

#define NOTE_BUILD_ID 3
#define MOST_NOTES 64

union header {
	Elf32_Ehdr narrow;
	Elf64_Ehdr wide;
};

static bool read_at(struct file *file, loff_t offset, void *to, size_t length)
{
	return offset >= 0 && kernel_read(file, to, length, &offset) == length;
}

static u64 mix(u64 sum, const void *bytes, size_t length)
{
	return sum ? siphash(bytes, length, &(siphash_key_t){ { sum } }) ?: 1 : 0;
}

u64 stp_sum_bytes(u64 sum, struct file *file, loff_t offset, u64 length)
{
	u64 chunk[64];

	for (size_t step; sum && length; offset += step, length -= step) {
		step = min_t(u64, length, sizeof(chunk));
		sum = read_at(file, offset, chunk, step) ? mix(sum, chunk, step) : 0;
		cond_resched();
	}
	return sum;
}

static bool is_wide(const union header *header)
{
	return header->wide.e_ident[EI_CLASS] == ELFCLASS64;
}

static bool read_segment(struct file *file, const union header *header, u32 index, Elf64_Phdr *wide)
{
	Elf32_Phdr narrow;

	if (is_wide(header))
		return read_at(file, header->wide.e_phoff + index * sizeof(*wide), wide,
			       sizeof(*wide));
	if (!read_at(file, header->narrow.e_phoff + index * sizeof(narrow), &narrow,
		     sizeof(narrow)))
		return false;
	*wide = (Elf64_Phdr){ .p_type = narrow.p_type,
			      .p_flags = narrow.p_flags,
			      .p_offset = narrow.p_offset,
			      .p_vaddr = narrow.p_vaddr,
			      .p_filesz = narrow.p_filesz };
	return true;
}

/* 0 if there is none among these notes. */
static u64 sum_of_id(struct file *file, const Elf64_Phdr *segment)
{
	struct {
		Elf64_Nhdr head;
		char owner[4];
	} note;
	u64 at = 0;

	for (int i = 0; i < MOST_NOTES && at + sizeof(note) <= segment->p_filesz; i++) {
		if (!read_at(file, segment->p_offset + at, &note, sizeof(note)))
			break;
		if (note.head.n_type == NOTE_BUILD_ID && !memcmp(note.owner, "GNU", 4))
			return stp_sum_bytes(1, file, segment->p_offset + at + sizeof(note),
					     min(note.head.n_descsz, 256U));
		at += sizeof(note.head) + ALIGN((u64)note.head.n_namesz, 4) +
		      ALIGN((u64)note.head.n_descsz, 4);
	}
	return 0;
}

u64 stp_build_sum(struct file *file)
{
	u64 size = i_size_read(file_inode(file)), sum = 1, id = 0;
	union header header;
	Elf64_Phdr segment;
	u32 count;

	if (size < sizeof(header) || !read_at(file, 0, &header, sizeof(header)) ||
	    memcmp(header.wide.e_ident, ELFMAG, SELFMAG))
		return 0;
	count = is_wide(&header) ? header.wide.e_phnum : header.narrow.e_phnum;
	for (u32 i = 0; i < count; i++) {
		if (!read_segment(file, &header, i, &segment))
			return 0;
		if (segment.p_type == PT_NOTE && !id)
			id = sum_of_id(file, &segment);
		if (segment.p_type != PT_LOAD || !segment.p_filesz)
			continue;
		if (segment.p_offset > size || segment.p_filesz > size - segment.p_offset)
			return 0;
		sum = mix(sum, (const u64[]){ segment.p_offset, segment.p_vaddr, segment.p_filesz },
			  3 * sizeof(u64));
	}

	/* The header says where the sections are, which stripping changes. */
	for (u32 i = 0; !id && i < count && read_segment(file, &header, i, &segment); i++) {
		u64 skip = segment.p_offset ? 0 : min_t(u64, sizeof(header), segment.p_filesz);

		if (segment.p_type == PT_LOAD)
			sum = stp_sum_bytes(sum, file, segment.p_offset + skip,
					    segment.p_filesz - skip);
	}
	return mix(sum, &id, sizeof(id));
}
