#include "providers/procfs_value.h"
#include "core/hit.h"
#include "stp_operations.h"
#include "stp_probes.h"
#include "stp_string.h"

const struct stp_site *stp_procfs_first, *stp_procfs_end;

static struct stp_procfs_value *value_of(struct stp_context *c)
{
	return (struct stp_procfs_value *)c->args[0];
}

STP_OPERATION(const char *, stp_procfs_value, struct stp_context *c, char *out)
{
	return stp_string_take(out, value_of(c)->text);
}

STP_OPERATION(s64, stp_procfs_append, struct stp_context *c, const char *text)
{
	struct stp_procfs_value *value = value_of(c);

	while (*text && value->length + 1 < value->size)
		value->text[value->length++] = *text++;
	value->text[value->length] = '\0';
	value->cut |= *text != '\0';
	return 1;
}

/* `before` is there only to be worked out first. */
STP_OPERATION(s64, stp_procfs_append_next, struct stp_context *c, s64 before, const char *text)
{
	return stp_procfs_append(c, text);
}

STP_OPERATION(s64, stp_procfs_set, struct stp_context *c, const char *text)
{
	value_of(c)->length = 0;
	return stp_procfs_append(c, text);
}

int stp_procfs_run(const char *path, bool writes, struct stp_procfs_value *value)
{
	static int told_of_cut;
	const u64 args[] = { (unsigned long)value };

	if (!writes)
		value->length = value->cut = value->text[0] = 0;
	for (const struct stp_site *site = stp_procfs_first; site < stp_procfs_end; site++)
		if (stp_procfs_is_for(site, path, writes) &&
		    !stp_hit(site, site->handler, NULL, args, NULL))
			return -EIO;
	if (writes || !value->cut)
		return 0;
	if (!__atomic_exchange_n(&told_of_cut, 1, __ATOMIC_RELAXED))
		stp_notice("the procfs file \"%s\" was cut to %u bytes; raise its .maxsize", path,
			   value->length);
	if (value->size == stp_module.limits.string_size)
		stp_count_cut_at(NULL);
	return 0;
}

static bool is_inside(const char *path, const char *folder)
{
	while (*folder && *path == *folder)
		path++, folder++;
	return !*folder && *path == '/';
}

int stp_procfs_open(const struct stp_site *sites, u32 count)
{
	stp_procfs_first = sites;
	stp_procfs_end = sites + count;
	for (const struct stp_site *file = sites; file < sites + count; file++)
		for (const struct stp_site *site = sites; site < sites + count; site++)
			if (is_inside(site->at.procfs.path, file->at.procfs.path))
				return stp_start_error(
					-EINVAL,
					"cannot probe %s: another probe makes a file of its "
					"folder; rename one of them",
					site->point);
	return 0;
}
