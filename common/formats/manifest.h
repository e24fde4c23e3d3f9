/* The manifest: all that the loader must know of a module, kept in its ELF section
 * ".comment.spile".
 *
 * (kbuild lets a section of that name stay out of memory without a warning.)
 *
 * It is text.  Each line is an entry: fields parted by one space, the first naming its kind.  In
 * a field, '%', space and control bytes are written %XX.  Readers skip kinds and trailing fields
 * that they do not know, so adding either needs no new version.
 *
 *   spile VERSION                 always first
 *   kernel RELEASE BUILD-ID MACHINE
 *                                 the build id in hex, or empty; and `uname -m`, or for x86_64 none
 *   format TEXT ORIGINS           a printf format; the nth is record STP_RECORD_FORMAT + n.  Each
 *                                 conversion has an enum stp_origin; with none it is STP_OWN
 *   place FILE LINE COLUMN        the nth is place n + 1 of a run-time error
 *   address OBJECT SYMBOL OFFSET  the nth is the module's addresses[n].  OBJECT is "kernel", with
 *                                 STP_ANCHOR as SYMBOL, or the name of a kernel module
 *   object PATH BUILD-ID          a file that the module probes or reads
 *   symbols PATH                  a file from -d, whose symbols and unwind tables are wanted
 *   file PATH IDENTITY            the nth is file n + 1 of the part "user_files": see
 *                                 common/elf/identity.h
 *   path FILE PATH                a path that led to the file with that PATH, links and all.  One
 *                                 that starts with /proc/ID/root is under that process's root
 *   library NAME                  a bare name that stood for some of those files, and that other
 *                                 installed libraries may have too
 *   cached PATH                   a file to bring into the page cache, where handlers can read
 *                                 what a process has mapped of it but not touched
 *   event NAME FIELD:TYPE,...     the nth is record STP_RECORD_EVENT + n; see fields.h
 *   context NAME TYPE             a field of every event; the TYPE of a call stack is "stack"
 *   global NAME TYPE TREND SHAPE KEY:TYPE,...
 *                                 the nth is global n of a struct stp_snapshot.  A TYPE is "long",
 *                                 "string" or "statistic"; TREND is "rises" or "varies"; SHAPE is
 *                                 the fields of a struct stp_shape, with commas between
 *   display FORMAT GLOBAL         by their numbers: the format prints that global, or a row of it
 *   row FORMAT COLUMN:KIND,... WHEN
 *                                 that format prints a @row.  A KIND is the letter of a conversion,
 *                                 and WHEN is "report" or "stream"
 *   flag NAME FORM DEFAULT HELP TYPE STATE PLACE
 *                                 an @option.  STATE is "fixed" if it cannot differ from DEFAULT,
 * and PLACE is "global" if the loader is to set one loader NAME VALUE...          never in a file:
 * what a loader that detaches leaves for the next uses PART                     a part of the
 * runtime that the module links option NAME VALUE             a setting for the loader, such as
 * "buffer-mb"
 */
#ifndef COMMON_FORMATS_MANIFEST_H
#define COMMON_FORMATS_MANIFEST_H

#include "common/base/arena.h"
#include "common/base/buffer.h"

#define MANIFEST_SECTION ".comment.spile"
#define MANIFEST_VERSION 1

struct manifest {
	VEC(text_list) entries;
};

/* Appends one entry.  The fields end with NULL. */
void manifest_add(struct buffer *out, const char *kind, ...) __attribute__((sentinel));

/* Undoes the %XX of one field, in place. */
char *manifest_unescape(char *field);

/* Returns NULL, or why the text is no manifest that this version can read. */
const char *manifest_parse(struct arena *arena, const char *text, size_t length,
			   struct manifest *manifest);

/* Field `index` of an entry, where 0 is its kind; "" if it has no such field. */
const char *manifest_field(const text_list *entry, uint32_t index);

/* The MACHINE of a "kernel" entry. */
const char *manifest_machine(const text_list *entry);

#endif
