#include <linux/pagemap.h>

static inline void *test_filemap_get_folio(struct address_space *mapping)
{
	return filemap_get_folio(mapping, 0);
}
