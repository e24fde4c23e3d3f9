#include <linux/fs.h>

static inline const struct path *test_file_user_path(struct file *file)
{
	return file_user_path(file);
}
