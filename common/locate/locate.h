/* Finds programs and libraries on the machine that is traced.  That is this one, unless
 * locate_elsewhere() has been called. */
#ifndef COMMON_LOCATE_LOCATE_H
#define COMMON_LOCATE_LOCATE_H

#include "common/base/arena.h"

/* These travel to other machines (hosts/remote/wire.h), so each keeps its number.  Where a pid is
 * given, paths are those by which that process's files can be reached from outside its container.
 */
enum locate_question {
	LOCATE_PROCESS = 1,  /* the program of the pid */
	LOCATE_COMMAND = 2,  /* the name of a command's program; none if it takes a shell to tell */
	LOCATE_FILES = 3,    /* what a name, a path or a glob stands for */
	LOCATE_PROGRAMS = 4, /* the same, with each script's interpreter in its place */
	LOCATE_IN_PATH = 5,  /* as find_program() */
	LOCATE_LIBRARY = 6,  /* of "NAME[\nPROGRAM[\nCOMMAND]]": what dlopen() would find */
	LOCATE_LIBRARIES = 7, /* of "PROGRAM[\nCOMMAND]": see below */
	LOCATE_REAL = 8,      /* as realpath() */
	LOCATE_STAMP = 9,     /* "IDENTITY-SIZE" of an ELF file: see common/elf/identity.h */
	LOCATE_OWN_NAME = 10, /* what its process calls a program or a library */
	LOCATE_MAPPINGS = 11, /* of the pid's files, each "START END OFFSET PATH", in hex */
	LOCATE_BUILD_ID = 12, /* the programs and libraries that have it, as the pid sees them */
};

/* LOCATE_LIBRARIES gives those that the program would load, with the settings that the command
 * makes; or has mapped, if the pid runs it.  It adds those of the pid's descendants that run it, or
 * with this pid, of all processes that do.  An empty PROGRAM is any of the command or the pid. */
#define LOCATE_ANY_PROCESS (-1)

/* An empty list, or NULL in place of its first item, leaves the cause in errno. */
text_list locate_all(struct arena *arena, enum locate_question question, const char *subject,
		     int64_t pid);
const char *locate_one(struct arena *arena, enum locate_question question, const char *subject,
		       int64_t pid);

/* The path on this machine of an ELF file's contents; NULL, with errno, if they cannot be had. */
const char *locate_copy(struct arena *arena, const char *path);

/* Always of this machine. */
text_list locate_here(struct arena *arena, enum locate_question question, const char *subject,
		      int64_t pid);

struct locator {
	text_list (*locate)(struct arena *arena, enum locate_question question, const char *subject,
			    int64_t pid);
	const char *(*copy)(struct arena *arena, const char *path);
};

/* For the rest of the process's life. */
void locate_elsewhere(const struct locator *locator);

#endif
