/* The files and folders that a run writes for its user.  A trace can hold anyone's secrets, so only
 * that user may read them.  Unless noted, what fails leaves the cause in errno. */
#ifndef COMMON_FILES_OUTPUTS_H
#define COMMON_FILES_OUTPUTS_H

#include "common/base/base.h"

#include <sys/types.h>

/* Who ran the command: our own user, or under sudo the one who called that. */
uid_t invoking_user(void);

/* Whether the path names /dev/null or a descriptor that we were given, and no file of ours. */
bool is_own_stream(const char *path);

/* Opens a file with `flags` and O_CREAT, and makes it the invoking user's alone.  Under O_TRUNC,
 * one that others could have opened gives way to a new file, since a new mode would not shut them
 * out. Devices, pipes and our own streams are only opened. */
int private_open(const char *path, int flags);

/* The whole of a file, through private_open(). */
bool private_write(const char *path, const void *data, size_t length);

/* Whether private_open() should succeed.  Nothing is changed. */
bool private_can_open(const char *path);

/* Makes the folder and those above it.  Any that exists is left as it is. */
bool private_folders(const char *path);

/* Keeps other runs from writing to that name, which need not exist yet, until *claim is closed; it
 * is -1 if there is nothing to hold.  Refuses a name that another run holds, or a file that this
 * one reads (common/files/inputs.h), and says why. */
bool claim_output(const char *path, int *claim);

/* The second half of that alone. */
bool spares_inputs(const char *path);

#endif
