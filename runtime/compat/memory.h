/* Mappings and the page cache. */
#ifndef STP_COMPAT_MEMORY_H
#define STP_COMPAT_MEMORY_H

#include <linux/mm.h>
#include <linux/pagemap.h>

#include "compat/compat.h"

#ifndef VM_UFFD_MINOR
#define VM_UFFD_MINOR 0
#endif

#ifndef HAVE_VMA_LOOKUP
#define vma_lookup(mm, address) find_vma_intersection(mm, address, (address) + 1)
#endif

#ifndef HAVE_FAULT_IN_READABLE
#define fault_in_readable fault_in_pages_readable
#endif

/* Returns it held, or NULL. */
static inline struct page *stp_cached_page(struct address_space *mapping, pgoff_t index)
{
#ifdef HAVE_FILEMAP_GET_FOLIO
	struct folio *folio = filemap_get_folio(mapping, index);

	return IS_ERR_OR_NULL(folio) ? NULL : folio_file_page(folio, index);
#else
	return find_get_page(mapping, index);
#endif
}

#endif
