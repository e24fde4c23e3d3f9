/* A kernel module's file, in memory. */
#ifndef COMMON_FORMATS_MODULE_IMAGE_H
#define COMMON_FORMATS_MODULE_IMAGE_H

#include "common/files/digest.h"

#define MODULE_NAME_MOST 55 /* bytes, without the NUL */
#define MODULE_MOST_BYTES (256 << 20)

/* The contents of a section, inside the image.  NULL if there is none, or the image is damaged. */
char *module_image_section(const struct buffer *image, const char *name, size_t *size);

/* What follows `prefix` in the first entry of .modinfo that starts with it ("name="), or NULL. */
const char *module_image_info(const struct buffer *image, const char *prefix);

bool module_image_is_signed(const struct buffer *image);

/* A module's file is its ELF file, then a seal, then any signature.  An older one, or one that has
 * been stripped, has no seal.  A sound one is taken off an image that is not signed. */
enum seal module_image_unseal(struct buffer *image);

/* Gives the module another name, of any valid length; the image may grow and move.  Returns NULL,
 * or why it cannot be done. */
const char *module_image_rename(struct buffer *image, const char *name);

#endif
