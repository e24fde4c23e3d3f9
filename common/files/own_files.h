/* Where spile's own files are: its data, its sibling programs and the user's cache. */
#ifndef COMMON_FILES_OWN_FILES_H
#define COMMON_FILES_OWN_FILES_H

#include "common/base/arena.h"

/* `name` under the folder that holds runtime/, tapsets/ and examples/: the source tree for a
 * program that runs from where it was built, and the installed copy for any other.  The single file
 * unpacks its own into the cache. */
const char *data_path(struct arena *arena, const char *name);

/* The running program.  If its file has gone, the path works only in this process and its forks. */
const char *own_file(struct arena *arena);

/* The words that start one of spile's programs, such as "staprun".  It stands beside the running
 * one, or is inside the single file. */
text_list own_program(struct arena *arena, const char *name);

/* The first process of a guest.  Like our other programs, it is the sysroot's if that has one at
 * the same path. */
const char *guest_init_path(struct arena *arena);

/* The single file for a processor, if this is it or was installed with it; or NULL. */
const char *one_file_for(struct arena *arena, const char *cpu);

/* $HOME if it is our own, else the home folder of our user; or NULL. */
const char *own_home(struct arena *arena);

/* A folder of the cache, made if need be.  The cache is $SPILE_CACHE, $SYSTEMTAP_DIR/spile,
 * $XDG_CACHE_HOME/spile, for root /var/cache/spile if that exists, or ~/.cache/spile.  With no home
 * to write in, it is spile-UID in a temporary folder.  Root loads what is in it, so this exits with
 * the reason if another user could write to it. */
const char *cache_folder(struct arena *arena, const char *name);

/* NULL, or the reason that cache_folder() would exit with.  This makes nothing. */
const char *cache_trouble(struct arena *arena, const char **root);

/* For what is merely quicker with a cache: its root, or NULL unless that exists and is our own. */
const char *cache_if_present(struct arena *arena);

#endif
