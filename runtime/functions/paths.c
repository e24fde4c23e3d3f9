/* The paths of files.  Context: any, NMI included.
 *
 * The walk takes no lock and trusts no pointer, so a rename that runs beside it can give a mixture
 * of the old path and the new.  struct mount is private to the kernel, so the tapset passes the
 * members' offsets. */
#include "data/result.h"
#include "stp_operations.h"
#include "stp_values.h"

#define LONGEST_NAME 255
/* A path of PATH_MAX bytes has no more names than this.  It also ends a walk in a loop. */
#define MOST_STEPS 2048

/* Built from the end of the buffer towards its start. */
struct path_text {
	char *data;
	s64 start;
};

static s64 read_pointer(struct stp_context *c, s64 address)
{
	s64 value = 0;

	stp_copy_memory(c, &value, address, sizeof(value), 0);
	return value;
}

/* Returns 0 if the path is too long, after keeping as much of the name's end as fits. */
static int prepend_name(struct stp_context *c, struct path_text *text, s64 address)
{
	char name[LONGEST_NAME + 1];
	s64 length = stp_try_read_string(name, sizeof(name), address, 0);

	if (length < 0) {
		stp_read_fault(c, address, 0);
		return 0;
	}
	while (length && text->start)
		text->data[--text->start] = name[--length];
	if (!text->start)
		return 0;
	text->data[--text->start] = '/';
	return 1;
}

static const char *finish(struct path_text *text, int whole)
{
	char *first = text->data + text->start;
	s64 i = 0;

	if (!*first)
		return "/";
	do
		text->data[i] = first[i];
	while (first[i++]);
	for (i = 0; !whole && i < 3 && text->data[i]; i++)
		text->data[i] = '.';
	return text->data;
}

/* The path of a dentry below a root.  `mount` and `root_mount` are struct mount; with no mount, the
 * walk ends at the root of the file system.  A path that is too long starts with "...". */
STP_OPERATION(const char *, stp_walk_path, struct stp_context *c, char *out, s64 dentry, s64 mount,
	      s64 root_dentry, s64 root_mount, s64 d_parent, s64 d_name, s64 mnt_root,
	      s64 mnt_parent, s64 mnt_mountpoint)
{
	struct path_text text = { .data = out, .start = stp_module.limits.string_size - 1 };

	out[text.start] = '\0';
	for (int step = 0; step < MOST_STEPS; step++) {
		s64 parent;

		if (dentry == root_dentry && mount == root_mount)
			return finish(&text, 1);
		if (mount && dentry == read_pointer(c, mount + mnt_root)) {
			parent = read_pointer(c, mount + mnt_parent);
			if (!parent || parent == mount)
				return finish(&text, 1);
			dentry = read_pointer(c, mount + mnt_mountpoint);
			mount = parent;
			continue;
		}
		parent = read_pointer(c, dentry + d_parent);
		if (!parent || parent == dentry)
			return finish(&text, 1);
		if (!prepend_name(c, &text, read_pointer(c, dentry + d_name)))
			break;
		dentry = parent;
	}
	if (!c->failed)
		stp_count_cut();
	return finish(&text, 0);
}
