/* The mappings of stp_task(), and their files.  Nothing locks them, so each is checked as found. */
#ifndef STP_BPF_AREAS_H
#define STP_BPF_AREAS_H

#include "bpf/library.h"
#include "stp_bpf_user.h"

#define VM_READ 0x1
#define VM_WRITE 0x2
#define VM_EXEC 0x4
#define VM_SHARED 0x8
#define VM_MAYSHARE 0x80
#define VM_HUGETLB 0x400000
#define S_IFMT 0170000
#define S_IFREG 0100000

struct stp_area {
	u64 address; /* of its struct vm_area_struct */
	u64 start, end, flags, file;
	u64 offset; /* of `start`, in the file */
};

bool stp_find_area(u64 address, struct stp_area *area);

/* As key_of() in symbols/mappings.c; 0 unless it is a regular file. */
u64 stp_key_of_file(u64 file);

/* For the loader.  The first gives NULL if there is no memory.  The second writes a reply of `size`
 * bytes and then the file, and returns the size of both. */
struct stp_bpf_file *stp_describe_file(const struct stp_area *area, u64 key);
int stp_reply_with(const void *data, u32 size, const struct stp_bpf_file *file);

int stp_answer_key(u64 address); /* see STP_BPF_KEY */

#endif
