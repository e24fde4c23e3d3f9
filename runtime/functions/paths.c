/* The paths of files.  Context: any, NMI included.
 *
 * The walk takes no lock and trusts no pointer, so a rename that runs beside it can give a mixture
 * of the old path and the new.  struct mount is private to the kernel, so the tapset passes the
 * members' offsets. */
#include "compat/basics.h"
#include "data/result.h"
#include "functions/loads.h"
#include "stp_operations.h"
#include "stp_values.h"

#define LONGEST_NAME 255
/* A path of PATH_MAX bytes has no more names than this.  It also ends a walk in a loop. */
#define MOST_STEPS 2048

STP_INLINE s64 read_pointer(struct stp_context *c, s64 address)
{
	return (s64)stp_peek_word(address) ?: stp_kernel_s64(c, address);
}

/* The text is built from the end of the buffer towards its start.  Each of these two puts a slash
 * and a name before `first`, and returns the slash. */

/* If the path is too long it keeps as much of the name's end as fits, and returns NULL. */
static noinline char *prepend_any_name(struct stp_context *c, char *out, char *first, s64 address)
{
	char name[LONGEST_NAME + 1];
	s64 length = stp_try_read_string(name, sizeof(name), address, 0);
	s64 kept = min_t(s64, length, first - out);

	if (length < 0) {
		stp_read_fault(c, address, 0);
		return STP_NULL;
	}
	first = __builtin_memcpy(first - kept, name + length - kept, kept);
	if (first == out)
		return STP_NULL;
	*--first = '/';
	return first;
}

STP_INLINE void put_word(char *at, u64 word)
{
	__builtin_memcpy(at, &word, sizeof(word));
}

/* Most names end in their first word or their second. */
STP_INLINE char *prepend_name(struct stp_context *c, char *out, char *first, s64 address)
{
	u64 head = stp_peek_word(address), tail = head, length;

	if (!stp_word_ends(head))
		tail = stp_peek_word(address + sizeof(head));
	if (!tail || !stp_word_ends(tail) || first < out + 2 * sizeof(head))
		return prepend_any_name(c, out, first, address);
	length = stp_word_length(stp_word_ends(tail));
	put_word(first - sizeof(tail), tail << 8 << 8 * (7 - length));
	first -= length;
	if (!stp_word_ends(head))
		put_word(first -= sizeof(head), head);
	*--first = '/';
	return first;
}

static noinline const char *mark_cut(struct stp_context *c, char *out)
{
	if (c->failed)
		return result_empty(out);
	stp_count_cut();
	out[0] = out[1] = out[2] = '.';
	return out;
}

/* The path of a dentry below a root.  `mount` and `root_mount` are struct mount; with no mount, the
 * walk ends at the root of the file system.  A path that is too long starts with "...". */
STP_OPERATION(const char *, stp_walk_path, struct stp_context *c, char *out, s64 dentry, s64 mount,
	      s64 root_dentry, s64 root_mount, s64 d_parent, s64 d_name, s64 mnt_root,
	      s64 mnt_parent, s64 mnt_mountpoint)
{
	char *last = out + stp_module.limits.string_size - 1, *first = last;
	int step = 0;

	*last = '\0';
	for (; step < MOST_STEPS && (dentry != root_dentry || mount != root_mount); step++) {
		s64 parent;

		if (mount && dentry == read_pointer(c, mount + mnt_root)) {
			parent = read_pointer(c, mount + mnt_parent);
			if (!parent || parent == mount)
				break;
			dentry = read_pointer(c, mount + mnt_mountpoint);
			mount = parent;
			continue;
		}
		parent = read_pointer(c, dentry + d_parent);
		if (!parent || parent == dentry)
			break;
		first = prepend_name(c, out, first, read_pointer(c, dentry + d_name));
		if (!first)
			return mark_cut(c, out);
		dentry = parent;
	}
	if (first == last)
		*--first = '/';
	__builtin_memmove(out, first, last + 1 - first);
	return step < MOST_STEPS ? out : mark_cut(c, out);
}
