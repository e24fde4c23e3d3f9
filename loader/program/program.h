/* What the loader loads: a translated script, with its manifest.  Whatever kind of file holds it,
 * it is reached only through its back end: see backend.h. */
#ifndef LOADER_PROGRAM_PROGRAM_H
#define LOADER_PROGRAM_PROGRAM_H

#include "common/formats/manifest.h"
#include "loader/program/backend.h"

struct ring_memory {
	const char *data;
	uint32_t size; /* a power of two */
	uint32_t cpu;
};

struct program {
	const struct backend *backend;
	void *state;	     /* the back end's own */
	struct arena *arena; /* for the session's own thread only */
	const char *path;

	/* Set by read() or rejoin() */
	const char *name;
	const char *manifest_text;
	struct manifest manifest;

	/* Set by connect() or rejoin() */
	uint32_t cpu_limit;   /* every CPU's number is below it */
	uint32_t buffer_size; /* of each CPU; a power of two */
	uint64_t anchor;      /* the address of STP_ANCHOR */
	uint32_t ring_count;  /* a CPU may have several */

	struct ring_memory *rings; /* set by open_buffers() */

	const char *failed_step; /* see program_failed_to() */
};

/* Keeps a copy of the text, and parses it.  Returns NULL, or what is wrong with it. */
const char *program_set_manifest(struct program *program, const char *text, size_t size);

/* Field 1 of each entry of a kind in the manifest. */
text_list program_entries(const struct program *program, const char *kind);

/* The value of an "option" entry, or NULL. */
const char *program_option(const struct program *program, const char *name);

/* Says why not, unless it was built for the very kernel that is running.  `release` is for one
 * whose manifest names none. */
bool program_suits_kernel(const struct program *program, const char *release);

/* options.c: reads the words of the script's own options, and appends a NAME=VALUE for each. */
bool program_read_options(const struct program *program, text_list words, text_list *settings);

/* addresses.c: those of the manifest, each 0 if it is not known. */
uint64_t *program_addresses(const struct program *program, uint32_t *count);

/* Ends a step whose failure the program may have explained in a message, and returns false.  If it
 * has not, the user is told "cannot STEP ...", with the cause that is in errno. */
bool program_failed_to(struct program *program, const char *step);

/* The back end's hooks of the same names, for those who need no others. */
bool program_upload(struct program *program, const char *part, const void *data, size_t size);
bool program_status(struct program *program, struct stp_status *status);

#endif
